package engine

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"example.com/gctools/tileasm"
)

// lineDivision divides the fields of a Vertex in one dimension. Each vertex gets a run of each divided field.
type lineDivision struct {
	fields []dividedField
	lead   *dividedField // the field whose mapping places the vertices; nil if no field is divided
	shares []share
}

// dividedField is all that a field names, counted in the units in which it is divided: rows or elements.
type dividedField struct {
	view
	divided bool  // false if each vertex sees all of the field
	unit    int   // the elements in one unit, if all have the same number
	starts  []int // otherwise, the position of each row and then the end of the last
	units   int   // without the halo
	halo    int
}

// share is the units of the lead that one vertex gets. It gets the same fraction of each other divided field.
type share struct {
	Range
	tile int
}

// divideLine decides which tiles run a Vertex, and which share of the fields each vertex gets.
func (c *compiler) divideLine(declared *Vertex, views []view) (*lineDivision, error) {
	d := &lineDivision{fields: make([]dividedField, len(views))}
	for i := range declared.Fields {
		d.fields[i] = newDividedField(&declared.Fields[i], views[i])
	}
	if i := leadField(declared.Fields, d.fields); i >= 0 {
		d.lead = &d.fields[i]
		d.lead.divided = true
	}
	if err := c.checkFields(declared, d.setHalo); err != nil {
		return nil, err
	}
	d.shares = d.tileShares(declared.Tile, c.Tiles())
	if declared.Per == PerWorker {
		d.shares = d.workerShares()
	}
	if len(d.shares) < 2 || d.lead == nil || c.graph.version == 1 {
		return d, nil // format 1 rounds the shares that are not exact
	}
	return d, c.checkFields(declared, d.checkProportion)
}

func newDividedField(field *Field, v view) dividedField {
	f := dividedField{view: v, divided: field.isDivided(v)}
	switch {
	case field.Lengths != nil:
		f.units = len(field.Lengths)
		f.starts = make([]int, f.units+1)
		for i, length := range field.Lengths {
			f.starts[i+1] = f.starts[i] + length
		}
	case field.tensor() != "":
		f.divideBy(field.unitLength(v))
	}
	return f
}

func (f *dividedField) divideBy(unit int) {
	f.unit = unit
	f.units = f.Len() / unit
}

// hasLengths reports whether the field's units are rows of unequal length.
func (f *dividedField) hasLengths() bool { return f.starts != nil }

// start returns the position at which a unit starts.
func (f *dividedField) start(unit int) int {
	if f.hasLengths() {
		return f.starts[unit]
	}
	return unit * f.unit
}

// unitsBefore counts the units that start before a position. At the field's end, that includes any empty rows there.
func (f *dividedField) unitsBefore(position int) int {
	switch {
	case !f.hasLengths():
		return ceilDiv(position, f.unit)
	case position == f.Len():
		return f.units
	}
	units, _ := slices.BinarySearch(f.starts, position)
	return units
}

// leadField returns the index of the field whose mapping places the vertices, or -1 if no field is divided. It prefers
// fields that are written or taken as rows, and of those the one with the fewest units, because the others can be
// divided to match it. Otherwise it picks the longest input. In a tie, a written field wins.
func leadField(fields []Field, divided []dividedField) int {
	lead := -1
	best := [2]int{} // the lowest rank wins
	for i, field := range fields {
		if field.tensor() == "" || field.Whole || field.Halo > 0 {
			continue
		}
		units := divided[i].units
		rank := [2]int{1, -units}
		if field.writes() || field.hasRows() {
			rank = [2]int{0, units}
		}
		winsTie := lead >= 0 && rank == best && field.writes() && !fields[lead].writes()
		if lead < 0 || slices.Compare(rank[:], best[:]) < 0 || winsTie {
			lead = i
			best = rank
		}
	}
	return lead
}

// setHalo checks the size of a field that has a halo. If the halo is rows, the lead is divided into whole rows too.
func (d *lineDivision) setHalo(i int, field *Field) error {
	f := &d.fields[i]
	switch {
	case field.Halo == 0:
		return nil
	case d.lead == nil:
		return errors.New("a halo surrounds the vertex's share of another field, and no other field is divided")
	case d.lead.hasLengths():
		return fmt.Errorf("a halo cannot surround the rows of %s, which differ in length; use `whole: true` instead",
			d.lead.tensor.name)
	case f.rows() == d.lead.rows()+2*field.Halo:
		f.divideBy(f.rowLength())
		d.lead.divideBy(d.lead.rowLength())
	case f.units != d.lead.units+2*field.Halo && f.units != d.lead.Len()+2*field.Halo:
		return fmt.Errorf("`halo: %d` needs %d more rows (or elements) than the lead field, but %s has shape %v and "+
			"the lead, %s, has %v; change a shape, or give one of them a slice",
			field.Halo, 2*field.Halo, f.tensor.name, f.shape(), d.lead.tensor.name, d.lead.shape())
	}
	f.halo = field.Halo
	f.units -= 2 * field.Halo
	return nil
}

// tileShares returns a share for each part of the lead that lies on one tile, or one share if only one tile is wanted.
func (d *lineDivision) tileShares(only *int, tiles int) []share {
	switch {
	case only != nil && d.lead != nil:
		return []share{{Range{0, d.lead.units}, *only}}
	case only != nil:
		return []share{{tile: *only}}
	case d.lead == nil:
		shares := make([]share, tiles)
		for tile := range shares {
			shares[tile].tile = tile
		}
		return shares
	}
	return d.lead.sharesByTile()
}

// sharesByTile returns each run of units that lies on one tile. A row goes to the tile that holds its first element.
func (f *dividedField) sharesByTile() []share {
	var shares []share
	for piece := range f.pieces() {
		units := Range{f.unitsBefore(piece.From - f.From), f.unitsBefore(piece.To - f.From)}
		last := len(shares) - 1
		switch {
		case units.Len() == 0:
		case last >= 0 && shares[last].tile == piece.tile:
			shares[last].To = units.To
		default:
			shares = append(shares, share{units, piece.tile})
		}
	}
	return shares
}

// workerShares divides each tile's share among its workers. A worker that would get nothing gets no vertex.
func (d *lineDivision) workerShares() []share {
	shares := make([]share, 0, len(d.shares))
	for _, onTile := range d.shares {
		if d.lead == nil {
			shares = append(shares, slices.Repeat([]share{onTile}, tileasm.Workers)...)
			continue
		}
		for _, p := range spread(onTile.Len(), d.lead.workerGrain(), tileasm.Workers) {
			shares = append(shares, share{Range{onTile.From + p.From, onTile.From + p.To}, onTile.tile})
		}
	}
	return shares
}

// workerGrain is how many units of the lead stay together when workers share them.
func (f *dividedField) workerGrain() int {
	if f.unit != 1 {
		return 1
	}
	return f.tensor.grain
}

// checkProportion refuses a field that does not divide at the same fractions as the lead.
func (d *lineDivision) checkProportion(i int, _ *Field) error {
	f := &d.fields[i]
	if !f.divided {
		return nil
	}
	inexact := slices.ContainsFunc(d.shares, func(s share) bool {
		_, exact := scale(s.To, f.units, d.lead.units)
		return !exact
	})
	if !inexact && !f.looksPadded(d.lead) {
		return nil
	}
	return fmt.Errorf("the %d %s of %s cannot be shared out like the %d of %s; %sadd `whole: true` for each vertex to "+
		"see them all, or give %[5]s a grain that lines the two up",
		f.units+2*f.halo, f.unitName(), f.tensor.name, d.lead.units, d.lead.tensor.name, haloAdvice(f, d.lead))
}

func (f *dividedField) unitName() string {
	if f.unit != 1 {
		return "rows"
	}
	return "elements"
}

// looksPadded reports whether the field is a little longer than the lead, as one that lacks its halo is. Such a field
// can divide exactly by chance, as 14 and 12 rows do on two tiles. A grain that fits says that the proportion is meant.
func (f *dividedField) looksPadded(lead *dividedField) bool {
	extra := f.units - lead.units
	if extra <= 0 || extra%2 != 0 || 2*extra >= lead.units || f.hasLengths() || lead.hasLengths() {
		return false
	}
	_, grainFits := scale(lead.tensor.grain, f.units, lead.Len())
	return !grainFits
}

// haloAdvice suggests the halo that would explain the sizes of two fields. It is empty if f is simply too short.
func haloAdvice(f, lead *dividedField) string {
	const advice = "add `halo: %d` to %s if each vertex needs its share and %[1]d more on each side, or "
	moreRows := f.rows() - lead.rows()
	moreUnits := f.units - lead.units
	switch {
	case f.hasLengths() || lead.hasLengths():
		return ""
	case moreRows > 0 && moreRows%2 == 0:
		return fmt.Sprintf(advice, moreRows/2, f.tensor.name)
	case moreUnits <= 0:
		return ""
	case moreRows < 0 && moreRows%2 == 0:
		return fmt.Sprintf(advice, -moreRows/2, lead.tensor.name)
	}
	return "use `halo: N` for an input with 2N more rows or elements than the output, or "
}

func (d *lineDivision) vertices() int { return len(d.shares) }

func (d *lineDivision) tile(vertex int) int { return d.shares[vertex].tile }

func (d *lineDivision) cut(field, vertex int) part {
	f := &d.fields[field]
	if !f.divided || d.lead == nil || d.lead.units == 0 {
		return part{f.view, Range{0, f.units}}
	}
	from, _ := scale(d.shares[vertex].From, f.units, d.lead.units)
	to, _ := scale(d.shares[vertex].To, f.units, d.lead.units)
	return part{f.within(f.start(from), f.start(to+2*f.halo)), Range{from, to}}
}

// scale returns part * n / total, rounded down. The result must fit in 64 bits.
func scale(part, n, total int) (result int, exact bool) {
	high, low := bits.Mul64(uint64(part), uint64(n))
	quotient, remainder := bits.Div64(high, low, uint64(total))
	return int(quotient), remainder == 0
}
