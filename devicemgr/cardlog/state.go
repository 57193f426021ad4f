package cardlog

import (
	"maps"
	"slices"
	"time"

	"example.com/gctools/driver"
)

// A state is what the entries of a log add up to. It does not depend on any policy.
type state struct {
	Latest Moment       `json:"latest,omitzero"` // of the last entry
	Host   hostIdentity `json:"host,omitzero"`
	Cards  []*Card      `json:"cards"` // in the order in which they were found
	// Left are the addresses from which a card has moved or been removed.
	Left []driver.Address `json:"left,omitempty"`

	index map[string]int // of each key in Cards
}

// Card is what the record says of one IPU now. It is shared between readers: do not change it.
type Card struct {
	Key string `json:"ipu"`
	Facts
	// Removal is set once the card is no longer expected in this host.
	Removal *Note `json:"removal,omitempty"`
	// Faults have begun, and not ended.
	Faults []Fault `json:"faults,omitempty"`
	// Failures are those that count, since the card was last resumed. Old ones may be left out.
	Failures []Failure `json:"failures,omitempty"`
	// LastFault is when a fault last began or ended. An old one may be left out.
	LastFault Moment `json:"last_fault,omitzero"`
	// FailedTest is a test for which the card is to blame, and that it has not passed since.
	FailedTest *FailedTest `json:"failed_test,omitempty"`
	// Repairs are those that did not help or have not ended, since the card was last resumed.
	Repairs []Note  `json:"repairs,omitempty"`
	Drains  []Drain `json:"drains,omitempty"`

	// ResetsToday counts the resets in the log that have the date ResetDay.
	ResetDay    string `json:"reset_day,omitempty"`
	ResetsToday int    `json:"resets_today,omitempty"`
}

// Note is something that happened to a card.
type Note struct {
	Moment
	Message string `json:"message,omitempty"`
}

// Fault is a finding that the record follows.
type Fault struct {
	Moment
	Code       Code `json:"code"`
	Lasted     bool `json:"lasted,omitempty"`
	ResetSince bool `json:"reset_since,omitempty"`
}

// Failure is a fault that counts towards a drain.
type Failure struct {
	Moment
	Code       Code   `json:"code"`
	Owner      string `json:"owner,omitempty"`
	ResetSince bool   `json:"reset_since,omitempty"`
}

// FailedTest names the checks that a card failed.
type FailedTest struct {
	Checks []string `json:"checks"`
}

func (c *Card) isExpected() bool { return c.Removal == nil && !c.NoIPU }

// Fault returns the card's fault of this kind, or nil.
func (c *Card) Fault(code Code) *Fault {
	i := slices.IndexFunc(c.Faults, func(f Fault) bool { return f.Code == code })
	if i < 0 {
		return nil
	}
	return &c.Faults[i]
}

func newState() *state { return &state{index: map[string]int{}} }

// card returns the card with this key, or nil.
func (s *state) card(key string) *Card {
	i, found := s.index[key]
	if !found {
		return nil
	}
	return s.Cards[i]
}

// clone returns a state that can be changed. It shares its cards with s until edit is called.
func (s *state) clone() *state {
	next := *s
	next.Cards = slices.Clone(s.Cards)
	next.Left = slices.Clone(s.Left)
	next.index = maps.Clone(s.index)
	return &next
}

// edit replaces a card by a copy that can be changed, and returns that.
func (s *state) edit(key string) *Card {
	card := *s.card(key)
	card.Faults = slices.Clone(card.Faults)
	card.Failures = slices.Clone(card.Failures)
	card.Repairs = slices.Clone(card.Repairs)
	card.Drains = slices.Clone(card.Drains)
	if card.Removal != nil {
		card.Removal = new(*card.Removal)
	}
	s.Cards[s.index[key]] = &card
	return &card
}

// apply takes in one entry. Any entry before it may have been lost.
func (s *state) apply(e Entry) {
	now := e.moment()
	if now.clockStepSince(s.Latest) != 0 {
		s.redate(now)
	}
	s.Latest = now
	if e.Kind == Claimed {
		s.Host = e.Host
	}
	if e.Key == "" {
		return
	}
	if s.card(e.Key) == nil {
		s.index[e.Key] = len(s.Cards)
		s.Cards = append(s.Cards, &Card{Key: e.Key, Facts: e.Facts})
	}
	card := s.edit(e.Key)
	s.applyPlace(card, e)
	card.applyFault(e)
	card.applyAction(e)
}

func (s *state) applyPlace(card *Card, e Entry) {
	switch e.Kind {
	case Found, Moved, Changed:
		if e.Address != card.Address {
			s.leave(card.Address)
			card.excuseLoss()
		}
		card.Facts = e.Facts
		card.Removal = nil
	case Removed:
		s.leave(card.Address)
		if e.Code == codeForgotten {
			card.excuseLoss()
		}
		card.Removal = &Note{e.moment(), e.Message}
		card.Faults = nil
	}
}

func (s *state) leave(address driver.Address) {
	if !slices.Contains(s.Left, address) {
		s.Left = append(s.Left, address)
	}
}

// excuseLoss takes back the failure of a card that seemed lost, and was late, moved or taken out.
func (c *Card) excuseLoss() {
	lost := c.Fault(Lost)
	if lost == nil {
		return
	}
	c.Failures = slices.DeleteFunc(c.Failures, func(f Failure) bool { return f.Code == Lost && f.Time.Equal(lost.Time) })
}

func (c *Card) applyFault(e Entry) {
	code := Code(e.Code)
	switch e.Kind {
	case Began, Lasted:
		if c.Fault(code) == nil {
			c.Faults = append(c.Faults, Fault{Moment: e.moment(), Code: code})
		}
		c.Fault(code).Lasted = e.Kind == Lasted
	case Ended:
		if lost := c.Fault(Lost); code == Lost && lost != nil && lost.sameBoot(e.moment()) && seconds(e.Uptime) < startup {
			c.excuseLoss()
		}
		c.Faults = slices.DeleteFunc(c.Faults, func(f Fault) bool { return f.Code == code })
	default:
		return
	}
	c.LastFault = e.moment()
	if e.IsFailure() && e.Excuse == "" {
		c.Failures = append(c.Failures, Failure{Moment: e.moment(), Code: code, Owner: e.Owner})
	}
}

func (c *Card) applyAction(e Entry) {
	switch e.Kind {
	case WasReset:
		c.applyReset(e)
	case WasTested:
		c.applyTest(e)
	case Drained:
		c.applyDrain(e)
	case Undrained:
		c.endDrain(Cause(e.Code))
	case Resumed:
		c.Drains = nil
		c.Failures = nil
		c.FailedTest = nil
		c.Repairs = nil
	case RepairBegan:
		c.Repairs = append(c.Repairs, Note{e.moment(), e.Message})
	case RepairEnded:
		c.applyRepairEnd(e)
	}
}

func (c *Card) applyDrain(e Entry) {
	drain := Drain{Moment: e.moment(), Cause: Cause(e.Code), Reason: e.Message, By: e.By}
	if e.OfPlace {
		drain.Place = e.Address
		drain.Earlier = c.ownDrain()
	}
	c.endDrain(drain.Cause)
	c.Drains = append(c.Drains, drain)
	slices.SortStableFunc(c.Drains, func(a, b Drain) int { return a.Cause.rank() - b.Cause.rank() })
}

// ownDrain returns the last drain that a person meant for this card and not for its place, or nil.
func (c *Card) ownDrain() *Note {
	switch {
	case !c.HasDrain(ByPerson):
		return nil
	case c.Drains[0].Place != "":
		return c.Drains[0].Earlier
	}
	return &Note{c.Drains[0].Moment, c.Drains[0].Reason}
}

func (c *Card) applyReset(e Entry) {
	for i := range c.Faults {
		c.Faults[i].ResetSince = true
	}
	if len(c.Failures) > 0 {
		c.Failures[len(c.Failures)-1].ResetSince = true
	}
	if today := e.Time.Format(time.DateOnly); c.ResetDay != today {
		c.ResetDay = today
		c.ResetsToday = 0
	}
	c.ResetsToday++
}

// applyTest clears a failed test only if each check that failed then has run, and passed.
func (c *Card) applyTest(e Entry) {
	var outstanding []string
	if c.FailedTest != nil {
		outstanding = slices.Clone(c.FailedTest.Checks)
	}
	outstanding = slices.DeleteFunc(outstanding, func(check string) bool { return slices.Contains(e.Checks, check) })
	if e.Code != codePass {
		outstanding = append(outstanding, e.Checks...)
	}
	c.FailedTest = nil
	if len(outstanding) > 0 {
		c.FailedTest = &FailedTest{outstanding}
	}
}

func (c *Card) applyRepairEnd(e Entry) {
	last := len(c.Repairs) - 1
	switch {
	case last < 0: // A person has resumed the card meanwhile.
	case e.Code == codeOK:
		c.Repairs = c.Repairs[:last]
	default:
		c.Repairs[last].Message = e.Message
	}
}

func (c *Card) endDrain(cause Cause) {
	c.Drains = slices.DeleteFunc(c.Drains, func(d Drain) bool { return d.Cause == cause })
}

// redate follows a step of the clock, so that the moments of this boot have the right dates after the next.
func (s *state) redate(now Moment) {
	for _, shared := range s.Cards {
		card := s.edit(shared.Key)
		card.LastFault.redate(now)
		if card.Removal != nil {
			card.Removal.redate(now)
		}
		for i := range card.Faults {
			card.Faults[i].redate(now)
		}
		for i := range card.Failures {
			card.Failures[i].redate(now)
		}
		for i := range card.Repairs {
			card.Repairs[i].redate(now)
		}
		for i := range card.Drains {
			card.Drains[i].redate(now)
		}
	}
}

// without returns the state without what is too old to matter, and the date of the newest thing that it left out.
func (s *state) without(horizon time.Time) (recent *state, leftOut time.Time) {
	isOld := func(m Moment) bool {
		old := m.Time.Before(horizon)
		if old && m.Time.After(leftOut) {
			leftOut = m.Time
		}
		return old
	}
	recent = s.clone()
	for _, shared := range s.Cards {
		card := recent.edit(shared.Key)
		card.Failures = slices.DeleteFunc(card.Failures, func(f Failure) bool { return isOld(f.Moment) })
		card.Repairs = slices.DeleteFunc(card.Repairs, func(n Note) bool { return isOld(n.Moment) })
		if isOld(card.LastFault) {
			card.LastFault = Moment{}
		}
		if card.ResetDay != s.Latest.Time.Format(time.DateOnly) {
			card.ResetDay = ""
			card.ResetsToday = 0
		}
	}
	return recent, leftOut
}
