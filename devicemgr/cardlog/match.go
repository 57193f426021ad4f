package cardlog

import (
	"slices"
	"strings"
)

// A matching says which card of the record each IPU of a sighting is.
type matching struct {
	ipus []IPU
	keys []string // for each IPU; "" for one that the record does not know
	// rest are the cards that no IPU has turned out to be.
	rest []*Card
}

// match takes the surest evidence first. Only an IPU whose serial does not settle it is judged by its place.
func match(cards []*Card, ipus []IPU, wholeHost bool) *matching {
	m := &matching{ipus: ipus, keys: make([]string, len(ipus)), rest: lostLast(cards)}
	m.pair(func(ipu, card Facts) bool { return ipu.Address == card.Address && ipu.hasSerialOf(card) })
	m.pairBySerial()
	m.pair(func(ipu, card Facts) bool { return ipu.Address == card.Address && ipu.Slot == card.Slot })
	m.pair(func(ipu, card Facts) bool {
		return ipu.hostSlot() != "" && ipu.hostSlot() == card.hostSlot() && !card.NoIPU
	})
	m.pair(func(ipu, card Facts) bool { return ipu.Address == card.Address })
	if wholeHost { // One has gone and one has come, so it has moved or the bus has new numbers.
		slices.SortStableFunc(m.rest, func(a, b *Card) int { return a.Address.Compare(b.Address) })
		m.pair(func(ipu, card Facts) bool { return !ipu.Address.Remote() && !card.Address.Remote() && !card.NoIPU })
	}
	return m
}

// lostLast lets a card keep its place against a lost one that had the place before it.
func lostLast(cards []*Card) []*Card {
	sorted := make([]*Card, 0, len(cards))
	var lost []*Card
	for _, card := range cards {
		if card.Fault(Lost) == nil {
			sorted = append(sorted, card)
		} else {
			lost = append(lost, card)
		}
	}
	return append(sorted, lost...)
}

// pair joins each IPU that is left to the first card that fits, is still expected, and could be that IPU.
func (m *matching) pair(fits func(ipu, card Facts) bool) {
	m.pairWhere(func(ipu *IPU, card *Card) bool {
		return card.Removal == nil && fits(ipu.Facts, card.Facts) && ipu.couldBe(card.Facts)
	})
}

// pairBySerial also finds a card that was removed, and has come back.
func (m *matching) pairBySerial() {
	m.pairWhere(func(ipu *IPU, card *Card) bool {
		return !ipu.SharedSerial && !card.SharedSerial && ipu.hasSerialOf(card.Facts)
	})
}

func (m *matching) pairWhere(fits func(*IPU, *Card) bool) {
	for i := range m.ipus {
		if m.keys[i] != "" {
			continue
		}
		at := slices.IndexFunc(m.rest, func(card *Card) bool { return fits(&m.ipus[i], card) })
		if at >= 0 {
			m.keys[i] = m.rest[at].Key
			m.rest = slices.Delete(m.rest, at, at+1)
		}
	}
}

// markSharedSerials notes the IPUs whose serial and index another has too, as with a placeholder.
func markSharedSerials(ipus []IPU) {
	bySerial := make(map[string][]*IPU, len(ipus))
	for i := range ipus {
		ipu := &ipus[i]
		if ipu.Serial == "" {
			continue
		}
		serial := strings.ToLower(ipu.Serial)
		for _, other := range bySerial[serial] {
			if ipu.hasSerialOf(other.Facts) {
				ipu.SharedSerial = true
				other.SharedSerial = true
			}
		}
		bySerial[serial] = append(bySerial[serial], ipu)
	}
}

// compareSerials counts the boards whose serial the record knows, and those whose serial it does not.
func compareSerials(cards []*Card, ipus []IPU) (known, unknown int) {
	recorded := map[string]bool{}
	for _, card := range cards {
		recorded[strings.ToLower(card.Serial)] = true
	}
	counted := map[string]bool{"": true}
	for i := range ipus {
		serial := strings.ToLower(ipus[i].Serial)
		switch {
		case counted[serial] || ipus[i].SharedSerial:
		case recorded[serial]:
			known++
		default:
			unknown++
		}
		counted[serial] = true
	}
	return known, unknown
}
