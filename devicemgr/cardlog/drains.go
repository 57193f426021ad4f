package cardlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/gctools/driver"
	"example.com/gctools/internal/words"
)

// Cause says why an IPU is drained, and so what ends the drain. A person's resume ends them all.
type Cause string

const (
	ByPerson   Cause = "person"
	ByFailures Cause = "failures"
	// ByRepairs means that repairs did not help.
	ByRepairs Cause = "repairs"
	// ByTest also ends when the IPU passes the checks that it failed.
	ByTest Cause = "test"
	// ForRepair keeps jobs away until a repair has worked, or is given up.
	ForRepair Cause = "repairing"
)

// causes are in the order in which a card's drains are listed, the most lasting first.
var causes = []Cause{ByPerson, ByFailures, ByRepairs, ByTest, ForRepair}

func (c Cause) rank() int { return slices.Index(causes, c) }

// Drain keeps an IPU out of service. An IPU has at most one for each cause.
type Drain struct {
	Moment
	Cause  Cause  `json:"cause"`
	Reason string `json:"reason"`
	By     string `json:"by,omitempty"` // the person, if it was one
	// Place is set if the drain was meant for whichever card is there. Earlier is then the card's own, if it had one.
	Place   driver.Address `json:"place,omitempty"`
	Earlier *Note          `json:"earlier,omitempty"`
}

// HasDrain reports whether the card is drained for this cause.
func (c *Card) HasDrain(cause Cause) bool {
	return slices.ContainsFunc(c.Drains, func(d Drain) bool { return d.Cause == cause })
}

// dueDrains returns the drains that the card has earned and does not have. The policy may forbid them.
func (d *draft) dueDrains(card *Card) []Drain {
	var due []Drain
	if count := len(d.recentFailures(card)); count >= cmp.Or(d.policy.DrainAfter, DefaultPolicy.DrainAfter) {
		days := fmt.Sprintf("%g days", d.policy.FailureWindow.Hours()/day.Hours())
		if d.policy.FailureWindow == day {
			days = "a day"
		}
		due = append(due, Drain{Cause: ByFailures, Reason: "it has failed " + words.Count(count, "time") + " in " + days})
	}
	if repairs := d.recentRepairs(card); len(repairs) >= max(d.policy.RepairsPerDay, 1) && !card.HasDrain(ForRepair) {
		due = append(due, Drain{Cause: ByRepairs, Reason: describeRepairs(repairs)})
	}
	if card.FailedTest != nil {
		reason := "it failed " + strings.Join(card.FailedTest.Checks, " and ") + " in a test under load"
		due = append(due, Drain{Cause: ByTest, Reason: reason})
	}
	return slices.DeleteFunc(due, func(drain Drain) bool { return card.HasDrain(drain.Cause) })
}

// recentRepairs returns the repairs of the last day that did not help. One that a wrong clock has put in the future
// is among them.
func (d *draft) recentRepairs(card *Card) []Note {
	return slices.DeleteFunc(slices.Clone(card.Repairs), func(n Note) bool { return d.now.since(n.Moment) >= day })
}

func describeRepairs(repairs []Note) string {
	return fmt.Sprintf("%s within a day did not help; the last: %s",
		words.Count(len(repairs), "repair"), repairs[len(repairs)-1].Message)
}

// mayDrainAnotherForFailures keeps at least half of the IPUs. When more fail than that, the host is the likelier cause.
func (d *draft) mayDrainAnotherForFailures() bool {
	var total, drained int
	for _, key := range d.inHost {
		card := d.card(key)
		if card == nil || card.NoIPU {
			continue
		}
		total++
		if card.HasDrain(ByFailures) {
			drained++
		}
	}
	return 2*(drained+1) <= total
}

// settleDrains adds the drains that are due, and ends that of a test which has been passed.
func (d *draft) settleDrains() {
	for _, card := range d.Cards {
		if card.FailedTest == nil && card.HasDrain(ByTest) {
			d.addFor(card.Key, Entry{Kind: Undrained, Code: string(ByTest), Message: "it passed"})
		}
		if !card.isExpected() || d.policy.DrainAfter == 0 {
			continue
		}
		for _, drain := range d.dueDrains(card) {
			if drain.Cause != ByFailures || d.mayDrainAnotherForFailures() {
				d.addFor(card.Key, Entry{Kind: Drained, Code: string(drain.Cause), Message: drain.Reason})
			}
		}
	}
}

// takeBackDrain ends a drain that the card earned by a loss, if that has just been excused.
func (d *draft) takeBackDrain(before *Card) {
	card := d.card(before.Key)
	lost := before.Fault(Lost)
	if lost == nil || len(card.Failures) >= len(before.Failures) {
		return
	}
	cameWithLoss := func(drain Drain) bool { return drain.Cause == ByFailures && !drain.Time.Before(lost.Time) }
	if slices.ContainsFunc(card.Drains, cameWithLoss) {
		d.addFor(card.Key, Entry{Kind: Undrained, Code: string(ByFailures), Message: "its loss was no failure"})
	}
}

// passOnDrains gives each drain of a place to the card that has turned out to be there.
func (d *draft) passOnDrains(m *matching) {
	type handover struct {
		from, to string
		drain    Drain
	}
	var handovers []handover
	for _, card := range d.Cards {
		for _, drain := range card.Drains {
			if drain.Place == "" || !drain.sameBoot(d.now) {
				continue
			}
			at := slices.IndexFunc(m.ipus, func(ipu IPU) bool { return ipu.Address == drain.Place && ipu.Serial != "" })
			if at >= 0 && m.keys[at] != card.Key {
				handovers = append(handovers, handover{card.Key, m.keys[at], drain})
			}
		}
	}
	for _, h := range handovers { // These come first, since two cards may have changed places.
		if h.drain.Earlier != nil {
			d.addFor(h.from, Entry{Kind: Drained, Code: string(ByPerson), Message: h.drain.Earlier.Message})
		} else {
			d.addFor(h.from, Entry{Kind: Undrained, Code: string(ByPerson), Message: "it was meant for another card"})
		}
	}
	for _, h := range handovers {
		d.addFor(h.to, Entry{Kind: Drained, Code: string(ByPerson), Message: h.drain.Reason, By: h.drain.By})
	}
}
