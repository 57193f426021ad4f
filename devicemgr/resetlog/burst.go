package resetlog

import (
	"slices"
	"time"
)

const (
	// burstPeriod is how long a new outcome stays in the summary, however many follow it. Each user of a summary sees
	// only some of them, and must find every outcome in one.
	burstPeriod = time.Minute
	// maxBurst and maxBurstLine keep the outcomes within what a snapshot may hold.
	maxBurst     = 4000
	maxBurstLine = 2 << 10
)

// A burst is the outcomes that a follower has read lately.
type burst struct {
	entries []Entry
	read    []time.Time // when each was read
}

// add adds outcomes, and forgets those that are no longer new.
func (b *burst) add(entries []Entry) {
	now := time.Now()
	old := 0
	for old < len(b.read) && now.Sub(b.read[old]) > burstPeriod {
		old++
	}
	for _, entry := range entries {
		b.entries = append(b.entries, entry.shortened(maxBurstLine))
		b.read = append(b.read, now)
	}
	old = max(old, len(b.entries)-maxBurst)
	b.entries = b.entries[old:]
	b.read = b.read[old:]
}

// before returns the last outcomes, with those of the burst that came before them.
func (b *burst) before(last []Entry) []Entry {
	if len(b.entries) <= len(last) {
		return last
	}
	return slices.Concat(b.entries[:len(b.entries)-len(last)], last)
}
