package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"example.com/gctools/engine"
)

// randomTensor returns a vector of int32 that is mapped in one of the ways there are, over two IPUs.
func randomTensor(random *rand.Rand, length int) engine.Tensor {
	tensor := engine.Tensor{Type: engine.Int32, Shape: []int{length}, Grain: random.IntN(9)}
	nearTheLink := func() int { return 1468 + random.IntN(8) }
	switch random.IntN(4) {
	case 0:
		tensor.Tile = new(nearTheLink())
	case 1:
		from := nearTheLink()
		tensor.Tiles = &engine.Range{From: from, To: from + 1 + random.IntN(6)}
	case 2:
		for from := 0; from < length; {
			to := min(from+1+random.IntN(12), length)
			tensor.Mapping = append(tensor.Mapping,
				engine.Placement{Slice: engine.Range{From: from, To: to}, Tile: nearTheLink()})
			from = to
		}
	}
	return tensor
}

// A program gives the same result as on plain arrays, for any mapping and any overlap of slices.
func TestResultsDoNotDependOnTheMapping(t *testing.T) {
	const length = 40
	devices := attach(t, "c600x2", 2)
	names := []string{"a", "b", "c"}
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		graph := &engine.Graph{
			IPUs: 2, Tensors: map[string]engine.Tensor{}, Streams: map[string]engine.Stream{},
			ComputeSets: map[string][]engine.Vertex{},
		}
		check(t, graph.AddCodelet("testdata/vertices.S"))
		start := map[string][]int32{}
		want := map[string][]int32{}
		var first, middle, last []engine.Program
		for _, name := range names {
			graph.Tensors[name] = randomTensor(random, length)
			graph.Streams["in "+name] = engine.Stream{To: name}
			graph.Streams["out "+name] = engine.Stream{From: name}
			first = append(first, engine.Copy("in "+name))
			last = append(last, engine.Copy("out "+name))
			for range length {
				start[name] = append(start[name], random.Int32N(1000))
			}
			want[name] = slices.Clone(start[name])
		}
		for n := range 6 {
			size := 1 + random.IntN(length)
			pick := func() (engine.View, []int32) {
				name := names[random.IntN(len(names))]
				from := random.IntN(length - size + 1)
				return engine.View{Tensor: name, Slice: &engine.Range{From: from, To: from + size}},
					want[name][from : from+size]
			}
			a, aValues := pick()
			b, bValues := pick()
			out, outValues := pick()
			if random.IntN(3) == 0 {
				middle = append(middle, engine.CopyTensor(a, out))
				copy(outValues, aValues)
				continue
			}
			vertex := engine.Vertex{Name: "Add", Fields: []engine.Field{
				{In: a.Tensor, Slice: a.Slice}, {In: b.Tensor, Slice: b.Slice}, {Out: out.Tensor, Slice: out.Slice},
			}}
			if random.IntN(3) == 0 {
				vertex.Tile = new(1468 + random.IntN(8))
			}
			graph.ComputeSets[fmt.Sprint(n)] = []engine.Vertex{vertex}
			middle = append(middle, engine.Execute(fmt.Sprint(n)))
			sums := slices.Clone(aValues)
			for i := range sums {
				sums[i] += bValues[i]
			}
			copy(outValues, sums)
		}
		graph.Programs = map[string]engine.Program{"main": engine.Sequence(slices.Concat(first, middle, last)...)}

		executable, err := engine.Compile(t.Context(), graph, engine.Options{})
		check(t, err)
		e, err := engine.Load(t.Context(), executable, devices, engine.LoadOptions{})
		check(t, err)
		got := map[string][]int32{}
		for _, name := range names {
			connect(t, e, "in "+name, start[name])
			got[name] = connect(t, e, "out "+name, make([]int32, length))
		}
		check(t, e.Run(t.Context(), "main"))
		for _, name := range names {
			if !slices.Equal(got[name], want[name]) {
				t.Fatalf("seed %d: %s is\n%v, want\n%v", seed, name, got[name], want[name])
			}
		}
	}
}

func TestFieldsAreSharedOutInProportion(t *testing.T) {
	e := loadFile(t, `
tensors:
  matrix: {type: int32, shape: [30, 7]}
  rows: {type: int32, shape: [30]}
  total: {type: int32, shape: [1]}
  everywhere: {type: int32, shape: [3]}
streams: {IN: {to: matrix}, ROWS: {from: rows}, TOTAL: {from: everywhere}}
compute_sets:
  byRow: [{vertex: Sum, fields: [{in: matrix}, {inout: rows}]}]
  gather: [{vertex: Sum, tile: 900, fields: [{in: rows}, {inout: total}]}]
  broadcast: [{vertex: Sum, fields: [{in: total}, {inout: everywhere}]}]
  whole: [{vertex: Sum, fields: [{in: rows, whole: true}, {inout: everywhere}]}]
programs:
  main: [{copy: IN}, {execute: byRow}, {execute: gather}, {execute: broadcast}, {execute: whole}, {copy: ROWS}, {copy: TOTAL}]`,
		engine.LoadOptions{})
	connect(t, e, "IN", counting(210))
	rows := connect(t, e, "ROWS", make([]int32, 30))
	total := connect(t, e, "TOTAL", make([]int32, 3))
	check(t, e.Run(t.Context(), "main"))
	for i, sum := range rows {
		if want := int32(49*i + 21); sum != want {
			t.Errorf("row %d sums to %d, want %d", i, sum, want)
		}
	}
	if want := slices.Repeat([]int32{209 * 210}, 3); !slices.Equal(total, want) {
		t.Errorf("twice the total is %v, want %v", total, want)
	}
}

func TestVertexStateIsLaidOutAsInC(t *testing.T) {
	e := loadFile(t, `
tensors:
  words: {type: uint32, shape: [14], tile: 0}
  x: {type: float16, shape: [2, 4], tile: 0}
streams: {OUT: {from: words}}
compute_sets:
  show:
    - vertex: ShowState
      tile: 0
      fields: [{out: words}, {int8: -2}, {float16: 1}, {uint8: 7}, {float32: 0.5}, {in: x, layout: one_ptr}, {count: x},
               {in: x, layout: rows}, {in: x, slice: [1, 2]}, {int16: -1}]
programs: {main: [{execute: show}, {copy: OUT}]}`, engine.LoadOptions{})
	got := connect(t, e, "OUT", make([]uint32, 14))
	check(t, e.Run(t.Context(), "main"))
	x := got[3]
	descriptors := got[5]
	want := []uint32{0x3c00_00fe, 7, 0x3f00_0000, x, 8, descriptors, 2, x + 8, 4, 0xffff, x, 4, x + 8, 4}
	// The tensors are 56 and 16 bytes, and the state, which follows them, has 48 before its descriptors.
	if !slices.Equal(got, want) || x%8 != 0 || descriptors != x+16+48 {
		t.Errorf("the state is\n%#x, want\n%#x", got, want)
	}
}

func TestAnOutputKeepsWhatIsNotWritten(t *testing.T) {
	e := loadFile(t, `
tensors: {x: {type: int32, shape: [9]}}
streams: {IN: {to: x}, OUT: {from: x}}
compute_sets: {idle: [{vertex: Nothing, tile: 77, fields: [{out: x}]}]}
programs: {main: [{copy: IN}, {execute: idle}, {copy: OUT}]}`, engine.LoadOptions{})
	in := connect(t, e, "IN", counting(9))
	out := connect(t, e, "OUT", make([]int32, 9))
	check(t, e.Run(t.Context(), "main"))
	if !slices.Equal(in, out) {
		t.Errorf("got %v, want %v", out, in)
	}
}

const echo = `
tensors: {x: {type: int16, shape: [2]}}
streams: {IN: {to: x}, OUT: {from: x}}
programs: {main: {repeat: 3, body: [{copy: IN}, {copy: OUT}]}}`

func TestStreamsWrapAroundTheirMemory(t *testing.T) {
	e := loadFile(t, echo, engine.LoadOptions{})
	connect(t, e, "IN", []int16{1, 2, 3, -4})
	out := connect(t, e, "OUT", make([]int16, 6))
	check(t, e.Run(t.Context(), "main"))
	if !slices.Equal(out, []int16{1, 2, 3, -4, 1, 2}) {
		t.Errorf("got %v", out)
	}
}

func TestWrongUseOfAnEngine(t *testing.T) {
	e := loadFile(t, echo, engine.LoadOptions{})
	wantError(t, e.ConnectStream("IN", make([]byte, 6)), "4 bytes", "has 6")
	wantError(t, e.ConnectStream("in", make([]byte, 4)), `no stream is called "in"`, "IN, OUT")
	wantError(t, e.Run(t.Context(), "other"), `no program is called "other"`, "only main")
	connect(t, e, "IN", []int16{1, 2})
	wantError(t, e.Run(t.Context(), "main"), "stream OUT, which is not connected")
	if e.StepsDone() != 0 {
		t.Errorf("%d steps ran", e.StepsDone())
	}
	check(t, e.ConnectCallback("OUT", func([]byte) error { return errors.New("disk full") }))
	wantError(t, e.Run(t.Context(), "main"), "stream OUT: disk full")

	_, err := engine.Load(t.Context(), e.Executable(), attach(t, "c2x1", 1), engine.LoadOptions{})
	wantError(t, err, "for ipu21, and the device is ipu1")
	_, err = engine.Load(t.Context(), e.Executable(), attach(t, "c600x2", 2), engine.LoadOptions{})
	wantError(t, err, "for 1 x ipu21, but the number of attached IPUs is 2")
}

const obey = `
ipus: 2
tensors: {orders: {type: int32, shape: [2944]}}
streams: {IN: {to: orders}}
compute_sets: {step: [{vertex: Obey, fields: [{in: orders}]}]}
programs: {main: [{copy: IN}, {execute: step}]}`

const (
	trap     = 1
	neverEnd = 2
)

func TestTheLowestFaultIsReportedWithAnyNumberOfThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	cycles := map[int64]bool{}
	for _, threads := range []int{1, 2, 7} {
		runtime.GOMAXPROCS(threads)
		e := loadFile(t, obey, engine.LoadOptions{})
		orders := connect(t, e, "IN", make([]int32, 2944))
		orders[1500] = trap
		orders[1501] = neverEnd
		orders[1502] = trap
		orders[2000] = neverEnd
		err := e.Run(t.Context(), "main")
		wantError(t, err, "compute set step, tile 1500 (tile 28 of", `worker 0, vertex "Obey": trap`,
			"vertices.S:", "$m0  0x00000001")
		if fault, ok := errors.AsType[*engine.Fault](err); !ok || fault.Tile != 1500 || fault.IPU != 1 {
			t.Errorf("%d threads: got %#v", threads, err)
		}
		cycles[e.Cycles()] = true
	}
	if len(cycles) != 1 {
		t.Errorf("the cycles differ: %v", cycles)
	}
}

func TestEndlessTilesHideNoFaultOfALowerOne(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	e := loadFile(t, obey, engine.LoadOptions{Unchecked: true}) // so that no tile runs alone to be checked
	orders := connect(t, e, "IN", slices.Repeat([]int32{neverEnd}, 2944))
	clear(orders[:5])
	orders[5] = trap
	wantError(t, e.Run(t.Context(), "main"), "tile 5, worker 0")
}

func TestCycleLimit(t *testing.T) {
	e := loadFile(t, obey, engine.LoadOptions{MaxCycles: 20_000})
	connect(t, e, "IN", slices.Repeat([]int32{neverEnd}, 2944))
	err := e.Run(t.Context(), "main")
	if fault, ok := errors.AsType[*engine.Fault](err); !ok || fault.Tile != 0 || !errors.Is(err, engine.ErrCycleLimit) {
		t.Errorf("a loop in a vertex: got %v", err)
	}

	// A limit of exactly the cycles needed is enough, and it holds where no vertex runs.
	run := func(limit int64) (int64, error) {
		e := loadFile(t, echo, engine.LoadOptions{MaxCycles: limit})
		connect(t, e, "OUT", connect(t, e, "IN", make([]int16, 2)))
		err := e.Run(t.Context(), "main")
		return e.Cycles(), err
	}
	needed, err := run(0)
	check(t, err)
	_, err = run(needed)
	check(t, err)
	if _, err := run(needed - 1); !errors.Is(err, engine.ErrCycleLimit) {
		t.Errorf("one cycle short: got %v", err)
	}
}

func TestCancellingEndsAnyRun(t *testing.T) {
	for name, text := range map[string]string{
		"in a vertex": obey,
		"between steps": `
tensors: {orders: {type: int32, shape: [2944]}}
streams: {IN: {to: orders}}
compute_sets: {empty: []}
programs: {main: [{copy: IN}, {repeat: 9000000000000000000, body: {repeat: 9000000000000000000, body: {execute: empty}}}]}`,
	} {
		e := loadFile(t, text, engine.LoadOptions{})
		connect(t, e, "IN", slices.Repeat([]int32{neverEnd}, 2944))
		ctx, cancel := context.WithCancelCause(t.Context())
		cause := errors.New("enough")
		go func() {
			for e.StepsDone() == 0 {
				runtime.Gosched()
			}
			cancel(cause)
		}()
		if err := e.Run(ctx, "main"); !errors.Is(err, cause) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestRecordIsExactAndBounded(t *testing.T) {
	e := loadFile(t, `
tensors: {a: {type: int32, shape: [6], tile: 1}, b: {type: int32, shape: [1], tile: 2}}
compute_sets: {sum: [{vertex: Sum, fields: [{in: a}, {inout: b}]}]}
programs: {main: {repeat: 150, body: {repeat: 120, body: {execute: sum}}}}`, engine.LoadOptions{Profile: true})
	check(t, e.Run(t.Context(), "main"))
	record, err := e.Record()
	check(t, err)

	const runs, issues = 150 * 120, 5 + 6*3 + 3
	want := engine.Cycles{Compute: runs * issues * 6, Exchange: runs * 24 / 4, Sync: runs * 2 * 150}
	if total := record.Totals[0]; total.Cycles != want || total.Runs != runs || total.Bytes != runs*24 ||
		!slices.Equal(total.Tiles, []engine.TileCycles{{Tile: 2, Cycles: want.Compute}}) {
		t.Errorf("got %+v, want cycles %+v", record.Totals, want)
	}
	var traced engine.Cycles
	var steps, counted int64
	for _, event := range record.Events {
		if event.Start != traced.Total() {
			t.Fatalf("%+v does not start where the one before ended, at %d", event, traced.Total())
		}
		traced.Add(event.Cycles)
		steps += event.Steps
	}
	for _, count := range record.Instructions {
		counted += int64(count.Cycles)
	}
	if traced != want || steps != 2*runs || counted != want.Compute || len(record.Events) > 5001 ||
		e.Cycles() != want.Total() {
		t.Errorf("%d events of %d steps have %+v, and the instructions %d; want %+v",
			len(record.Events), steps, traced, counted, want)
	}
}

func TestEveryTileSeesAWholeTensorThatIsSpreadOut(t *testing.T) {
	e := loadFile(t, `
ipus: 2
tensors: {table: {type: int32, shape: [200]}, sums: {type: int32, shape: [2944]}}
streams: {IN: {to: table}, OUT: {from: sums}}
compute_sets: {cs: [{vertex: Sum, fields: [{in: table, whole: true}, {inout: sums}]}]}
programs: {main: [{copy: IN}, {execute: cs}, {copy: OUT}]}`, engine.LoadOptions{})
	connect(t, e, "IN", counting(200))
	sums := connect(t, e, "OUT", make([]int32, 2944))
	check(t, e.Run(t.Context(), "main"))
	if want := int32(200 * 199 / 2); slices.Min(sums) != want || slices.Max(sums) != want {
		t.Errorf("the sums are from %d to %d, want %d", slices.Min(sums), slices.Max(sums), want)
	}

	// With a copy from each tile to each, this would be over the limit.
	_, err := compileFile(t, `
ipus: 4
tensors: {table: {type: int32, shape: [6000]}}
compute_sets: {cs: [{vertex: Nothing, fields: [{in: table, whole: true}]}]}
programs: {main: {execute: cs}}`)
	check(t, err)
}

func TestTheDefaultStackHoldsNestedFrames(t *testing.T) {
	graph := &engine.Graph{
		Codelets: []engine.Codelet{{Name: "nested.S", Text: []byte(`
__runCodelet_V: add $sp, $m12, -2000; call $lr, inner; call $lr, other; exitz $mzero
inner: add $sp, $sp, -4000; brz $mzero, 1f; call $lr, inner
1: add $sp, $sp, 4000; br $lr
other: br $lr
.section .stack_sizes
.long __runCodelet_V; .uleb128 2000; .long inner; .uleb128 4000; .long other; .uleb128 800`)}},
		ComputeSets: map[string][]engine.Vertex{"cs": {{Name: "V", Tile: new(0)}}},
		Programs:    map[string]engine.Program{"main": engine.Execute("cs")},
	}
	executable, err := engine.Compile(t.Context(), graph, engine.Options{})
	check(t, err)
	if got := executable.Code().StackBytes; got != 1024+2000+4000 {
		t.Errorf("the stack is %d bytes", got)
	}
	e, err := engine.Load(t.Context(), executable, attach(t, "c600x1", 1), engine.LoadOptions{})
	check(t, err)
	check(t, e.Run(t.Context(), "main"))
}
