package devicemgr

import (
	"cmp"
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
	began := time.Now()
	usage, err := m.search(ctx, search)
	if m.options.KnownBusy != nil {
		m.mu.Lock()
		sdkAsked := m.sdkBegan
		m.mu.Unlock()
		usage = withBusy(usage, m.options.KnownBusy(ctx, search), sdkAsked)
	}
	if ctx.Err() != nil {
		return
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	if began.Before(m.lastSearch) { // A later search has overtaken this one.
		return
	}
	m.lastSearch = began
	m.sources.Holders.record(err)
	for address, u := range usage {
		if e := m.byAddress[address]; e != nil {
			usage[address] = e.noteAttaches(u)
		}
		if m.usage != nil && isLocalChange(address, m.usage[address], u) {
			m.changed = time.Now()
		}
	}
	m.usage = usage
	select {
	case m.searched <- struct{}{}:
	default:
	}
}

// isLocalChange reports whether a job has come or gone without the SDK having told us.
func isLocalChange(address driver.Address, before, now driver.Usage) bool {
	if address.Remote() {
		return now.HolderEnded && !before.HolderEnded
	}
	return (before.Use == driver.Busy) != (now.Use == driver.Busy) ||
		len(now.Holders) > 0 && !slices.ContainsFunc(before.Holders, now.Holders[0].Same)
}

// withBusy adds what another source knows to the result of a search, which is nil if that failed. The source may see
// more, or have looked for longer.
func withBusy(usage map[driver.Address]driver.Usage, busy []Device, sdkAsked time.Time) map[driver.Address]driver.Usage {
	if usage == nil {
		usage = map[driver.Address]driver.Usage{}
	}
	for i := range busy {
		theirs := &busy[i]
		own := usage[theirs.Address]
		isOnlySDKsWord := len(theirs.Holders) == 0 || theirs.Holders[0].Foreign
		if theirs.Address.Remote() && isOnlySDKsWord && own.Use == driver.Idle && !theirs.ReadAt.After(sdkAsked) {
			continue // Our own answer from the SDK is the later one.
		}
		if own.Use != driver.Busy {
			usage[theirs.Address] = theirs.Usage
			continue
		}
		own.Holders = slices.Clone(own.Holders)
		for h := range own.Holders {
			own.Holders[h].Since, _ = attachTime(theirs.Holders, own.Holders[h])
		}
		usage[theirs.Address] = own
	}
	return usage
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
// to be without it. A time that the holder has already comes first.
func (e *entry) noteAttaches(usage driver.Usage) driver.Usage {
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
		holder.Since = cmp.Or(holder.Since, since)
	}
	if job := slices.IndexFunc(usage.Holders, isJob); job >= 0 {
		e.lastUser = userOf(usage.Holders[job])
		e.lastHeld = now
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
