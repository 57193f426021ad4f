package reset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/internal/reset/lock"
)

const (
	attachTimeout = 10 * time.Second
	// cleanupTime is how long a reset has after its deadline to clean up and report why it stopped.
	cleanupTime = 2 * time.Second
)

// An attempt is one pass of a batch through the steps, and all that it holds meanwhile.
type attempt struct {
	*Plan
	*batch

	state      State // as last surveyed
	held       *lock.Lock
	evicted    map[driver.Address]bool // the IPUs whose holders were signalled
	evictUntil time.Time               // zero until the first signal
	attached   map[driver.Address]driver.Attachment
	unattached map[driver.Address]error // why each of the other IPUs could not be attached
	underWay   sync.WaitGroup           // the running resets, including those that have timed out
}

func (p *Plan) newAttempt(b *batch) *attempt {
	return &attempt{Plan: p, batch: b, evicted: map[driver.Address]bool{}}
}

// lock keeps other resets away from every IPU that the batch reaches.
func (a *attempt) lock(context.Context) obstacles {
	err := a.checkQueue()
	if err != nil {
		return a.blockAll(err)
	}
	a.held, err = a.options.Locker.Take(a.reaches)
	if taken, ok := errors.AsType[*lock.TakenError](err); ok {
		return obstacles{{a.host.CachedSurvey().IPUs[taken.Address], errOtherReset}}
	}
	if err != nil {
		return a.blockAll(err)
	}
	return nil
}

// showResetting tells watchers of the task's reset until end is called. The reset goes on even if it cannot.
func (a *attempt) showResetting(t *Task) (end func()) {
	end, err := a.held.ShowResetting(t.Reaches)
	if err != nil {
		a.report(t.IPU, "monitors will not show this reset: %s", oneLine(err))
	}
	return end
}

// checkQueue keeps a serial reset from overlapping one that has timed out, and is still running in the kernel.
func (a *attempt) checkQueue() error {
	stuck := a.options.Queue.running.Load()
	if stuck == nil || !a.isSerial() {
		return nil
	}
	return fmt.Errorf("%w: the reset of %s has not ended, and cards are reset one at a time", driver.ErrBusy, stuck)
}

// attach takes the IPUs, so that no job can start on them.
func (a *attempt) attach(ctx context.Context) obstacles {
	for ctx.Err() == nil {
		blocked := a.attachAll()
		if !blocked.retryable() {
			return blocked
		}
		// The driver says that an IPU is busy. If nobody was signalled yet, a holder has arrived since the check, so
		// check again to name it or to kill it. After an eviction, the driver may just be slower than /proc.
		if a.evictUntil.IsZero() {
			if found := a.check(ctx); found != nil {
				return found
			}
			if len(a.victims(a.state)) == 0 {
				return blocked
			}
		} else if time.Now().After(a.evictUntil) {
			return a.explainSurvivor(blocked)
		}
		blocked = a.endHolders(ctx)
		if blocked != nil {
			return blocked
		}
	}
	return nil
}

// attachAll takes all of the IPUs that can be taken, or none. A card that is unhealthy, has no driver or is on the
// network cannot be taken, and then only the search for holders shows that it is free.
func (a *attempt) attachAll() obstacles {
	a.attached = map[driver.Address]driver.Attachment{}
	a.unattached = map[driver.Address]error{}
	for _, address := range a.reaches {
		attachment, err := a.attachOne(address)
		if err == nil {
			a.attached[address] = attachment
			continue
		}
		a.unattached[address] = err
		ipu := a.state.IPUs[address]
		err = a.checkUnattached(ipu, err)
		if err != nil {
			a.detach()
			return obstacles{{ipu, err}}
		}
	}
	return nil
}

// attachOne gives up on an attach that hangs. If that succeeds later, it is undone.
func (a *attempt) attachOne(address driver.Address) (driver.Attachment, error) {
	timeout := min(attachTimeout, a.options.Timeout)
	ctx, cancel := deadline.WithTimeout(context.Background(), timeout)
	defer cancel()
	attachment, err := deadline.Call(ctx, 0, func() (driver.Attachment, error) { return a.host.Attach(ctx, address) })
	switch {
	case !errors.Is(err, deadline.ErrAbandoned):
		return attachment, err
	case timeout < attachTimeout: // That is too short to call the card unhealthy. It may just as well be busy.
		return nil, fmt.Errorf("%w: the driver did not say within %v whether it is free", driver.ErrBusy, timeout)
	}
	return nil, fmt.Errorf("the attach did not end within %v", timeout)
}

// forEachTask calls reset for each task, with the state just before. Serial tasks go one after another.
func (a *attempt) forEachTask(ctx context.Context, reset func(t *Task, before State)) {
	if ctx.Err() != nil {
		return
	}
	if !a.isSerial() {
		var running sync.WaitGroup
		for _, t := range a.tasks {
			running.Go(func() { reset(t, a.state) })
		}
		running.Wait()
		return
	}
	reset(a.tasks[0], a.state)
	for _, t := range a.tasks[1:] {
		if ctx.Err() != nil {
			return
		}
		err := a.recheck(t)
		if err != nil {
			a.logOutcome(t, Refused, err)
		} else if ctx.Err() == nil {
			reset(t, a.state)
		}
	}
}

// errTimedOut means that a reset did not end in time. It may still be running.
var errTimedOut = errors.New("it did not end")

// run tells the backend to reset the IPU. It cannot be interrupted.
func (a *attempt) run(t *Task) (Result, error) {
	a.report(t.IPU, "resetting (%s)", t.Reset.Method)
	ctx, cancel := deadline.WithTimeout(context.Background(), a.options.Timeout)
	defer cancel()
	attachment := a.attached[t.IPU.Address]
	running := &a.options.Queue.running
	if t.Reset.Serial {
		running.Store(t.IPU)
	}
	a.underWay.Add(1)
	err := deadline.Do(ctx, cleanupTime, func() error {
		defer a.underWay.Done()
		defer running.CompareAndSwap(t.IPU, nil)
		return t.Reset.Run(ctx, attachment)
	})

	switch {
	case err == nil:
		return OK, nil
	case errors.Is(err, driver.ErrBusy), errors.Is(err, driver.ErrUnsupported), errors.Is(err, driver.ErrNotPermitted):
		return Refused, err
	case errors.Is(err, deadline.ErrAbandoned):
		err = driver.AllowMoreTime.Errorf("%w within %v", errTimedOut, a.options.Timeout)
	case errors.Is(err, context.DeadlineExceeded):
		err = driver.AllowMoreTime.Errorf("%w within %v: %w", errTimedOut, a.options.Timeout, err)
	}
	t.Remedy = t.IPU.LastResort
	return Failed, err
}

func (a *attempt) detach() {
	for _, attachment := range a.attached {
		_ = attachment.Close() // The reset may have closed it already.
	}
	a.attached = nil
}

// release detaches before it unlocks, or another reset could take this one for a holder to kill. While a reset is
// stuck in the kernel, the attachments and the lock stay, and release does not wait for it.
func (a *attempt) release() {
	if a.held == nil {
		return
	}
	timeout := attachTimeout // Closing a node can hang, as opening it can.
	if slices.ContainsFunc(a.tasks, func(t *Task) bool { return errors.Is(t.Err, errTimedOut) }) {
		timeout = 0
	}
	ctx, cancel := deadline.WithTimeout(context.Background(), timeout)
	defer cancel()
	// If the time runs out, the release goes on in the background.
	_ = deadline.Do(ctx, 0, func() error {
		a.underWay.Wait()
		a.detach()
		a.held.Release()
		return nil
	})
}
