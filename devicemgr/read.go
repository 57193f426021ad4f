package devicemgr

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"example.com/gctools/driver"
)

// retryPatience is how long Read waits for a device that was overdue last time. One that has recovered answers
// well within it, and one that has not should not slow every sample.
const retryPatience = 50 * time.Millisecond

// helpAfter is how long a reader goes on alone. See readAll.
const helpAfter = 5 * time.Millisecond

// A read is one call to Backend.Read. A device has at most one at a time, so a hang holds one goroutine for good.
type read struct {
	entry   *entry
	started time.Time
	done    chan struct{}
}

// Read reads every device on the bus, and waits for each until it is overdue.
func (m *Manager) Read(ctx context.Context) {
	type wait struct {
		done  chan struct{}
		until time.Time
	}
	now := time.Now()
	// The reads outlive a caller that gives up, since others may be waiting for them too.
	limited, cancel := context.WithDeadline(context.WithoutCancel(ctx), now.Add(ReadTimeout))
	var reads sync.WaitGroup

	m.mu.Lock()
	queue := make(chan *read, len(m.entries))
	waits := make([]wait, 0, len(m.entries))
	for _, e := range m.entries {
		if !e.onBus() {
			continue
		}
		if e.pending == nil {
			e.pending, e.midReset = &read{entry: e, started: now, done: make(chan struct{})}, false
			queue <- e.pending
		}
		patience := ReadTimeout
		if e.contact == Overdue {
			patience = retryPatience
		}
		waits = append(waits, wait{e.pending.done, e.pending.started.Add(patience)})
	}
	m.mu.Unlock()
	close(queue)
	reads.Add(len(queue))
	go func() {
		readAll(queue, func(r *read) {
			m.read(limited, r)
			reads.Done()
		})
		reads.Wait()
		cancel()
	}()

	timer := time.NewTimer(0)
	defer timer.Stop()
	for _, w := range waits {
		timer.Reset(time.Until(w.until))
		select {
		case <-w.done:
		case <-timer.C:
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

func (m *Manager) read(ctx context.Context, r *read) {
	e := r.entry
	reading, err := m.backend.Read(ctx, e.address)
	late := time.Since(r.started) >= ReadTimeout
	midReset := false
	if err != nil {
		resetting, done := m.watchResets()
		midReset = resetting(e.address)
		done()
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	defer close(r.done)
	e.pending, e.readAt, e.reason, e.midReset = nil, r.started, "", midReset
	switch {
	case late:
		e.contact, e.reason = Overdue, overdueReason
	case errors.Is(err, driver.ErrLost):
		e.contact, e.reason = Silent, err.Error()
	case err != nil:
		e.contact, e.reason = Overdue, fmt.Sprintf("it cannot be read: %v", err)
	default:
		before, known := e.reading.Total()
		if after, _ := reading.Total(); known && after > before {
			reading.ErrorsRose = r.started
		} else if reading.ErrorsRose.IsZero() && e.contact == Answering {
			reading.ErrorsRose = e.reading.ErrorsRose
		}
		e.contact = Answering
	}
	e.reading = reading
}

var overdueReason = fmt.Sprintf("it did not answer within %v", ReadTimeout)
