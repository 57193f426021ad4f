package devicemgr

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
)

// overdueWait is how long Read waits for a device that was overdue last time. One that has recovered answers
// well within it, and one that has not should not slow every sample.
const overdueWait = 50 * time.Millisecond

// helpAfter is how long a reader works before it starts more readers. See readAll.
const helpAfter = 5 * time.Millisecond

// A read is one call to Backend.Read. A device has at most one at a time, so a hang blocks only one goroutine.
type read struct {
	entry   *entry
	started time.Time
	done    chan struct{}
	limit   context.Context // ends when the read is overdue
}

// Read reads every device on the bus, and waits for each until it is overdue.
func (m *Manager) Read(ctx context.Context) {
	type wait struct {
		*read
		wasOverdue bool
	}
	now := m.beginAsking()
	// The reads outlive a caller that gives up, since others may be waiting for them too.
	limited, cancel := deadline.WithTimeout(context.WithoutCancel(ctx), ReadTimeout)
	var reads sync.WaitGroup

	m.mu.Lock()
	queue := make(chan *read, len(m.entries))
	waits := make([]wait, 0, len(m.entries))
	for _, e := range m.entries {
		if !e.onBus() {
			continue
		}
		if e.pending == nil {
			e.pending = &read{entry: e, started: now, done: make(chan struct{}), limit: limited}
			e.midReset = false
			queue <- e.pending
		}
		waits = append(waits, wait{e.pending, e.contact == Overdue})
	}
	m.mu.Unlock()
	close(queue)
	reads.Add(len(queue))
	go func() {
		readAll(queue, func(r *read) {
			m.read(r)
			reads.Done()
		})
		reads.Wait()
		cancel()
	}()

	for _, w := range waits {
		var giveUp <-chan time.Time
		if w.wasOverdue {
			giveUp = time.After(time.Until(w.started.Add(overdueWait)))
		}
		select {
		case <-w.done:
		case <-w.limit.Done():
		case <-giveUp:
		case <-ctx.Done():
			return
		}
	}
}

// readAll empties the queue. Devices usually answer in microseconds, and a goroutine for each would then leave a
// thread for each behind. So one reader starts, and any that finds the work slow calls two more: a device that hangs
// delays the others by helpAfter, and a thousand slow ones are all being read within ten times that.
func readAll(queue <-chan *read, readOne func(*read)) {
	help := time.AfterFunc(helpAfter, func() {
		for range min(len(queue), 2) {
			go readAll(queue, readOne)
		}
	})
	defer help.Stop()
	for r := range queue {
		readOne(r)
	}
}

func (m *Manager) read(r *read) {
	e := r.entry
	reading, err := m.backend.Read(r.limit, e.address)
	late := r.limit.Err() != nil
	midReset := err != nil && m.locker.Resetting().Has(e.address)
	fatalSinceReset := m.fatalSinceReset(e.address, reading.PCIeErrors)

	m.mu.Lock()
	defer m.mu.Unlock()
	defer close(r.done)
	e.pending = nil
	e.readAt = r.started
	e.reason = ""
	e.midReset = midReset
	switch {
	case late:
		e.contact = Overdue
		e.reason = overdueReason
	case errors.Is(err, driver.ErrLost):
		e.contact = Silent
		e.reason = err.Error()
	case err != nil:
		e.contact = Overdue
		e.reason = fmt.Sprintf("it cannot be read: %v", err)
	default:
		noteRise(&reading, e.reading, r.started)
		if e.contact != Unasked && (e.contact != Answering || e.reading.NoDriver || e.reading.InVM) {
			e.cameBack = time.Now()
		}
		e.contact = Answering
	}
	e.reading = reading
	e.fatalSinceReset = fatalSinceReset
}

// noteRise sets a reading's ErrorsRose by comparing it with the one before.
func noteRise(reading *driver.Reading, previous driver.Reading, now time.Time) {
	before, known := previous.Total()
	after, _ := reading.Total()
	switch {
	case known && after > before:
		reading.ErrorsRose = now
	case reading.ErrorsRose.IsZero():
		reading.ErrorsRose = previous.ErrorsRose
	}
}

var overdueReason = fmt.Sprintf("it did not answer within %v", ReadTimeout)
