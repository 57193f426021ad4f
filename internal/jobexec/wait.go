// Package jobexec is the work of gc-run exec: it waits for IPUs, runs a command, and follows the IPUs that the command
// and its descendants hold.
package jobexec

import (
	"context"
	"fmt"
	"strings"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/internal/fields"
	"example.com/gctools/internal/jobexec/turn"
	"example.com/gctools/telemetry"
)

// waitPeriod is how often a waiter looks at the queue and, in its turn, at the IPUs.
const waitPeriod = 250 * time.Millisecond

// Host is the host that a command runs on. Its sampler must have been started.
type Host struct {
	Manager *devicemgr.Manager
	Sampler *telemetry.Sampler
}

// look returns a snapshot with the holders as they are now.
func (h Host) look(ctx context.Context) (*telemetry.Snapshot, error) {
	h.Manager.FindHolders(ctx, driver.Changes)
	return h.Sampler.Snapshot(ctx, 0)
}

// survey is look with a new answer from every source, including the SDK.
func (h Host) survey(ctx context.Context) (*telemetry.Snapshot, error) {
	if _, err := h.Manager.SurveyWith(ctx, driver.Changes); err != nil {
		return nil, err
	}
	return h.Sampler.Snapshot(ctx, 0)
}

// Waiter waits until it is its turn and some IPUs are available.
type Waiter struct {
	Host  Host
	Queue turn.Queue
	IPUs  int
	Limit time.Duration
	// Note tells the user why the wait began, or why turns cannot be taken.
	Note func(format string, args ...any)

	ticket  *turn.Ticket
	noQueue bool
}

// Wait returns the snapshot in which the IPUs were available. The waiter then keeps its turn until Leave. If the limit
// passes, the error wraps driver.ErrBusy. If the host has too few IPUs, it wraps devicemgr.ErrNoDevice.
func (w *Waiter) Wait(ctx context.Context) (*telemetry.Snapshot, error) {
	until := time.Now().Add(w.Limit)
	w.join()
	wasAhead, _ := w.ahead()
	s, err := w.Host.Sampler.Snapshot(ctx, devicemgr.InventoryPeriod)
	if err != nil {
		return nil, err
	}
	if w.IPUs > len(s.Devices) {
		return nil, fmt.Errorf("%w: %s wanted, and this host has %d", devicemgr.ErrNoDevice,
			fields.Count(w.IPUs, "IPU"), len(s.Devices))
	}
	for announced := false; ; announced = true {
		// A request that needs a repair must not hold up those that do not.
		if count(s, isWorking) < w.IPUs {
			w.Leave()
		} else {
			w.join()
		}
		// The queue is read before the IPUs, so that they show the command of a waiter that has just left it.
		ahead, wantedAhead := w.ahead()
		timeIsUp := !time.Now().Before(until)
		switch {
		case ahead < wasAhead && (ahead == 0 || timeIsUp):
			s, err = w.Host.survey(ctx) // only the SDK may know that the command has attached
		case ahead == 0 || timeIsUp:
			s, err = w.Host.look(ctx)
		}
		if err != nil {
			return nil, err
		}
		wasAhead = ahead

		// A waiter whose time is up goes ahead of its turn if there are enough IPUs for those before it too.
		enough := count(s, (*devicemgr.Device).IsAvailable) >= w.IPUs+wantedAhead
		hasTurn := ahead == 0 && (w.ticket != nil || w.noQueue)
		switch {
		case enough && (hasTurn || timeIsUp):
			return s, nil
		case timeIsUp:
			return nil, fmt.Errorf("the host is %w: %s", driver.ErrBusy, w.explain(s, ahead))
		case !announced:
			w.Note("waiting for up to %v: %s", w.Limit, w.explain(s, ahead))
		}
		if !deadline.Sleep(ctx, min(waitPeriod, time.Until(until))) {
			return nil, ctx.Err()
		}
	}
}

// Leave gives up the waiter's place, or its turn.
func (w *Waiter) Leave() {
	w.ticket.Leave()
	w.ticket = nil
}

func (w *Waiter) join() {
	if w.ticket != nil || w.noQueue {
		return
	}
	var err error
	w.ticket, err = w.Queue.Join(w.IPUs)
	if err != nil {
		w.noQueue = true
		w.Note("not taking turns with other waiters: %v", err)
	}
}

func (w *Waiter) ahead() (waiters, ipus int) {
	if w.ticket == nil {
		return 0, 0
	}
	return w.ticket.Ahead()
}

// explain says what stands in the way, with a line for each reason.
func (w *Waiter) explain(s *telemetry.Snapshot, ahead int) string {
	available := count(s, (*devicemgr.Device).IsAvailable)
	text := fmt.Sprintf("%s wanted, %d of %d available", fields.Count(w.IPUs, "IPU"), available, len(s.Devices))
	if ahead > 0 {
		text += ", " + fields.Count(ahead, "waiter") + " ahead"
	}
	return strings.Join(append([]string{text}, Unavailable(s.Devices)...), "\n  ")
}

// Unavailable says why each of the IPUs is not available, if it is not. IPUs with the same reason share a line.
func Unavailable(devices []devicemgr.Device) []string {
	const maxLines = 16
	var reasons []string
	ids := map[string][]int{}
	for i := range devices {
		d := &devices[i]
		if d.IsAvailable() {
			continue
		}
		reason := whyUnavailable(d)
		if ids[reason] == nil {
			reasons = append(reasons, reason)
		}
		ids[reason] = append(ids[reason], d.ID)
	}
	var lines []string
	for _, reason := range reasons[:min(len(reasons), maxLines)] {
		lines = append(lines, fmt.Sprintf("IPU %s: %s", devicemgr.FormatIDs(ids[reason]), reason))
	}
	if len(reasons) > maxLines {
		lines = append(lines, "and more, which gc-info lists")
	}
	return lines
}

func whyUnavailable(d *devicemgr.Device) string {
	switch {
	case d.Use == driver.Busy:
		return d.Who()
	case d.Resetting:
		return "being reset"
	case d.Health == devicemgr.Failed && len(d.Findings) > 0:
		return fmt.Sprintf("failed (%s): %s", d.Findings[0].Code, d.Findings[0].Message)
	}
	return "its use is unknown: " + d.Reason
}

func isWorking(d *devicemgr.Device) bool { return d.Health != devicemgr.Failed || d.Resetting }

func count(s *telemetry.Snapshot, test func(*devicemgr.Device) bool) int {
	n := 0
	for i := range s.Devices {
		if test(&s.Devices[i]) {
			n++
		}
	}
	return n
}
