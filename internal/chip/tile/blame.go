package tile

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/tileasm"
)

// This file words the faults of the memory checks, in terms of the vertex's fields.

// outOfBounds is the fault for an access whose byte at the given address is the first that is not allowed.
func (w *worker) outOfBounds(a access, address uint32) *exception {
	if address < w.tile.program.data.From {
		return raise(OutOfBounds, "%v reaches the program's code%s", a, w.meantAs(a))
	}
	regions := w.allRegions()
	base := w.scheduler.tracker.base(w, a.registers)
	meant := regions.meant(a, address, base)
	hit := regions.containing(address)
	outside := regions.describeOutside(meant, address)
	if hit < 0 {
		return raise(OutOfBounds, "%v reaches %s", a, outside)
	}
	there := regions.describe(hit, address)
	if !regions[hit].Writable {
		there += ", which is read-only"
	}
	// A store that overruns a field often lands in the next one, so the field that was meant is named too.
	isSure := isKnown(base) || regions[meant].Contains(a.pointer) || address-regions[meant].To < 8
	isThroughState := w.id != supervisor && a.registers.has(uint8(tileasm.VertexBase))
	if isSure && !isThroughState && !regions[meant].Contains(address) {
		return raise(OutOfBounds, "%v reaches %s; that is %s", a, outside, there)
	}
	return raise(OutOfBounds, "%v reaches %s", a, there)
}

// meantAs returns the end of a fault's sentence, which names the field that the pointer came from, if that is known.
func (w *worker) meantAs(a access) string {
	base := w.scheduler.tracker.base(w, a.registers)
	if !isKnown(base) {
		return ""
	}
	regions := w.allRegions()
	return "; that is " + regions.describeOutside(regions.meant(a, a.address, base), a.address)
}

func (w *worker) lostUpdate(a access, word uint32, other *worker) *exception {
	regions := w.allRegions()
	address := max(a.address, word)
	return raise(LostUpdate, "%v reaches %s, while worker %d stores another part of that word; "+
		"give each worker whole 32-bit words", a, regions.describe(regions.containing(address), address), other.id)
}

type regionList []ipuchip.Region

func (w *worker) allRegions() regionList { return listRegions(w.regions(), w.ownMemory()) }

// listRegions returns a vertex's regions, and then the other memory that its worker may use.
func listRegions(given *ipuchip.Regions, own ownMemory) regionList {
	regions := slices.Clone(given.All())
	add := func(span ipuchip.Span, name string) {
		if span.From < span.To {
			regions = append(regions, ipuchip.Region{Span: span, Name: name, Writable: true})
		}
	}
	add(own.stack, "the stack")
	add(own.data, "the program's data")
	add(own.supervisorStack, "the supervisor's stack")
	return regions
}

// containing returns the index of the first region that holds an address, or -1.
func (l regionList) containing(address uint32) int {
	return slices.IndexFunc(l, func(r ipuchip.Region) bool { return r.Contains(address) })
}

// meant returns the index of the region that an access was meant for. If the base of its pointer is known, that is the
// nearest region with that base. Otherwise it is a guess among those that allow its kind of access: the one that its
// pointer is in, or else the nearest.
func (l regionList) meant(a access, address, base uint32) int {
	var nearest int
	least := uint32(math.MaxUint32)
	for i, region := range l {
		switch {
		case isKnown(base) && region.Base != base:
			continue
		case isKnown(base):
		case a.isStore && !region.Writable:
			continue
		case region.Contains(a.pointer):
			return i
		}
		if d := distance(region.Span, address); d < least {
			nearest = i
			least = d
		}
	}
	return nearest
}

// distance returns how many bytes an address is outside a span.
func distance(span ipuchip.Span, address uint32) uint32 {
	if address < span.From {
		return span.From - address
	}
	return address - min(address, span.To)
}

// describe gives an address relative to a region, as in "offset 8 of row 3 of field 1 (out y)".
func (l regionList) describe(index int, address uint32) string {
	return fmt.Sprintf("offset %d of %s", int64(address)-int64(l[index].From), l.name(index))
}

// describeOutside is describe with the size of the region.
func (l regionList) describeOutside(index int, address uint32) string {
	return fmt.Sprintf("%s, which has %d bytes", l.describe(index, address), l[index].Bytes())
}

// name returns the name of a region, with its row if its field has several. A field's rows are neighbours in the list.
func (l regionList) name(index int) string {
	return l.nameOfRow(index, index-slices.IndexFunc(l, func(r ipuchip.Region) bool { return r.Name == l[index].Name }))
}

func (l regionList) nameOfRow(index, row int) string {
	name := l[index].Name
	if row > 0 || index+1 < len(l) && l[index+1].Name == name {
		return fmt.Sprintf("row %d of %s", row, name)
	}
	return name
}

// writableByAddress returns the regions that can be stored to, sorted, and with their rows in their names.
func (l regionList) writableByAddress() (writable []ipuchip.Region) {
	first := 0 // of the current field
	for i, region := range l {
		if region.Name != l[first].Name {
			first = i
		}
		if region.Writable && region.Bytes() > 0 {
			region.Name = l.nameOfRow(i, i-first)
			writable = append(writable, region)
		}
	}
	slices.SortFunc(writable, func(a, b ipuchip.Region) int { return cmp.Compare(a.From, b.From) })
	return writable
}
