package engine

import (
	"fmt"
	"iter"
	"slices"
	"sort"
	"strings"
)

// view is some of a tensor's elements, in order. Its Range counts the elements of the window if there is one, and
// otherwise those of the tensor.
type view struct {
	Range
	tensor *tensor
	window *window
}

// window is a slice that leaves out part of each row, so its elements lie in many runs.
type window struct {
	ranges    []Range // for each dimension, up to the last one that is not taken whole
	strides   []int   // the tensor's elements from one index to the next, for each of those dimensions
	runLength int     // the elements that lie together in the tensor
	rowLength int
}

// slice returns the elements within a range of the first dimension and within ranges of the next dimensions. If rows is
// nil, it takes all of the first dimension.
func (t *tensor) slice(rows *Range, inner []Range) (view, error) {
	if rows == nil {
		rows = &Range{0, t.Shape[0]}
	}
	if rows.From < 0 || rows.From > rows.To || rows.To > t.Shape[0] {
		return view{}, fmt.Errorf("slice %v is not within [0, %d], the first dimension of %s", rows, t.Shape[0], t.name)
	}
	if len(inner) >= len(t.Shape) {
		return view{}, fmt.Errorf("the slice has %d ranges, and %s has shape %v; give at most one for each dimension",
			1+len(inner), t.name, t.Shape)
	}
	for i, r := range inner {
		size := t.Shape[i+1]
		if r.From < 0 || r.From >= r.To || r.To > size {
			return view{}, fmt.Errorf("slice %v must hold at least one index and lie within [0, %d], dimension %d of %s",
				r, size, i+2, t.name)
		}
	}
	return t.box(append([]Range{*rows}, inner...)), nil
}

// box returns the elements within valid ranges of the first dimensions. It keeps the ranges.
func (t *tensor) box(ranges []Range) view {
	last := len(ranges) - 1
	for last > 0 && ranges[last].Len() == t.Shape[last] {
		last--
	}
	rows := ranges[0]
	if last == 0 {
		return view{Range: Range{rows.From * t.rowLength(), rows.To * t.rowLength()}, tensor: t}
	}
	w := t.newWindow(ranges[:last+1])
	return view{Range{0, rows.Len() * w.rowLength}, t, w}
}

func (t *tensor) newWindow(ranges []Range) *window {
	w := &window{ranges: ranges}
	stride := t.elements
	for i := range ranges {
		stride /= t.Shape[i]
		w.strides = append(w.strides, stride)
	}
	w.runLength = ranges[len(ranges)-1].Len() * stride
	w.rowLength = stride
	for _, r := range ranges[1:] {
		w.rowLength *= r.Len()
	}
	return w
}

// view returns a slice of the tensor with that name.
func (c *compiler) view(name string, rows *Range, inner []Range) (view, error) {
	t, err := lookUp(c.tensors, "tensor", name)
	if err != nil {
		return view{}, err
	}
	v, err := t.slice(rows, inner)
	if err != nil {
		return view{}, err
	}
	return v, c.countRuns(v)
}

// countRuns counts the runs of a window against maxParts. Call it before visiting them.
func (c *compiler) countRuns(v view) error {
	if v.window == nil {
		return nil
	}
	return c.countParts(v.Len() / v.window.runLength)
}

func (v view) bytes() int { return v.Len() * v.tensor.Type.Size() }

func (v view) rowLength() int {
	if v.window == nil {
		return v.tensor.rowLength()
	}
	return v.window.rowLength
}

func (v view) rows() int { return v.Len() / v.rowLength() }

// extent returns the indices that a view of whole rows has in one dimension. The first dimension is 0.
func (v view) extent(dimension int) Range {
	var narrowed []Range
	first := 0
	if v.window != nil {
		narrowed = v.window.ranges
		first = narrowed[0].From
	}
	switch {
	case dimension == 0:
		return Range{first + v.From/v.rowLength(), first + v.To/v.rowLength()}
	case dimension < len(narrowed):
		return narrowed[dimension]
	}
	return Range{0, v.tensor.Shape[dimension]}
}

func (v view) size(dimension int) int { return v.extent(dimension).Len() }

// ranges is the extent of each dimension.
func (v view) ranges() []Range {
	ranges := make([]Range, len(v.tensor.Shape))
	for i := range ranges {
		ranges[i] = v.extent(i)
	}
	return ranges
}

// shape is the size of each dimension.
func (v view) shape() []int {
	shape := make([]int, len(v.tensor.Shape))
	for i := range shape {
		shape[i] = v.size(i)
	}
	return shape
}

// withoutWindow returns the view as a plain range of its tensor, if its elements lie together.
func (v view) withoutWindow() view {
	if v.window == nil || v.From%v.window.runLength+v.Len() > v.window.runLength || v.Len() == 0 {
		return v
	}
	first := v.element(v.From)
	return view{Range: Range{first, first + v.Len()}, tensor: v.tensor}
}

// within returns part of the view. The positions count from the view's start.
func (v view) within(from, to int) view {
	v.Range = Range{v.From + from, v.From + to}
	return v
}

// element returns the index in the tensor of a position in the view's Range.
func (v view) element(position int) int {
	w := v.window
	if w == nil {
		return position
	}
	last := len(w.ranges) - 1
	index := w.ranges[last].From*w.strides[last] + position%w.runLength
	run := position / w.runLength
	for i, r := range slices.Backward(w.ranges[:last]) {
		index += (r.From + run%r.Len()) * w.strides[i]
		run /= r.Len()
	}
	return index
}

// runs yields the ranges of the tensor's elements that make up the view.
func (v view) runs() iter.Seq[Range] {
	return func(yield func(Range) bool) {
		for position := v.From; position < v.To; {
			length := v.To - position
			if v.window != nil {
				length = min(length, v.window.runLength-position%v.window.runLength)
			}
			first := v.element(position)
			if !yield(Range{first, first + length}) {
				return
			}
			position += length
		}
	}
}

// pieces yields where the view's elements are. The Range of each piece is a part of the view's Range.
func (v view) pieces() iter.Seq[piece] {
	return func(yield func(piece) bool) {
		all := v.tensor.pieces
		size := v.tensor.Type.Size()
		position := v.From
		for run := range v.runs() {
			all = all[sort.Search(len(all), func(i int) bool { return all[i].To > run.From }):]
			for _, whole := range all {
				cut := Range{max(whole.From, run.From), min(whole.To, run.To)}
				if cut.Len() <= 0 {
					break
				}
				address := whole.address + (cut.From-whole.From)*size
				if !yield(piece{Range{position, position + cut.Len()}, whole.tile, address}) {
					return
				}
				position += cut.Len()
			}
		}
	}
}

// String gives a range of the tensor's elements, as in x[0:64]. For a window it gives a range for each dimension, as in
// x[3:5, 1:31], and after that a range of the window's elements if the view is not whole rows.
func (v view) String() string {
	w := v.window
	if w == nil {
		return fmt.Sprintf("%s[%d:%d]", v.tensor.name, v.From, v.To)
	}
	ranges := slices.Clone(w.ranges)
	part := ""
	if v.From%w.rowLength == 0 && v.To%w.rowLength == 0 {
		ranges[0] = v.extent(0)
	} else {
		part = fmt.Sprintf("[%d:%d]", v.From, v.To)
	}
	texts := make([]string, len(ranges))
	for i, r := range ranges {
		texts[i] = fmt.Sprintf("%d:%d", r.From, r.To)
	}
	return fmt.Sprintf("%s[%s]%s", v.tensor.name, strings.Join(texts, ", "), part)
}
