package cardlog

import (
	"slices"
	"time"

	"example.com/gctools/driver"
)

// View is the record, laid over one sighting. It never changes.
type View struct {
	// Cards are all that the host has had, in the order in which they were found.
	Cards []*Card
	// Missing are the cards that should be on the bus, and are not.
	Missing []*Card
	// Vacated are the addresses whose card has moved or been removed, and that no other has taken.
	Vacated []driver.Address
	// Unrecorded means that the sighting has news that is not in the record.
	Unrecorded bool
	// ReadErr says why the record could not be read, and WriteErr why it could not be written when last tried.
	ReadErr, WriteErr error

	draft    *draft
	present  map[driver.Address]*Card
	presumed []*Card
}

// Standing is what the policy makes of a card's record.
type Standing struct {
	RecentFailures int
	// LastFault is when a fault last began or ended, if that was within the last day.
	LastFault time.Time
	// HasError means that a device error began in this boot, and that neither its end nor a reset has been seen.
	HasError bool
	// Withheld are the drains that the card has earned, and that the policy forbids.
	Withheld []Drain
	// RepairsLeft is how many more repairs the card may have today.
	RepairsLeft int
}

func (l *Log) newView(d *draft, s *Sighting, placed placement) *View {
	v := &View{
		Cards: d.Cards, ReadErr: l.reader.err, WriteErr: l.lastErr,
		draft: d, present: make(map[driver.Address]*Card, len(placed.keys)),
	}
	for i, key := range placed.keys {
		card := d.card(key)
		v.present[s.IPUs[i].Address] = card
		if s.IPUs[i].Serial == "" && card.Serial != "" {
			v.presumed = append(v.presumed, card)
		}
	}
	for _, key := range placed.missing {
		v.Missing = append(v.Missing, d.card(key))
	}
	for _, address := range d.Left {
		if v.At(address) == nil {
			v.Vacated = append(v.Vacated, address)
		}
	}
	return v
}

// At returns the card that is at an address, or else the one that is missing from there, or nil.
func (v *View) At(address driver.Address) *Card {
	if card := v.present[address]; card != nil {
		return card
	}
	i := slices.IndexFunc(v.Missing, func(card *Card) bool { return card.Address == address })
	if i < 0 {
		return nil
	}
	return v.Missing[i]
}

// IsPresent reports whether the card was in the sighting.
func (v *View) IsPresent(card *Card) bool { return v.present[card.Address] == card }

// IsPresumed reports whether the card has a serial, and is taken to be present only because some card is in its place.
func (v *View) IsPresumed(card *Card) bool { return slices.Contains(v.presumed, card) }

// WasLostBeforeBoot reports whether a card has been lost since before the host last started.
func (v *View) WasLostBeforeBoot(card *Card) bool {
	lost := card.Fault(Lost)
	return lost != nil && lost.Boot != v.draft.now.Boot
}

// StandingOf judges one of the view's cards.
func (v *View) StandingOf(card *Card) Standing {
	d := v.draft
	isForbidden := func(drain Drain) bool {
		return d.policy.DrainAfter == 0 || drain.Cause == ByFailures && !d.mayDrainAnotherForFailures()
	}
	var lastFault time.Time
	if d.now.isWithin(day, card.LastFault) {
		lastFault = card.LastFault.Time
	}
	fault := card.Fault(DeviceError)
	return Standing{
		HasError:       fault != nil && fault.sameBoot(d.now) && !fault.ResetSince,
		RecentFailures: len(d.recentFailures(card)),
		LastFault:      lastFault,
		Withheld:       slices.DeleteFunc(d.dueDrains(card), func(drain Drain) bool { return !isForbidden(drain) }),
		RepairsLeft:    max(d.policy.RepairsPerDay-len(d.recentRepairs(card)), 0),
	}
}
