package history

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/telemetry"
)

const (
	// maxUnwritten is how many finished jobs, and how many events, wait in memory while the disk cannot be written.
	maxUnwritten = 5000
	// minClockStep is the smallest change of the clock that is noted.
	minClockStep = 2 * time.Second
)

// The kinds of event that only a history has.
const (
	// Gap is a time in which the host was not observed, or its samples could not be stored. The event is at its end.
	Gap telemetry.EventKind = "gap"
	// ClockStep is a change of the host's clock. The event has the new time.
	ClockStep telemetry.EventKind = "clock"
)

// A journal turns snapshots into jobs and events, and keeps them until they are written. It touches no file, so a
// slow disk does not delay an answer. It is safe for concurrent use.
type journal struct {
	mu      sync.Mutex
	tracker telemetry.JobTracker
	last    *telemetry.Snapshot // nil until the first is observed
	// resumed is the last sample of an earlier exporter, and resumedAt is when that exporter last looked.
	resumed   *telemetry.Snapshot
	resumedAt time.Time

	cards    []telemetry.Card // the last counters of every card that has had any
	finished []telemetry.Job
	events   []telemetry.Event
	jobsEnd  position
}

// resume forgets all that was observed, and continues from what an earlier exporter left. The sample may be nil.
func (j *journal) resume(saved state, sample *telemetry.Snapshot) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.tracker = telemetry.JobTracker{}
	j.tracker.Resume(saved.Running)
	j.last = nil
	j.resumed = sample
	j.resumedAt = saved.Time
	j.cards = saved.Cards
	j.finished = saved.Finished
	j.events = nil
}

// observe takes the host's next snapshot.
func (j *journal) observe(s *telemetry.Snapshot) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if s == j.last {
		return
	}
	j.events = appendUpToLimit(j.events, j.eventsUntil(s))
	j.finished = appendUpToLimit(j.finished, j.tracker.Observe(s))
	j.cards = withCounters(j.cards, s.Cards)
	j.last = s
	j.resumed = nil
}

func appendUpToLimit[T any](list, more []T) []T {
	room := max(maxUnwritten-len(list), 0)
	return append(list, more[:min(len(more), room)]...)
}

func (j *journal) eventsUntil(s *telemetry.Snapshot) []telemetry.Event {
	var events []telemetry.Event
	if j.last == nil {
		if !j.resumedAt.IsZero() {
			events = append(events, gapEvent(s, j.resumedAt, "not observed", "no exporter was recording"))
		}
		if j.resumed == nil {
			return append(events, telemetry.Events(s.WithoutFindings(), s)...)
		}
		return append(events, telemetry.Events(j.resumed, s)...)
	}
	if s.Time.Sub(j.last.Time) > devicemgr.MaxAge {
		events = append(events, gapEvent(s, j.last.Time, "not observed", "gc-exporter could not sample the host"))
	}
	if step := clockStep(j.last.Time, s.Time); step != 0 {
		message := fmt.Sprintf("the clock was set forward by %v, or the host was suspended", step)
		if step < 0 {
			message = fmt.Sprintf("the clock was set back by %v", -step)
		}
		events = append(events, telemetry.Event{Time: s.Time, Host: s.HostName, Kind: ClockStep, Message: message})
	}
	return append(events, telemetry.Events(j.last, s)...)
}

func gapEvent(s *telemetry.Snapshot, since time.Time, what, why string) telemetry.Event {
	length := max(s.Time.Sub(since), 0).Round(time.Second)
	message := fmt.Sprintf("%s for %v, since %s: %s", what, length, since.Format(time.RFC3339), why)
	return telemetry.Event{Time: s.Time, Host: s.HostName, Kind: Gap, Message: message}
}

// clockStep returns how far the clock was changed between two readings of it, or 0 if that was little.
func clockStep(before, after time.Time) time.Duration {
	step := after.Round(0).Sub(before.Round(0)) - after.Sub(before) // Round(0) drops the monotonic reading
	if step.Abs() < minClockStep {
		return 0
	}
	return step.Round(time.Second)
}

// withCounters returns the cards that have an energy counter, and the earlier counters of those that are absent.
func withCounters(earlier, cards []telemetry.Card) []telemetry.Card {
	merged := make([]telemetry.Card, 0, len(earlier))
	counted := make(map[string]bool, len(cards))
	for _, card := range slices.Concat(cards, earlier) {
		if card.EnergyJoules != nil && !counted[card.Name] {
			counted[card.Name] = true
			merged = append(merged, card)
		}
	}
	return merged
}

func (j *journal) addEvent(event telemetry.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.events = appendUpToLimit(j.events, []telemetry.Event{event})
}

// present returns all that has not been written, and the last snapshot. That is nil if there has been none.
func (j *journal) present() (present, *telemetry.Snapshot) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.last == nil {
		return present{}, nil
	}
	current := state{
		Version: version, Time: j.last.Time, Cards: j.cards,
		Running: j.tracker.Running(), Finished: slices.Clone(j.finished), JobsEnd: j.jobsEnd,
	}
	return present{state: current, Events: slices.Clone(j.events)}, j.last
}

// jobsWritten forgets the first finished jobs, which are now in the files before a position.
func (j *journal) jobsWritten(count int, end position) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.finished = slices.Clone(j.finished[count:]) // a copy frees the memory of a backlog
	j.jobsEnd = end
}

// eventsWritten forgets the first events.
func (j *journal) eventsWritten(count int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.events = slices.Clone(j.events[count:])
}
