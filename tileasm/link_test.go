package tileasm_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/gctools/internal/userfile"
	"example.com/gctools/tileasm"
)

// link links the vertex V from listings named a.S, b.S and so on.
func link(t *testing.T, texts ...string) (*tileasm.Program, error) {
	t.Helper()
	var listings []*tileasm.Listing
	for i, text := range texts {
		listings = append(listings, parse(t, fmt.Sprintf("%c.S", 'a'+i), text))
	}
	return tileasm.Link(listings, []string{"V"}, tileasm.Options{Target: tileasm.IPU2})
}

func TestLinkTakesOnlyWhatIsNeeded(t *testing.T) {
	listings := []*tileasm.Listing{parse(t, "histogram.S", histogram(t))}
	options := tileasm.Options{Target: tileasm.IPU1, StackBytes: 256}
	program, err := tileasm.Link(listings, []string{"Histogram"}, options)
	if err != nil {
		t.Fatal(err)
	}
	var parts []string
	for _, part := range program.Parts {
		parts = append(parts, fmt.Sprintf("%x+%d %s", part.Address, part.Bytes, part.Name))
	}
	want := []string{
		"40000+16 .text.__runCodelet_Histogram", "40010+140 .text._ZN9Histogram7computeEv", "400a0+12 .text._ZNK6Weight6weightEv",
		"400b0+8 __st16", "400b8+8 __umodsi3", "400c0+8 _stackoverflow",
		"400c8+12 .rodata._ZN9Histogram7computeEv", "400d8+12 .rodata._ZTV6Weight", "400e8+4 .data._ZL6weight",
	}
	if !slices.Equal(parts, want) || program.Size() != 0xf0 || program.Entries["Histogram"] != 0x40000 {
		t.Errorf("%d bytes in %q, want %q", program.Size(), parts, want)
	}
	if check := program.Code[6]; check.Operands[2].Value != 257 || check.Source() != "histogram.S:41 (histogram.cpp:8:0)" {
		t.Errorf("the stack check is %+v at %s", check.Operands, check.Source())
	}
	if again, _ := tileasm.Link(listings, []string{"Histogram"}, options); !reflect.DeepEqual(again, program) {
		t.Error("linking again gave another program")
	}
}

func TestData(t *testing.T) {
	program, err := link(t, `__runCodelet_V: setzi $m0, d; setzi $m0, c; exitz $m15
		.data
		d: .byte 1, -1; .p2align 2, 0xee; .short 0x302; .half 1.0; .long d + 1, 5; .quad -2
		.ascii "a\"\n\101\x42", "#"; .asciz ";"; .float 2; .zero 2; .space 2, 7; .fill 2, 1, 9; .uleb128 300
		.comm c, 4, 16`)
	if err != nil {
		t.Fatal(err)
	}
	want := "\x01\xff\xee\xee\x02\x03\x00\x3c\x11\xc0\x04\x00\x05\x00\x00\x00\xfe\xff\xff\xff\xff\xff\xff\xff" +
		"a\"\nAB#;\x00\x00\x00\x00\x40\x00\x00\x07\x07\x09\x09\xac\x02" + strings.Repeat("\x00", 12)
	if got := string(program.Data); got != want || program.DataAddress != 0x4c010 {
		t.Errorf("data at %#x is %q, want %q", program.DataAddress, got, want)
	}
}

func TestSymbolsAcrossListings(t *testing.T) {
	const caller = "__runCodelet_V: call $lr, f; exitz $m15\n"
	for _, test := range []struct {
		texts []string
		want  string // the file whose f is used, or the error
	}{
		{[]string{caller, ".globl f; f: br $lr"}, "b.S"},
		{[]string{caller + "f: br $lr", ".globl f; f: br $lr"}, "a.S"},
		{[]string{caller + ".weak f; f: br $lr", ".globl f; f: br $lr"}, "b.S"},
		{[]string{caller, ".weak f; f: br $lr", ".weak f; f: br $lr"}, "b.S"},
		{[]string{caller, "f: br $lr"}, `"f" is not defined`},
		{[]string{caller, ".globl f; f: br $lr", "\n.globl f; f: br $lr"}, `c.S:2: "f" is also defined at b.S:1`},
		{[]string{caller, caller}, `b.S:1: "__runCodelet_V" is also defined at a.S:1`},
		{[]string{".set f, sinf\n" + caller, ".globl sinf; sinf: br $lr"}, "b.S"},
		{[]string{".set __runCodelet_V, __runCodelet_W\n__runCodelet_W: call $lr, f; exitz $m15; f: br $lr"}, "a.S"},
	} {
		program, err := link(t, test.texts...)
		got := fmt.Sprint(err)
		if err == nil {
			i, _ := program.Index(program.Code[0].Operands[1].Value)
			got = program.Code[i].File
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%q gives %s, want %s", test.texts, got, test.want)
		}
	}
}

// Link refuses each of these, with its line number, if a vertex can reach it. Otherwise Link accepts it.
func TestRefusals(t *testing.T) {
	for code, want := range map[string]string{
		"frob $m0":                                `cannot run "frob $m0": it is not a known instruction`,
		"f32sisoamp $a0:1, $a0, $a2:3, 0":         "the matrix unit is not simulated",
		"ld64a32 $a0:3, $m0++, $m1, $m2":          "no public code shows",
		"ld64b16pace $a0:1, $a2, $m0:1+=, $m2, 0": "no public code shows",
		"urand32 $a0":                             "random number generator",
		".supervisor; send 1, 2, 3":               "exchange code is not simulated",
		"f32sisoamp $a0:1, $a2, $a4:5, 48":        "the matrix unit is not simulated",
		".supervisor; get $m0, $TILE_ID":          "get of control register $TILE_ID is not simulated",
		"call $lr, missing":                       `"missing" is not defined; add the listing`,
		"bri 1f":                                  `"1" is not defined`,
		"setzi $m0, a; a = b; b = a":              "defined in terms of itself",
		"add $m0, $m16, 1":                        `"$m16" is not a known register`,
		"mov $a1:2, $a2:3":                        `"$a1:2" is not a known register`,
		"mov $a0, $a8":                            "$a8 to $a13 hold no value",
		"mov $m13, $m0":                           "read-only",
		"mov $a0, $m0":                            "mov takes ($mN, $mN or $aN) or",
		"add $m0, $m0, 65536":                     "add takes ($mN, $mN, $mN or 0..65535 or -32768..32767)",
		"ld32 $m0, $m1, $m15, -1":                 "0..4095",
		"st32 $m0, $m1, $m15, $m2":                "st32 takes",
		"or $a0, $a0, 0x100001":                   "a multiple of 2^20",
		"f32v2max $a0:1, $a2:B, $a0:1":            "f32v2max takes",
		"setzi $m0, 1 << 32":                      "does not fit in 32 bits",
		"setzi $m0, 1 / 0":                        "division by zero",
		"ld32step $m0, $m15, $m0+=, 1":            "write $m0 twice",
		"f32int $a0, $a0, 5":                      "rounding mode",
		"get $m0, 5":                              "get of control register $REPEAT_FIRST is not simulated",
		"get $m0, $TILE_ID":                       "$TILE_ID belongs to the supervisor",
		"put $CWEI_15_3, $m0":                     "the matrix unit is not simulated",
		"get $m0, $fp_ctl":                        "$FP_CTL is reached through an auxiliary register",
		"f16v2gina $a0, $a0, 2":                   "the flags must be 0 or 1",
		"get $m0, 50":                             "control register 50 is not simulated",
		"{ nop }":                                 "this one has 1",
		"{ nop; nop }":                            "a bundle holds a main instruction",
		"{ fnop; nop }":                           "a bundle holds a main instruction",
		"{ exitz $m15; fnop }":                    "an exit cannot be in a bundle",
		"{ ldconst $m0, 0x12345678; fnop }":       "cannot be in a bundle",
		"{ ld64 $a0:1, $m0, 0; zero $a1 }":        "both halves of the bundle write $a1",
		"rpt 2, 0; nop; nop":                      "which is not a bundle",
		"rpt 2, 9; {nop; fnop}":                   "runs past the end",
		"rpt 2, 0; {bri .; fnop}":                 "its body cannot hold bri",
		".align 8; rpt 2, 0; { nop; fnop }":       "not aligned to 8 bytes",
		"setzi $m0, d; .data; d: .long what":      `"what" is not defined`,
		"setzi $m0, d; .data; d: .byte 256":       "256 does not fit in 8 bits",
		"setzi $m0, d; .data; d: .short d":        "does not fit in 16 bits",
		"setzi $m0, d; .data; d: .octa 1":         `the directive ".octa" is not supported`,
		"setzi $m0, d; .data; d: .balign 3":       "a power of two",
		"setzi $m0, d; .data; d: .long 1f; .text; exitz $m15; 1: frob": "not a known instruction",
	} {
		_, err := link(t, "__runCodelet_V: brz $m0, .Lthere; exitz $m15\n.Lthere: "+code)
		if inFile, ok := errors.AsType[*userfile.Error](err); !ok || inFile.Line != 2 || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q on line 2", code, err, want)
		}
		if _, err := link(t, "__runCodelet_V: exitz $m15\n.Lthere: "+code); err != nil {
			t.Errorf("%q cannot be reached, yet: %v", code, err)
		}
	}
}

func TestAnUnmarkedSupervisorVertex(t *testing.T) {
	program, err := link(t, "__runCodelet_V: setzi $m0, 1; br $m10\n.ident \"clang version 11.0.0\"")
	if err != nil || !program.Code[0].Supervisor {
		t.Errorf("got %+v, %v", program, err)
	}
}

func TestASupervisorReachesItsWorkers(t *testing.T) {
	const supervisor = `.supervisor
		__runCodelet_V: get $m2, $FP_ICTL; put $FP_ICTL, $m2
		setzi $m1, work; runall $m1, $m0, 0; sync 1; run $m1, $m3, 65535; sync 1; br $lr
		.section .text.work; .worker
		work: `
	program, err := link(t, supervisor+"exitz $mzero")
	if err != nil {
		t.Fatal(err)
	}
	last := program.Code[len(program.Code)-1]
	register := program.Code[0].Operands[1].Value
	if register != tileasm.CSRInitialFloatControl || last.Supervisor || last.Op.Name != "exitz" {
		t.Errorf("got %+v", program.Code)
	}
	if _, err := link(t, supervisor+"urand32 $a0"); err == nil {
		t.Error("the worker's code was not checked")
	}
}

func TestTheAssemblerMayRearrangeCompilerOutput(t *testing.T) {
	if _, err := link(t, ".allow_optimizations\n__runCodelet_V: rpt 2, 0; { fnop; nop }; exitz $m15"); err != nil {
		t.Error(err)
	}
}

func TestVertexNames(t *testing.T) {
	listings := []*tileasm.Listing{parse(t, "a.S", "__runCodelet_ops__Scale___float_2: exitz $m15\n__runCodelet_Empty:")}
	options := tileasm.Options{Target: tileasm.IPU2}
	if _, err := tileasm.Link(listings, []string{"ops::Scale<float, 2>", "ops__Scale___float_2"}, options); err != nil {
		t.Error(err)
	}
	_, err := tileasm.Link(listings, []string{"Scale"}, options)
	if !errors.Is(err, tileasm.ErrNoVertex) || !strings.HasSuffix(err.Error(), `they define "Empty", "ops__Scale___float_2"`) {
		t.Errorf("a missing vertex gives %v", err)
	}
	_, err = tileasm.Link(listings, []string{"Empty"}, options)
	if !strings.HasPrefix(fmt.Sprint(err), "a.S:2: no instruction") {
		t.Errorf("an empty vertex gives %v", err)
	}
}

func TestWhatDoesNotFit(t *testing.T) {
	for text, want := range map[string]string{
		".rept 53248; nop; .endr; exitz $m15":                     "212996 bytes of code, and an ipu2 tile has room for 212992",
		"setzi $m0, d; exitz $m15; .section big; d: .zero 700000": `the largest section is "big", with 700000`,
	} {
		if _, err := link(t, "__runCodelet_V: "+text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
	for _, options := range []tileasm.Options{
		{Target: tileasm.IPU2, StackBytes: 100}, {Target: tileasm.IPU2, StackBytes: 65536}, {},
	} {
		if _, err := tileasm.Link(nil, nil, options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
}
