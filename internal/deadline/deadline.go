// Package deadline limits how long a call may take, even a call that hangs in the kernel.
package deadline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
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

// ErrAbandoned means that a call has not returned, and may still be running.
var ErrAbandoned = errors.New("it has not returned")

// Call runs a function that may hang, and waits for it until the context ends. It then waits for the grace period
// too, so that a function which checks the context can clean up and say why it stopped.
//
// If the function still has not returned, the error wraps ErrAbandoned and the context's error. A result that
// comes after that is dropped, or closed if it is an io.Closer.
func Call[T any](ctx context.Context, grace time.Duration, call func() (T, error)) (T, error) {
	type outcome struct {
		result T
		err    error
	}
	done := make(chan outcome)
	abandoned := make(chan struct{})
	go func() {
		result, err := call()
		select {
		case done <- outcome{result, err}:
		case <-abandoned:
			if closer, ok := any(result).(io.Closer); ok && err == nil {
				_ = closer.Close()
			}
		}
	}()

	select {
	case o := <-done:
		return o.result, o.err
	case <-ctx.Done():
	}
	graceCtx, cancel := WithTimeout(context.Background(), grace)
	defer cancel()
	select {
	case o := <-done:
		return o.result, o.err
	case <-graceCtx.Done():
		close(abandoned)
		var none T
		return none, fmt.Errorf("%w: %w", ErrAbandoned, ctx.Err())
	}
}

// Do is Call for a function with no result.
func Do(ctx context.Context, grace time.Duration, call func() error) error {
	_, err := Call(ctx, grace, func() (struct{}, error) { return struct{}{}, call() })
	return err
}

// PauseToRetry waits for a short time, but not past until. The time varies, because two processes that want the
// same IPUs must not keep trying in step.
func PauseToRetry(ctx context.Context, until time.Time) {
	const shortest, spread = 100 * time.Millisecond, 200 * time.Millisecond
	Sleep(ctx, min(shortest+rand.N(spread), time.Until(until)))
}
