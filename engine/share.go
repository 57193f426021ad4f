package engine

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"example.com/gctools/tileasm"
)

// division says how the fields of a Vertex are divided among its vertices.
type division struct {
	fields []dividedField
	lead   *dividedField // the field whose mapping places the vertices; nil if no field is divided
	shares []share
}

// dividedField is all that a field names, counted in the units in which it is divided: rows or elements.
type dividedField struct {
	view
	unit  int // the elements in one unit; 0 if each vertex sees all of the field
	units int // without the halo
	halo  int
}

// share is the units of the lead that one vertex gets. It gets the same fraction of each other divided field.
type share struct {
	Range
	tile int
}

// divide decides which tiles run a Vertex, and which share of the fields each vertex gets.
func (c *compiler) divide(declared *Vertex, views []view) (*division, error) {
	d := &division{fields: make([]dividedField, len(views))}
	for i, field := range declared.Fields {
		d.fields[i].view = views[i]
		if field.tensor() != "" && !field.Whole && (views[i].Len() != 1 || field.writes() || field.Halo > 0) {
			d.fields[i].divideBy(field.unitLength(views[i]))
		}
	}
	if i := leadField(declared.Fields, views); i >= 0 {
		d.lead = &d.fields[i]
		d.lead.divideBy(declared.Fields[i].unitLength(views[i]))
	}
	if err := c.checkFields(declared, d.setHalo); err != nil {
		return nil, err
	}

	if declared.Tile != nil {
		if err := c.checkTile(*declared.Tile); err != nil {
			return nil, err
		}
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

func (f *dividedField) divideBy(unit int) {
	f.unit = unit
	f.units = f.Len() / unit
}

// leadField returns the index of the field whose mapping places the vertices, or -1 if no field is divided. It prefers
// fields that are written or taken as rows, and of those the one with the fewest units, because the others can be
// divided to match it. Otherwise it picks the longest input. In a tie, a written field wins.
func leadField(fields []Field, views []view) int {
	lead := -1
	best := [2]int{} // the lowest rank wins
	for i, field := range fields {
		if field.tensor() == "" || field.Whole || field.Halo > 0 {
			continue
		}
		units := views[i].Len() / field.unitLength(views[i])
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
func (d *division) setHalo(i int, field Field) error {
	f := &d.fields[i]
	switch {
	case field.Halo == 0:
		return nil
	case d.lead == nil:
		return errors.New("a halo surrounds the vertex's share of another field, and no other field is divided")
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
func (d *division) tileShares(only *int, tiles int) []share {
	var shares []share
	switch {
	case only != nil && d.lead != nil:
		return []share{{Range{0, d.lead.units}, *only}}
	case only != nil:
		return []share{{tile: *only}}
	case d.lead == nil:
		for tile := range tiles {
			shares = append(shares, share{tile: tile})
		}
		return shares
	}
	for piece := range d.lead.pieces() {
		// A row goes to the tile that holds its first element.
		units := Range{ceilDiv(piece.From-d.lead.From, d.lead.unit), ceilDiv(piece.To-d.lead.From, d.lead.unit)}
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
func (d *division) workerShares() []share {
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
	if f.unit > 1 {
		return 1
	}
	return f.tensor.grain
}

// checkProportion refuses a field that does not divide at the same fractions as the lead.
func (d *division) checkProportion(i int, _ Field) error {
	f := &d.fields[i]
	if f.unit == 0 {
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
		f.Len()/f.unit, f.unitName(), f.tensor.name, d.lead.units, d.lead.tensor.name, haloAdvice(f, d.lead))
}

func (f *dividedField) unitName() string {
	if f.unit > 1 {
		return "rows"
	}
	return "elements"
}

// looksPadded reports whether the field is a little longer than the lead, as one that lacks its halo is. Such a field
// can divide exactly by chance, as 14 and 12 rows do on two tiles. A grain that fits says that the proportion is meant.
func (f *dividedField) looksPadded(lead *dividedField) bool {
	extra := f.units - lead.units
	if extra <= 0 || extra%2 != 0 || 2*extra >= lead.units {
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
	case moreRows > 0 && moreRows%2 == 0:
		return fmt.Sprintf(advice, moreRows/2, f.tensor.name)
	case moreUnits <= 0:
		return ""
	case moreRows < 0 && moreRows%2 == 0:
		return fmt.Sprintf(advice, -moreRows/2, lead.tensor.name)
	}
	return "use `halo: N` for an input with 2N more rows or elements than the output, or "
}

// cut returns the part of a field that belongs to a share.
func (d *division) cut(i int, s share) view {
	f := &d.fields[i]
	if f.unit == 0 || d.lead == nil || d.lead.units == 0 {
		return f.view
	}
	from, _ := scale(s.From, f.units, d.lead.units)
	to, _ := scale(s.To, f.units, d.lead.units)
	return f.within(from*f.unit, (to+2*f.halo)*f.unit)
}

// scale returns part * n / total, rounded down. The result must fit in 64 bits.
func scale(part, n, total int) (result int, exact bool) {
	high, low := bits.Mul64(uint64(part), uint64(n))
	quotient, remainder := bits.Div64(high, low, uint64(total))
	return int(quotient), remainder == 0
}
