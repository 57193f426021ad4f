package tile_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/internal/chip/tile"
)

// loadTracked is loadChecked with undefined values followed. Each statement of the code gets a line, from line 2 on.
func loadTracked(tb testing.TB, code string) *fixture {
	r := loadChecked(tb, "\n"+strings.ReplaceAll(code, "; ", "\n"))
	r.job.TrackedIssues = 1 << 20
	return r
}

func TestUndefinedValues(t *testing.T) {
	const stored = "it is stored to offset 0 of output"
	for _, test := range []struct{ code, use, origin string }{
		{"add $m0, $m1, 1; st32 $m0, $m4, 0", stored, "v.S:2: it reads $m1, which nothing had set"},
		{"st32 $a3, $m4, 0", stored, "v.S:2: it reads $a3, which"},
		{"st32 $m8, $m12, 0; ld32 $m0, $m12, 0; st32 $m0, $m4, 0", stored, "v.S:2: it reads $m8, which"},
		{"ld32 $m0, $m12, 1; brz $m0, 1f; 1:", "decides a branch", "v.S:2: it reads the stack at offset 4 from $mworker_base"},
		{"ld32 $m0, $m5, $m1, 0", "is used as an address", "$m1"},
		{"ld32step $m0, $m5+=, $m1; ld32 $m0, $m5, 0", "is used as an address", "v.S:2: it reads $m1"},
		{"br $lr", "decides a branch", "$m10"},
		{".align 8; { rpt $m0, 0;fnop }; { nop;fnop }", "the count of a loop", "$m0"},
		{"add $sp, $sp, -8", "the stack pointer", "$m11"},
		{"put $FP_CTL, $a0", "is given to put", "$a0"},
		{"cmpeq $m0, $m1, 12345; brnz $m0, 1f; 1:", "decides a branch", "$m1"},
		{"ldconst $a1, 7.0; f32cmpeq $a0, $a0, $a1; st32 $a0, $m4, 0", stored, "$a0"},
		{"and $m0, $m0, $m1; st32 $m0, $m4, 0", stored, "$m0"},
		{"zero $m1; setzi $m2, 1; movnz $m1, $m0, $m2; st32 $m1, $m4, 0", stored, "$m0"},
		{"f32mul $a0, $a0, $azero; st32 $a0, $m4, 0", "of output", "$a0"}, // it may be a NaN
		{"f32mac $azero, $azero; f32v2gina $a0:1, $azeros, 0; st32 $a0, $m4, 0", stored, "the accumulators, which"},
		{"get $a0, $TAS; st32 $a0, $m4, 0", stored, "$TAS"},
		{"setzi $m1, 3; call $lr, __udivsi3; st32 $m0, $m4, 0", stored, "v.S:3: it reads $m0"},
		{"mov $m0, $m4; call $lr, __st8", stored, "$m1"},
		{"zero $m0; call $lr, __divsi3", "is given to __divsi3", "$m1"},
		{"zero $a0; bri sinf", "that a routine returns to", "$m10"},
		{"setzi $m0, 1; shl $m0, $m0, $m1; and $m0, $m0, 4; brz $m0, 1f; 1:", "decides a branch", "$m1"},
		{"shr $m0, $m4, 20; and $m1, $m4, 7; add $m0, $m0, $m1; ld32 $m0, $m4, $m0, 4; st32 $m0, $m4, 0", stored, "16 of output"},
		{"call $lr, memset", "is given to memset", "$m0"},
		{"mov $m0, $m12; call $lr, strlen", "in strlen, it is read from", "the stack"},
		{"mov $m0, $m4; add $m1, $m5, 30; setzi $m2, 3; call $lr, memcpy", "offset 2 of output", "offset 32 of input"},
		{"ld32 $m0, $m5, 8; st32 $m0, $m4, 0", stored, "v.S:2: it reads offset 32 of input, which has 32 bytes"},
		{"ld32 $m0, $m6, 1; st32 $m0, $m4, 0", "offset 2 of output", "offset 6 of halves"},
		{"ld32 $m0, $m13, 4; st32 $m0, $m4, 0", stored, "offset 16 of the state"},
		// The next field holds these bytes, but the pointer is not that field's.
		{"add $m0, $m4, 16; ld32 $m0, $m0, 0; st32 $m0, $m4, 0", stored, "offset 16 of output"},
		{"st32 $m5, $m12, 0; ld32 $m0, $m12, 0; add $m0, $m0, -4; ld32 $m0, $m0, 0; st32 $m0, $m4, 0", stored, "-4 of input"},
		{"shl $m0, $m4, 12; shr $m0, $m0, 12; ld32 $m0, $m0, 4; st32 $m0, $m4, 0", stored, "offset 16 of output"},
		{"add $m0, $m4, 16; tapack $m0:1, $m0, $m5, $m15; ld2x64pace $a0:1, $a2:3, $m0:1+=, $m15, 0; st32 $a0, $m4, 0",
			stored, "offset 16 of output"},
		{"st32 $m0, $m4, 1; ld32 $m1, $m4, 1; st32 $m15, $m4, 1; st32 $m1, $m4, 0", stored, "$m0"},
		{"setzi $m0, variable; st32 $m1, $m0, 0; ld32 $m2, $m0, 0; st32 $m2, $m4, 0", stored, "$m1"},
	} {
		fault := loadTracked(t, test.code).fault()
		origins := strings.Join(fault.Origins, "\n")
		if fault.Kind != tile.UndefinedValue || !strings.Contains(fault.Detail, test.use) || !strings.Contains(origins, test.origin) {
			t.Errorf("%q: %v\n%s\nwant %q from %q", test.code, fault, origins, test.use, test.origin)
		}
	}
}

func TestLeftoversThatDoNoHarm(t *testing.T) {
	for _, code := range []string{
		"mov $m0, $m1; st32 $m0, $m12, 0; st64 $a6:7, $m12, 1; ld32 $m1, $m12, 0",
		"exitz $m0",
		"ld64 $a0:1, $m5, 3; ld32 $a1, $m5, 8; f32v2add $a0:1, $a0:1, $a0:1; st32 $a0, $m4, 0",
		"ld32 $a0, $m6, 1; f16v2mul $a0, $a0, $a0; f16tof32 $a0, $a0; st32 $a0, $m4, 0",
		"ld32 $m0, $m6, 1; add $m0, $m0, 1; st32 $m0, $m6, 1",
		"ld32 $m0, $m6, 1; shl $m0, $m0, 16; st32 $m0, $m4, 0",
		"ldb16 $a0, $m6, 2; sort4x16lo $a0, $a0, $a0; st32 $a0, $m4, 0",
		"and $m0, $m0, 0; xor $m1, $m1, $m1; sub $m2, $m2, $m2; st32 $m0, $m4, 0; st32 $m1, $m4, 1; st32 $m2, $m4, 2",
		"or $m0, $m0, 1; brz $m0, 1f; shr $m0, $m1, 1; brneg $m0, 1f; 1:",
		"setzi $m1, 1; movnz $m0, $m1, $m1; st32 $m0, $m4, 0",
		"st64 $a0:1, $m4, 0; st64 $azeros, $m4, 0", // as the first step of a pipelined loop does
		"setzi $a0, 8; put $FP_CLR, $a0; f32v2gina $a0:1, $azeros, 0; st64 $a0:1, $m4, 0",
		"zero $a0; put $TAS, $a0; f32v2axpy $a0:1, $azeros, $azeros; f32v2gina $a0:1, $azeros, 0; st64 $a0:1, $m4, 0",
		"zero $a0; call $lr, sinf; st32 $a0, $m4, 0",
		"mov $m0, $m12; zero $m1; call $lr, __st8; ldz8 $m0, $m12, 0; st32 $m0, $m4, 0",
		"add $m0, $m12, -64; mov $m1, $m5; setzi $m2, 64; call $lr, memcpy; ld32 $m0, $m0, 7; st32 $m0, $m4, 0",
		"sub $m0, $m5, $m4; ld32 $m1, $m4, $m0, 0; st32 $m1, $m4, 0", // a delta from one field to another
		"sub $m0, $m5, $m4; shr $m0, $m0, 2; ld32 $m1, $m4, $m15, $m0; st32 $m1, $m4, 0",
		"tapack $m0:1, $m5, $m2, $m4; ldst64pace $a0:1, $azeros, $m0:1+=, $m15, 0; st64pace $a0:1, $m0:1+=, $m15, 0",
		"ld32 $m0, $m4, 0; st32 $m0, $m4, 1", // tensors start as zeros
	} {
		r := loadTracked(t, code)
		if _, err := r.Run(t.Context(), r.job); err != nil {
			t.Errorf("%q: %v", code, err)
		}
	}
}

func TestEachLaneKeepsItsOwnOrigins(t *testing.T) {
	fault := loadTracked(t, "zero $a0; zero $a3; f32v2add $a0:1, $a0:1, $a2:3; ld32 $a3, $m12, 0; f32add $a0, $a0, $a3; "+
		"st32 $a0, $m4, 0; nop").fault()
	want := []string{
		"The value comes from v.S:4: it reads $a2, which nothing had set.",
		"The value comes from v.S:5: it reads the stack at offset 0 from $mworker_base, where nothing had written.",
	}
	if !slices.Equal(fault.Origins[:2], want) || fault.At.Line != 7 || fault.Recent[len(fault.Recent)-1].Line != 6 {
		t.Errorf("got %v from %q", fault, fault.Origins)
	}
}

func TestAVertexInheritsNoValues(t *testing.T) {
	r := loadTracked(t, "setzi $m0, variable; ld32 $m1, $m0, 0; st32 $m0, $m0, 0; brz $m1, 1f; ld32 $m2, $m12, 0; "+
		"brz $m2, 1f; 1: st32 $m0, $m12, 0")
	second := r.job.Vertices[0]
	second.Multi = true // so that it runs after the first, on the same worker
	r.job.Vertices = append(r.job.Vertices, second)
	if fault := r.fault(); fault.Kind != tile.UndefinedValue || fault.Worker != 0 {
		t.Errorf("got %v", fault)
	}
}

func TestTrackingEndsAtItsLimit(t *testing.T) {
	const wait = "setzi $m0, 9000; 1: brnzdec $m0, 1b"
	r := loadTracked(t, wait+"; st32 $m1, $m4, 0")
	r.job.TrackedIssues = 5000
	if issues := r.run(); issues != 9008 || r.result.Unwritten != nil || !r.result.CheckedInPart {
		t.Errorf("it took %d issues, and left %v", issues, r.result.Unwritten)
	}
	r = loadTracked(t, "st32 $m1, $m4, 0; "+wait+"; st32 $m15, $m4, 0")
	r.job.TrackedIssues = 5000
	r.run()
	r = loadTracked(t, "st32 $m1, $m4, 0; "+wait)
	r.job.TrackedIssues = 5000
	if fault := r.fault(); fault.Kind != tile.UndefinedValue || r.Workers()[0].PC != fault.PC {
		t.Errorf("got %v", fault)
	}
}

func TestTimeThatAWorkerWaitsIsNotTracked(t *testing.T) {
	r := loadTracked(t, "get $m0, $WSR; brnz $m0, 2f; setzi $m0, 1000; 1: brnzdec $m0, 1b; 2:")
	r.job.Vertices[0].Multi = true
	r.job.Vertices = slices.Repeat(r.job.Vertices, 3)
	r.job.TrackedIssues = 3200
	r.run()
	if r.result.CheckedInPart || r.result.Issues != 3*(6*7+1002) {
		t.Errorf("got %+v", r.result)
	}
}

// If what the leftovers are changes the output, the tracker must have said so.
func TestNoLeftoverChangesAnOutputUnnoticed(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	names := strings.Fields("add sub mul and or xor andc shl shr shrs cmpult cmpslt cmpeq min max movnz roll16 sort8x8lo")
	noticed := 0
	for range 1000 {
		code := fmt.Sprintf("setzi $m0, %d; setzi $m1, %d", random.IntN(1<<random.IntN(20)), random.IntN(33))
		for range 3 {
			code += fmt.Sprintf("; %s $m%d, $m%d, $m%d", names[random.IntN(len(names))], random.IntN(3), random.IntN(4), random.IntN(4))
		}
		code += "; st32 $m0, $m4, 0"
		tracked := loadTracked(t, code)
		if _, err := tracked.Run(t.Context(), tracked.job); err != nil {
			noticed++
			continue
		}
		for range 3 {
			r := loadChecked(t, fmt.Sprintf("ldconst $m2, %d; ldconst $m3, %d; %s", random.Uint32(), random.Uint32(), code))
			r.run()
			if !slices.Equal(r.get(dataAddress, 1), tracked.get(dataAddress, 1)) {
				t.Fatalf("%s: leftovers change the output", code)
			}
		}
	}
	if noticed < 100 || noticed > 900 {
		t.Errorf("%d programs of 1000 had a fault, so the test shows little", noticed)
	}
}

func TestABadPointerIsBlamedOnItsOwnField(t *testing.T) {
	for code, want := range map[string]string{
		"add $m0, $m4, 40; st32 $m15, $m0, 0":                "offset 40 of output, which has 16 bytes; that is offset 24 of input",
		"add $m0, $m4, 0x1010; st32 $m15, $m0, 0":            "offset 4112 of output, which has 16 bytes",
		"add $m0, $m6, 0x800; ld32 $m0, $m0, 0":              "offset 2048 of halves, which has 6 bytes",
		"add $m0, $m6, -0xff0; zero $m1; call $lr, __st8":    "offset -4080 of halves",
		"ldconst $m0, 0x100000; ld32 $m0, $m5, $m0, 0":       "outside tile memory (0x4c000 to 0xe7fff); that is offset 1048576 of input",
		"add $m0, $m7, 2; ld32 $m0, $m0, 0":                  "not a multiple of 4; that is offset 2 of row 0 of matrix",
		"ldconst $m0, -0x45000; st32 $m15, $m4, $m0, 0; nop": "the program's code; that is offset -282624 of output",
	} {
		for _, trackedIssues := range []int64{0, 1000} {
			r := loadTracked(t, code)
			r.job.TrackedIssues = trackedIssues
			if fault := r.fault(); !strings.Contains(fault.Detail, want) {
				t.Errorf("%q, with %d issues tracked: %v; want %s", code, trackedIssues, fault, want)
			}
		}
	}
	fault := loadTracked(t, "add $m0, $m4, 0x1000; st32 $m15, $m0, 0").fault()
	if fault.Kind != tile.OutOfBounds || !strings.HasSuffix(fault.Detail, "; that is offset 0 of halves") {
		t.Errorf("a store into another writable field gives %v", fault)
	}
}

func TestUnwrittenOutputs(t *testing.T) {
	r := loadTracked(t, "st32 $m15, $m4, 0; add $m0, $m4, 6; zero $m1; call $lr, __st16; st32 $m15, $m4, 3")
	r.run()
	want := []ipuchip.Unwritten{{Vertex: "V", Field: "output", Elements: 8, Missing: 3, First: 2}}
	if !slices.Equal(r.result.Unwritten, want) {
		t.Errorf("got %+v", r.result.Unwritten)
	}
	r = loadTracked(t, "mov $m0, $m4; zero $m1; setzi $m2, 16; call $lr, memset")
	r.run()
	if len(r.result.Unwritten) > 0 {
		t.Errorf("after memset, got %+v", r.result.Unwritten)
	}
}
