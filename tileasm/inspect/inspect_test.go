package inspect_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/gctools/tileasm"
	"example.com/gctools/tileasm/inspect"
)

func analyze(t testing.TB, text string) *inspect.Report {
	t.Helper()
	listing, err := tileasm.Parse("t.S", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return inspect.Analyze(listing)
}

func histogram(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile("../testdata/histogram.S")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func counted(body string) string { return "1: " + body + "\nbrnzdec $m7, 1b" }

// remarksOn returns the text of one family's remarks on the first loop.
func remarksOn(t *testing.T, text string, family inspect.Family) string {
	t.Helper()
	var texts []string
	for _, remark := range analyze(t, text).Functions[0].Loops[0].Remarks {
		if remark.Family == family {
			texts = append(texts, remark.Text())
		}
	}
	return strings.Join(texts, "\n")
}

func TestVerdicts(t *testing.T) {
	const (
		load32  = "ld32step $a0, $m0+=, 1\n"
		store32 = "st32step $a0, $m1+=, 1\n"
		load64  = "ld64step $a0:1, $m0+=, 1\n"
		store64 = "st64step $a0:1, $m1+=, 1\n"
		spill64 = "st64 $a2:3, $m11, $m15, 1 # 8-byte Folded Spill\n"
	)
	for _, test := range []struct {
		family inspect.Family
		text   string
		want   string // how the family's remarks start; empty for none
	}{
		{inspect.Vectorize, counted("f32add $a0, $a0, $a1"), "missed: not vectorized: 1 scalar float instruction (f32add); try float2"},
		{inspect.Vectorize, counted("f32v2add $a0:1, $a0:1, $a2:3"), "applied: vectorized, 2 lanes (f32v2add)"},
		{inspect.Vectorize, counted("f32v2mul $ap0, $ap0, $ap1; f32add $a0, $a0, $a1"), "missed: partly vectorized: 1 of 2"},
		{inspect.Vectorize, counted("f32v2mul $ap0, $ap0, $ap1; f32sqrt $a0, $a0"), "applied"},
		{inspect.Vectorize, counted(load32 + "f16v2add $a0, $a0, $a1"), "missed: partly vectorized: 2 lanes of a possible 4"},
		{inspect.Vectorize, counted("f16v4add $a0:1, $a0:1, $a2:3"), "applied: vectorized, 4 lanes"},
		{inspect.Vectorize, counted("ldb16step $a0, $m0+=, 1; f16v2exp $a0, $a0"), "missed: not vectorized: f16v2exp on one half"},
		{inspect.Vectorize, counted("f32sisoamp $ap0, $a2, $ap2, 0"), "applied: uses the matrix unit (f32sisoamp)"},
		{inspect.Vectorize, counted(load32 + "f32tof16 $a0, $a0"), "missed: not vectorized: 1 scalar float instruction (f32tof16)"},
		{inspect.Vectorize, counted("ldb16step $a0, $m0+=, 1; f16tof32 $a0, $a0"), "missed: not vectorized: f16tof32 on one half"},
		{inspect.Vectorize, counted("f32v2mul $ap0, $ap0, $ap1; f32v2tof16 $a0, $ap0; f32toi32 $a2, $a2"), "applied"},
		{inspect.Vectorize, counted("f32div $a0, $a0, $a1; add $m0, $m0, 1"), ""},

		{inspect.Memory, counted(load32 + store32), "missed: 32-bit data access: 2 of 2 accesses could be wider (ld32step, st32step); move"},
		{inspect.Memory, counted(load64 + store64), "applied: 64-bit data access (ld64step, st64step)"},
		{inspect.Memory, counted(load64 + store32), "missed: 32-bit data access: 1 of 2"},
		{inspect.Memory, counted(load32 + spill64), "missed: 32-bit data access: 1 of 1 access could be wider (ld32step), and only stack"},
		{inspect.Memory, counted(spill64 + "ld64 $a0:1, $sp, 0; ld64 $a0:1, $mworker_base, 0"), ""},
		{inspect.Memory, "mov $m9, $m11\n" + counted("st64 $a0:1, $m9, $m15, 0"), ""},
		{inspect.Memory, "mov $m9, $m11; add $m3, $m9, 8\n" + counted("st64 $a0:1, $m3, $m15, 0; ld64 $a0:1, $m3, 0"), ""},
		{inspect.Memory, "add $m3, $m11, 8; ld32 $m3, $m13, 0\n" + counted("st64 $a0:1, $m3, $m15, $m7"), "applied: 64-bit"},
		{inspect.Memory, "add $m1, $m11, 8\n" + counted(store64), "applied: 64-bit"}, // a local array
		{inspect.Memory, counted("ldst64pace $ap0, $ap1, $m4:5+=, $m15, 0"), "applied: 64-bit"},
		{inspect.Memory, counted("ld32step $m2, $m0+=, 1; add $m2, $m2, 1; st32step $m2, $m1+=, 1"), "applied: 32-bit data access"},
		{inspect.Memory, counted("ld32step $m2, $m0+=, 1; st32step $m2, $m1+=, 1"), "missed: 32-bit"},
		{inspect.Memory, counted("ldz8step $m2, $m0+=, 1"), "missed: 8-bit data access"},
		{inspect.Memory, counted("ld32step $m2, $m0+=, 1; st32step $m2, $m1+=, 1"), "missed: 32-bit data access: 2 of 2"},
		{inspect.Memory, counted("ldz8step $m2, $m3+=, 1\n" + load32 + store32), "missed: 8-bit data access: 1 of 3 accesses could be " +
			"wider (ldz8step); load whole words and unpack them [memory]\nmissed: 32-bit data access: 2 of 3"},
		{inspect.Memory, counted("ld32 $a0, $m0, 0; st32step $a0, $m0+=, 6"), "applied: strided data access (ld32, st32step)"},
		{inspect.Memory, counted(load32 + "st32step $a0, $m1+=, $m5"), "missed: 32-bit data access: 1 of 2 accesses could be wider (ld32step)"},
		{inspect.Memory, counted("shl $m2, $m1, 2; add $m2, $m2, $m0; st32 $a0, $m2, 0; add $m1, $m1, 6"), "applied: strided"},
		{inspect.Memory, counted("shl $m2, $m1, 2; add $m2, $m2, $m0; st32 $a0, $m2, 0; add $m1, $m1, 1"), "missed"},
		{inspect.Memory, counted("st32step $a0, $m1+=, -1"), "missed"},
		{inspect.Memory, counted("st32 $a0, $m1, 1; st32step $a0, $m1+=, 12"), "missed: 32-bit data access: 2 of 2"},
		{inspect.Memory, counted("st32 $a0, $m1, 0; st32 $a0, $m1, 2; add $m1, $m1, 16"), "applied: strided"},
		{inspect.Memory, counted("call $lr, __st16f"), "missed: 16-bit store through __st16f"},
		{inspect.Memory, counted("ld32 $m2, $m13, 1; ld64 $a0:1, $m3, 0"), "missed: 2 loads from the same address"},
		{inspect.Memory, counted("ld64 $a0:1, $m3, 0; call $lr, f"), "applied"}, // the call may change $m3

		{inspect.Bundle, counted(load32 + "f32add $a1, $a1, $a0"), "missed: 0 of 1 possible pair bundled"},
		{inspect.Bundle, counted("{" + load32 + "f32add $a1, $a1, $a0 }"), "applied: 1 of 1 possible pair bundled"},
		{inspect.Bundle, counted("{" + load32 + "fnop }; { nop; f32add $a1, $a1, $a0 }"), "missed: 0 of 1"},
		{inspect.Bundle, counted(load32 + store32), ""},

		{inspect.Looping, "rpt $m0, 0; { nop; fnop }; add $m0, $m0, 1", "applied: hardware loop (rpt)"},
		{inspect.Looping, counted("nop"), "applied: counted loop (brnzdec)"},
		{inspect.Looping, "1: add $m0, $m0, -1; brnz $m0, 1b", "missed: not a hardware loop: it repeats with brnz"},

		{inspect.Inline, counted("add $m0, $m0, 1"), "applied: no calls"},
		{inspect.Inline, counted("call $lr, _ZN3ops5scaleIfEET_S1_"), "missed: float ops::scale<float>(float) is not inlined: 1 call in the loop; define"},
		{inspect.Inline, counted("call $lr, f; call $lr, f") + "\nf: br $lr", "missed: f is not inlined: 2 calls in the loop; mark"},
		{inspect.Inline, counted("call $lr, __udivsi3"), "missed: __udivsi3 is not inlined: 1 call in the loop, for an integer division"},
		{inspect.Inline, counted("call $lr, __muldf3"), "missed: __muldf3 is not inlined: 1 call in the loop, for double"},
		{inspect.Inline, counted("call $lr, fmodf"), "missed: fmodf is not inlined: 1 call in the loop, to the runtime"},
		{inspect.Inline, counted("setzi $m10, .Ltmp0; .Ldebug: br $m1\n.Ltmp0:"), "missed: 1 call through a pointer"},

		{inspect.Spill, counted(load32), "applied: no spills"},
		{inspect.Spill, counted(spill64), "missed: 1 spill in the loop"},
		{inspect.Spill, spill64 + counted("{ ld64 $a2:3, $m11, $m15, 1; zero $a0 }"), "missed: 1 reload"},
		{inspect.Spill, spill64 + counted("ld64 $a2:3, $m11, $m15, 2"), ""},
	} {
		if got := remarksOn(t, test.text, test.family); !strings.HasPrefix(got, test.want) || test.want == "" && got != "" {
			t.Errorf("%q:\ngot  %s\nwant %s", test.text, got, test.want)
		}
	}
}

func TestO3IsAdvisedOnlyForUnoptimisedCode(t *testing.T) {
	const compiled = "\n.ident \"clang version 16.0.0\""
	const plain = "1: ld32 $a0, $sp, 1; f32add $a0, $a0, $a1; brnz $m0, 1b"
	for text, want := range map[string]bool{
		plain + compiled: true,
		plain:            false,
		plain + "\n{ zero $m0; zero $a0 }" + compiled: false,
	} {
		if got := remarksOn(t, text, inspect.Bundle); strings.Contains(got, "-O3") != want {
			t.Errorf("%q gives %s", text, got)
		}
	}
}

func TestStackSizeFromThePrologue(t *testing.T) {
	for text, want := range map[string]int{
		"add $sp, $m12, -24; exitz $m15":                                           24,
		"add $sp, $sp, -16; add $sp, $sp, -32; add $sp, $sp, 48":                   48,
		"add $sp, $sp, -16; add $sp, $sp, 16; br $lr; add $sp, $sp, -8":            16,
		"setzi $m6, 40000; sub $sp, $sp, $m6; setzi $m6, 40000; add $sp, $sp, $m6": 40000,
		"setzi $m5, 40000; sub $sp, $sp, $m6":                                      0,
	} {
		if got := analyze(t, text).Functions[0].StackBytes; got != want {
			t.Errorf("%q has a frame of %d bytes, want %d", text, got, want)
		}
	}
}

func TestACompiledListing(t *testing.T) {
	report := analyze(t, histogram(t))
	compute := report.Functions[1]
	if compute.Name != "Histogram::compute()" || compute.StackBytes != 136 || len(compute.Loops) != 1 ||
		!report.Functions[3].Supervisor || len(report.Warnings) > 0 {
		t.Fatalf("got %+v, with the warnings %q", compute, report.Warnings)
	}
	loop := compute.Loops[0]
	want := "[{issues per iteration 16-18+} {kind brnzdec} {instructions 22} {vector width -} {loads 1x16 3x32} {stores 1x16} " +
		"{bundled 0%} {spills 2} {calls __umodsi3, (through a pointer), __st16}]"
	if got := fmt.Sprint(loop.Figures()); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if loop.Source.String() != "histogram.cpp:9:5" || !hasLine(loop, 50) || !hasLine(loop, 82) || hasLine(loop, 47) || hasLine(loop, 83) {
		t.Errorf("the loop is at %v, on lines %v", loop.Source, loop.Lines)
	}
	var places []string
	for _, remark := range loop.Remarks {
		places = append(places, fmt.Sprint(remark.Position, " ", remark.Family))
	}
	wantPlaces := []string{
		"histogram.cpp:16:15 memory", "histogram.cpp:16:15 memory", "histogram.cpp:9:5 loop",
		"histogram.cpp:10:25 inline", "histogram.cpp:14:20 inline", "histogram.cpp:10:25 spill",
	}
	if !slices.Equal(places, wantPlaces) {
		t.Errorf("the remarks are at %q, want %q", places, wantPlaces)
	}
}

func TestARemarkOnInlinedCodeGoesToTheLoop(t *testing.T) {
	got := analyze(t, `.file 1 "a.cpp"; .file 2 "vector.hpp"; .loc 1 3 1; nop
		1: .loc 2 90 7; f32add $a0, $a0, $a0; .loc 1 4 5; brnzdec $m0, 1b`).Functions[0].Loops[0].Remarks[0]
	if !strings.HasPrefix(got.String(), "a.cpp:4:5: remark: missed: not vectorized") || got.ListingLine != 2 {
		t.Errorf("got %v, from line %d", got, got.ListingLine)
	}
}

func TestKeep(t *testing.T) {
	const nested = "call $lr, f\n1: call $lr, g\n2: call $lr, h; brnz $m0, 2b; brnz $m1, 1b"
	inline := []inspect.Family{inspect.Inline}
	for _, test := range []struct {
		text      string
		selection inspect.Selection
		want      string
	}{
		{nested, inspect.Selection{Inner: inline}, "h"},
		{nested, inspect.Selection{Everywhere: inline}, "fgh"},
		{nested, inspect.Selection{}, ""},
		{"call $lr, f", inspect.Selection{Inner: inline}, "f"},
	} {
		report := analyze(t, test.text)
		got := ""
		report.Keep(test.selection)
		for remark := range report.Functions[0].AllRemarks() {
			got += remark.Message[:1]
		}
		if got != test.want {
			t.Errorf("%+v keeps the remarks on %q, want %q", test.selection, got, test.want)
		}
	}
}

func TestCompare(t *testing.T) {
	const loop = "1: f32add $a0, $a0, $a1; brnzdec $m0, 1b\n"
	old := analyze(t, ".globl v; v: call $lr, f; exitz $m15\nf: "+loop+"br $lr")
	if changes := inspect.Compare(old, analyze(t, "\n\n.globl v; v: call $lr, f; exitz $m15\nf:\n"+loop+"br $lr")); len(changes) > 0 {
		t.Errorf("moving lines changed %+v", changes)
	}
	// Inlined and vectorized: the loop is the same one, though its function is gone.
	changes := inspect.Compare(old, analyze(t, ".globl v; v: 1: f32v2add $ap0, $ap0, $ap1; brnzdec $m0, 1b; exitz $m15"))
	if len(changes) != 3 {
		t.Fatalf("got %+v", changes)
	}
	if c := changes[1]; !c.IsLoop || c.OldLine != 2 || c.NewLine != 1 || fmt.Sprint(c.Figures) != "[{vector width 1 2}]" ||
		len(c.Lost) != 1 || len(c.Gained) != 1 || c.Gained[0].Verdict != inspect.Applied {
		t.Errorf("the loop's change is %+v", c)
	}
	if c := changes[2]; c.Function != "f" || c.NewLine != 0 {
		t.Errorf("the removed function is %+v", c)
	}
}

func TestDemangleIsBounded(t *testing.T) {
	// Each template argument names the one before it twice.
	symbol := "_Z1f1aI1bS0_E"
	for i := 1; i < 35; i++ {
		id := "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i : i+1]
		symbol += "S_IS" + id + "_S" + id + "_E"
	}
	if name := inspect.Demangle(symbol); len(name) > 1024 || !strings.HasPrefix(name, "f(a<b, b>") {
		t.Errorf("got %d bytes: %.40s", len(name), name)
	}
}

// FuzzAnalyze checks that any text gives a report, which JSON can hold and which equals itself.
func FuzzAnalyze(f *testing.F) {
	f.Add(histogram(f))
	f.Add("a: { rpt $m0, 1; fnop }\n{ ld64step $ap0, $m1+=, 1; f32v2add $ap1, $ap1, $ap0 }\nb: { bri a; fnop }\nbrz $m0, b\nld32\nbr")
	f.Fuzz(func(t *testing.T, text string) {
		listing, err := tileasm.Parse("t.S", []byte(text))
		if err != nil {
			return
		}
		report := inspect.Analyze(listing)
		if _, err := json.Marshal(report); err != nil {
			t.Error(err)
		}
		if changes := inspect.Compare(report, inspect.Analyze(listing)); len(changes) > 0 {
			t.Errorf("it differs from itself: %+v", changes)
		}
	})
}
