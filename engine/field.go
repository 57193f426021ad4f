package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

func (f *Field) tensor() string { return cmp.Or(f.In, f.Out, f.InOut) }
func (f *Field) writes() bool   { return f.Out != "" || f.InOut != "" }

// hasRows reports whether the vertex gets each row of the field as a vector of its own.
func (f *Field) hasRows() bool { return f.Layout == Rows || f.Layout == VectorList }

// unitLength is the number of elements in one unit of a field without Lengths. A unit is a row or an element, by the
// layout.
func (f *Field) unitLength(v view) int {
	switch {
	case !f.hasRows():
		return 1
	case f.Grid:
		return v.gridRowLength()
	}
	return v.rowLength()
}

// isDivided reports whether each vertex sees only a share of the field.
func (f *Field) isDivided(v view) bool {
	if f.tensor() == "" || f.Whole {
		return false
	}
	return v.Len() != 1 || f.writes() || f.Halo > 0 || f.Lengths != nil
}

// addressRule says where a vector may start.
type addressRule struct {
	wide        bool // at a multiple of wideAlignment
	interleaved bool
}

func (f *Field) addressRule() addressRule {
	wide := f.Align == wideAlignment || f.Layout == ScaledPtr128 || f.Inner == ScaledPtr128
	return addressRule{wide: wide, interleaved: f.Interleaved}
}

func (r addressRule) alignment() int {
	if r.wide {
		return wideAlignment
	}
	return alignment
}

// resolveField checks a field, and returns its full view. The view is empty for a count or a constant.
func (c *compiler) resolveField(field *Field, siblings []Field) (view, error) {
	switch {
	case countTrue(field.In != "", field.Out != "", field.InOut != "", field.Count != "", field.Value != nil) != 1:
		return view{}, errors.New("give exactly one of in, out, inout, count and a constant such as {int32: 5}")
	case field.tensor() == "" && field.hasTensorKeys():
		return view{}, errors.New("slice, whole, halo, grid and the keys of a layout go only with in, out and inout")
	case field.Count == "" && field.Dimension != 0:
		return view{}, errors.New("dimension goes only with count, as in {count: v, dimension: 2}")
	case field.Value != nil:
		return view{}, field.Value.Type.check()
	case field.Count != "":
		return view{}, c.checkCount(field, siblings)
	}
	if err := field.checkHalo(); err != nil {
		return view{}, err
	}
	v, err := c.view(field.tensor(), field.Slice, field.InnerSlices)
	if err != nil {
		return view{}, err
	}
	return v, cmp.Or(field.checkLayout(), field.checkLengths(v), field.checkDimensions(v.tensor))
}

// hasTensorKeys reports whether the field sets anything that only a tensor field can have.
func (f *Field) hasTensorKeys() bool {
	hasLayout := f.Layout != "" || f.Outer != "" || f.Inner != "" || f.Align != 0 || f.Interleaved || f.Lengths != nil
	return hasLayout || f.Slice != nil || f.InnerSlices != nil || f.Whole || f.Halo != 0 || f.Grid
}

// countedField returns the index of the field whose size a count field holds, or -1.
func countedField(count *Field, fields []Field) int {
	for i := range fields {
		if fields[i].tensor() == count.Count {
			return i
		}
	}
	return -1
}

func (c *compiler) checkCount(count *Field, siblings []Field) error {
	i := countedField(count, siblings)
	if i < 0 {
		return fmt.Errorf("it counts %.200q, which no in, out or inout of this vertex names", count.Count)
	}
	counted := &siblings[i]
	t, exists := c.tensors[count.Count]
	switch {
	case count.Dimension == 0 || !exists: // the counted field reports a missing tensor
		return nil
	case count.Dimension < 0 || count.Dimension > len(t.Shape):
		return fmt.Errorf("dimension is %d, and must be from 1 to %d, because %s has shape %v",
			count.Dimension, len(t.Shape), t.name, t.Shape)
	case counted.Lengths != nil || !counted.hasRows() && !counted.Grid:
		return fmt.Errorf("a vertex's share of %s has dimensions only with `grid: true` or with rows of one length; "+
			"change field %d, or remove dimension", t.name, i+1)
	}
	return nil
}

func (f *Field) checkHalo() error {
	switch {
	case f.Halo < 0 || f.Halo > maxElements:
		return fmt.Errorf("halo is %d, and must be from 0 to %d", f.Halo, maxElements)
	case f.Halo > 0 && f.writes():
		return errors.New("halo goes only with in, because neighbouring vertices would write the same elements; " +
			"to update a tensor in place, name it in an in with a halo and in an out with a slice")
	case f.Halo > 0 && f.Whole:
		return errors.New("give only one of halo and whole")
	}
	return nil
}

// checkLayout checks the keys that say how a tensor field is stored in the vertex state.
func (f *Field) checkLayout() error {
	vectors := []Layout{"", Span, OnePtr, ShortSpan, ScaledPtr128}
	switch {
	case !f.hasRows() && !slices.Contains(vectors, f.Layout):
		return fmt.Errorf("unknown layout %.60q; the layouts are span, one_ptr, short_span, scaled_ptr128, rows and "+
			"vector_list", f.Layout)
	case f.Layout != Rows && (f.Outer != "" || f.Inner != ""):
		return errors.New("outer and inner go only with `layout: rows`")
	case !slices.Contains(vectors, f.Outer) || f.Outer == ScaledPtr128 || !slices.Contains(vectors, f.Inner):
		return errors.New("outer and inner must each be span, one_ptr or short_span; inner may also be scaled_ptr128")
	case !slices.Contains([]int{0, 1, 2, 4, alignment, wideAlignment}, f.Align):
		return fmt.Errorf("align is %d, and must be 1, 2, 4, 8 or 16", f.Align)
	}
	return nil
}

// checkLengths checks that the rows which a field lists cover its elements.
func (f *Field) checkLengths(v view) error {
	switch {
	case f.Lengths == nil:
		return nil
	case !f.hasRows():
		return errors.New("lengths goes only with `layout: rows` or `layout: vector_list`")
	case f.Grid || f.Halo > 0:
		return errors.New("grid and halo need rows of one length; remove them, or remove lengths")
	case len(f.Lengths) == 0:
		return errors.New("lengths is empty; list the number of elements in each row, as in [3, 0, 6]")
	}
	total := 0
	for i, length := range f.Lengths {
		if length < 0 || length > v.Len()-total {
			return fmt.Errorf("item %d of lengths is %d, and must be from 0 to %d, "+
				"because the field has %d elements of %s", i+1, length, v.Len()-total, v.Len(), v.tensor.name)
		}
		total += length
	}
	if total < v.Len() {
		return fmt.Errorf("the lengths add up to %d, and the field has %d elements of %s; "+
			"list more rows, or give the field a slice", total, v.Len(), v.tensor.name)
	}
	return nil
}

// checkDimensions refuses a tensor that has too few dimensions for the field's rows or grid.
func (f *Field) checkDimensions(t *tensor) error {
	switch {
	case f.Grid && f.hasRows() && len(t.Shape) < 3:
		return fmt.Errorf("a grid of rows needs three or more dimensions, and %s has shape %v; "+
			"remove grid or the layout", t.name, t.Shape)
	case f.Grid && len(t.Shape) < 2:
		return fmt.Errorf("a grid needs two or more dimensions, and %s has shape %v", t.name, t.Shape)
	case f.hasRows() && f.Lengths == nil && len(t.Shape) < 2:
		return fmt.Errorf("layout %s needs two or more dimensions, and %s has shape %v; "+
			"change the shape, or list the rows' lengths", f.Layout, t.name, t.Shape)
	}
	return nil
}
