package holders

import "time"

// A search of every process costs over 100 ms among 10,000. A watcher therefore rests after each, for a multiple
// of the processor time that it took.
const (
	restInDoubt       = 10   // for a caller that must be sure, while nothing is seen to change
	restAfterChange   = 30   // at most 3 % of a core while nodes are being opened
	restWithoutChange = 1500 // for a holder that even the SDK and the reference count miss
)

const (
	// maxIdleAge is how old the evidence for a watcher's "idle" may be. It overrides the rests.
	maxIdleAge = 15 * time.Second
	// refreshAllowance is the part of maxIdleAge that passes outside the search. A watcher calls every 2 s, serves
	// its snapshot for a second more, and may be late.
	refreshAllowance = 4 * time.Second
	// maxForkDelay is how long a watcher may put off looking for the processes that a holder has forked.
	maxForkDelay = 10 * time.Second
	// maxSuppression is how long SuppressRescan may put off a search. It covers an SDK that works, and not one that
	// hangs.
	maxSuppression = 2 * time.Second
)

// A schedule decides when a watcher searches all processes.
type schedule struct {
	searched time.Time     // when the last search began
	duration time.Duration // how long it took
	cost     time.Duration // how much processor time it took
	changed  bool          // there has been a sign of a new holder since

	searchedNew   time.Time     // when the last search of only the new processes began
	durationOfNew time.Duration // how long it took

	watcher         *watcher
	references      referenceCount
	hintsRead       time.Time
	suppressedUntil time.Time // hints are left unread until then
}

// due reports whether it is time for a search. The SDK would have revealed any holder that came before sdkEvidence.
func (s *schedule) due(sdkEvidence time.Time) bool {
	rested := time.Since(s.searched)
	if rested > restWithoutChange*s.cost {
		return true
	}
	if s.changed && rested > restAfterChange*s.cost {
		return true
	}
	// The next search has to end before the evidence is too old, even if it takes twice as long as the last.
	return time.Since(s.lastEvidence(sdkEvidence)) > maxIdleAge-refreshAllowance-2*s.duration
}

// newProcessesDue reports whether to look at the new processes, for which all of /proc has to be listed. While a
// reliable reference count stands still, a new holder can only be a fork of a known one, and can wait a little.
func (s *schedule) newProcessesDue() bool {
	if s.changed || !s.references.reliable() || s.references.moved() {
		return true
	}
	return time.Since(s.searchedNew) >= min(restWithoutChange*s.durationOfNew, maxForkDelay)
}

// inDoubt reports whether a holder may have come since the last search. A node that a container has made for itself
// raises no event, so only the reference count can rule that out.
func (s *schedule) inDoubt() bool {
	return s.changed || !s.references.reliable() && time.Since(s.searched) > restInDoubt*s.cost
}

func (s *schedule) isSuppressed() bool { return time.Now().Before(s.suppressedUntil) }

// lastEvidence returns the latest time at which the nodes without a known holder are known to have been free.
func (s *schedule) lastEvidence(sdkEvidence time.Time) time.Time {
	latest := s.searched
	if s.changed {
		return latest
	}
	if sdkEvidence.After(latest) {
		latest = sdkEvidence
	}
	if s.references.reliable() && s.hintsRead.After(latest) {
		latest = s.hintsRead
	}
	return latest
}

// readHints notes whether a node was opened or closed, or the reference count has moved.
func (s *schedule) readHints() {
	if s.watcher == nil {
		s.watcher = newWatcher()
		s.changed = true // nothing before now was watched
	}
	s.hintsRead = time.Now()
	touched := s.watcher.fired()
	if touched > 0 || s.references.moved() {
		s.changed = true
	}
}

func (s *schedule) close() {
	s.watcher.close()
	s.watcher = nil
}

// SuppressRescan is for running the SDK's inventory, which may open every node, and would then bring on a search of
// all processes each time. Call the result when the inventory has ended. If the SDK answered and every node was
// opened, those events are dropped, since the SDK names a job that began meanwhile.
func (f *Finder) SuppressRescan() (ended func(answered bool)) {
	if !f.mu.TryLock() {
		return func(bool) {}
	}
	defer f.mu.Unlock()
	s := &f.schedule
	if s.watcher != nil {
		s.readHints()
	}
	s.suppressedUntil = time.Now().Add(maxSuppression)

	return func(answered bool) {
		if !f.mu.TryLock() {
			return
		}
		defer f.mu.Unlock()
		touched := s.watcher.fired()
		onlyTheSDK := answered && touched == len(f.nodes.paths)
		if touched > 0 && !onlyTheSDK {
			s.changed = true
		}
		s.suppressedUntil = time.Time{}
	}
}
