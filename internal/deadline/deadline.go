// Package deadline limits how long a call may take, even a call that hangs in the kernel.
package deadline

import (
	"context"
	"errors"
	"time"
)

const (
	// A timeout is counted in at least minSteps steps, of at most maxStep each.
	minSteps = 10
	maxStep  = 250 * time.Millisecond
	// A step that ends more than maxDelay late shows that this process could not run.
	maxDelay = 100 * time.Millisecond
)

// WithTimeout is like context.WithTimeout, but it does not count time in which this process could not run.
// A command that was stopped by a signal, or starved on a crowded host, must not blame a device or the SDK.
func WithTimeout(parent context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		count(timeout, func(period time.Duration) bool { return Sleep(ctx, period) })
		cancel(context.DeadlineExceeded)
	}()
	return timeoutContext{ctx}, func() { cancel(nil) }
}

// count waits until this process has been able to run for the whole timeout, or until sleep returns false.
func count(timeout time.Duration, sleep func(time.Duration) bool) {
	step := min(timeout/minSteps+1, maxStep)
	for left := timeout; left > 0; {
		began := time.Now()
		if !sleep(min(step, left)) {
			return
		}
		elapsed := time.Since(began)
		if elapsed <= step+maxDelay {
			left -= elapsed
			continue
		}
		// The call may have ended while we were stopped, so it gets at least one more step to say so.
		left = max(left-step, step)
	}
}

// timeoutContext reports its timeout with the same error as a context from the standard library.
type timeoutContext struct {
	context.Context
}

func (c timeoutContext) Err() error {
	err := c.Context.Err()
	if err != nil && errors.Is(context.Cause(c.Context), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return err
}

// Sleep waits for the period, or until the context ends. It reports whether the context is still alive.
func Sleep(ctx context.Context, period time.Duration) bool {
	select {
	case <-time.After(period):
		return true
	case <-ctx.Done():
		return false
	}
}
