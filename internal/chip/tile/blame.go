package tile

import (
	"fmt"
	"math"
	"slices"

	"example.com/gctools/internal/chip/ipuchip"
)

// This file words the faults of the memory checks, in terms of the vertex's fields.

// outOfBounds is the fault for an access whose byte at the given address is the first that is not allowed.
func (w *worker) outOfBounds(a access, address uint32) *exception {
	if address < w.tile.program.data.From {
		return raise(OutOfBounds, "%v reaches the program's code", a)
	}
	regions := w.allRegions()
	meant := regions.meant(a, address)
	outside := fmt.Sprintf("%s, which has %d bytes", regions.describe(meant, address), regions[meant].To-regions[meant].From)
	hit := regions.containing(address)
	if hit < 0 {
		return raise(OutOfBounds, "%v reaches %s", a, outside)
	}
	readOnly := regions.describe(hit, address) + ", which is read-only"
	// A store that overruns a field often lands in the next one, so the field that was meant is named too.
	if regions[meant].Contains(a.pointer) || address-regions[meant].To < 8 {
		return raise(OutOfBounds, "%v reaches %s; that is %s", a, outside, readOnly)
	}
	return raise(OutOfBounds, "%v reaches %s", a, readOnly)
}

func (w *worker) lostUpdate(a access, word uint32, other *worker) *exception {
	regions := w.allRegions()
	address := max(a.address, word)
	return raise(LostUpdate, "%v reaches %s, while worker %d stores another part of that word; "+
		"give each worker whole 32-bit words", a, regions.describe(regions.containing(address), address), other.id)
}

type regionList []ipuchip.Region

// allRegions returns the vertex's regions, the worker's stack and the program's data.
func (w *worker) allRegions() regionList {
	regions := append(slices.Clone(w.regions.All()), ipuchip.Region{Span: w.stack(), Name: "the stack", Writable: true})
	if data := w.tile.program.data; data.From < data.To {
		regions = append(regions, ipuchip.Region{Span: data, Name: "the program's data", Writable: true})
	}
	return regions
}

// containing returns the index of the first region that holds an address, or -1.
func (l regionList) containing(address uint32) int {
	return slices.IndexFunc(l, func(r ipuchip.Region) bool { return r.Contains(address) })
}

// meant returns the index of the region that an access was probably meant for. Of those that allow its kind of access,
// that is the one that its pointer is in, or else the one nearest to the address.
func (l regionList) meant(a access, address uint32) int {
	var nearest int
	least := uint32(math.MaxUint32)
	for i, region := range l {
		if a.isStore && !region.Writable {
			continue
		}
		if region.Contains(a.pointer) {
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
	name := l[index].Name
	sameField := func(r ipuchip.Region) bool { return r.Name == l[index].Name }
	row := index - slices.IndexFunc(l, sameField)
	if row > 0 || slices.ContainsFunc(l[index+1:], sameField) {
		name = fmt.Sprintf("row %d of %s", row, name)
	}
	return fmt.Sprintf("offset %d of %s", int64(address)-int64(l[index].From), name)
}
