package tileasm_test

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/gctools/internal/userfile"
	"example.com/gctools/tileasm"
)

func parse(t testing.TB, name, text string) *tileasm.Listing {
	t.Helper()
	listing, err := tileasm.Parse(name, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return listing
}

func histogram(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile("testdata/histogram.S")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// normalize writes a listing's instructions in one form, so that different spellings can be compared.
func normalize(t *testing.T, text string) string {
	t.Helper()
	listing := parse(t, "t.S", text)
	if len(listing.Problems) > 0 {
		t.Fatalf("%q: %v", text, listing.Problems)
	}
	var lines []string
	for _, function := range listing.Functions {
		for _, in := range function.Code {
			if in.Problem != nil {
				t.Fatalf("%q: %v", in.Text, in.Problem)
			}
			line := []string{"", "{", "}"}[in.Position] + in.Op.Name
			for _, operand := range in.Operands {
				value, _ := operand.Constant()
				line += fmt.Sprint(" ", operand.Register, operand.Count, operand.Broadcast, operand.Step, value)
			}
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func TestSpellingsThatMeanTheSame(t *testing.T) {
	for _, test := range [][2]string{
		{"mov $sp, $mworker_base; mov $lr, $mvertex_base; mov $fp, $bp", "mov $m11, $m12; mov $m10, $m13; mov $m9, $m8"},
		{"or64 $ap1, $apzero, $ap15; mov $ap3, $azeros", "or64 $a2:3, $a14:15, $a14:15; mov $a6:7, $a14:15"},
		{"f32v4tof16 $ap0, $aq1; st32 $azero, $m0, $mzero, 0", "f32v4tof16 $a0:1, $a4:7; st32 $a15, $m0, $m15, 0"},
		{"f16v4mul $ap0, $a2:B, $ap8; f32v2mul $ap0, $a2:BL, $ap0", "f16v4mul $ap0, $a2:BL, $azeros; f32v2mul $ap0, $a2:B, $ap0"},
		{"st32 $azero, $m1, $azero, 3", "st32 $azero, $m1, $mzero, 3"},
		{"ADD $M0,$M1,1", "add\t$m0 , $m1 , 1"},
		{"ld32 $m0, $m1, 2; ld64step $a0:1, $m1+=, 1", "ld32 $m0, $m1, $m15, 2; ld64step $a0:1, $m15, $m1+=, 1"},
		{"atom $m0, $a0; movz $m0, $m1, $m2; adds $m0, $m0, 1", "mov $m0, $a0; movnz $m0, $m1, $m2; add $m0, $m0, 1"},
		{"get $m0, $WSR; uput $FP_CLR, $a0; get $m0, $COUNT_L", "get $m0, 1; put 1, $a0; get $m0, 96"},
		{"{ nop; fnop }", "{\n\tnop\n\tfnop\n}"},
		{"nop // one\nnop # two\n/* three\n{ */ nop /* four */ ; add $m0, /**/ $m0, 1", "nop; nop; nop; add $m0, $m0, 1"},
		{"nop\r\nnop\rnop\n\n", "nop; nop; nop"},
		{"# if only\n#APP\nnop\n# 12 \"x.S\"\n#NO_APP", "nop"},

		{"setzi $m0, 1 + 2 * 3 - (4 >> 1); setzi $m0, 1 | 2 + 1", "setzi $m0, 5; setzi $m0, 4"},
		{"setzi $m0, 0x10 + 0b11 + 010 + 1U; setzi $m0, '#' + ';'", "setzi $m0, 28; setzi $m0, 94"},
		{"add $m0, $m0, ~0; setzi $m0, !0 + !5; add $m0, $m0, 2 > 1", "add $m0, $m0, -1; setzi $m0, 1; add $m0, $m0, -1"},
		{"setzi $a0, 1.0h; ldconst $a0, -2.5e-1f", "setzi $a0, 15360; ldconst $a0, 0xbe800000"},
		{"rpt 3, (2f - 1f) / 8 - 1\n1: {nop; fnop}; {nop; fnop}\n2:", "rpt 3, 1; {nop; fnop}; {nop; fnop}"},
		{"a: nop; ldconst $m0, 0x12345678; setzi $m0, . - a", "nop; ldconst $m0, 0x12345678; setzi $m0, 12"},
		{".set N, 1; setzi $m0, N; N = N + 1; setzi $m0, N; setzi $m0, M; .equ M, 7", "setzi $m0, 1; setzi $m0, 2; setzi $m0, 7"},
		{"nop; .p2align 4; fnop", "nop; nop; nop; nop; fnop"},

		{".macro inc r, n=1\nadd \\r, \\r, \\n\n.endm\ninc $m0\ninc $m1 2 + 3\ninc n=4, r=$m2",
			"add $m0, $m0, 1; add $m1, $m1, 5; add $m2, $m2, 4"},
		{".macro op type\n\\type\\()add $a0, $a0, $a0\nl\\@: nop\n.endm\nop f32\nop f16v2",
			"f32add $a0, $a0, $a0; nop; f16v2add $a0, $a0, $a0; nop"},
		{".macro do first=\"\", rest:vararg\n\\first\n\\rest\n.endm\ndo\ndo \"{nop; fnop}\" add $m0, $m1, 2",
			"{nop; fnop}; add $m0, $m1, 2"},
		{".macro down n\n.if \\n == 0\n.exitm\n.endif\nsetzi $m0, \\n\ndown (\\n - 1)\n.endm\ndown 2", "setzi $m0, 2; setzi $m0, 1"},
		{".rept 2\n.irp r, 0, 1\nzero $m\\r\n.endr\n.endr", "zero $m0; zero $m1; zero $m0; zero $m1"},
		{".irpc r, 035\nzero $m\\r\n.endr", "zero $m0; zero $m3; zero $m5"},
		{".if 0\n.if 1\nx: trap 0\n.else\ntrap 1\n.endif\n.elseif 1\nx: nop\n.else\ntrap 2\n.endif", "nop"},
		{"x:\n.ifdef x\nnop\n.endif\n.ifndef y\nfnop\n.endif\n.ifc a, \"a\"\nnop\n.endif\n.ifnb\ntrap 0\n.endif", "nop; fnop; nop"},
	} {
		got := normalize(t, test[0])
		want := normalize(t, test[1])
		if got != want {
			t.Errorf("%q reads as\n%s\nwant\n%s", test[0], got, want)
		}
	}
}

func TestParseKeepsWhatACompilerWrote(t *testing.T) {
	listing := parse(t, "histogram.S", histogram(t))
	if len(listing.Problems) > 0 || listing.Compiler != "clang version 16.0.0" {
		t.Errorf("problems %v, compiler %q", listing.Problems, listing.Compiler)
	}
	wantVertices := []string{"Configure", "Histogram"}
	if got := listing.Vertices(); !slices.Equal(got, wantVertices) {
		t.Errorf("vertices %q, want %q", got, wantVertices)
	}
	var functions []string
	for _, f := range listing.Functions {
		functions = append(functions, fmt.Sprint(f.Name, " ", len(f.Code), f.FrameBytes, f.Code[0].Supervisor))
	}
	want := []string{
		"__runCodelet_Histogram 4 0 false", "_ZN9Histogram7computeEv 35 136 false",
		"_ZNK6Weight6weightEv 3 -1 false", "__runCodelet_Configure 2 -1 true",
	}
	if !slices.Equal(functions, want) {
		t.Errorf("functions %q, want %q", functions, want)
	}
	code := listing.Functions[1].Code
	if spill := code[4]; spill.Comment != "# 4-byte Folded Spill" || spill.Line != 43 {
		t.Errorf("the spill is %+v", spill)
	}
	for i, want := range map[int]*tileasm.Location{9: {"include/Vector.hpp", 120, 12}, 11: {"histogram.cpp", 10, 25}, 16: nil} {
		if !reflect.DeepEqual(code[i].Loc, want) {
			t.Errorf("%q is at %v, want %v", code[i].Text, code[i].Loc, want)
		}
	}
}

func TestWidthsAndDestinations(t *testing.T) {
	for text, want := range map[string]string{
		"tapack $m2:3, $m4, $m5, $m6":                "0 $m2",
		"ld2x64pace $a0:1, $a4:5, $m2:3+=, $m6, 0":   "64 $a0 $a4 $m2",
		"ldst64pace $a0:1, $a4:5, $m2:3+=, $m6, 0":   "64 $a0 $m2",
		"ld2xst64pace $a0:3, $a4:5, $m2:3+=, $m6, 0": "64 $a0 $m2",
		"st64pace $a4:5, $m2:3+=, $m6, 0":            "64 $m2",
		"ld128step $a4:7, $m1+=, 1":                  "128 $a4 $m1",
		"ldd16b16 $a1, $m1++, $m2, $m3@":             "16 $a1 $m1 $m3",
		"ldd16a32 $a1, $m1++, $m2, $m3@":             "32 $a1 $m1 $m3",
		"ldd16a64 $a2:3, $m1++, $m2, $m3@":           "64 $a2 $m1 $m3",
		"runall $m1, $m2, 0":                         "0",
		"brnzdec $m1, 0":                             "0 $m1",
	} {
		in := &parse(t, "t.S", text).Functions[0].Code[0]
		got := fmt.Sprint(in.Op.AccessBits)
		for destination := range in.Destinations() {
			got += " " + destination.Register.String()
		}
		if got != want || in.Op.Refusal != "" {
			t.Errorf("%q gives %q and the refusal %q, want %q", text, got, in.Op.Refusal, want)
		}
	}
}

func TestUnsupportedInstructionsAreDescribedByName(t *testing.T) {
	for name, want := range map[string]tileasm.Op{
		"f16v4sisoamp": {Class: tileasm.Float, Lanes: 4, FloatBits: 16, Refusal: tileasm.MatrixUnit},
		"ld64a32pace":  {Class: tileasm.Load, Lanes: 1, AccessBits: 64},
		"f8v4tof16":    {Class: tileasm.Convert, Lanes: 4, FloatBits: 8},
		"stall":        {Class: tileasm.Other, Lanes: 1, Refusal: tileasm.UnknownInstruction},
	} {
		op := parse(t, "t.S", name).Functions[0].Code[0].Op
		if op.Class != want.Class || op.Lanes != want.Lanes || op.FloatBits != want.FloatBits ||
			op.AccessBits != want.AccessBits || op.Refusal == "" || want.Refusal != "" && op.Refusal != want.Refusal {
			t.Errorf("%s is %+v, want %+v", name, op, want)
		}
	}
}

func TestProblems(t *testing.T) {
	for text, want := range map[string]string{
		"nop\n  #include <x.h>\n#define A": "t.S:2: #include needs the C preprocessor; use the output of: " +
			"cpp -x assembler-with-cpp -D__IPU__ t.S",
		"{ nop\nfnop":                 "t.S:1: this bundle has no closing brace",
		"nop }":                       "t.S:1: this closing brace has no opening brace",
		"a:\na:":                      `t.S:2: "a" is already defined on line 1`,
		"\n.macro m\nnop":             "t.S:2: this .macro has no end",
		".if 1":                       "t.S:1: this .if has no .endif",
		".if later\n.endif":           `t.S:1: "later" is not a constant at this point`,
		".macro m a:req\n.endm\nm":    `t.S:3: the macro "m" needs a value for "a"`,
		".macro m\n.endm\nm 1":        `t.S:3: the macro "m" takes 0 arguments, not 1`,
		".error \"too\x1b[2J small\"": `t.S:1: the listing stops assembly with .error "too\x1b[2J small"`,
		".include \"other.S\"":        "t.S:1: .include is not supported; put the file's contents here",
		"* nop":                       `t.S:1: cannot read "* nop" as assembly`,
	} {
		if problems := parse(t, "t.S", text).Problems; len(problems) != 1 || problems[0].Error() != want {
			t.Errorf("%q has the problems %v, want %s", text, problems, want)
		}
	}
}

func TestLimits(t *testing.T) {
	for text, want := range map[string]string{
		"\x7fELF\x00":                            "not assembly text",
		".macro m\nm\n.endm\nm":                  "nested more than 100 deep",
		".rept 1000000000\n.endr":                "expand past the limit",
		".macro m a\nm \\a\\a\\a\\a\n.endm\nm x": "expand past the limit",
		".zero 1 << 40":                          "bytes of data",
		".fill 60000000, 8, 0":                   "bytes of data",
		".fill 60000000, 8, 1":                   "bytes of data",
	} {
		_, err := tileasm.Parse("t.S", []byte(text))
		if _, ok := errors.AsType[*userfile.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
	deep := parse(t, "t.S", "setzi $m0, "+strings.Repeat("(", 100_000)).Functions[0].Code[0]
	if deep.Problem == nil || !strings.Contains(deep.Problem.Error(), "more than 1000 terms") {
		t.Errorf("deep parentheses give %v", deep.Problem)
	}
}

// FuzzParse checks that no text makes Parse or Link panic, and that their errors name the file.
func FuzzParse(f *testing.F) {
	f.Add(histogram(f))
	f.Add(".macro m a, b=2\n.rept \\b\n{ld64step $a0:1, $m0+=, \\a; fnop}\n.endr\n.endm\n" +
		"__runCodelet_V: .align 8; {rpt $m1, (2f-1f)/8-1; fnop}\n1: m 1\n2: exitz $mzero\n.data\nx: .half 1.5; .asciz \"\\x41\\n\"")
	f.Add(".if 1 > 0\n.set a, b\nb = a\n.comm c, 8, 8\n.else\n.endif\n__runCodelet_V: setzi $m0, a + c; .irp x, 'a'\n.byte \\x\n.endr")
	f.Fuzz(func(t *testing.T, text string) {
		listing, err := tileasm.Parse("t.S", []byte(text))
		if err == nil {
			_, err = tileasm.Link([]*tileasm.Listing{listing}, listing.Vertices(), tileasm.Options{Target: tileasm.IPU1})
		}
		if _, ok := errors.AsType[*userfile.Error](err); err != nil && !ok && !errors.Is(err, tileasm.ErrNoVertex) {
			t.Errorf("%v does not name the file", err)
		}
	})
}
