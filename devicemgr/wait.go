package devicemgr

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

// errOverdue is a step that has not come back, and may yet.
var errOverdue = errors.New("it did not end")

// within gives a step a deadline, even one that hangs in the kernel. No interrupt cuts a step short.
func within(timeout time.Duration, step func(context.Context) error) error {
	const windDown = time.Second // for a step that does heed the deadline to clear up and say why
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- step(ctx) }()
	select {
	case err := <-done:
		if !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
	case <-time.After(timeout + windDown):
	}
	return fmt.Errorf("%w within %v", errOverdue, timeout)
}

// sleep waits, unless the context ends first.
func sleep(ctx context.Context, period time.Duration) {
	select {
	case <-time.After(period):
	case <-ctx.Done():
	}
}

// pauseToRetry varies its pause, since two that want overlapping groups must not keep trying in step.
func pauseToRetry(ctx context.Context, deadline time.Time) {
	sleep(ctx, min(retryPeriod/2+rand.N(retryPeriod), time.Until(deadline)))
}
