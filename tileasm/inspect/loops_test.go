package inspect_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/gctools/internal/chip/tile"
	"example.com/gctools/tileasm"
	"example.com/gctools/tileasm/inspect"
)

func TestLoopsComeFromTheControlFlow(t *testing.T) {
	for text, want := range map[string]string{
		"bri b; a: exitz $m15; b: bri a":                                           "",
		"a: add $m0, $m0, 1; brz $m0, out; bri a; out: exitz $m15":                 "1:a:3",
		"bri b; a: add $m0, $m0, 1; b: brnz $m0, a":                                "1:b:2",
		"a: brz $m0, b; f32div $a0, $a0, $a0; b: brnz $m1, a":                      "1:a:2-5",
		"a: brz $m0, a; add $m0, $m0, 1; brnz $m1, a":                              "1:a:1-3",
		"a: nop; b: brnz $m0, b; c: brnz $m0, c; brnz $m1, a; d: brnz $m0, d":      "1:a:2+ 2:b:1 2:c:1 1:d:1",
		"brz $m0, b; a: nop; b: nop; brnz $m1, a":                                  "1:a:3", // two ways in
		"a: rpt $m0, 1; b: { nop; fnop }; { nop; f32ln $a0, $a0 }; brnzdec $m1, a": "1:a:2+ 2:b:7",
		"rpt $m0, UNKNOWN; { nop; fnop }; add $m0, $m0, 1":                         "",
		"exitz $m15; a: bri a":                                                     "1:a:1",
		"a: brz $m0, elsewhere; br $lr; bri a":                                     "",
		// The table's address is taken before the loop, and the second switch must not lead back into the first.
		"setzi $m4, t; a: ld32 $m1, $m4, $m0; br $m1; x: bri a; y: nop; setzi $m4, u; br $m4; z: exitz $m15\n" +
			".data; t: .long x, y; u: .long z": "1:a:3",
	} {
		var loops []string
		for _, loop := range analyze(t, text).Functions[0].Loops {
			loops = append(loops, fmt.Sprintf("%d:%s:%s", loop.Depth, loop.Label, loop.Issues()))
		}
		if got := strings.Join(loops, " "); got != want {
			t.Errorf("%q has the loops %q, want %q", text, got, want)
		}
	}
}

// In any control flow, an instruction is in a loop exactly if there is a path from it back to itself.
func TestLoopsOfRandomGraphs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		const size = 12
		var reaches [size][size + 1]bool
		text := ""
		for i := range size {
			target := random.IntN(size)
			instruction := []string{"brz $m0,", "brz $m0,", "bri", "add $m0, $m0, 1 #"}[random.IntN(4)]
			text += fmt.Sprintf(".L%d: %s .L%d\n", i, instruction, target)
			reaches[i][i+1] = instruction != "bri"
			reaches[i][target] = reaches[i][target] || instruction[0] == 'b'
		}
		for via := range size {
			for i := range size {
				for j := range size {
					reaches[i][j] = reaches[i][j] || reaches[i][via] && reaches[via][j]
				}
			}
		}
		loops := analyze(t, text).Functions[0].Loops
		for i := range size {
			owners := 0
			for _, loop := range loops {
				if hasLine(loop, i+1) {
					owners++
				}
			}
			if owners > 1 || (owners == 1) != reaches[i][i] {
				t.Fatalf("line %d is in %d loops of\n%s", i+1, owners, text)
			}
		}
	}
}

// The report gives the same cost for an iteration as the interpreter, on the shortest path and on the longest.
func TestIssuesAgreeWithTheInterpreter(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	main := []string{"nop", "add $m2, $m2, 1", "ld32 $a7, $m13, 0", "st64 $a0:1, $m13, 1"}
	aux := []string{"fnop", "f32v2add $a0:1, $a0:1, $a2:3", "f32div $a0, $a1, $a2", "f32ln $a0, $a1", "f16v2exp $a3, $a3"}
	issues := func(bundlesOnly bool) (text string) {
		for range 1 + random.IntN(6) {
			m := main[random.IntN(len(main))]
			a := aux[random.IntN(len(aux))]
			choices := []string{"{" + m + ";" + a + "}", m, a, "ldconst $m3, 0x12345678", m + "; .align 16"}
			if bundlesOnly {
				choices = choices[:1]
			}
			text += choices[random.IntN(len(choices))] + "\n"
		}
		return text
	}
	for range 100 {
		for _, loop := range []string{
			"1:" + issues(false) + "brz $m1, 2f\n" + issues(false) + "2:" + issues(false) + "brnzdec $m0, 1b",
			".align 8; { rpt $m0, (2f - 1f) / 8 - 1; fnop }\n1:" + issues(true) + "2:",
		} {
			text := "__runCodelet_V: ld32 $m0, $m13, 0; ld32 $m1, $m13, 1\n" + loop + "\nexitz $m15"
			found := analyze(t, text).Functions[0].Loops[0]
			shortest := run(t, text, 8, 0) - run(t, text, 7, 0)
			longest := run(t, text, 8, 1) - run(t, text, 7, 1)
			if found.MinIssues != shortest || found.MaxIssues != longest {
				t.Fatalf("the report says %s and the interpreter %d-%d for\n%s", found.Issues(), shortest, longest, text)
			}
		}
	}
}

// run returns the issues that the vertex V takes with two small numbers as its state.
func run(t *testing.T, text string, first, second byte) int {
	listing, _ := tileasm.Parse("t.S", []byte(text))
	linked, err := tileasm.Link([]*tileasm.Listing{listing}, []string{"V"}, tileasm.Options{Target: tileasm.IPU2})
	if err != nil {
		t.Fatal(err)
	}
	one := tile.New(tile.Prepare(linked), 0)
	if err := one.Write(linked.End(), []byte{first, 0, 0, 0, second}); err != nil {
		t.Fatal(err)
	}
	vertex := tile.Vertex{Entry: linked.Entries["V"], State: linked.End()}
	result, err := one.Run(t.Context(), tile.Job{Vertices: []tile.Vertex{vertex}, Unchecked: true})
	if err != nil {
		t.Fatal(err)
	}
	return int(result.Cycles / tileasm.CyclesPerIssue)
}

func TestDeepNesting(t *testing.T) {
	const depth = 5000
	var text strings.Builder
	for i := range depth {
		fmt.Fprintf(&text, ".L%d: add $m0, $m0, 1\n", i)
	}
	for i := range depth {
		fmt.Fprintf(&text, "brnz $m0, .L%d\n", depth-1-i)
	}
	loops := analyze(t, text.String()).Functions[0].Loops
	if last := loops[len(loops)-1]; len(loops) != depth || last.Depth != depth || !last.Inner || last.Kind != inspect.BranchLoop {
		t.Errorf("%d loops, and the last is %+v", len(loops), last)
	}
}

func hasLine(loop *inspect.Loop, line int) bool {
	return slices.ContainsFunc(loop.Lines, func(r inspect.LineRange) bool { return r.First <= line && line <= r.Last })
}
