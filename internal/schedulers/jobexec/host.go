package jobexec

import (
	"context"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// Host is the host that a command runs on. Its sampler must have been started.
type Host struct {
	Manager *devicemgr.Manager
	Sampler *telemetry.Sampler
	// Root is the folder that holds the host's /proc, if that is not /.
	Root string
	// HideOthers is set if the user may not see other users' processes. It removes them, since the SDK names them anyway.
	HideOthers func(s *telemetry.Snapshot) *telemetry.Snapshot
}

// Snapshot returns a recent snapshot.
func (h Host) Snapshot(ctx context.Context) (*telemetry.Snapshot, error) {
	return h.snapshot(ctx, devicemgr.InventoryPeriod)
}

// look returns a snapshot with the holders as they are now.
func (h Host) look(ctx context.Context) (*telemetry.Snapshot, error) {
	h.Manager.FindHolders(ctx, driver.Changes)
	return h.snapshot(ctx, 0)
}

// survey is look with a new answer from every source, including the SDK.
func (h Host) survey(ctx context.Context) (*telemetry.Snapshot, error) {
	if _, err := h.Manager.SurveyWith(ctx, driver.Changes); err != nil {
		return nil, err
	}
	return h.snapshot(ctx, 0)
}

func (h Host) snapshot(ctx context.Context, maxAge time.Duration) (*telemetry.Snapshot, error) {
	s, err := h.Sampler.Snapshot(ctx, maxAge)
	if err != nil || h.HideOthers == nil {
		return s, err
	}
	return h.HideOthers(s), nil
}
