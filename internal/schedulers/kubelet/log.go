package kubelet

import (
	"context"
	"errors"
	"log/slog"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
)

// logChanges logs the IPUs that were withdrawn or restored. The previous offer is nil at the start.
func logChanges(options *Options, previous, next *offer) {
	log := options.Log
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
				"cause", entry.withdrawal.Cause, "message", entry.withdrawal.explain(options.Conceal))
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
	log     *slog.Logger
	conceal func(string) string
	active  map[string]bool // by message
}

func newProblemLog(options *Options) *problemLog {
	return &problemLog{log: options.Log, conceal: options.Conceal, active: map[string]bool{}}
}

// report logs the message if the problem is new. A nil error ends the problem.
func (l *problemLog) report(ctx context.Context, message string, err error) {
	if err != nil && !l.active[message] && ctx.Err() == nil {
		l.log.Warn(message, "err", err)
	}
	l.active[message] = err != nil
}

// A concealedError conceals its text only when it is logged, since that means reading the mount table.
type concealedError struct {
	text    string
	conceal func(string) string
}

func (e concealedError) Error() string { return e.conceal(e.text) }

// reportHost reports what keeps the plugin from seeing faults, holders or groups.
func (l *problemLog) reportHost(ctx context.Context, host *devicemgr.Host) {
	var sdkErr, holdersErr, groupsErr error
	if host.NoGroups != "" {
		groupsErr = errors.New(host.NoGroups)
	}
	if host.SDKError() != "" {
		sdkErr = concealedError{host.SDKError(), l.conceal}
	}
	for i := range host.Devices {
		d := &host.Devices[i]
		if d.Use == driver.Unknown && d.Up() {
			holdersErr = concealedError{d.String() + ": " + d.Reason, l.conceal}
			break
		}
	}
	l.report(ctx, "The SDK is failing; that withdraws no IPU and restores none", sdkErr)
	l.report(ctx, "Cannot tell whether a process outside Kubernetes holds an IPU", holdersErr)
	l.report(ctx, "Cannot prefer linked IPUs, since no groups are known", groupsErr)
}
