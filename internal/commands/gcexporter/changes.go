package gcexporter

import (
	"context"
	"log/slog"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/host"
	"example.com/gctools/telemetry"
)

// logChanges logs each change of health once, until ctx ends. The log has the full message, which a metric has not.
func logChanges(ctx context.Context, sampler *telemetry.Sampler, access *access, log *slog.Logger) {
	ticker := time.NewTicker(telemetry.BusPeriod / 2) // often enough to see every background sample
	defer ticker.Stop()
	changes := changeLogger{log: log, access: access}
	for {
		// Background sampling always leaves a snapshot younger than this, so logging causes no extra reads.
		snapshot, err := sampler.Snapshot(ctx, 2*telemetry.BusPeriod)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			changes.logError(err)
		} else {
			changes.logSnapshot(ctx, snapshot)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// A changeLogger remembers what it logged last, so that it does not repeat itself.
type changeLogger struct {
	log       *slog.Logger
	access    *access
	previous  *telemetry.Snapshot
	lastError string
}

func (l *changeLogger) logError(err error) {
	if err.Error() != l.lastError {
		l.lastError = err.Error()
		l.log.Error("Cannot sample the host", "err", err)
	}
}

func (l *changeLogger) logSnapshot(ctx context.Context, snapshot *telemetry.Snapshot) {
	if l.previous == nil {
		l.log.Info("Sampling", "ipus", len(snapshot.Devices), "sdk", snapshot.Sources.SDK != nil)
		l.previous = snapshot.WithoutFindings() // so that findings that are there at the start are logged too
	}
	if snapshot == l.previous {
		return
	}
	events := telemetry.Events(l.previous, snapshot, telemetry.BusPeriod)
	if len(events) > 0 && l.access.hidesUsers() {
		events = telemetry.Events(host.WithoutHolders(l.previous), host.WithoutHolders(snapshot), telemetry.BusPeriod)
	}
	logEvents(ctx, l.log, events)
	l.previous = snapshot
}

func logEvents(ctx context.Context, log *slog.Logger, events []telemetry.Event) {
	for _, event := range events {
		level := slog.LevelInfo
		if event.Kind == telemetry.Attached || event.Kind == telemetry.Detached {
			level = slog.LevelDebug
		} else if event.Health != devicemgr.OK && event.Kind != telemetry.PartitionChanged {
			level = slog.LevelWarn
		}
		if event.Address == "" {
			log.Log(ctx, level, "Host", string(event.Kind), event.Message)
		} else {
			log.Log(ctx, level, "IPU", "id", event.ID, "address", event.Address, string(event.Kind), event.Describe())
		}
	}
}
