package cardlog

import (
	"errors"
	"slices"
)

// This file has what people and tools do to cards. Each call changes all of its cards or none, and names them by the
// keys of a View.

// update makes one change under the writers' lock, and then adds or ends the drains that follow from it.
func (l *Log) update(keys []string, change func(d *draft, card *Card) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, err := l.write(writerWait, func(d *draft) error {
		d.noteBoot()
		for _, key := range keys {
			if d.card(key) == nil {
				return ErrUnknownCard
			}
			if err := change(d, d.card(key)); err != nil {
				return err
			}
		}
		d.settleDrains()
		return nil
	})
	return err
}

func (l *Log) addToAll(keys []string, e Entry) error {
	return l.update(keys, func(d *draft, card *Card) error {
		d.addFor(card.Key, e)
		return nil
	})
}

// Drain takes cards out of service until a person resumes them. It replaces the reason of an earlier such drain.
func (l *Log) Drain(keys []string, reason, by string) error {
	return l.addToAll(keys, Entry{Kind: Drained, Code: string(ByPerson), Message: reason, By: by})
}

// DrainPlaces is Drain for cards that are only presumed to be at their addresses. If another card turns out to be at
// one before the next boot, the drain passes to that.
func (l *Log) DrainPlaces(keys []string, reason, by string) error {
	return l.addToAll(keys, Entry{Kind: Drained, Code: string(ByPerson), Message: reason, By: by, OfPlace: true})
}

// Resume ends every drain of the cards, and starts their counts of failures and repairs again.
func (l *Log) Resume(keys []string, by string) error {
	return l.addToAll(keys, Entry{Kind: Resumed, By: by})
}

// Forget stops expecting the cards. Their past stays, and is theirs again if their serial comes back.
func (l *Log) Forget(keys []string, by string) error {
	return l.addToAll(keys, Entry{Kind: Removed, Code: codeForgotten, Message: "a person said that it was taken out", By: by})
}

// Test is the result of a test under load.
type Test struct {
	Result  string // "pass", "fail" or "skipped"
	Message string // it must name no user and no process
	// Passed are the checks that passed. They count only if the whole test did.
	Passed []string
	// Blamed are the checks whose failure is the card's fault, and drains it.
	Blamed []string
}

// AddTest records a test. That drains the card if it is blamed, and a pass ends such a drain.
func (l *Log) AddTest(key string, test Test) error {
	e := Entry{Kind: WasTested, Code: test.Result, Message: test.Message, Checks: test.Blamed}
	if test.Result == codePass {
		e.Checks = test.Passed
	}
	return l.addToAll([]string{key}, e)
}

var (
	// ErrNeedsPerson means that the card has a drain which only a person may end, so it is not repaired.
	ErrNeedsPerson = errors.New("it stays drained until a person resumes it")
	// ErrNoRepairsLeft means that the card has had all the repairs that it may have today.
	ErrNoRepairsLeft = errors.New("repairs_per_day allows it no more repairs today")
	// ErrNotHeld means that a person has resumed the card since it was drained for its repair.
	ErrNotHeld = errors.New("a person has resumed it meanwhile")
)

// NeedsPerson reports whether the card has a drain which only a person may end.
func (c *Card) NeedsPerson() bool {
	return slices.ContainsFunc(c.Drains, func(d Drain) bool { return d.Cause != ByTest && d.Cause != ForRepair })
}

func (d *draft) checkRepairable(card *Card) error {
	switch {
	case card.NeedsPerson():
		return ErrNeedsPerson
	case len(d.recentRepairs(card)) >= d.policy.RepairsPerDay:
		return ErrNoRepairsLeft
	}
	return nil
}

// HoldForRepair drains a card so that no job is given it during its repair. The drain outlasts this process.
func (l *Log) HoldForRepair(key, reason string) error {
	return l.update([]string{key}, func(d *draft, card *Card) error {
		err := d.checkRepairable(card)
		if err == nil && !card.HasDrain(ForRepair) {
			d.addFor(key, Entry{Kind: Drained, Code: string(ForRepair), Message: reason})
		}
		return err
	})
}

// Release ends the drain of HoldForRepair without a repair. If the card has had its repairs for the day, a drain that
// says so takes its place.
func (l *Log) Release(key, reason string) error {
	return l.update([]string{key}, func(d *draft, _ *Card) error {
		d.release(key, reason)
		return nil
	})
}

func (d *draft) release(key, reason string) {
	if d.card(key).HasDrain(ForRepair) {
		d.addFor(key, Entry{Kind: Undrained, Code: string(ForRepair), Message: reason})
	}
}

// BeginRepair counts an attempt on a card that is held. Call it before the card is touched, so that an attempt which
// takes the host down is counted too. The plan says what will be tried.
func (l *Log) BeginRepair(key, plan string) error {
	return l.update([]string{key}, func(d *draft, card *Card) error {
		if !card.HasDrain(ForRepair) {
			return ErrNotHeld
		}
		err := d.checkRepairable(card)
		if err == nil {
			d.addFor(key, Entry{Kind: RepairBegan, Message: plan})
		}
		return err
	})
}

// EndRepair says what was tried, and whether it helped. If not, the card stays held for the next attempt, or is left
// to a person after the last.
func (l *Log) EndRepair(key string, helped bool, outcome string) error {
	return l.update([]string{key}, func(d *draft, _ *Card) error {
		d.addFor(key, Entry{Kind: RepairEnded, Code: resultCode(helped), Message: outcome})
		switch {
		case helped:
			d.release(key, "the repair worked")
		case d.checkRepairable(d.card(key)) != nil:
			d.release(key, "no more repairs are tried")
		case d.policy.DrainAfter == 0:
			d.release(key, "drain_after_failures is 0")
		}
		return nil
	})
}
