package kubelet

import (
	"context"
	"errors"
	"log/slog"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
)

// logChanges logs the IPUs that were withdrawn or restored. The previous offer is nil at the start.
func logChanges(log *slog.Logger, previous, next *offer) {
	offered := 0
	for _, entry := range next.ipus {
		var before withdrawal
		if previous != nil && previous.byID[entry.kubeletID()] != nil {
			before = previous.byID[entry.kubeletID()].withdrawal
		}
		if entry.offered() {
			offered++
		}
		switch {
		case entry.withdrawal.Cause == before.Cause:
		case entry.offered():
			log.Info("Offering an IPU again", "id", entry.ID, "address", entry.Address)
		default:
			log.Warn("Withdrew an IPU", "id", entry.ID, "address", entry.Address,
				"cause", entry.withdrawal.Cause, "message", entry.withdrawal.Message)
		}
	}
	if previous != nil && len(previous.ipus) == len(next.ipus) {
		return
	}
	log.Info("Found IPUs", "count", len(next.ipus), "offered", offered, "groups", len(next.host.Groups))
	if remote := len(next.host.Devices) - len(next.ipus); remote > 0 {
		log.Warn("The IPUs of an IPU-POD have no device nodes, and are not offered", "count", remote)
	}
}

// A problemLog logs each lasting problem once, rather than at every reading.
type problemLog struct {
	log    *slog.Logger
	active map[string]bool // by message
}

func newProblemLog(log *slog.Logger) *problemLog {
	return &problemLog{log: log, active: map[string]bool{}}
}

// report logs the message if the problem is new. A nil error ends the problem.
func (l *problemLog) report(ctx context.Context, message string, err error) {
	if err != nil && !l.active[message] && ctx.Err() == nil {
		l.log.Warn(message, "err", err)
	}
	l.active[message] = err != nil
}

// reportHost reports what keeps the plugin from seeing faults, holders or groups.
func (l *problemLog) reportHost(ctx context.Context, host *devicemgr.Host) {
	var sdkErr, holdersErr, groupsErr error
	if host.NoGroups != "" {
		groupsErr = errors.New(host.NoGroups)
	}
	if host.SDKError() != "" {
		sdkErr = errors.New(host.SDKError())
	}
	for i := range host.Devices {
		d := &host.Devices[i]
		if d.Use == driver.Unknown && d.Up() {
			holdersErr = errors.New(d.String() + ": " + d.Reason)
			break
		}
	}
	l.report(ctx, "The SDK is failing; that withdraws no IPU and restores none", sdkErr)
	l.report(ctx, "Cannot tell whether a process outside Kubernetes holds an IPU", holdersErr)
	l.report(ctx, "Cannot prefer linked IPUs, since no groups are known", groupsErr)
}
