// Package jobexec is the work of gc-run exec: it waits for IPUs, runs a command, and follows the IPUs that the command
// and its descendants hold.
package jobexec

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/internal/host"
	"example.com/gctools/internal/schedulers/jobexec/turn"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
)

const (
	// waitPeriod is how often the first waiter looks at the queue and at the IPUs. Those behind it look at the queue
	// less often, since reading a long one is costly.
	waitPeriod        = 250 * time.Millisecond
	longestWaitPeriod = 10 * time.Second
)

// Host is the host that a command runs on.
type Host struct {
	*host.Watcher
	// Root is the folder that holds the host's /proc, if that is not /.
	Root string
	// HidesOthers is set if the user may not see other users' processes.
	HidesOthers bool
}

// Waiter waits until it is its turn and some IPUs are available, and then keeps a claim on that many.
type Waiter struct {
	Host  Host
	Queue turn.Queue
	IPUs  int
	Limit time.Duration
	// Note tells the user why the wait began, or why turns cannot be taken.
	Note func(format string, args ...any)

	ticket  *turn.Ticket
	noQueue bool
	nesting nesting
}

// Wait begins with a recent snapshot, and returns the one in which the IPUs were available. They then count as taken
// until Leave. If the limit passes, the error wraps driver.ErrBusy. If the host has too few IPUs, it wraps
// devicemgr.ErrNoDevice.
func (w *Waiter) Wait(ctx context.Context, s *telemetry.Snapshot) (*telemetry.Snapshot, error) {
	until := time.Now().Add(w.Limit)
	w.join()
	wasAhead := len(w.ahead())
	if w.IPUs > len(s.Devices) {
		return nil, fmt.Errorf("%w: %s wanted, and this host has %d", devicemgr.ErrNoDevice,
			words.Count(w.IPUs, "IPU"), len(s.Devices))
	}
	if usable := len(usableIDs(&s.Host)); w.IPUs > usable {
		return nil, fmt.Errorf("%w: %s wanted, and this process may open only %d",
			driver.ErrNotPermitted, words.Count(w.IPUs, "IPU"), usable)
	}
	for announced := false; ; announced = true {
		// A request that needs a repair must not hold up those that do not.
		if !fits(&s.Host, isWorking, w.IPUs, nil) {
			w.Leave()
		} else {
			w.join()
		}
		// The queue is read before the IPUs, so that they show what a command that has just ended left behind.
		entries := w.ahead()
		timeIsUp := !time.Now().Before(until)
		ahead := w.Host.rivals(entries, s)
		if countWaiters(ahead) == 0 || timeIsUp {
			var err error
			s, err = w.look(ctx, len(entries) < wasAhead)
			wasAhead = len(entries)
			if err != nil {
				return nil, err
			}
			var claimed bool
			ahead, claimed = w.claim(s, timeIsUp)
			if claimed && w.confirm(ctx, s, ahead) {
				return s, nil
			}
		}
		switch {
		case timeIsUp:
			return nil, fmt.Errorf("the host is %w: %s", driver.ErrBusy, w.explain(ctx, s, ahead))
		case !announced:
			w.Note("waiting for up to %v: %s", w.Limit, w.explain(ctx, s, ahead))
		}
		period := waitPeriod * time.Duration(max(countWaiters(ahead), 1))
		if !deadline.Sleep(ctx, min(period, longestWaitPeriod, time.Until(until))) {
			return nil, ctx.Err()
		}
	}
}

// look makes sure of the holders once the IPUs seem to be available. It waits for the SDK where only that can know: on
// an IPU-POD, and of what a command that has just ended left behind.
func (w *Waiter) look(ctx context.Context, commandEnded bool) (*telemetry.Snapshot, error) {
	if commandEnded {
		return w.Host.Survey(ctx)
	}
	s, err := w.Host.Look(ctx, driver.Changes)
	mayBeFree := func(d *devicemgr.Device) bool { return d.IsAvailable() || d.HolderEnded }
	if err != nil || !fits(&s.Host, mayBeFree, w.IPUs, nil) {
		return s, err
	}
	if slices.ContainsFunc(s.Devices, func(d devicemgr.Device) bool { return d.Address.Remote() }) {
		return w.Host.Survey(ctx)
	}
	return w.Host.Look(ctx, driver.Current)
}

// claim takes the IPUs if there are enough, and otherwise returns those who are ahead. A waiter whose time is up goes
// ahead of its turn if there are enough for those before it too.
func (w *Waiter) claim(s *telemetry.Snapshot, timeIsUp bool) (ahead []rival, claimed bool) {
	mayStart := func() bool {
		ahead = w.Host.rivals(w.ahead(), s)
		hasTurn := countWaiters(ahead) == 0 && (w.ticket != nil || w.noQueue)
		return (hasTurn || timeIsUp) && Fits(&s.Host, w.IPUs, owedTo(ahead)...)
	}
	if !mayStart() {
		return ahead, false
	}
	// A waiter that was passed over may have woken up meanwhile. Each of the two states its claim and then looks
	// again, so at least one sees the other.
	w.setRunning(true)
	if !mayStart() {
		w.setRunning(false)
		return ahead, false
	}
	return ahead, true
}

// confirm keeps a claim off an IPU that gc-card repair has drained since the snapshot. That drains and then looks for
// claims, so at least one sees the other. If it cannot be confirmed, the claim is given up.
func (w *Waiter) confirm(ctx context.Context, s *telemetry.Snapshot, ahead []rival) bool {
	mayBeRepaired := func(d devicemgr.Device) bool {
		_, needsReset := d.NeedsReset()
		return needsReset && d.IsAvailable()
	}
	if !slices.ContainsFunc(s.Devices, mayBeRepaired) {
		return true
	}
	now, err := w.Host.Look(ctx, driver.Current)
	if err == nil && Fits(&now.Host, w.IPUs, owedTo(ahead)...) {
		return true
	}
	w.setRunning(false)
	return false
}

// Started tells the other waiters which process the command is.
func (w *Waiter) Started(pid int) {
	if w.ticket != nil {
		_ = w.ticket.SetCommand(processMark(pid)) // without it, they only cannot name the command
	}
}

// Holding tells the other waiters which IPUs the command holds, so that they do not count those twice.
func (w *Waiter) Holding(held []driver.Address) {
	if w.ticket == nil {
		return
	}
	marks := make([]turn.Mark, len(held))
	for i, address := range held {
		marks[i] = markOf(string(address))
	}
	_ = w.ticket.SetHeld(marks) // without it, they only wait longer
}

// Leave gives up the waiter's place, or its claim.
func (w *Waiter) Leave() {
	w.ticket.Leave()
	w.ticket = nil
}

func (w *Waiter) join() {
	if w.ticket != nil || w.noQueue {
		return
	}
	running, err := w.Queue.Running()
	if err == nil {
		w.nesting = findNesting(running, ancestorMarks(os.Getpid(), ""))
		w.ticket, err = w.Queue.Join(turn.Request{IPUs: w.IPUs, Owner: processMark(os.Getpid()), Within: w.nesting.within})
	}
	w.checkQueue(err)
}

func (w *Waiter) ahead() []turn.Entry {
	if w.ticket == nil {
		return nil
	}
	entries, err := w.ticket.Ahead()
	w.checkQueue(err)
	return w.nesting.competitors(entries)
}

func (w *Waiter) setRunning(running bool) {
	if w.ticket != nil {
		w.checkQueue(w.ticket.SetRunning(running))
	}
}

// checkQueue goes on without the queue if it has failed.
func (w *Waiter) checkQueue(err error) {
	if err != nil {
		w.Leave()
		w.noQueue = true
		w.Note("not taking turns with other waiters: %v", err)
	}
}

func isWorking(d *devicemgr.Device) bool { return d.Health != devicemgr.Failed || d.Resetting }
