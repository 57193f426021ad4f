package reset

import (
	"context"
	"sync"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
)

// releaseTime is how long the driver may take to free an IPU after a test has ended.
const releaseTime = 5 * time.Second

// Hold is an attempt that has stopped just before the reset, so that its caller can test the IPU first.
// One goroutine uses it at a time.
type Hold struct {
	*heldBatch
	task *Task
}

// A heldBatch is what the holds of one batch share. There are several in a partition that is not reconfigurable.
type heldBatch struct {
	mu          sync.Mutex
	attempt     *attempt
	stopShowing func() // nil until the IPUs are first detached
	releasing   sync.Once
}

// Hold locks, checks and attaches each IPU as Run would. The options must not kill. A task that gets no hold is
// refused, which is not logged.
func (p *Plan) Hold(ctx context.Context) map[*Task]*Hold {
	attempts := make([]*attempt, len(p.batches))
	var taking sync.WaitGroup // Batches that are checked at once share a survey.
	for i, b := range p.batches {
		a := p.newAttempt(b)
		attempts[i] = a
		taking.Go(func() {
			for _, step := range []func(context.Context) obstacles{a.lock, a.check, a.attach} {
				if b.blocked == nil {
					b.blocked = step(ctx)
				}
			}
		})
	}
	taking.Wait()

	holds := map[*Task]*Hold{}
	for _, a := range attempts {
		if a.blocked != nil {
			a.release()
		}
		held := &heldBatch{attempt: a}
		for _, t := range a.tasks {
			if a.blocked != nil {
				t.end(Refused, a.blocked.errorFor(t))
			} else {
				holds[t] = &Hold{held, t}
			}
		}
	}
	return holds
}

// Attachment returns nil if the IPU could not be attached, or has been handed over.
func (h *Hold) Attachment() driver.Attachment {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.attempt.attached[h.task.IPU.Address]
}

// HandOver checks again that the IPU is free, and leaves it detached for a tool that attaches by itself.
func (h *Hold) HandOver(ctx context.Context) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	defer h.attempt.detach()
	return h.attachAfresh(ctx)
}

// attachAfresh detaches, checks and attaches. From its first call on, watchers show the IPU as being reset, since
// nothing else tells schedulers to keep away from it while it is detached.
func (h *Hold) attachAfresh(ctx context.Context) error {
	a := h.attempt
	if h.stopShowing == nil {
		h.stopShowing = a.showResetting(h.task)
	}
	a.detach()
	giveUp := time.Now().Add(releaseTime)
	for {
		blocked := a.check(ctx)
		if blocked == nil {
			blocked = a.attach(ctx)
		}
		if blocked == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		if !blocked.retryable() || time.Now().After(giveUp) {
			return blocked.errorFor(h.task)
		}
		deadline.PauseToRetry(ctx, giveUp)
	}
}

// Reset takes the remaining steps, and returns the task's outcome. It cannot be interrupted.
func (h *Hold) Reset() Outcome {
	h.mu.Lock()
	defer h.mu.Unlock()
	a := h.attempt
	err := h.attachAfresh(context.Background())
	if a.isSerial() {
		a.options.Queue.turn.Lock()
		defer a.options.Queue.turn.Unlock()
	}
	if err == nil {
		err = a.checkQueue()
	}
	if err != nil {
		a.logOutcome(h.task, Refused, err)
	} else {
		a.reset(h.task, a.state)
	}
	return h.task.Outcome
}

// Release ends the hold, and any other of its batch.
func (h *Hold) Release() {
	h.releasing.Do(func() {
		if h.stopShowing != nil {
			h.stopShowing()
		}
		h.attempt.release()
	})
}
