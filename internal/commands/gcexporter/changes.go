package gcexporter

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/telemetry"
)

// logChanges logs each change of health once, with the message that a metric has no room for, until ctx ends.
func logChanges(ctx context.Context, sampler *telemetry.Sampler, log *slog.Logger) {
	ticker := time.NewTicker(telemetry.BusPeriod / 2) // so as to see each of the sampler's rounds
	defer ticker.Stop()
	var before *telemetry.Snapshot
	var failure string
	for {
		// The sampler's own rounds leave a snapshot this young, so that logging reads nothing.
		now, err := sampler.Snapshot(ctx, 2*telemetry.BusPeriod)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && err.Error() != failure:
			failure = err.Error()
			log.Error("Cannot sample the host", "err", err)
		case err == nil && before == nil:
			log.Info("Sampling", "ipus", len(now.Devices), "sdk", now.Sources.SDK != nil)
			before = asIfHealthy(*now)
		}
		if err == nil && now != before {
			logEvents(ctx, log, telemetry.Events(before, now))
			before = now
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// asIfHealthy is what to compare the first snapshot with, for only its findings to be news.
func asIfHealthy(s telemetry.Snapshot) *telemetry.Snapshot {
	s.Findings = nil
	s.Devices = slices.Clone(s.Devices)
	for i := range s.Devices {
		s.Devices[i].Findings = nil
	}
	return &s
}

func logEvents(ctx context.Context, log *slog.Logger, events []telemetry.Event) {
	for _, event := range events {
		level := slog.LevelInfo
		if event.Kind == telemetry.Attached || event.Kind == telemetry.Detached {
			level = slog.LevelDebug
		} else if event.Health != devicemgr.OK {
			level = slog.LevelWarn
		}
		if event.Address == "" {
			log.Log(ctx, level, "Host", string(event.Kind), event.Message)
		} else {
			log.Log(ctx, level, "IPU", "id", event.ID, "address", event.Address, string(event.Kind), event.Message)
		}
	}
}
