package reset

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
)

const (
	evictPeriod = 50 * time.Millisecond
	// exitTime is how long a killed holder may take to let go, as when it has much memory to free.
	exitTime = 30 * time.Second
)

// evict ends the remaining holders. The check lets holders pass only if they are to be killed, and only if nothing
// else is in the way, so no job is killed for a reset that is then refused.
func (a *attempt) evict(ctx context.Context) obstacles {
	if len(a.victims(a.state)) == 0 {
		return nil
	}
	return a.endHolders(ctx)
}

// victims returns the holders of the IPUs that were named. Those of the other IPUs of a card or a partition are never
// killed.
func (a *attempt) victims(state State) []driver.Holder {
	named := make([]driver.Address, len(a.tasks))
	for i, t := range a.tasks {
		named[i] = t.IPU.Address
	}
	return holdersOf(state, named)
}

// endHolders signals holders until a survey shows none. A process that turns up meanwhile, as a holder's child
// does, gets a grace period of its own.
func (a *attempt) endHolders(ctx context.Context) obstacles {
	if a.evictUntil.IsZero() {
		a.evictUntil = time.Now().Add(a.evictTimeout())
	}
	for {
		for _, t := range a.tasks {
			if err := a.signalHolders(t); err != nil {
				return obstacles{{t.IPU, err}}
			}
		}
		if !deadline.Sleep(ctx, evictPeriod) {
			return nil
		}
		blocked := a.surveyAndCheck(false)
		if !blocked.retryable() {
			return blocked
		}
		if time.Now().After(a.evictUntil) {
			return a.explainSurvivor(blocked)
		}
	}
}

func (a *attempt) evictTimeout() time.Duration {
	return max(a.options.Grace, 0) + min(exitTime, a.options.Timeout)
}

func (a *attempt) explainSurvivor(blocked obstacles) obstacles {
	remedy := "if SIGKILL does not end a holder, power-cycle the host"
	if ipu := blocked[0].ipu; ipu.Address.Remote() {
		remedy = ipu.LastResort
	}
	blocked[0].err = fmt.Errorf("%w, %v after the first signal; %s", blocked[0].err, a.evictTimeout(), remedy)
	return blocked
}

// signalHolders sends each holder of the task's IPU the signal that is due. It skips foreign holders.
// A holder that has just ended looks foreign for as long as the SDK still names it.
func (a *attempt) signalHolders(t *Task) error {
	holders := slices.DeleteFunc(slices.Clone(a.state.IPUs[t.IPU.Address].Holders), func(h driver.Holder) bool {
		return h.Foreign || h.PID == os.Getpid()
	})
	if len(holders) == 0 {
		return nil
	}
	a.evicted[t.IPU.Address] = true
	for _, holder := range holders {
		if !slices.ContainsFunc(t.Killed, holder.Same) {
			holder.CPUSeconds = nil
			holder.MemoryBytes = nil
			t.Killed = append(t.Killed, holder)
		}
	}
	a.logIntent(t)
	for _, holder := range holders {
		signal := a.signals.due(holder, a.options.Grace)
		if signal == 0 {
			continue
		}
		a.report(t.IPU, "sending %s to %s", unix.SignalName(signal), holder)
		if err := a.host.Signal(holder, signal); err != nil {
			return cannotKill(holder, err)
		}
	}
	return nil
}

func cannotKill(holder driver.Holder, err error) error {
	return fmt.Errorf("held by %s, and killing that is %w", holder, err)
}

// sentSignals makes sure that a job gets each signal once, however many IPUs it has. Many programs take a second
// SIGTERM as an order to quit without saving.
type sentSignals struct {
	mu      sync.Mutex
	holders []*signalledHolder
}

type signalledHolder struct {
	driver.Holder
	terminated time.Time
	killed     bool
}

// due returns the signal to send now, or 0.
func (s *sentSignals) due(holder driver.Holder, grace time.Duration) syscall.Signal {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.holders, func(known *signalledHolder) bool { return known.Same(holder) })
	if i < 0 {
		s.holders = append(s.holders, &signalledHolder{Holder: holder, terminated: time.Now()})
		return syscall.SIGTERM
	}
	known := s.holders[i]
	if known.killed || time.Since(known.terminated) < grace {
		return 0
	}
	known.killed = true
	return syscall.SIGKILL
}
