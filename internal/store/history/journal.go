package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// maxUnwritten is how many finished jobs, and how many events, wait in memory after a write has failed.
const maxUnwritten = 5000

// notObserved starts the message of an event for time that was not observed.
const notObserved = "not observed"

// The kinds of event that only a history has.
const (
	// GapEnded is a time in which the host was not observed, or its samples could not be stored. The event is at its end.
	GapEnded telemetry.EventKind = "gap"
	// ClockStep is a change of the host's clock. The event has the new time.
	ClockStep telemetry.EventKind = "clock"
)

// A journal turns snapshots into jobs and events, and keeps them until they are written. It touches no file, so a
// slow disk does not delay an answer. It is safe for concurrent use.
type journal struct {
	mu      sync.Mutex
	tracker accounting.Tracker
	last    *telemetry.Snapshot // nil until the first is observed
	// resumed is the last sample of an earlier exporter, and resumedAt is when that exporter last looked.
	resumed   *telemetry.Snapshot
	resumedAt telemetry.Moment
	stateLost bool // the records that were open have been lost

	coverage  coverage
	cards     []telemetry.Card          // the last counters of every card that has had any
	serials   map[driver.Address]string // the last that was known at each address; it is replaced, and never changed
	finished  []accounting.Job
	events    []telemetry.Event
	jobsEnd   position
	eventsEnd position
}

// resume forgets all that was observed, and continues from what an earlier exporter left. The sample may be nil.
func (j *journal) resume(saved state, sample *telemetry.Snapshot) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.tracker = accounting.Tracker{}
	j.tracker.Resume(saved.Running)
	j.last = nil
	j.resumed = sample
	j.serials = saved.Serials
	if j.serials == nil && sample != nil {
		j.noteCards(sample, sample)
	}
	if sample != nil && saved.Moment.Since(sample.Moment()).Elapsed > devicemgr.MaxAge {
		j.resumed = nil // Later samples could not be stored, and the events since this one are in the history already.
	}
	j.resumedAt = saved.Moment
	j.stateLost = saved.lost || saved.Time.IsZero() && sample != nil
	j.coverage = coverage{closed: saved.Spans}
	j.cards = saved.Cards
	j.finished = saved.Finished
	j.events = nil
}

// forgetCoverage is for a history that was removed. The running jobs go on, and nothing else is left of the past.
func (j *journal) forgetCoverage() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.last != nil {
		j.coverage = coverage{closed: []span{lacking("", j.coverage.watching.From, j.last.Time, whyRemoved)}}
		j.coverage.watching = newSpan(j.last.Time, j.last.Time)
	}
}

// observe takes the host's next snapshot, and the same with the allocations that have ended.
func (j *journal) observe(s, withEnded *telemetry.Snapshot) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if s == j.last {
		return
	}
	earlier := j.resumedAt
	if j.last != nil {
		earlier = j.last.Moment()
	}
	gap := j.coverage.gapBefore(s, earlier)
	j.coverage.observe(earlier, s)
	if !earlier.Time.IsZero() {
		j.noteBreak(earlier, s, gap)
	}
	j.noteCards(cmp.Or(j.last, j.resumed, &telemetry.Snapshot{}), s)
	j.events = append(j.events, telemetry.Events(j.previous(s), s, telemetry.HoldersPeriod)...)
	j.finished = append(j.finished, j.tracker.Observe(withEnded)...)
	if earlier.Time.IsZero() { // An allocation counts from its start, but what its job held only from now.
		for _, job := range j.tracker.Running() {
			if job.IsAllocation() && job.UnobservedSeconds >= 1 {
				j.coverage.addLack(lacking("", job.Started, s.Time, whyNotBegun))
			}
		}
	}
	if j.stateLost {
		j.coverage.addLack(lacking(OfJobs, j.firstStart(s.Moment()), s.Time, whyStateLost))
		j.stateLost = false
	}
	j.cards = withCounters(j.cards, s.Cards)
	j.last = s
	j.resumed = nil
}

// previous returns the snapshot to compare the next with. If there is none, the findings that the host has are events.
func (j *journal) previous(next *telemetry.Snapshot) *telemetry.Snapshot {
	if before := cmp.Or(j.last, j.resumed); before != nil {
		return before
	}
	return next.WithoutFindings()
}

// noteCards remembers the card at each address. It adds the events for a change of card that the two snapshots do not
// show, as when the SDK first answers a while after a restart.
func (j *journal) noteCards(before, s *telemetry.Snapshot) {
	for i := range s.Devices {
		d := &s.Devices[i]
		old := j.serials[d.Address]
		if d.Serial == old || s.SerialOf(d) == "" {
			continue
		}
		wasKnown := func(then devicemgr.Device) bool { return then.Address == d.Address && then.Serial != "" }
		if telemetry.OtherCard(old, d.Serial) && !slices.ContainsFunc(before.Devices, wasKnown) {
			j.events = append(j.events, telemetry.CardEvents(s, d, old)...)
		}
		serials := map[driver.Address]string{}
		maps.Copy(serials, j.serials)
		serials[d.Address] = d.Serial
		j.serials = serials
	}
}

// noteBreak adds the events for time that was missed since the earlier look, and for a change of the clock.
func (j *journal) noteBreak(earlier telemetry.Moment, s *telemetry.Snapshot, gap *telemetry.Gap) {
	passage := s.Moment().Since(earlier)
	if gap != nil {
		j.events = append(j.events, gapEvent(s, gap.Start().In(s.Time.Location()), notObserved, gap.Reason))
	} else if j.last == nil { // However quick a restart was, the events show it.
		j.events = append(j.events, gapEvent(s, s.Time.Add(-passage.Elapsed), notObserved, whyStopped))
	}
	step := passage.ClockStep.Round(time.Second)
	if behind := earlier.Time.Sub(s.Time).Round(time.Second); passage.Rebooted && behind > 0 {
		message := fmt.Sprintf("after a reboot, the clock is at least %v behind what it was", behind)
		j.events = append(j.events, telemetry.Event{Time: s.Time, Host: s.HostName, Kind: ClockStep, Message: message})
	}
	if step == 0 {
		return
	}
	message := fmt.Sprintf("the clock was set forward by %v, or the host was suspended", step)
	if step < 0 {
		message = fmt.Sprintf("the clock was set back by %v", -step)
	}
	j.events = append(j.events, telemetry.Event{Time: s.Time, Host: s.HostName, Kind: ClockStep, Message: message})

	// The open records move to the new clock, and so out of the time that they had.
	moved := min(earlier.Time.Sub(j.firstStart(earlier)), step.Abs())
	if moved > 0 {
		j.coverage.closed = append(j.coverage.closed, lacking(OfJobs, earlier.Time.Add(-moved), earlier.Time, whyClock))
	}
}

// firstStart returns when the oldest open record of this boot started, or now if there is none. That of an allocation
// can outlast its boot.
func (j *journal) firstStart(now telemetry.Moment) time.Time {
	for _, job := range j.tracker.Running() {
		if job.Boot.ID == "" || job.Boot.ID == now.Boot.ID {
			return earliest(job.Started, now.Time)
		}
	}
	return now.Time
}

// limitBacklog drops the newest jobs and events if too many are waiting, and notes the time that then lacks them.
func (j *journal) limitBacklog() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, job := range j.finished[min(len(j.finished), maxUnwritten):] {
		j.coverage.addLack(lacking(OfJobs, job.Started, job.LastCounted(), whyNotStored))
	}
	for _, event := range j.events[min(len(j.events), maxUnwritten):] {
		j.coverage.addLack(lacking(OfEvents, event.Time, event.Time, whyNotStored))
	}
	j.finished = j.finished[:min(len(j.finished), maxUnwritten)]
	j.events = j.events[:min(len(j.events), maxUnwritten)]
}

func gapEvent(s *telemetry.Snapshot, since time.Time, what, why string) telemetry.Event {
	length := max(s.Time.Sub(since), 0).Round(time.Second)
	message := fmt.Sprintf("%s for %v, since %s: %s", what, length, since.Format(time.RFC3339), why)
	return telemetry.Event{Time: s.Time, Host: s.HostName, Kind: GapEnded, Message: message}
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
	j.events = append(j.events, event)
}

func (j *journal) addLacks(lacks []span) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.coverage.closed = append(j.coverage.closed, lacks...)
}

// present returns all that has not been written, and the last snapshot. That is nil if there has been none.
func (j *journal) present() (present, *telemetry.Snapshot) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.last == nil {
		return present{}, nil
	}
	current := state{
		Version: version, Moment: j.last.Moment(), Cards: j.cards, Serials: j.serials, Spans: j.coverage.all(),
		Running: j.tracker.Running(), Finished: slices.Clone(j.finished), JobsEnd: j.jobsEnd, EventsEnd: j.eventsEnd,
		Partition: onlyPartition(j.last),
	}
	return present{state: current, Events: slices.Clone(j.events), closedSpans: len(j.coverage.closed)}, j.last
}

// jobsWritten forgets the first finished jobs, which are now in the files before a position.
func (j *journal) jobsWritten(count int, end position) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.finished = slices.Clone(j.finished[count:]) // a copy frees the memory of a backlog
	j.advance(OfJobs, &j.jobsEnd, end)
}

// eventsWritten forgets the first events, which are now in the files before a position.
func (j *journal) eventsWritten(count int, end position) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.events = slices.Clone(j.events[count:])
	j.advance(OfEvents, &j.eventsEnd, end)
}

// advance moves the end of a series. If a file has been finished, its size is kept, so that a cut shows later.
func (j *journal) advance(of Subject, end *position, next position) {
	if next.Number > end.Number && end.Offset > 0 && j.last != nil {
		finished := newSpan(j.last.Time, j.last.Time)
		finished.Of = of
		finished.File = end.Number
		finished.Size = end.Offset
		j.coverage.closed = append(j.coverage.closed, finished)
	}
	*end = next
}

// spansWritten forgets the first closed spans.
func (j *journal) spansWritten(count int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.coverage.closed = slices.Clone(j.coverage.closed[count:])
}
