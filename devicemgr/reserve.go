package devicemgr

import (
	"context"
	"fmt"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/reset"
)

// ReserveRequest says which IPUs to reserve. Its fields are those of ResetRequest.
type ReserveRequest struct {
	Devices        string
	Timeout        time.Duration
	User, SudoUser string
}

// Reservation keeps idle IPUs for a test, with the lock and the checks of a reset.
type Reservation struct {
	// Host is what the reservation was made from.
	Host Host
	// IPUs are all that were asked for, by id.
	IPUs []*ReservedIPU

	holds map[*reset.Task]*reset.Hold
}

// ReservedIPU is one IPU of a reservation. One goroutine uses it at a time.
type ReservedIPU struct {
	Device *Device
	// Err says why the IPU could not be reserved, and then its methods must not be called. It is as in ResetResult.
	Err error

	plan *ResetPlan
	task *reset.Task
	hold *reset.Hold
}

// Reserve takes each of the IPUs that is idle and that could be reset afterwards. Call Release when done.
func (m *Manager) Reserve(ctx context.Context, request ReserveRequest) (*Reservation, error) {
	resetRequest := ResetRequest{
		Devices: request.Devices, Timeout: request.Timeout, User: request.User, SudoUser: request.SudoUser,
	}
	plan, err := m.PlanReset(ctx, resetRequest)
	if err != nil {
		return nil, err
	}
	var singles [][]*reset.Task // A busy IPU does not keep the rest of its group from being tested.
	for _, task := range plan.tasks {
		singles = append(singles, []*reset.Task{task})
	}
	r := &Reservation{Host: plan.Host}
	steps := reset.NewPlan(plan.host, m.resetOptions(resetRequest, &plan.Host), plan.host.state, singles)
	r.holds = steps.Hold(ctx)
	for _, task := range plan.tasks {
		r.IPUs = append(r.IPUs, &ReservedIPU{
			Device: r.Host.Device(task.IPU.ID), Err: task.Err, plan: plan, task: task, hold: r.holds[task],
		})
	}
	return r, nil
}

// Release frees the IPUs, and resets none.
func (r *Reservation) Release() {
	for _, hold := range r.holds {
		hold.Release()
	}
}

// Attachment returns nil if the IPU could not be attached, or has been handed over.
func (r *ReservedIPU) Attachment() driver.Attachment { return r.hold.Attachment() }

// HandOver checks again that the IPU is free, and detaches for one of the SDK's tools. It returns the id that the SDK
// has for the IPU now. From then until Release, watchers show the IPU as being reset.
func (r *ReservedIPU) HandOver(ctx context.Context) (sdkID int, err error) {
	err = r.hold.HandOver(ctx)
	if err != nil {
		return 0, err
	}
	host := r.plan.host
	host.mu.Lock()
	defer host.mu.Unlock()
	device := host.last.Device(r.Device.ID)
	if host.last.SDKError() != "" {
		return 0, fmt.Errorf("%w: the SDK gave no id for it: %s", driver.ErrUnsupported, host.last.SDKError())
	}
	if !device.InSDK {
		return 0, fmt.Errorf("%w: the SDK no longer lists it", driver.ErrLost)
	}
	return device.SDKID, nil
}

// Reset resets the IPU by the default method, verifies it and logs that. It cannot be interrupted.
func (r *ReservedIPU) Reset() ResetResult {
	outcome := r.hold.Reset()
	r.plan.host.mu.Lock() // The other IPUs' resets may be surveying the host.
	defer r.plan.host.mu.Unlock()
	return r.plan.resultOf(r.task, outcome)
}
