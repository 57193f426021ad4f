package devicemgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/internal/reset/lock"
)

const (
	attachTimeout = 10 * time.Second
	logTimeout    = 10 * time.Second
)

// A batch is devices that are reset together or not at all. No two batches of a plan reach the same device.
type batch struct {
	plan     *ResetPlan
	tasks    []*task
	reaches  []driver.Address // all that the tasks reach
	foreseen obstacles        // by the plan

	// What an attempt holds.
	held       *lock.Lock
	attached   map[driver.Address]driver.Attachment
	unattached map[driver.Address]error // why not
	evicted    map[driver.Address]bool  // its holders were killed
	underWay   sync.WaitGroup           // resets, whether or not anyone still waits for them
}

func (b *batch) task(address driver.Address) *task {
	if i := slices.IndexFunc(b.tasks, func(t *task) bool { return t.device.Address == address }); i >= 0 {
		return b.tasks[i]
	}
	return nil
}

// run brings every task to an end, waiting for holders until the deadline. It calls queued once later batches can
// no longer get ahead of it by chance.
func (b *batch) run(ctx context.Context, until time.Time, queued func()) {
	request := &b.plan.request
	patient := func() bool { return time.Now().Before(until) && ctx.Err() == nil }

	inTheWay := b.foreseen
	if len(inTheWay) == 0 {
		inTheWay = b.attempt(ctx, request.Kill && !patient(), queued)
	}
	queued()
	if inTheWay.mayPass() && patient() {
		b.plan.report(inTheWay[0].device, "waiting up to %v; %v", request.Wait, inTheWay[0].err)
	}
	for last := request.Wait == 0; inTheWay.mayPass() && !last && ctx.Err() == nil; {
		pauseToRetry(ctx, until)
		last = !patient()
		if last || len(b.check(b.plan.observer.glance(), false)) == 0 {
			inTheWay = b.attempt(ctx, request.Kill && last, queued)
		}
	}

	for _, t := range b.tasks {
		switch {
		case t.result.Result != Planned:
		case ctx.Err() != nil && t.begun.IsZero():
			t.result.end(Skipped, errInterrupted)
		case ctx.Err() != nil:
			t.finish(resetlog.Refused, errInterrupted)
		default:
			t.finish(resetlog.Refused, inTheWay.inTheWayOf(&t.device))
		}
	}
}

var errInterrupted = errors.New("interrupted")

// attempt locks, checks, attaches and resets, or returns why it could not. It holds nothing afterwards.
func (b *batch) attempt(ctx context.Context, kill bool, queued func()) obstacles {
	serial := b.tasks[0].reset.Serial
	if serial {
		b.plan.manager.serial.turn.Lock()
		defer b.plan.manager.serial.turn.Unlock()
	}
	queued()
	if ctx.Err() != nil {
		return nil
	}
	if inTheWay := b.stuckReset(b.tasks[0]); inTheWay != nil {
		return inTheWay
	}
	defer b.release()
	if inTheWay := b.lock(); inTheWay != nil {
		return inTheWay
	}
	v, inTheWay := b.acquire(ctx, kill)
	if inTheWay != nil || ctx.Err() != nil {
		return inTheWay
	}

	if !serial {
		var running sync.WaitGroup
		for _, t := range b.tasks {
			running.Go(func() { t.run(v) })
		}
		running.Wait()
		return nil
	}
	for i, t := range b.tasks {
		if i > 0 && ctx.Err() == nil {
			v, inTheWay = b.recheck(t)
		}
		if inTheWay != nil {
			t.finish(resetlog.Refused, inTheWay.inTheWayOf(&t.device))
			inTheWay = nil
		} else if ctx.Err() == nil {
			t.run(v)
		}
	}
	return nil
}

// stuckReset keeps a serial reset from overlapping one that has timed out, and is still running in the kernel.
func (b *batch) stuckReset(t *task) obstacles {
	stuck := b.plan.manager.serial.running.Load()
	if stuck == nil || !t.reset.Serial {
		return nil
	}
	err := fmt.Errorf("%w: the reset of %s has not ended, and cards are reset one at a time", driver.ErrBusy, stuck)
	var all obstacles
	for _, t := range b.tasks {
		all = append(all, obstacle{&t.device, err})
	}
	return all
}

func (b *batch) lock() obstacles {
	var err error
	b.held, err = b.plan.manager.locker.Take(b.reaches)
	if taken, ok := errors.AsType[*lock.TakenError](err); ok {
		return obstacles{{b.plan.observer.glance().byAddress[taken.Address], errOtherReset}}
	}
	if err != nil {
		return obstacles{{&b.tasks[0].device, err}}
	}
	return nil
}

// acquire makes sure that the devices are free, and attaches to keep them so. It returns how they were then.
func (b *batch) acquire(ctx context.Context, kill bool) (*view, obstacles) {
	v, inTheWay := b.lookAndCheck(kill)
	if inTheWay != nil {
		return nil, inTheWay
	}
	if len(b.victims(v)) > 0 {
		return b.evict(ctx, v)
	}
	inTheWay = b.attach(v)
	if inTheWay.mayPass() { // a holder has come since the look, and is to be named or killed
		if v, seen := b.lookAndCheck(kill); seen != nil {
			return nil, seen
		} else if len(b.victims(v)) > 0 {
			return b.evict(ctx, v)
		}
	}
	return v, inTheWay
}

func (b *batch) lookAndCheck(kill bool) (*view, obstacles) {
	v, err := b.plan.observer.look()
	if err != nil {
		return nil, obstacles{{&b.tasks[0].device, err}}
	}
	return v, b.check(v, kill)
}

// recheck is for a task that has waited for others of its batch, while a device that is not attached could be taken.
func (b *batch) recheck(t *task) (v *view, inTheWay obstacles) {
	if inTheWay := b.stuckReset(t); inTheWay != nil {
		return nil, inTheWay
	}
	v, err := b.plan.observer.look()
	if err != nil {
		return nil, obstacles{{&t.device, err}}
	}
	for _, address := range t.reaches {
		if d := v.byAddress[address]; b.attached[address] == nil && d.Contact != Absent {
			if err := cmp.Or(b.checkUse(d, nil), b.checkEvidence(d)); err != nil {
				inTheWay = append(inTheWay, obstacle{d, err})
			}
		}
	}
	return v, inTheWay
}

// attach takes all of the devices that can be taken, or none. A card that is unwell, has no driver or is on the
// network cannot be, and then the search for holders is all that there is to go by.
func (b *batch) attach(v *view) obstacles {
	b.attached = map[driver.Address]driver.Attachment{}
	b.unattached = map[driver.Address]error{}
	for _, address := range b.reaches {
		d := v.byAddress[address]
		t := b.task(address)
		attachment, err := b.plan.attachWithin(address)
		switch {
		case err == nil:
			b.attached[address] = attachment
			continue
		case errors.Is(err, driver.ErrBusy), errors.Is(err, driver.ErrNotPermitted):
		case t != nil && t.reset.NeedsAttach:
			err = fmt.Errorf("%w; --method %s needs it attached, which --method pci does not", err, t.reset.Method)
		case d.Contact != Absent && b.checkEvidence(d) != nil:
			err = b.checkEvidence(d)
		default:
			b.unattached[address] = err
			continue
		}
		detach(b.attached)
		b.attached = nil
		return obstacles{{d, err}}
	}
	return nil
}

// attachWithin gives up on an attach that hangs, and undoes it if it ever succeeds.
func (p *ResetPlan) attachWithin(address driver.Address) (driver.Attachment, error) {
	type outcome struct {
		attachment driver.Attachment
		err        error
	}
	timeout := min(attachTimeout, p.request.Timeout)
	ctx, cancel := deadline.WithTimeout(context.Background(), timeout)
	defer cancel()
	done := make(chan outcome)
	go func() {
		attachment, err := p.manager.backend.Attach(ctx, address)
		select {
		case done <- outcome{attachment, err}:
		case <-ctx.Done():
			if err == nil {
				_ = attachment.Close()
			}
		}
	}()
	select {
	case o := <-done:
		return o.attachment, o.err
	case <-ctx.Done():
		if timeout < attachTimeout { // too short to call the card unwell; it may as well be busy
			return nil, fmt.Errorf("%w: the driver did not say within %v whether it is free", driver.ErrBusy, timeout)
		}
		return nil, fmt.Errorf("the attach did not end within %v", timeout)
	}
}

func detach(attached map[driver.Address]driver.Attachment) {
	for _, attachment := range attached {
		_ = attachment.Close() // the reset may have closed it already
	}
}

// release detaches before it unlocks, or another reset could take this one for a holder to kill. While a reset is
// stuck in the kernel, both stay.
func (b *batch) release() {
	attached := b.attached
	held := b.held
	b.attached = nil
	b.held = nil
	b.evicted = nil
	released, done := context.WithCancel(context.Background())
	go func() {
		defer done()
		b.underWay.Wait()
		detach(attached)
		if held != nil {
			held.Release()
		}
	}()
	if !slices.ContainsFunc(b.tasks, func(t *task) bool { return errors.Is(t.result.Err, errOverdue) }) {
		sleep(released, attachTimeout) // closing a node can hang, as opening it can
	}
}
