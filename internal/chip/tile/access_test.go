package tile_test

import (
	"slices"
	"strings"
	"testing"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/internal/chip/tile"
)

// loadChecked is load with the memory checks on. $m4 points to the output, $m5 to the input that follows it, $m6 to
// three halves, and $m7 to the first of two rows.
func loadChecked(tb testing.TB, body string) *fixture {
	r := load(tb, "ld32 $m4, $m13, 0; ld32 $m5, $m13, 1; ld32 $m6, $m13, 2; ld32 $m7, $m13, 3; "+body+
		"; exitz $mzero\n.data\nvariable: .long 0, 0")
	r.put(stateAddress, dataAddress, dataAddress+16, dataAddress+0x1000, dataAddress+0x2000)
	field := func(name string, address, bytes uint32, role ipuchip.Role, writable bool) ipuchip.Region {
		span := ipuchip.Span{From: address, To: address + bytes}
		return ipuchip.Region{Span: span, Name: name, Writable: writable, Role: role, Base: address, ElementBytes: 2}
	}
	r.job.Unchecked = false
	r.job.Vertices[0].Regions = ipuchip.NewRegions([]ipuchip.Region{
		field("output", dataAddress, 16, ipuchip.OutRole, true),
		field("input", dataAddress+16, 32, ipuchip.TensorRole, false),
		field("halves", dataAddress+0x1000, 6, ipuchip.TensorRole, true),
		field("matrix", dataAddress+0x2000, 8, ipuchip.TensorRole, true),
		field("matrix", dataAddress+0x2100, 8, ipuchip.TensorRole, true),
		{Name: "the state", Span: ipuchip.Span{From: stateAddress, To: stateAddress + 16}},
	})
	return r
}

func TestAllowedAccesses(t *testing.T) {
	for _, code := range []string{
		"st32 $m0, $m4, 3; st64 $a0:1, $m4, 1",
		"ld32 $m0, $m5, 39; ld64 $a0:1, $m5, 19; ldz8 $m0, $m5, 159; add $m0, $m4, -128; ld32 $m0, $m0, 0",
		"ld32 $m0, $m13, 19",
		"st32 $m0, $m12, 11; add $m0, $m12, -1024; st32 $m0, $m0, 0",
		"setzi $m0, variable; st32 $m0, $m0, 1; ld32 $m0, $m0, 17",
		"add $m0, $m6, 4; call $lr, __st16",
		"mov $m0, $m4; mov $m1, $m5; setzi $m2, 16; call $lr, memcpy",
		"mov $m0, $m5; call $lr, memset", // of no bytes
	} {
		r := loadChecked(t, code)
		if _, err := r.Run(t.Context(), r.job); err != nil {
			t.Errorf("%q: %v", code, err)
		}
	}
}

func TestAccessesOutOfBounds(t *testing.T) {
	const readOnly = ", which is read-only"
	for _, test := range []struct{ code, want string }{
		{"st32 $m0, $m4, 4", "offset 16 of output, which has 16 bytes; that is offset 0 of input" + readOnly},
		{"setzi $m0, 4; 1: st32step $m0, $m4+=, 1; brnzdec $m0, 1b", "offset 16 of output, which has 16 bytes"},
		{"setzi $m0, 2; 1: st64step $a0:1, $m4+=, 1; brnzdec $m0, 1b", "a 64-bit store to 0x91010 reaches offset 16 of output"},
		{"add $m0, $m4, -4; st32 $m0, $m0, 0", "offset -4 of output"},
		{"st32 $m0, $m4, 1000", "offset 4000 of output"},
		{"ld32 $m0, $m5, 4; st32 $m0, $m5, 4", "reaches offset 16 of input" + readOnly},
		{"st32 $m0, $m13, 1", "reaches offset 4 of the state" + readOnly},
		{"st32 $m0, $m13, 0", "store to 0x90000 reaches offset 0 of the state" + readOnly},
		{"st32 $m0, $m7, 66", "offset 264 of row 0 of matrix"},
		{"ldconst $m0, 0x93100; st32 $m0, $m0, 2", "offset 8 of row 1 of matrix"},
		{"st32 $m0, $m12, 12", "offset 1072 of the stack"},
		{"setzi $m0, variable; st32 $m0, $m0, 2", "offset 8 of the program's data"},
		{"setzi $m0, __runCodelet_V; st32 $m0, $m0, 0", "reaches the program's code"},
		{"ld32 $m0, $m5, 40", "a 32-bit load from 0x910b0 reaches offset 160 of input, which has 32 bytes"},
		{"1: ldz8step $m0, $m5+=, 1; brz $m0, 1b", "an 8-bit load from 0x910b0 reaches offset 160 of input"},
		{"ldconst $m0, 0x10000; st32 $m0, $m6, 1", "offset 6 of halves"},
		{"st64 $a0:1, $m6, 1", "offset 8 of halves"},
		{"add $m0, $m6, 6; call $lr, __st8", "in __st8, an 8-bit store to 0x92006 reaches offset 6 of halves"},
		{"mov $m0, $m4; setzi $m2, 17; call $lr, memset", "in memset, a 17-byte store to 0x91000 reaches offset 16 of output"},
		{"add $m0, $m12, -200; mov $m1, $m5; setzi $m2, 200; call $lr, memcpy", "offset 160 of input"},
		{"mov $m0, $m5; call $lr, frexpf", "offset 0 of input" + readOnly},
	} {
		r := loadChecked(t, test.code)
		r.put(dataAddress+16+200, 1) // ends the search for a byte
		if fault := r.fault(); fault.Kind != tile.OutOfBounds || !strings.Contains(fault.Detail, test.want) {
			t.Errorf("%q: %v; want %s", test.code, fault, test.want)
		}
		r.job.Unchecked = true
		r.run()
	}
}

func TestTheLastWordOfAFieldCanBeRewritten(t *testing.T) {
	r := loadChecked(t, "ld32 $m0, $m6, 1; add $m0, $m0, 1; add $m6, $m6, 4; st32step $m0, $m6+=, 1; st32 $m6, $m4, 0")
	r.put(dataAddress+0x1004, 0x77770005)
	issues := r.run()
	got := append(r.get(dataAddress+0x1004, 1), r.get(dataAddress, 1)...)
	if !slices.Equal(got, []uint32{0x77770006, dataAddress + 0x1008}) || issues != 10 {
		t.Errorf("got %x after %d issues", got, issues)
	}
}

func TestAVertexDoesNotInheritRights(t *testing.T) {
	r := loadChecked(t, "st32 $m0, $m4, 0")
	r.job.Vertices = slices.Repeat(r.job.Vertices, 7) // the last runs on the same worker as the first
	r.job.Vertices[6].Regions = ipuchip.NewRegions(r.job.Vertices[0].Regions.All()[1:])
	if fault := r.fault(); fault.Kind != tile.OutOfBounds || fault.Worker != 0 {
		t.Errorf("got %v", fault)
	}
}

func TestStoresOfPartsOfOneWord(t *testing.T) {
	const id = "get $m2, $WSR; "
	for _, test := range []struct {
		code  string
		multi bool
		want  string // empty for no fault
	}{
		{id + "add $m0, $m4, $m2; call $lr, __st8", true, "offset 1 of output, while worker 0 stores"},
		{id + "shl $m0, $m2, 1; add $m0, $m4, $m0; call $lr, __st16f", true, "offset 2 of output, while worker 0 stores"},
		{id + "add $m0, $m4, $m2; setzi $m2, 1; call $lr, memset", true, "offset 1 of output"},
		{id + "add $m0, $m4, $m2; mul $m2, $m2, 9; 1: brnzdec $m2, 1b; call $lr, __st8", true, "offset 1 of output"},
		{id + "add $m0, $m4, $m2; mul $m2, $m2, 10; 1: brnzdec $m2, 1b; call $lr, __st8", true, ""},
		{id + "st32 $m2, $m4, 0", true, ""},
		{"mov $m0, $m12; call $lr, __st8", true, ""},
		// Ordinary vertices share the program's data. Each goes on to store elsewhere, within its turn.
		{id + "setzi $m0, variable; add $m0, $m0, $m2; call $lr, __st8; mov $m0, $m12; call $lr, __st8", false, "offset 1 of the program's data"},
	} {
		r := loadChecked(t, test.code)
		r.job.Vertices[0].Multi = test.multi
		if !test.multi {
			r.job.Vertices = slices.Repeat(r.job.Vertices, 2)
		}
		if test.want != "" {
			if fault := r.fault(); fault.Kind != tile.LostUpdate || !strings.Contains(fault.Detail, test.want) {
				t.Errorf("%q: %v; want %s", test.code, fault, test.want)
			}
			r.job.Unchecked = true
		}
		r.run()
	}
}
