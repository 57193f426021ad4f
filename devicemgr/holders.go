package devicemgr

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/deadline"
)

const holdersTimeout = 10 * time.Second

// FindHolders asks who has each device. If that fails or hangs, their use is unknown.
func (m *Manager) FindHolders(ctx context.Context, search driver.Search) {
	seen := m.askWatcher(ctx)
	borrowed := m.borrowSDK(seen)
	m.mu.Lock()
	lostWatcher := !borrowed && m.sdkIsBorrowed()
	m.mu.Unlock()
	if lostWatcher { // The backend's search goes by the last answer that it had from the SDK itself.
		m.ownInventory(ctx)
		seen = m.askWatcher(ctx)
	}
	m.findHolders(ctx, search, seen)
}

// findHolders searches, unless a watcher's observations make that needless. They may be nil.
func (m *Manager) findHolders(ctx context.Context, search driver.Search, seen *Observations) {
	began := time.Now()
	usage, complete := m.borrowUsage(seen)
	var err error
	if !complete {
		var own map[driver.Address]driver.Usage
		own, err = m.search(ctx, search)
		if usage == nil {
			usage = own
		} else {
			combineUsage(usage, own, seen.SDK != nil)
		}
	}
	if ctx.Err() != nil {
		return
	}
	m.borrowMemory(seen)

	m.mu.Lock()
	defer m.mu.Unlock()
	if began.Before(m.lastSearch) { // A later search has overtaken this one.
		return
	}
	m.lastSearch = began
	m.sources.Holders.record(err)
	m.sources.Holders.FromExporter = complete
	if complete {
		m.sources.Holders.Time = seen.Searched
	}
	for address, u := range usage {
		if e := m.byAddress[address]; e != nil {
			usage[address] = e.noteAttaches(u, seen.device(address))
		}
	}
	m.usage = usage
}

// search runs one search at a time, so that a search that hangs holds only one goroutine.
func (m *Manager) search(ctx context.Context, search driver.Search) (map[driver.Address]driver.Usage, error) {
	ctx, cancel := deadline.WithTimeout(ctx, holdersTimeout)
	defer cancel()
	usage, err := deadline.Call(ctx, 0, func() (map[driver.Address]driver.Usage, error) {
		select {
		case m.searching <- struct{}{}:
			defer func() { <-m.searching }()
			return m.backend.Holders(ctx, search)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	})
	if ctx.Err() != nil {
		return nil, fmt.Errorf("the search for holders did not end within %v", holdersTimeout)
	}
	return usage, err
}

// noteAttaches returns the usage with each holder's Since. A holder is seen to attach if the device was recently known
// to be without it. What a watcher saw comes first, since that may have been running for longer.
func (e *entry) noteAttaches(usage driver.Usage, watched *ObservedDevice) driver.Usage {
	if usage.Use != driver.Idle && !usage.HolderEnded && len(usage.Holders) == 0 {
		return usage
	}
	now := time.Now()
	usage.Holders = slices.Clone(usage.Holders)
	heldBefore := func(holder driver.Holder) bool { return slices.ContainsFunc(e.holders, holder.Same) }
	if len(usage.Holders) > 0 && !slices.ContainsFunc(usage.Holders, heldBefore) {
		e.taken = now
		if e.holdersKnown.IsZero() { // At the first look, only the process's start is known, and only to a second.
			e.taken = now.Add(-max(now.Sub(usage.Holders[0].Started)-time.Second, 0))
		}
	}
	for i := range usage.Holders {
		holder := &usage.Holders[i]
		since, known := attachTime(e.holders, *holder)
		if !known && now.Sub(e.holdersKnown) <= MaxAge {
			since = now.UTC().Truncate(time.Millisecond)
		}
		if watched != nil {
			if theirs, _ := attachTime(watched.Usage.Holders, *holder); !theirs.IsZero() {
				since = theirs
			}
		}
		holder.Since = since
	}
	e.holders = usage.Holders
	e.holdersKnown = now
	return usage
}

// attachedAfter reports whether the holders may have attached after the SDK made its report, in a call that began at
// the given time.
func (e *entry) attachedAfter(sdkBegan time.Time, holders []driver.Holder) bool {
	namesOne := e.report.Process != nil && slices.ContainsFunc(holders, e.report.Process.Same)
	return len(holders) > 0 && !e.taken.Before(sdkBegan) && !namesOne
}

// attachTime looks for a process among some holders, and returns its Since.
func attachTime(holders []driver.Holder, process driver.Holder) (since time.Time, found bool) {
	i := slices.IndexFunc(holders, process.Same)
	if i < 0 {
		return time.Time{}, false
	}
	return holders[i].Since, true
}
