package tile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/internal/chip/tile"
)

func tracedLines(issues []ipuchip.TracedIssue) (lines []string) {
	for _, issue := range issues {
		lines = append(lines, fmt.Sprintf("%d %d %s: %s",
			issue.Cycle, issue.Worker, issue.Instructions[0].Op.Name, strings.Join(issue.Changes, ", ")))
	}
	return lines
}

func TestTrace(t *testing.T) {
	r := loadTracked(t, "ldconst $a1, 1.5; { ld32step $m0, $m5+=, 1;f32div $a0, $a1, $a1 }; st64 $a0:1, $m4, 1; "+
		"and $m1, $m1, 15; mov $m0, $m4; add $m1, $m15, -2; call $lr, __st16; ld32 $m0, $m15, 0")
	r.job.Trace = ipuchip.Trace{Worker: ipuchip.AllWorkers, Lines: 100}
	if fault := r.fault(); fault.Kind != tile.BadAddress {
		t.Errorf("got %v", fault)
	}
	want := []string{
		"24 0 ldconst: $a1 = 0x3fc00000 (1.5)",
		"36 0 ld32step: $m0 = 0, $m5 = 0x91014, $a0 = 0x3f800000 (1)",
		"54 0 st64: offset 8 of output = 0x3f800000 0x3fc00000",
		"60 0 and: $m1 = 0x00000000 (bits 0x0000000f undefined)",
		"66 0 mov: $m0 = 0x91000",
		"72 0 add: $m1 = -2",
		"78 0 call: $m10 = 0x4c034",
		"84 0 __st16: offset 0 of output = 0xfffe",
		"144 0 ld32: invalid address",
	}
	if got := tracedLines(r.result.Trace)[4:]; !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestATraceChoosesWorkersAndEndsAtItsLimit(t *testing.T) {
	r := load(t, "get $m0, $WSR; 1: brnzdec $m0, 1b; exitz $mzero")
	r.job.Vertices[0].Multi = true
	r.job.Trace = ipuchip.Trace{Worker: 4, Lines: 3}
	r.run()
	want := []string{"0 4 get: $m0 = 4", "6 4 brnzdec: $m0 = 3", "12 4 brnzdec: $m0 = 2"}
	if got := tracedLines(r.result.Trace); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAFaultShowsTheInstructionsBeforeIt(t *testing.T) {
	for code, want := range map[string]string{
		"trap 1": "",
		"setzi $m0, 99; 1: nop; brnzdec $m0, 1b; bri 2f; fnop; 2: trap 1":    "brnzdec nop brnzdec nop brnzdec nop brnzdec bri",
		"{ rpt 2, 0; fnop }; { zero $m0; zero $a0 }; call $lr, sinf; trap 1": "rpt fnop zero zero zero zero call sinf",
		"setzi $m0, 1f; br $m0; nop; 1: { ld32 $a0, $m15, 0; mov $a1, $a0 }": "setzi br",
	} {
		var names []string
		for _, in := range load(t, code).fault().Recent {
			names = append(names, in.Op.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%q: got %q, want %q", code, got, want)
		}
	}
}

func TestAStatusOfFalseIsOnlyCounted(t *testing.T) {
	r := load(t, "get $m0, $WSR; add $m0, $m0, -2; exitneg $m0")
	r.job.Vertices[0].Multi = true
	r.run()
	if got := r.result.ReturnedFalse; got != (ipuchip.ReturnedFalse{Exits: 4, Vertex: "V"}) {
		t.Errorf("got %+v", got)
	}
}
