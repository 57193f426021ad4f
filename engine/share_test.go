package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/gctools/engine"
)

func TestFieldsMustDivideInOneProportion(t *testing.T) {
	for _, c := range []struct{ u, v, field, want string }{
		{"[14, 8]", "[12], tiles: [0, 4]", "layout: rows", "the 14 rows of u cannot be shared out like the 12 of v; add `halo: 1` to u"},
		{"[14, 8]", "[12], tiles: [0, 2]", "layout: rows", "`halo: 1`"}, // 7 rows for each 6 is exact only by chance
		{"[14, 8]", "[12, 5]", "layout: rows", "`halo: 1` to u"},
		{"[14, 8]", "[12, 6]", "", "`halo: 1`"},
		{"[104]", "[100]", "", "`halo: 2`"},
		{"[13]", "[12]", "", "`halo: N`"},
		{"[14, 8]", "[12]", "layout: rows, halo: 2", "`halo: 2` needs 4 more rows (or elements) than the lead field"},
		{"[14, 8]", "[12], tiles: [0, 4]", "layout: rows, halo: 1", ""},
		{"[14, 8]", "[12], tiles: [0, 2], grain: 6", "layout: rows", ""},
		{"[14]", "[12], tile: 3", "", ""},
		{"[300]", "[200], tiles: [0, 100]", "", ""},
	} {
		_, err := compileFile(t, fmt.Sprintf(`
tensors: {u: {type: int32, shape: %s}, v: {type: int32, shape: %s}}
compute_sets: {c: [{vertex: Nothing, fields: [{in: u, %s}, {out: v}]}]}
programs: {main: {execute: c}}`, c.u, c.v, c.field))
		if c.want == "" {
			check(t, err)
			continue
		}
		wantError(t, err, "p.yaml:3", c.want)
	}
}

func TestPerWorkerSharesATilesPart(t *testing.T) {
	for _, c := range []struct {
		tensor, vertex string
		want           int
	}{
		{"shape: [100], tiles: [0, 2]", "fields: [{out: x}]", 12},
		{"shape: [8], tiles: [0, 2]", "fields: [{out: x}]", 8},
		{"shape: [8], tiles: [0, 2], grain: 2", "fields: [{out: x}]", 4},
		{"shape: [12, 4], grain: 24", "fields: [{out: x, layout: rows}]", 12},
		{"shape: [100]", "tile: 5, fields: [{out: x}]", 6},
		{"shape: [1]", "fields: []", 6 * 1472},
	} {
		executable, err := compileFile(t, fmt.Sprintf(`
tensors: {x: {type: int32, %s}}
compute_sets: {c: [{vertex: Nothing, per: Worker, %s}]}
programs: {main: {execute: c}}`, c.tensor, c.vertex))
		check(t, err)
		if got := executable.Describe().ComputeSets[0].Vertices["Nothing"]; got != c.want {
			t.Errorf("%+v: got %d vertices", c, got)
		}
	}
}

func TestAHaloOfElementsUpdatesInPlace(t *testing.T) {
	e := loadFile(t, `
tensors: {x: {type: int32, shape: [22], tiles: [0, 4]}}
streams: {IN: {to: x}, OUT: {from: x}}
compute_sets: {c: [{vertex: Sum, per: worker, fields: [{in: x, halo: 2}, {inout: x, slice: [2, 20]}]}]}
programs: {main: [{copy: IN}, {execute: c}, {copy: OUT}]}`, engine.LoadOptions{})
	want := slices.Clone(connect(t, e, "IN", counting(22)))
	got := connect(t, e, "OUT", make([]int32, 22))
	check(t, e.Run(t.Context(), "main"))
	for i := 2; i < 20; i++ {
		want[i] *= 6 // itself, and the five elements around it
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

const cubeSide = 5

// randomBox returns a slice of the cube with these sizes in any order, and the indices of its elements.
func randomBox(random *rand.Rand, sizes []int) (engine.View, []int) {
	var ranges []engine.Range
	for _, dimension := range random.Perm(3) {
		from := random.IntN(cubeSide - sizes[dimension] + 1)
		ranges = append(ranges, engine.Range{From: from, To: from + sizes[dimension]})
	}
	indices := []int{0}
	for _, r := range ranges {
		var next []int
		for _, outer := range indices {
			for i := r.From; i < r.To; i++ {
				next = append(next, outer*cubeSide+i)
			}
		}
		indices = next
	}
	return engine.View{Tensor: "cube", Slice: &ranges[0], InnerSlices: ranges[1:]}, indices
}

func gather(values []int32, indices []int) []int32 {
	var gathered []int32
	for _, i := range indices {
		gathered = append(gathered, values[i])
	}
	return gathered
}

// Vertices, copies and streams treat overlapping boxes of one tensor as plain arrays would, for any mapping.
func TestSlicesInSeveralDimensions(t *testing.T) {
	devices := attach(t, "c600x2", 2)
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		cube := engine.Tensor{Type: engine.Int32, Shape: []int{cubeSide, cubeSide, cubeSide}, Grain: random.IntN(40)}
		if seed%3 == 0 {
			all := engine.Range{To: cubeSide}
			cube.Mapping = []engine.Placement{
				{Slice: all, InnerSlices: []engine.Range{{To: 2}}, Tile: 3},
				{Slice: all, InnerSlices: []engine.Range{{From: 2, To: cubeSide}}, Tile: 2000},
			}
		}
		sizes := []int{1 + random.IntN(cubeSide), 1 + random.IntN(cubeSide), 1 + random.IntN(cubeSide)}
		a, inA := randomBox(random, sizes)
		b, inB := randomBox(random, sizes)
		sum, inSum := randomBox(random, sizes)
		graph := &engine.Graph{
			IPUs: 2, Tensors: map[string]engine.Tensor{"cube": cube},
			Streams: map[string]engine.Stream{
				"IN": {To: "cube"}, "OUT": {From: "cube"}, "BOX": {From: "cube", Slice: a.Slice, InnerSlices: a.InnerSlices},
			},
			ComputeSets: map[string][]engine.Vertex{"add": {{
				Name: "Add", Per: []engine.Per{engine.PerTile, engine.PerWorker}[seed%2],
				Fields: []engine.Field{
					{In: "cube", Slice: a.Slice, InnerSlices: a.InnerSlices},
					{In: "cube", Slice: b.Slice, InnerSlices: b.InnerSlices},
					{Out: "cube", Slice: sum.Slice, InnerSlices: sum.InnerSlices},
				},
			}}},
			Programs: map[string]engine.Program{"main": engine.Sequence(
				engine.Copy("IN"), engine.Execute("add"), engine.CopyTensor(sum, b), engine.Copy("OUT"), engine.Copy("BOX"))},
		}
		check(t, graph.AddCodelet("testdata/vertices.S"))
		executable, err := engine.Compile(t.Context(), graph, engine.Options{})
		check(t, err)
		e, err := engine.Load(t.Context(), executable, devices, engine.LoadOptions{})
		check(t, err)
		start := connect(t, e, "IN", counting(cubeSide*cubeSide*cubeSide))
		got := connect(t, e, "OUT", make([]int32, len(start)))
		box := connect(t, e, "BOX", make([]int32, len(inA)))
		check(t, e.Run(t.Context(), "main"))

		want := slices.Clone(start)
		for n, i := range inSum {
			want[i] = start[inA[n]] + start[inB[n]]
		}
		for n, value := range gather(want, inSum) {
			want[inB[n]] = value
		}
		if !slices.Equal(got, want) || !slices.Equal(box, gather(want, inA)) {
			t.Fatalf("seed %d: got\n%v and %v, want\n%v", seed, got, box, want)
		}
	}
}

func TestRowsOfUnequalLengthDivideAsPlainArraysWould(t *testing.T) {
	devices := attach(t, "c600x2", 2)
	for seed := range uint64(200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 2))
			lengths := make([]int, 1+random.IntN(30))
			total := 0
			for i := range lengths {
				lengths[i] = random.IntN(3) * random.IntN(4)
				total += lengths[i]
			}
			slice, size := randomSlice(random, total)
			u := randomNumbers(random, size+1)
			vertex := randomVertex(random, "SumRows",
				engine.Field{In: "u", Layout: engine.Rows, Lengths: lengths, Slice: &slice}, engine.Field{Out: "v"})
			got := runVertex(t, devices, vertex, randomlyMapped(random, len(u)), randomlyMapped(random, len(lengths)), u)

			want := make([]int32, len(lengths))
			rest := u[slice.From:]
			for i, length := range lengths {
				for _, value := range rest[:length] {
					want[i] += value
				}
				rest = rest[length:]
			}
			if !slices.Equal(got, want) {
				t.Errorf("lengths %v:\ngot  %v\nwant %v", lengths, got, want)
			}
		})
	}
}

func TestARowOfAnyLengthGoesToTheTileOfItsFirstElement(t *testing.T) {
	executable, err := compileFile(t, `
tensors: {x: {type: int32, shape: [12], tiles: [0, 4]}}
compute_sets: {c: [{vertex: Nothing, fields: [{inout: x, layout: rows, lengths: [0, 2, 7, 0, 3, 0, 0]}]}]}
programs: {main: {execute: c}}`)
	check(t, err)
	var program strings.Builder
	check(t, executable.WriteProgram(&program))
	for _, want := range []string{"tile 0: Nothing(inout x[0:9])", "tile 3: Nothing(inout x[9:12])"} {
		if !strings.Contains(program.String(), want) {
			t.Errorf("no %q in\n%s", want, &program)
		}
	}
	// Each state is a span, and a span for each row.
	memory := executable.Describe().Memory
	if memory[0].State != 8+3*8 || memory[1].State != 0 || memory[3].State != 8+4*8 {
		t.Errorf("the tiles hold %+v", memory[:4])
	}
}
