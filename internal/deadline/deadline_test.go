package deadline

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheErrorTellsATimeoutFromACancel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := WithTimeout(t.Context(), time.Minute)
		defer cancel()
		Sleep(ctx, 59*time.Second)
		if ctx.Err() != nil {
			t.Fatalf("it ended early: %v", ctx.Err())
		}
		Sleep(ctx, 2*time.Second)
		if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
			t.Errorf("after the timeout: %v", ctx.Err())
		}
		ctx, cancel = WithTimeout(t.Context(), time.Minute)
		cancel()
		if !errors.Is(ctx.Err(), context.Canceled) {
			t.Errorf("after a cancel: %v", ctx.Err())
		}
	})
}

func TestTimeSpentStoppedDoesNotCount(t *testing.T) {
	const steps = 10 // of a timeout of one second
	for stoppedAt := range steps {
		synctest.Test(t, func(t *testing.T) {
			slept := 0
			count(time.Second, func(period time.Duration) bool {
				if slept == stoppedAt {
					period = time.Hour
				}
				time.Sleep(period) // of the test's own clock
				slept++
				return true
			})
			if want := max(steps, stoppedAt+2); slept != want {
				t.Errorf("stopped in step %d, it took %d steps, want %d", stoppedAt, slept, want)
			}
		})
	}
}
