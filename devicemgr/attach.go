package devicemgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/internal/words"
)

// Request says what to attach to. The zero value is any one free IPU that has not failed.
type Request struct {
	// Devices names IPUs as Host.Select reads them. All are attached, or none.
	Devices string
	// IPUs asks instead for the first free IPU or group of this size that has not failed.
	IPUs int
	// Arch narrows that choice to one architecture, such as "ipu21".
	Arch string
	// Wait is how long to keep trying while what is wanted is busy.
	Wait time.Duration
	// OnWait, if set, is called with the reason once when the waiting begins.
	OnWait func(busy error)
}

// Lease is the exclusive use of some IPUs.
type Lease struct {
	Devices     []Device
	Attachments []driver.Attachment // one for each device
}

// Close detaches from them all.
func (l *Lease) Close() error {
	var errs []error
	for _, attachment := range l.Attachments {
		errs = append(errs, attachment.Close())
	}
	l.Attachments = nil
	return errors.Join(errs...)
}

// Attach takes IPUs for this process alone. Its error wraps driver.ErrBusy and names the holders when they are
// taken, and ErrNoDevice when the host has nothing of the kind. It never opens a node that it sees to be held.
func (m *Manager) Attach(ctx context.Context, request Request) (*Lease, error) {
	waitUntil := time.Now().Add(request.Wait)
	host, err := m.Survey(ctx)
	if err != nil {
		return nil, err
	}
	sdkAsked := time.Now()
	for {
		lease, err := m.attachOnce(ctx, &host, request)
		if !errors.Is(err, driver.ErrBusy) || time.Until(waitUntil) <= 0 {
			return lease, err
		}
		if request.OnWait != nil {
			request.OnWait(err)
			request.OnWait = nil
		}
		deadline.PauseToRetry(ctx, waitUntil)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if time.Since(sdkAsked) > InventoryPeriod {
			m.Inventory(ctx)
			sdkAsked = time.Now()
		}
		m.Read(ctx)
		m.FindHolders(ctx, driver.Changes)
		host = m.Host()
	}
}

func (m *Manager) attachOnce(ctx context.Context, host *Host, request Request) (*Lease, error) {
	if request.Devices != "" {
		targets, err := host.Select(request.Devices)
		if err != nil {
			return nil, err
		}
		return m.attachAll(ctx, Flatten(targets))
	}

	candidates := request.candidatesIn(host)
	if len(candidates) == 0 {
		return nil, fmt.Errorf("%w: none of %s; %s", ErrNoDevice, request.describe(), host.describeIDs())
	}
	var refusals []error
	for _, candidate := range candidates {
		if err := firstFailure(candidate.Devices); err != nil {
			refusals = append(refusals, err)
			continue
		}
		lease, err := m.attachAll(ctx, candidate.Devices)
		if err == nil {
			return lease, nil
		}
		refusals = append(refusals, err)
	}
	return nil, fmt.Errorf("no device of %s is free:\n%w", request.describe(), errors.Join(refusals...))
}

// candidatesIn returns the targets of the right size and architecture. The available ones come first, and of those
// the healthy ones. One whose use is unknown is still worth a try, since the driver's attach decides.
func (r Request) candidatesIn(host *Host) []Target {
	isOtherArch := func(d *Device) bool { return r.Arch != "" && d.Arch != "" && d.Arch != r.Arch }
	fitting := host.IDs(func(d *Device) bool { return !isOtherArch(d) })
	var candidates []Target
	for _, group := range host.GroupsWithin(fitting, cmp.Or(r.IPUs, 1)) {
		candidates = append(candidates, host.members(group))
	}
	slices.SortStableFunc(candidates, func(a, b Target) int {
		return cmp.Or(a.count(isUnavailable)-b.count(isUnavailable), a.count(isUnhealthy)-b.count(isUnhealthy))
	})
	return candidates
}

// describe says what is wanted, as in "2 IPUs (ipu21)".
func (r Request) describe() string {
	text := words.Count(max(r.IPUs, 1), "IPU")
	if r.Arch != "" {
		text += " (" + r.Arch + ")"
	}
	return text
}

func isUnavailable(d *Device) bool { return !d.Available || !d.MayUse() }
func isUnhealthy(d *Device) bool   { return d.Health != OK }

// count returns how many of the target's devices pass the test.
func (t Target) count(test func(*Device) bool) int {
	count := 0
	for i := range t.Devices {
		if test(&t.Devices[i]) {
			count++
		}
	}
	return count
}

func firstFailure(devices []Device) error {
	for i := range devices {
		if d := &devices[i]; d.Health == Failed {
			return fmt.Errorf("%s has failed: %s", d, d.Findings[0].Message)
		}
	}
	return nil
}

// attachAll attaches to all of the devices, or to none.
func (m *Manager) attachAll(ctx context.Context, devices []Device) (*Lease, error) {
	var refusals []error
	for i := range devices {
		switch d := &devices[i]; {
		case d.Resetting:
			refusals = append(refusals, fmt.Errorf("%s is %w: gc-reset is resetting it", d, driver.ErrBusy))
		case d.Contact == Absent || d.Contact == Silent || d.Contact == Overdue:
			return nil, fmt.Errorf("%s is %w: %s", d, driver.ErrLost, d.ContactReason)
		case d.Has(Drained):
			return nil, fmt.Errorf("%s is out of service: %s", d, d.describeDrains())
		case d.Use == driver.Busy:
			refusals = append(refusals, busyError(d))
		}
	}
	if len(refusals) > 0 {
		return nil, errors.Join(refusals...)
	}

	lease := &Lease{Devices: devices}
	for i := range devices {
		attachment, err := m.backend.Attach(ctx, devices[i].Address)
		if err != nil {
			_ = lease.Close()
			return nil, m.explainRefusal(ctx, &devices[i], err)
		}
		lease.Attachments = append(lease.Attachments, attachment)
	}
	return lease, nil
}

// explainRefusal looks again for a holder that came after the last search.
func (m *Manager) explainRefusal(ctx context.Context, d *Device, err error) error {
	if errors.Is(err, driver.ErrBusy) {
		m.FindHolders(ctx, driver.Afresh)
		host := m.Host()
		if now := host.Device(d.ID); now.Use == driver.Busy {
			return busyError(now)
		}
	}
	return fmt.Errorf("%s: %w", d, err)
}

func busyError(d *Device) error { return fmt.Errorf("%s is %w: %s", d, driver.ErrBusy, d.Who()) }
