package tileasm_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/gctools/tileasm"
)

// diagnose returns a line for each diagnostic of a listing.
func diagnose(t *testing.T, text string) string {
	t.Helper()
	var lines []string
	for d := range parse(t, "a.S", text).Check() {
		kind := "warning"
		if d.Invalid {
			kind = "error"
		}
		lines = append(lines, fmt.Sprintf("%s: %v", kind, d.Error))
	}
	return strings.Join(lines, "\n")
}

func vertex(code string) string { return "__runCodelet_V: " + code + "\nexitz $mzero" }

func TestCheckAndLinkAcceptValidCode(t *testing.T) {
	for _, code := range []string{
		"swap8 $a2, $a3; sort8 $a2, $a3; sort4x16lo $a4, $a5:BU, $a6; sort4x16hi $a4, $a5:BL, $a6",
		"setzi $a13, 0; ld64 $a10:11, $m3, 2",
		"sub $m1, $m2, 32767; sub $m1, $m2, -32767; sub $m1, 65535, $m2; addz $m1, $m1, 40000",
		"setzi $a1, infh; setzi $a1, -infh",
		".set $which, 1; get $m2, $which; bri $next; $next: nop",
		"ld32 $m1, $m2, LATER; .set LATER, 4095",
		"ld32step $m1, $mzero, $m2 +=, 1",
		".warn_on_invalid_bundles; .error_on_invalid_bundles; .allow_invalid_repeat; .allow_invalid_execution_mode; nop",
		".align 8; ldconst $a1, 0x40000000; nop; rpt 3, 0; { nop; fnop }",
		"tapack $m2:3, $m2, $mzero, $m3; ld2xst64pace $a0:3, $a0:1, $m2:3+=, $mzero, 0b111111",
		"{ st64pace $a0:1, $m2:3+=, $m4, 3; zero $a0:1 }",
		"ld128 $a4:7, $m1, 2; ldd16a64 $a0:1, $m1++, $m1, $m2@",
		"runall $m1, $m2, 0; sync 1", // code with no mark may be the supervisor's
		"{ ld32 $a0, $m1, 0; f32v2aop $a0:1, $a2:3, 0 }",
	} {
		if got := diagnose(t, vertex(code)); got != "" {
			t.Errorf("%q gives %s", code, got)
		}
		if _, err := link(t, vertex(code)); err != nil {
			t.Errorf("%q does not link: %v", code, err)
		}
	}
}

func TestCheckAndLinkGiveTheSameReason(t *testing.T) {
	for _, test := range []struct{ code, kind, reason string }{
		{"ld64 $a2:3, $m1", "error", "ld64 takes"},
		{"add first, second, third; first: second: third:", "error", "add takes"},
		{"add $m1, $m1, BIG; BIG = 70000", "error", "add takes"},
		{"addz $m1, $m1, -1", "error", "add takes"},
		{"sub $m1, $m1, 40000", "error", "sub takes"},
		{"sub $m1, $m1, -32768", "error", "from -32767 to 32767"},
		{"sort4x16lo $a4, $a5:BL, $a6", "error", "sort4x16lo takes"},
		{"ld32step $m1, $mzero, $m2++, 1", "error", "ld32step takes"},
		{"ld32step $m1, $mzero, $m2>=, 1", "error", "not a known register"},
		{"here: st32 $m1, $m2, here", "error", "st32 takes|a register or a constant"},
		{"here: ldconst $m1, here", "error", "setzi takes an address"},
		{"brz $m1, 0x80000", "error", "0..524287"},
		{"mov $m12, $m1", "error", "read-only"},
		{"get $m1, $TILE_ID", "error", "belongs to the supervisor"},
		{"{ ldconst $m1, 7; fnop }", "error", "cannot be in a bundle"},
		{"{ ld32 $azero, $m1, 0; zero $azero }", "error", "both halves"},
		{"{ ld2x64pace $a0:1, $a2:3, $m2:3+=, $m4, 0; zero $a3 }", "error", "both halves of the bundle write $a3"},
		{"tapack $m12:13, $m1, $m2, $m3", "error", "read-only"},
		{"ldd16a32 $a0, $m1++, $m2, $m13@", "error", "read-only"},
		{".worker; sync 1", "error", "only the supervisor has sync"},
		{".supervisor; ld32 $a0, $m1, 0", "error", "has no auxiliary registers"},
		{".supervisor; { nop; fnop }", "error", "has no bundles"},
		{".supervisor; rpt 1, 0", "error", "has no rpt"},
		{".supervisor; exitz $mzero", "error", "has no exitz"},
		{"{}", "error", "this bundle is empty"},
		{"nop; .size V 4", "error", "a comma"},
		{"nop; .byte 300; .align 4", "error", "does not fit in 8 bits"},
		{"rpt 3, (2f - 1f) / 8 - 1; 1: nop; nop; 2:", "error", "which is not a bundle"},
		{".align 8; rpt 3, 0; { nop; fnop }", "error", "not aligned"},

		{"frob $m1", "warning", "not a known instruction"},
		{"bri .Lmissing", "warning", `".Lmissing" is not defined`},
		{"mov $a1, $a9", "warning", "hold no value"},
		{"get $m1, $TAS", "warning", "through an auxiliary register"},
		{"ld32step $m1, $mzero, $m1+=, 1", "warning", "write $m1 twice"},
		{"ld2x64pace $a2:3, $a2:3, $m2:3+=, $m4, 0", "warning", "write $a2 twice"},
		{"ld2x64pace $azeros, $azeros, $m2:3+=, $m4, 0", "warning", "write $a14 twice"},
		{"ldd16a32 $a0, $m1++, $m2, $m1@", "warning", "write $m1 twice"},
		{".supervisor; get $m1, $WSR", "warning", "belongs to a worker"},
		{".warn_on_invalid_bundles; { nop; nop }", "warning", "a bundle holds"},
		{".allow_invalid_repeat; rpt 3, 0; nop; nop", "warning", "which is not a bundle"},
	} {
		linkReason, checkReason, differ := strings.Cut(test.reason, "|")
		if !differ {
			checkReason = linkReason
		}
		got := diagnose(t, vertex(test.code))
		if !strings.HasPrefix(got, test.kind+": a.S:1: ") || !strings.Contains(got, checkReason) {
			t.Errorf("%q gives %q, want the %s %q", test.code, got, test.kind, checkReason)
		}
		if _, err := link(t, vertex(test.code)); !strings.Contains(fmt.Sprint(err), linkReason) {
			t.Errorf("linking %q gives %v, want %q", test.code, err, linkReason)
		}
	}
}

func TestCheckOnCodeThatIsNotLinked(t *testing.T) {
	for text, want := range map[string]string{
		"f: call $lr, elsewhere; cmpult $m1, $m1, limit":                   "",
		"f: ld128 $a4:7, $m1, 2; ld2x64pace $a4:5, $a6:7, $m2:3+=, $m4, 1": "",
		".supervisor; f: get $m1, $TILE_ID; runall $m1, $m2, 0":            "",
		"rpt 3, 0; { nop; fnop }; brz $m1, .Lcut_off":                      "", // a fragment
		"f: ld2x64pace $a4:5, $a6:7, $m2:3, $m4, 1":                        "error",
		"f: ld128 $a4:5, $m1, 2":                                           "error",
		"#define X m1\nf: zero $X":                                         "warning",
	} {
		if got, _, _ := strings.Cut(diagnose(t, text), ":"); got != want {
			t.Errorf("%q gives %q, want %q", text, diagnose(t, text), want)
		}
	}
}

func TestLineMarkers(t *testing.T) {
	const head = "# 0 \"<built-in>\"\n# 1 \"./k.S\"\n\n# 1 \"macros.h\" 1\ntwice:\n# 3 \"k.S\" 2\n\n"
	for text, want := range map[string]string{
		"__runCodelet_V: zero 1":                   `k.S:4: vertex "V" cannot run`,
		"#line 40 \"o.S\"\n__runCodelet_V: zero 1": "o.S:40: ",
		"# 40 \"\x1b.S\"\n__runCodelet_V: zero 1":  "k.S:5: ",
		"\ntwice:": `k.S:5: "twice" is already defined on line 1 of macros.h`,
	} {
		if _, err := link(t, head+text); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
	program, err := link(t, head+vertex("nop"))
	if err != nil || program.Code[1].Source() != "a.S:9 (k.S:5:1)" {
		t.Errorf("got %+v, %v", program, err)
	}
}

func TestAParameterThatThePreprocessorReplaced(t *testing.T) {
	if got := normalize(t, ".macro clear m3\nzero $\\ m3\n.endm\nclear m4"); got != normalize(t, "zero $m4") {
		t.Errorf("got %s", got)
	}
}

func TestHalvesAndScaledAddressesInData(t *testing.T) {
	program, err := link(t, vertex("setzi $m0, d")+"\n.data\nd: .half 0x3c00, -infh; .short (d + 4)@relative@16@s2; .long d@abs19@s2")
	if want := "\x00\x3c\x00\xfc\x03\x00\x02\x30\x01\x00"; err != nil || !strings.HasPrefix(string(program.Data), want) {
		t.Errorf("got %+v, %v; want the data %q", program, err, want)
	}
}

func TestTemplateArgumentsOfSeveralWords(t *testing.T) {
	listings := []*tileasm.Listing{parse(t, "a.S", "__runCodelet_a__B___unsigned_int_long_long: exitz $m15")}
	names := []string{"a::B<unsigned int,long long>", "::a::B< unsigned  int , long long >", "a::B<unsigned, long long>"}
	if _, err := tileasm.Link(listings, names, tileasm.Options{Target: tileasm.IPU2}); err != nil {
		t.Error(err)
	}
}

func TestWhichLabelNamesAFunction(t *testing.T) {
	for text, want := range map[string]string{
		".globl __runCodelet_V; __runCodelet_V_top: __runCodelet_V: nop":       "__runCodelet_V",
		".globl alias; .type f, @function; alias: f: nop":                      "f",
		".globl f; .Lbegin: f: call $lr, .Lbegin":                              "f",
		".globl __runCodelet_V; __runCodelet_V: nop; __runCodelet_V_loop: nop": "__runCodelet_V",
		"__runCodelet_V: nop; __runCodelet_V_2: nop":                           "__runCodelet_V __runCodelet_V_2",
	} {
		var names []string
		for _, function := range parse(t, "a.S", text).Functions {
			names = append(names, function.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%q has the functions %q, want %q", text, got, want)
		}
	}
}
