package engine_test

import (
	"slices"
	"testing"

	"example.com/gctools/engine"
	"example.com/gctools/tileasm"
)

// stateOf returns the first words that a field of a tensor with 8-byte rows puts in the vertex state. It also returns
// the addresses of the tensor and of the state.
func stateOf(t *testing.T, target tileasm.Target, field engine.Field, rows, words int) (got []uint32, x, state uint32) {
	t.Helper()
	field.In = "x"
	graph := &engine.Graph{
		Tensors: map[string]engine.Tensor{
			"words": {Type: engine.Uint32, Shape: []int{1 + words}, Tile: new(0)},
			"x":     {Type: engine.Float16, Shape: []int{rows, 4}, Tile: new(0)},
		},
		Streams: map[string]engine.Stream{"OUT": {From: "words"}},
		ComputeSets: map[string][]engine.Vertex{"show": {{Name: "ShowState", Tile: new(0), Fields: []engine.Field{
			{Out: "words"}, {In: "x", Layout: engine.OnePtr}, field,
		}}}},
		Programs: map[string]engine.Program{"main": engine.Sequence(engine.Execute("show"), engine.Copy("OUT"))},
	}
	check(t, graph.AddCodelet("testdata/vertices.S"))
	executable, err := engine.Compile(t.Context(), graph, engine.Options{Target: target})
	check(t, err)
	preset := map[tileasm.Target]string{tileasm.IPU1: "c2x1", tileasm.IPU21: "c600x1"}[target]
	e, err := engine.Load(t.Context(), executable, attach(t, preset, 1), engine.LoadOptions{})
	check(t, err)
	got = connect(t, e, "OUT", make([]uint32, 1+words))
	check(t, e.Run(t.Context(), "main"))
	return got[1:], got[0], got[0] + uint32(8*rows)
}

func TestLayouts(t *testing.T) {
	// The field starts at byte 12 of the state, and its table at the next multiple of 8 after it.
	for _, c := range []struct {
		target tileasm.Target
		field  engine.Field
		rows   int
		want   func(x, state uint32) []uint32
	}{
		{tileasm.IPU21, engine.Field{Layout: engine.ShortSpan}, 2,
			func(x, _ uint32) []uint32 { return []uint32{8<<20 | x} }},
		{tileasm.IPU21, engine.Field{Layout: engine.Rows, Outer: engine.OnePtr}, 2,
			func(x, state uint32) []uint32 { return []uint32{state + 16, x, 4, x + 8, 4} }},
		{tileasm.IPU21, engine.Field{Layout: engine.Rows, Outer: engine.ShortSpan, Inner: engine.OnePtr}, 2,
			func(x, state uint32) []uint32 { return []uint32{2<<20 | (state + 16), x, x + 8} }},
		{tileasm.IPU21, engine.Field{Layout: engine.Rows, Inner: engine.ShortSpan}, 2,
			func(x, state uint32) []uint32 { return []uint32{state + 24, 2, 0, 4<<20 | x, 4<<20 | (x + 8)} }},
		{tileasm.IPU21, engine.Field{Layout: engine.VectorList}, 0x102,
			func(x, state uint32) []uint32 {
				return []uint32{1<<24 | x, 2<<24 | (state + 24), 0, 4 << 20, 4<<20 | 4}
			}},
		{tileasm.IPU21, engine.Field{Layout: engine.VectorList, Align: 8}, 2,
			func(x, state uint32) []uint32 { return []uint32{x, 2<<24 | (state + 24), 0, 4 << 18, 4<<18 | 1} }},
		{tileasm.IPU1, engine.Field{Layout: engine.VectorList}, 2,
			func(x, state uint32) []uint32 {
				return []uint32{2<<20 | x, (state + 24 - 0x40000) / 4, 0, 4 << 18, 4<<18 | 8}
			}},
	} {
		got, x, state := stateOf(t, c.target, c.field, c.rows, len(c.want(0, 0)))
		if want := c.want(x, state); !slices.Equal(got, want) {
			t.Errorf("%s, %+v:\ngot  %#x\nwant %#x", c.target.Name, c.field, got, want)
		}
	}
}

func TestEachTableStartsAtAMultipleOfEightBytes(t *testing.T) {
	e := loadFile(t, `
tensors: {words: {type: uint32, shape: [5], tile: 0}, x: {type: int32, shape: [1, 2], tile: 0}}
streams: {OUT: {from: words}}
compute_sets:
  show:
    - vertex: ShowState
      tile: 0
      fields: [{out: words}, &pointers {in: x, layout: rows, outer: one_ptr, inner: one_ptr}, *pointers]
programs: {main: [{execute: show}, {copy: OUT}]}`, engine.LoadOptions{})
	got := connect(t, e, "OUT", make([]uint32, 5))
	check(t, e.Run(t.Context(), "main"))
	x := got[2]
	state := x + 8
	if want := []uint32{state + 16, state + 24, x, 0, x}; !slices.Equal(got, want) {
		t.Errorf("the state is\n%#x, want\n%#x", got, want)
	}
}

func TestLayoutsOfAlignedAndUnequalRows(t *testing.T) {
	const interleaved = 0xe8000 - 128 - 16
	e := loadFile(t, `
tensors:
  a: {type: uint32, shape: [1], tile: 0}
  words: {type: uint32, shape: [13], tile: 0}
  x: {type: uint16, shape: [12], tile: 0}
  y: {type: float32, shape: [1], tile: 0}
streams: {OUT: {from: words}}
compute_sets:
  show:
    - vertex: ShowState
      tile: 0
      fields:
        - {out: words}
        - {in: y, layout: scaled_ptr128, interleaved: true}
        - {uint16: 7}
        - {in: x, layout: one_ptr, align: 16}
        - {in: x, layout: vector_list, lengths: [8, 4], align: 16}
        - {in: x, layout: vector_list, lengths: [4, 5, 0], slice: [0, 9]}
        - {in: x, layout: rows, lengths: [8, 4], outer: one_ptr, inner: scaled_ptr128}
programs: {main: [{execute: show}, {copy: OUT}]}`, engine.LoadOptions{})
	got := connect(t, e, "OUT", make([]uint32, 13))
	check(t, e.Run(t.Context(), "main"))
	x := got[1]
	tables := x + 24 + 40 // after x and the fields
	want := []uint32{
		7<<16 | interleaved/16, x, x, 2<<24 | tables, x, 3<<24 | (tables + 8), tables + 24, 0,
		8 << 17, 4<<17 | 1,
		4 << 20, 5<<20 | 4, 12, // the empty row is where a buffer would be
	}
	if !slices.Equal(got, want) || x%16 != 0 {
		t.Errorf("the state is\n%#x, want\n%#x", got, want)
	}
}
