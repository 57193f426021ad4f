package devicemgr

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"example.com/gctools/internal/deadline"
)

// errOverdue is a step that has not come back, and may yet.
var errOverdue = errors.New("it did not end")

// within gives a step a deadline, even one that hangs in the kernel. No interrupt cuts a step short.
func within(timeout time.Duration, step func(context.Context) error) error {
	const windDown = 2 * time.Second // for a step that does heed the deadline to clear up and say why
	ctx, cancel := deadline.WithTimeout(context.Background(), timeout)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- step(ctx) }()
	select {
	case err := <-done:
		return overdueIfLate(err, timeout)
	case <-ctx.Done():
	}
	grace, cancelGrace := deadline.WithTimeout(context.Background(), windDown)
	defer cancelGrace()
	select {
	case err := <-done:
		return overdueIfLate(err, timeout)
	case <-grace.Done():
		return fmt.Errorf("%w within %v", errOverdue, timeout)
	}
}

func overdueIfLate(err error, timeout time.Duration) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w within %v: %w", errOverdue, timeout, err)
	}
	return err
}

// sleep waits, unless the context ends first.
func sleep(ctx context.Context, period time.Duration) { deadline.Sleep(ctx, period) }

// pauseToRetry varies its pause, since two that want overlapping groups must not keep trying in step.
func pauseToRetry(ctx context.Context, until time.Time) {
	sleep(ctx, min(retryPeriod/2+rand.N(retryPeriod), time.Until(until)))
}
