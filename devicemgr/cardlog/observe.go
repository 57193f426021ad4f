package cardlog

import (
	"slices"
	"time"

	"example.com/gctools/driver"
)

// maxRoutineResets is how many resets of a sound card the record takes in a day. A scheduler may reset it after every
// job, and the reset log has them all.
const maxRoutineResets = 5

// Sighting is what a process sees of the host's IPUs.
type Sighting struct {
	IPUs []IPU // those that are present
	// OtherFunctions are on the bus, and have turned out to be no IPUs.
	OtherFunctions []driver.Address
	// Partial means that an IPU which is not among them may still be there.
	Partial bool
	// Listed is when the bus was asked.
	Listed time.Time
	// Resetting reports whether a reset may have taken the card at an address off the bus. It may be nil.
	Resetting func(driver.Address) bool
	// Reset, if set, is a reset that this process has just made.
	Reset *Reset
}

// IPU is one IPU of a sighting.
type IPU struct {
	Facts
	Signs []Sign
	// Asked is when the oldest of the answers about it was asked for.
	Asked time.Time
}

// Reset is the outcome of a reset.
type Reset struct {
	Address driver.Address
	OK      bool
	Method  driver.Method
}

// Observe records what is new in a sighting, if this process may, and returns the record's view of the host.
func (l *Log) Observe(s Sighting) *View {
	s.prepare()
	l.mu.Lock()
	defer l.mu.Unlock()
	d := l.newDraft()
	placed, complete := l.observe(d, &s, func(Sign) string { return "" })
	hasNews := len(d.entries) > 0
	if !hasNews && complete && !l.reader.unsaved {
		return l.newView(d, &s, placed)
	}

	if time.Now().After(l.retryAt) || s.Reset != nil {
		d, l.lastErr = l.write(s.lockWait(), func(d *draft) error {
			placed, complete = l.observe(d, &s, l.ownerOf)
			return nil
		})
		if l.lastErr != nil {
			l.retryAt = time.Now().Add(retryPause)
		}
	}
	if l.lastErr == nil && complete {
		return l.newView(d, &s, placed)
	}
	// Where the cards are is plain to see. A drain counts only once it is stored, or commands would disagree.
	view := l.look(&s)
	view.Unrecorded = hasNews || !complete
	return view
}

// Look is Observe without recording anything.
func (l *Log) Look(s Sighting) *View {
	s.prepare()
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.look(&s)
}

func (l *Log) look(s *Sighting) *View {
	d := l.newDraft()
	return l.newView(d, s, l.place(d, s))
}

func (s *Sighting) prepare() {
	slices.SortFunc(s.IPUs, func(a, b IPU) int { return a.Address.Compare(b.Address) })
	markSharedSerials(s.IPUs)
}

// lockWait is how long to wait for another writer. The next look sees a fault again, but never a reset.
func (s *Sighting) lockWait() time.Duration {
	if s.Reset != nil {
		return resetWait
	}
	return observerWait
}

func (l *Log) ownerOf(sign Sign) string {
	if sign.User == nil {
		return ""
	}
	return l.ownerTag(sign.User())
}

// observe adds what is new to the draft. It leaves out what the sighting says of a card of which another process has
// since had news, and is then not complete. An old answer would otherwise bring back a fault that a reset has ended.
func (l *Log) observe(d *draft, s *Sighting, ownerOf func(Sign) string) (placed placement, complete bool) {
	before := d.state
	placed = l.place(d, s)
	asked := map[string]time.Time{}
	witnesses := make([]witness, 0, len(s.IPUs)+len(placed.missing))
	for i, key := range placed.keys {
		witnesses = append(witnesses, witness{key, s.IPUs[i].Signs})
		asked[key] = s.IPUs[i].Asked
	}
	for _, key := range placed.missing {
		asked[key] = s.Listed
		if s.Resetting == nil || !s.Resetting(d.card(key).Address) {
			witnesses = append(witnesses, witness{key, []Sign{{Code: Lost, Present: true, Message: notOnBus}}})
		}
	}
	isOld := func(key string) bool { return key != "" && l.reader.news[key].After(asked[key]) }
	if slices.ContainsFunc(d.entries, func(e Entry) bool { return isOld(e.Key) }) {
		d.state = before
		d.entries = nil
		return placed, false
	}

	complete = true
	for _, w := range witnesses {
		if !isOld(w.key) {
			d.noteSigns(w, witnesses, ownerOf)
		} else if d.contradicts(w) {
			complete = false
		}
	}
	if s.Reset != nil {
		d.noteReset(before, *s.Reset)
	}
	d.settleDrains()
	return placed, complete
}

const notOnBus = "it is not on the PCI bus"

func (d *draft) contradicts(w witness) bool {
	return slices.ContainsFunc(w.signs, func(s Sign) bool { return s.Present != (d.card(w.key).Fault(s.Code) != nil) })
}

// noteReset leaves out a routine reset beyond the day's share, but never one that came after a fault.
func (d *draft) noteReset(before *state, reset Reset) {
	at := slices.IndexFunc(d.Cards, func(card *Card) bool { return card.Address == reset.Address && card.Removal == nil })
	if at < 0 {
		return
	}
	card := d.Cards[at]
	earlier := before.card(card.Key)
	hadFault := earlier != nil && len(earlier.Faults) > 0 ||
		len(card.Failures) > 0 && !card.Failures[len(card.Failures)-1].ResetSince
	hasHadShare := card.ResetDay == d.now.Time.Format(time.DateOnly) && card.ResetsToday >= maxRoutineResets
	if reset.OK && !hadFault && len(card.Drains) == 0 && hasHadShare {
		return
	}
	d.addFor(card.Key, Entry{Kind: WasReset, Code: resultCode(reset.OK), Message: "by the method " + string(reset.Method)})
}

func resultCode(ok bool) string {
	if ok {
		return codeOK
	}
	return codeFailed
}
