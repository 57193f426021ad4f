package engine_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/gctools/engine"
	"example.com/gctools/internal/userfile"
)

func TestErrorsInAProgramFileNameTheirLine(t *testing.T) {
	// Each case gives the first section of the file. The missing sections are added after it from these defaults.
	defaults := []string{
		"tensors: {x: {type: int32, shape: [3000]}, m: {type: float32, shape: [4, 4]}, few: {type: int32, shape: [5]}}",
		"compute_sets: {cs: []}", "programs: {main: {execute: cs}}",
	}
	vertex := func(text string) string { return "compute_sets:\n  cs:\n    - " + text }
	field := func(text string) string {
		return vertex("vertex: Add\n      fields:\n        - {out: x}\n        - " + text)
	}
	aliasBomb := "programs:\n  p0: &p0 {execute: cs}\n"
	for i := 1; i < 30; i++ {
		aliasBomb += fmt.Sprintf("  p%d: &p%[1]d [*p%d, *p%[2]d]\n", i, i-1)
	}
	for _, c := range []struct {
		text string
		line int // -1 for any
		want string
	}{
		{"tensor: {}", 1, `unknown key "tensor"`},
		{"ipus: 65", 0, "from 1 to 64"},
		{"stack: 70000", 0, "stack is 70000 bytes"},
		{"tensors:\n  x: {type: double, shape: [3]}", 2, `tensor x: unknown type "double"; the types are float32`},
		{"tensors:\n  x: {type: int8}", 2, "needs a shape"},
		{"tensors:\n  x: {type: int8, shape: 3}", 2, "expected a list"},
		{"tensors:\n  x: {type: int8, shape: [2.5]}", 2, "expected a whole number"},
		{"tensors:\n  x: {type: int8, shape: [3, 0]}", 2, "dimension of 0"},
		{"tensors:\n  x: {type: int8, shape: [4294967296, 4294967296]}", 2, "no set of IPUs can hold"},
		{"tensors:\n  x: {type: int8, shape: [3], tile: 1472}", 2, "tiles 0 to 1471"},
		{"tensors:\n  x: {type: int8, shape: [3], tiles: [4, 4]}", 2, "at least one tile"},
		{"tensors:\n  x: {type: int8, shape: [3], tiles: [4]}", 2, "two numbers"},
		{"tensors:\n  x: {type: int8, shape: [3], tile: 1, tiles: [0, 2]}", 2, "only one of"},
		{"tensors:\n  x: {type: int8, shape: [9], mapping: [{slice: [0, 4], tile: 0}]}", 2, "slice [4, 9] on no tile"},
		{"tensors:\n  x: {type: int8, shape: [9], mapping: [{slice: [0, 9], tile: 0}, {slice: [2, 4], tile: 1}]}",
			2, "[2, 4] on two tiles"},
		{"tensors:\n  x: {type: int8, shape: [9], mapping: [{slice: [0, 9]}]}", 2, "needs a slice and a tile"},
		{"tensors:\n  \"a\\e[2J\": {type: int8, shape: [3]}", 2, `"a\x1b[2J" has a character that cannot be printed`},
		{"tensors:\n  x: {type: int8, shape: [3]}\n  x: {type: int8, shape: [4]}", 3, "already defined"},
		{"streams:\n  S: {to: y}", 2, `no tensor is called "y"; there are few, m, x`},
		{"streams:\n  S: {to: x, from: x}", 2, "either to"},
		{"streams:\n  S: {to: m, slice: [0, 5]}", 2, "slice [0, 5] is not within [0, 4]"},
		{vertex("{vertex: Missing}"), 3, `"Missing"; they define "Add"`},
		{vertex("{vertex: Add, tile: -1}"), 3, "no tile -1"},
		{field("{in: y}"), 6, `field 2 of vertex Add: no tensor is called "y"`},
		{field("{in: x, out: m}"), 6, "exactly one of"},
		{field("{in: x, layout: packed}"), 6, "the layouts are"},
		{field("{in: x, layout: rows}"), 6, "two or more dimensions"},
		{field("{in: few}"), 6, "the 5 elements of few cannot be shared out like the 3000 of x; add `whole: true`"},
		{field("{in: m, slice: [[0, 4], [2, 5]]}"), 6, "within [0, 4], dimension 2 of m"},
		{field("{in: m, slice: [[0, 4], [2, 2]]}"), 6, "at least one index"},
		{field("{in: m, slice: [[0, 4], 2]}"), 6, "expected a list"},
		{field("{in: x, slice: [[0, 4], [0, 1]]}"), 6, "at most one for each dimension"},
		{field("{inout: few, halo: 1}"), 6, "halo goes only with in"},
		{field("{in: few, halo: -1}"), 6, "halo is -1"},
		{field("{in: few, halo: 1, whole: true}"), 6, "only one of halo and whole"},
		{field("{count: x, halo: 1}"), 6, "go only with in, out and inout"},
		{field("{in: m, inner: one_ptr}"), 6, "only with `layout: rows`"},
		{field("{in: m, layout: rows, outer: rows}"), 6, "must each be"},
		{field("{in: m, layout: vector_list, align: 32}"), 6, "must be 1, 2, 4, 8 or 16"},
		{field("{in: x, layout: short_span, whole: true}"), 6, "at most 2047 elements, and a vertex would get 3000"},
		{vertex("{vertex: Add, fields: [{in: x, halo: 1}]}"), 3, "no other field is divided"},
		{field("{in: m, layout: rows, outer: scaled_ptr128}"), 6, "inner may also be"},
		{field("{count: x, interleaved: true}"), 6, "go only with in, out and inout"},
		{field("{in: few, lengths: [5]}"), 6, "lengths goes only with"},
		{field("{in: few, layout: rows, lengths: []}"), 6, "lengths is empty"},
		{field("{in: few, layout: rows, lengths: [3, -1]}"), 6, "item 2 of lengths is -1"},
		{field("{in: few, layout: rows, lengths: [3, 3]}"), 6, "item 2 of lengths is 3, and must be from 0 to 2"},
		{field("{in: few, layout: rows, lengths: [5], halo: 1}"), 6, "need rows of one length"},
		{field("{in: few, layout: rows, lengths: [2, 3]}\n        - {in: m, halo: 1}"), 7, "which differ in length"},
		{field("{in: x, layout: rows, inner: short_span, lengths: [1, 2999], whole: true}"), 6, "would get 2999"},
		{vertex("{vertex: Add, fields: [{out: few}, {in: m, layout: rows, lengths: [1, 1, 1, 1, 1, 1, 10]}]}"),
			3, "the 7 rows of m cannot be shared out like the 5 of few; add `whole: true`"},
		{field("{in: few, grid: true}"), 6, "a grid needs two or more dimensions"},
		{field("{in: m, grid: true, layout: rows}"), 6, "three or more dimensions"},
		{field("{in: m, grid: true, halo: 1}"), 3, "give that field `grid: true` too"},
		{vertex("{vertex: Add, fields: [{out: m, grid: true, slice: [1, 3]}, {in: m, grid: true, halo: 1}]}"),
			3, "the grid of m is 4 x 4, and with `halo: 1` it must be 4 x 6"},
		{field("{in: m, dimension: 1}"), 6, "dimension goes only with count"},
		{field("{count: x, dimension: 2}"), 6, "must be from 1 to 1"},
		{field("{count: x, dimension: 1}"), 6, "only with `grid: true` or with rows"},
		{"tensors: {x: {type: int8, shape: [99999999999, 3], tile: 0}}\n" + vertex("{vertex: Add, fields: [{out: x, grid: true}]}"),
			4, "over 16000000"},
		{vertex("{vertex: Add, per: row}"), 3, "must be tile or worker"},
		{vertex("{vertex: Add, per: worker, multi: true}"), 3, "only one of"},
		{vertex("{vertex: Add, supervisor: true, multi: true}"), 3, "starts the workers itself"},
		{vertex("{vertex: Add, supervisor: true, per: worker}"), 3, "starts the workers itself"},
		{vertex("{vertex: Add, fields: [{out: m, slice: [[0, 2], [0, 2]]}, {out: m, slice: [[1, 3], [1, 3]]}]}"),
			3, "both write element 5 of m"},
		{"tensors:\n  x: {type: int8, shape: [2, 3], mapping: [{slice: [[0, 2], [0, 2]], tile: 0}]}",
			2, "element 2 of row 0 on no tile"},
		{"tensors:\n  x: {type: int8, shape: [99999999999, 3], mapping: [{slice: [[0, 99999999999], [0, 2]], tile: 0}]}",
			2, "over 16000000"},
		{field("{count: m}"), 6, "no in, out or inout"},
		{field("{int8: 128}"), 6, "from -128 to 127, not 128"},
		{field("{uint32: 1.5}"), 6, "whole numbers"},
		{field("{float16: 70000}"), 6, "too large for float16"},
		{field("{int32: 1, float32: 2}"), 6, "one key"},
		{field(""), 6, "is empty"},
		{field("{inout: x}"), 3, "two fields of vertex Add both write element 0 of x"},
		{field("{out: few, whole: true}"), 3, "on tile 0 and vertex Add on tile 1 both write element 0 of few"},
		{vertex("{vertex: Add, tile: 3, fields: [{out: x, slice: [0, 8]}]}\n    - {vertex: Sum, tile: 9, fields: [{inout: x, slice: [7, 9]}]}"),
			4, "vertex Add on tile 3 and vertex Sum on tile 9 both write element 7 of x"},
		{"compute_sets: {cs: [{vertex: Add, fields: [" + strings.Repeat("{int8: 0},", 200) + "]}]}\nipus: 64", 1, "over 16000000"},
		{"programs: {}", 0, "nothing to run"},
		{"programs:\n  main:\n    - execute: cs\n    - execute: other", 4, `no compute set is called "other"`},
		{"programs:\n  main: {repeat: 3}", 2, "repeat and body go together"},
		{"programs:\n  main: {repeat: -3, body: {execute: cs}}", 2, "0 or more"},
		{"programs:\n  main: {execute: cs, copy: S}", 2, "only one of"},
		{"programs:\n  main: {execute: }", 2, "is empty"},
		{"programs:\n  main: {copy: {from: x, to: m}}", 2, "cannot copy 3000 x int32 of x to 16 x float32 of m"},
		{"programs:\n  main: &self [*self]", 2, "inside its anchor"},
		{"programs:\n  main: " + strings.Repeat("[", 150) + strings.Repeat("]", 150), 2, "nested over 100"},
		{aliasBomb, -1, "aliases written out"},
		{"run: [main, last]", 1, `no program is called "last"`},
	} {
		text := c.text
		for _, section := range defaults {
			if key, _, _ := strings.Cut(section, " "); !strings.HasPrefix(text, key) && !strings.Contains(text, "\n"+key) {
				text += "\n" + section
			}
		}
		_, err := compileFile(t, text)
		located, ok := errors.AsType[*userfile.Error](err)
		if !ok || !strings.Contains(err.Error(), c.want) || c.line >= 0 && located.Line != c.line {
			t.Errorf("%.200s\n\tgot %v\n\twant line %d with %q", c.text, err, c.line, c.want)
		}
	}
}

func TestOutOfMemoryIsExact(t *testing.T) {
	compile := func(bytes int) (*engine.Executable, error) {
		return compileFile(t, fmt.Sprintf(`
tensors:
  far: {type: int32, shape: [1000], tile: 9}
  big: {type: uint8, shape: [%d], tile: 5}
compute_sets: {cs: [{vertex: Nothing, tile: 5, fields: [{in: far}]}]}
programs: {main: {execute: cs}}`, bytes))
	}
	small, err := compile(8)
	check(t, err)
	room := 624<<10 - small.Describe().Memory[5].Total() + 8
	full, err := compile(room)
	check(t, err)
	e, err := engine.Load(t.Context(), full, attach(t, "c600x1", 1), engine.LoadOptions{})
	check(t, err)
	check(t, e.Run(t.Context(), "main"))

	_, err = compile(room + 1)
	wantError(t, err, "p.yaml:4: tile 5 is out of memory by 8 bytes", fmt.Sprintf("tensor big[0:%d]", room+1),
		"copy of far[0:1000] for cs (4000 bytes)")
}

func TestSpreadingIsEven(t *testing.T) {
	executable, err := compileFile(t, `
ipus: 2
tensors: {x: {type: int32, shape: [20000], grain: 2}, small: {type: int8, shape: [4]}}
programs: {main: []}`)
	check(t, err)
	for tile, memory := range executable.Describe().Memory {
		bytes := memory.Tensors
		if tile%1472 < 2 {
			bytes -= 8 // each IPU has two elements of small
		}
		if bytes != 6*4 && bytes != 8*4 {
			t.Fatalf("tile %d has %d bytes of tensors", tile, memory.Tensors)
		}
	}
}

func TestCompileReportsItsPhasesAndStopsWhenCancelled(t *testing.T) {
	graph := &engine.Graph{Programs: map[string]engine.Program{"main": {}}}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var seen []string
	_, err := engine.Compile(ctx, graph, engine.Options{Progress: func(phase string, done, total int) {
		seen = append(seen, fmt.Sprint(phase, " ", done, "/", total))
		if phase == "mapTensors" {
			cancel()
		}
	}})
	if want := []string{"parseCodelets 0/7", "linkCodelets 1/7", "mapTensors 2/7"}; !errors.Is(err, context.Canceled) ||
		!slices.Equal(seen, want) {
		t.Errorf("got %v after %q, want %q", err, seen, want)
	}
}

func TestInterleavedMemoryIsUsedInPlaceAndRunsOutExactly(t *testing.T) {
	const room = 416<<10 - 128
	compile := func(bytes, tile int, slice string) (*engine.Executable, error) {
		return compileFile(t, fmt.Sprintf(`
tensors: {x: {type: uint8, shape: [%d], tile: %d}}
compute_sets: {cs: [{vertex: Nothing, tile: 5, fields: [{inout: x, interleaved: true, %s}]}]}
programs: {main: {execute: cs}}`, bytes, tile, slice))
	}
	for _, c := range []struct {
		bytes, tile      int
		slice            string
		tensors, buffers int
	}{
		{room, 5, "", room + 128, 0},
		{room, 9, "", 0, room + 128},
		{500_000, 5, "slice: [0, 800]", 500_000, 800 + 128},
		{500_000, 5, "slice: [400000, 400800]", 500_000, 0},
	} {
		executable, err := compile(c.bytes, c.tile, c.slice)
		check(t, err)
		if memory := executable.Describe().Memory[5]; memory.Tensors != c.tensors || memory.Buffers != c.buffers {
			t.Errorf("%+v: got %+v", c, memory)
		}
	}
	_, err := compile(room+1, 9, "")
	wantError(t, err, "p.yaml:2: tile 5 is out of interleaved memory by 16 bytes", "Largest on it: copy of x[0:425857] for cs")
	_, err = compile(room+1, 5, "")
	wantError(t, err, "p.yaml:2: tile 5 is out of memory", "tensor x[0:425857]", "copy of x[0:425857]")
}
