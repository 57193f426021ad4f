package cardlog

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"example.com/gctools/driver"
)

// A placement is where the record's cards are, by one sighting.
type placement struct {
	keys    []string // for each IPU of the sighting
	missing []string // the cards that should be on the bus, and are not
}

// place brings the record's places up to date. It concludes nothing from a card's absence unless it sees the whole host.
func (l *Log) place(d *draft, s *Sighting) placement {
	wholeHost := !s.Partial && l.seesWholeHost(d)
	if len(s.IPUs)+len(d.Cards) > 0 && !l.options.Captured {
		d.noteBoot()
	}
	var strangers string // why the cards that are absent were never this host's, if they were not
	if wholeHost && !l.options.Captured && len(s.IPUs)+len(d.Cards) > 0 {
		strangers = d.claim(l.host, s.IPUs)
	}
	d.markOtherFunctions(s.OtherFunctions)
	m := match(d.Cards, s.IPUs, wholeHost)
	absent := slices.DeleteFunc(m.rest, func(card *Card) bool {
		return !card.isExpected()
	})
	var known, unknown int
	var bySlots bool
	if len(absent) > 0 {
		known, unknown = compareSerials(d.Cards, s.IPUs)
		bySlots = !d.slotsAreRenamed(m)
	}
	if wholeHost && known == 0 && unknown > 1 {
		strangers = cmp.Or(strangers, "every card of the host is new")
	}

	moves := d.placeIPUs(m)
	d.passOnDrains(m)
	var missing []string
	for _, card := range absent {
		switch successor := successorOf(card.Facts, moves, bySlots); {
		case successor != nil:
			d.remove(card.Key, cmp.Or(successor.Serial, "another card")+" took its place")
		case card.Address.Remote(): // The IPUs of an IPU-POD come and go with its partitions.
		case strangers != "":
			d.remove(card.Key, strangers)
		case card.Fault(Lost) != nil || wholeHost && seesBus(l.options.Root):
			missing = append(missing, card.Key)
		}
	}
	d.inHost = slices.Concat(m.keys, missing)
	return placement{keys: m.keys, missing: missing}
}

func (d *draft) markOtherFunctions(addresses []driver.Address) {
	for _, card := range d.Cards {
		if card.isExpected() && card.Serial == "" && slices.Contains(addresses, card.Address) {
			facts := card.Facts
			facts.NoIPU = true
			d.add(Entry{Kind: Changed, Key: card.Key, Facts: facts})
		}
	}
}

// seesWholeHost is false in a container. One that shows no other sign is still another machine within the same boot.
func (l *Log) seesWholeHost(d *draft) bool {
	if l.options.Captured {
		return true
	}
	if !l.host.Claimed || l.host != d.Host { // The host may have been renamed since we last looked.
		l.host = identify(l.options.Root)
	}
	isGuest := d.Host.Claimed && d.now.sameBoot(d.Latest) && !d.Host.resembles(l.host)
	return !isGuest && !l.contained()
}

// claim makes the record this host's. If it was another's, claim returns words that say so.
func (d *draft) claim(host hostIdentity, ipus []IPU) string {
	previous := d.Host
	if previous == host {
		return ""
	}
	d.add(Entry{Kind: Claimed, Host: host})
	known, _ := compareSerials(d.Cards, ipus)
	if !previous.Claimed || known > 0 || previous.hasNameOf(host) { // It has been renamed, or installed anew.
		return ""
	}
	reason := "the record was made on " + cmp.Or(previous.Name, "another host")
	if previous.resembles(host) {
		return reason
	}
	for _, card := range d.Cards { // The same address is not the same place.
		if card.Removal == nil {
			d.remove(card.Key, reason)
		}
	}
	return reason
}

// A move brings an IPU to a place. It is from nowhere if the IPU has come from outside the host.
type move struct{ from, to *Facts }

// successorOf returns the new IPU that has taken a card's place, or the place of one that has moved up, or nil.
func successorOf(card Facts, moves []move, bySlots bool) *Facts {
	for range moves {
		i := slices.IndexFunc(moves, func(m move) bool { return m.to.takesPlaceOf(card, bySlots) })
		if i < 0 {
			break
		}
		if moves[i].from == nil {
			return moves[i].to
		}
		card = *moves[i].from
	}
	return nil
}

// placeIPUs records what is new about each IPU, and gives the new ones their keys.
func (d *draft) placeIPUs(m *matching) (moves []move) {
	for i := range m.ipus {
		ipu := m.ipus[i].Facts
		card := d.card(m.keys[i])
		if card == nil {
			m.keys[i] = strings.ToLower(rand.Text()[:10])
			d.add(Entry{Kind: Found, Key: m.keys[i], Facts: ipu})
			moves = append(moves, move{to: &m.ipus[i].Facts})
			continue
		}
		facts := ipu.over(card.Facts)
		switch {
		case card.Removal != nil:
			d.add(Entry{Kind: Found, Key: card.Key, Facts: facts})
			moves = append(moves, move{to: &m.ipus[i].Facts})
		case facts.Address != card.Address:
			d.add(Entry{Kind: Moved, Key: card.Key, Facts: facts, Message: describeMove(ipu, card.Address)})
			moves = append(moves, move{from: &card.Facts, to: &m.ipus[i].Facts})
		case !facts.equal(card.Facts):
			d.add(Entry{Kind: Changed, Key: card.Key, Facts: facts})
		}
	}
	return moves
}

func describeMove(ipu Facts, from driver.Address) string {
	if ipu.Serial == "" || ipu.SharedSerial {
		return fmt.Sprintf("from %s, as it seems; no serial shows it", from)
	}
	return "from " + string(from)
}

// slotsAreRenamed reports whether a card has kept its address, and yet has another slot than the record says. The kernel
// and each version of the SDK have their own names for slots, so an upgrade can change them all.
func (d *draft) slotsAreRenamed(m *matching) bool {
	for i, ipu := range m.ipus {
		card := d.card(m.keys[i])
		if card == nil || !card.isExpected() || card.Address != ipu.Address {
			continue
		}
		if ipu.hostSlot() != "" && card.hostSlot() != "" && ipu.Slot != card.Slot {
			return true
		}
	}
	return false
}

// takesPlaceOf compares the slots if bySlots is set and both have one, since the bus may have new numbers. Otherwise it
// compares the addresses.
func (f Facts) takesPlaceOf(other Facts, bySlots bool) bool {
	if bySlots && f.hostSlot() != "" && other.hostSlot() != "" {
		return f.Slot == other.Slot
	}
	return f.Address == other.Address
}

func (d *draft) remove(key, reason string) { d.addFor(key, Entry{Kind: Removed, Message: reason}) }
