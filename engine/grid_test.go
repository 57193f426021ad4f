package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/gctools/driver"
	"example.com/gctools/engine"
)

// randomlyMapped returns a tensor of int32 with any kind of mapping. Some cross from one IPU to the next.
func randomlyMapped(random *rand.Rand, shape ...int) engine.Tensor {
	tensor := engine.Tensor{Type: engine.Int32, Shape: shape}
	tiles := &engine.Range{From: 1470, To: 1471 + random.IntN(12)}
	switch random.IntN(5) {
	case 0:
		tensor.Tiles = tiles
	case 1:
		tensor.Tiles = tiles
		tensor.Grain = 1 + random.IntN(20)
	case 2:
		tensor.Tile = new(1471)
	case 3:
		for x := range shape[0] {
			placement := engine.Placement{Slice: engine.Range{From: x, To: x + 1}, Tile: 1471 + random.IntN(3)}
			tensor.Mapping = append(tensor.Mapping, placement)
		}
	}
	return tensor
}

// randomVertex returns a vertex that is divided among tiles, workers, both or neither, with its fields at any kind of
// address.
func randomVertex(random *rand.Rand, name string, fields ...engine.Field) engine.Vertex {
	vertex := engine.Vertex{Name: name, Fields: fields}
	if random.IntN(2) == 0 {
		vertex.Per = engine.PerWorker
	}
	if random.IntN(5) == 0 {
		vertex.Tile = new(1471)
	}
	for i := range fields {
		if fields[i].Count == "" {
			fields[i].Align = 16 * random.IntN(2)
			fields[i].Interleaved = random.IntN(2) == 0
		}
	}
	return vertex
}

// runVertex runs a vertex that computes v from u, and returns v.
func runVertex(t *testing.T, devices []driver.Attachment, vertex engine.Vertex, u, v engine.Tensor, input []int32) []int32 {
	t.Helper()
	graph := &engine.Graph{
		IPUs: 2, Tensors: map[string]engine.Tensor{"u": u, "v": v},
		Streams:     map[string]engine.Stream{"IN": {To: "u"}, "OUT": {From: "v"}},
		ComputeSets: map[string][]engine.Vertex{"c": {vertex}},
		Programs: map[string]engine.Program{
			"main": engine.Sequence(engine.Copy("IN"), engine.Execute("c"), engine.Copy("OUT")),
		},
	}
	check(t, graph.AddCodelet("testdata/vertices.S"))
	executable, err := engine.Compile(t.Context(), graph, engine.Options{})
	check(t, err)
	e, err := engine.Load(t.Context(), executable, devices, engine.LoadOptions{})
	check(t, err)
	output, err := executable.Stream("OUT")
	check(t, err)
	connect(t, e, "IN", input)
	got := connect(t, e, "OUT", make([]int32, output.Bytes/4))
	check(t, e.Run(t.Context(), "main"))
	return got
}

func randomNumbers(random *rand.Rand, n int) []int32 {
	numbers := make([]int32, n)
	for i := range numbers {
		numbers[i] = random.Int32N(1 << 20)
	}
	return numbers
}

// randomSlice returns a range of some length, and the size of a dimension that holds it.
func randomSlice(random *rand.Rand, length int) (engine.Range, int) {
	from := random.IntN(3)
	return engine.Range{From: from, To: from + length}, from + length + random.IntN(2)
}

func TestGridsDivideAsPlainArraysWould(t *testing.T) {
	devices := attach(t, "c600x2", 2)
	for seed := range uint64(200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			halo := random.IntN(3)
			outX, vX := randomSlice(random, 1+random.IntN(12))
			outY, vY := randomSlice(random, 1+random.IntN(12))
			inX, uX := randomSlice(random, outX.Len()+2*halo)
			inY, uY := randomSlice(random, outY.Len()+2*halo)
			inZ, uZ := randomSlice(random, 1+random.IntN(4))
			vertex := randomVertex(random, "Corners",
				engine.Field{In: "u", Layout: engine.Rows, Grid: true, Halo: halo, Slice: &inX, InnerSlices: []engine.Range{inY, inZ}},
				engine.Field{Out: "v", Grid: true, Slice: &outX, InnerSlices: []engine.Range{outY}},
				engine.Field{Count: "v", Dimension: 1}, engine.Field{Count: "v", Dimension: 2},
				engine.Field{Count: "u", Dimension: 2})
			u := randomNumbers(random, uX*uY*uZ)
			got := runVertex(t, devices, vertex, randomlyMapped(random, uX, uY, uZ), randomlyMapped(random, vX, vY), u)

			at := func(x, y, z int) int32 { return u[((inX.From+x)*uY+inY.From+y)*uZ+inZ.From+z] }
			want := make([]int32, vX*vY)
			for x := range outX.Len() {
				for y := range outY.Len() {
					want[(outX.From+x)*vY+outY.From+y] = at(x, y, 0) - at(x+2*halo, y+2*halo, inZ.Len()-1)
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("got  %v\nwant %v", got, want)
			}
		})
	}
}

func TestAGridHasABlockOnEachTile(t *testing.T) {
	for _, c := range []struct {
		tensor, vertex  string
		tiles, vertices int
	}{
		{"shape: [98, 98, 2]", "per: tile", 1472, 1472},
		{"shape: [2, 5000, 2]", "per: tile", 1472, 1472},
		{"shape: [5000, 2, 2]", "per: tile", 1472, 1472},
		{"shape: [4, 3, 2]", "per: worker", 12, 12},
		{"shape: [30, 30, 2], tiles: [3, 10]", "per: worker", 7, 42},
		{"shape: [4, 3, 2]", "tile: 9, per: worker", 1, 6},
		{"shape: [4, 4, 2], tiles: [0, 3], grain: 2", "per: tile", 3, 6}, // runs of 5, 5 and 6 rows are two blocks each
	} {
		executable, err := compileFile(t, fmt.Sprintf(`
tensors: {x: {type: int32, %s}}
compute_sets: {c: [{vertex: Nothing, %s, fields: [{out: x, layout: rows, grid: true}]}]}
programs: {main: {execute: c}}`, c.tensor, c.vertex))
		check(t, err)
		if set := executable.Describe().ComputeSets[0]; set.Tiles != c.tiles || set.Vertices["Nothing"] != c.vertices {
			t.Errorf("%+v: got %+v", c, set)
		}
	}
}

func TestWorkersShareTheHaloOfTheirBlock(t *testing.T) {
	executable, err := compileFile(t, `
tensors: {u: {type: int32, shape: [8, 8, 2], tile: 1}, v: {type: int32, shape: [6, 6], tile: 0}}
compute_sets: {c: [{vertex: Nothing, per: worker, fields: [{in: u, layout: rows, grid: true, halo: 1}, {in: v, grid: true}]}]}
programs: {main: {execute: c}}`)
	check(t, err)
	if bytes := executable.Describe().Memory[0].Buffers; bytes != 8*8*8+6*6*4 {
		t.Errorf("the buffers take %d bytes, which is not one copy of u and v", bytes)
	}
}

func TestCountsOfRowsAndDimensions(t *testing.T) {
	e := loadFile(t, `
tensors: {words: {type: int32, shape: [7]}, u: {type: int8, shape: [4, 3, 2]}, w: {type: int8, shape: [5, 9]}}
streams: {OUT: {from: words}}
compute_sets:
  show:
    - vertex: ShowState
      tile: 0
      fields:
        - {out: words}
        - {count: u}
        - {count: u, dimension: 1}
        - {count: u, dimension: 2}
        - {count: u, dimension: 3}
        - {count: w}
        - {count: w, dimension: 1}
        - {count: w, dimension: 2}
        - {in: u, layout: rows, grid: true}
        - {in: w, layout: rows, slice: [[0, 5], [1, 8]]}
programs: {main: [{execute: show}, {copy: OUT}]}`, engine.LoadOptions{})
	got := connect(t, e, "OUT", make([]int32, 7))
	check(t, e.Run(t.Context(), "main"))
	if want := []int32{12, 4, 3, 2, 5, 5, 7}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
