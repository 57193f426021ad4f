package tile_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/internal/chip/tile"
)

// The pointer in $m4 is the same on every tile, and the data is not.
var (
	plainSteps = []string{
		"add $m0, $m0, $m1", "add $m1, $m0, 5", "sub $m0, 7, $m1", "sub $m1, $m1, $m2", "mul $m2, $m0, $m1", "xor $m0, $m1, $m2",
		"shl $m0, $m1, 3", "shr $m0, $m1, $m2", "shrs $m2, $m1, 9", "and $m1, $m0, 1", "andc $m1, $m0, $m2", "or $m2, $m0, 4",
		"cmpeq $m0, $m1, 0", "cmpne $m0, $m1, $m2", "cmpult $m1, $m0, $m1", "cmpslt $m0, $m0, 9", "min $m0, $m1, 3",
		"max $m2, $m1, $m0", "movnz $m2, $m0, $m1", "setzi $m0, 3", "zero $a2:3", "mov $a0:1, $a2:3", "mov $m1, $a1",
		"mov $a3, $a0", "ldconst $a1, 1.5", "popc $m0, $m1", "roll16 $a0, $a1, $a2",
		"f32add $a0, $a1, $a2", "f32sub $a2, $a1, $a0", "f32mul $a1, $a0, $a3", "f32div $a3, $a0, $a1", "f32max $a0, $a1, $a2",
		"f32cmplt $a2, $a0, $a1", "f32v2add $a2:3, $a1:B, $a2:3", "f32v2sub $a0:1, $a2:3, $a0:1", "f32v2mul $a0:1, $a0:1, $a2:3",
		"f32v2min $a0:1, $a0:1, $a2:3", "f16v4add $a0:1, $a0:1, $a2:3", "f32sqrt $a1, $a2",
		"f32v2mac $a0:1, $a2:3", "f32v2gina $a2:3, $a0:1, 0", "put $TAS, $a1", "f32v2axpy $a0:1, $a0:1, $a2:3",
		"ld32 $m0, $m4, 1", "ld32step $a1, $m4+=, 2", "ld32 $a2, $m4, $m5, 1", "ld64 $a0:1, $m4, 1", "ld64step $a2:3, $m4+=, 1",
		"lds8 $m1, $m4, 3", "ldb16 $a0, $m4, 1", "ld32 $m2, $m12, 0", "st32 $m1, $m12, 0", "ld32 $m15, $m4, 0",
		"st32 $a0, $m4, 1", "st32step $m1, $m4+=, 2", "st32 $a3, $m4, $m5, 1", "st64 $a0:1, $m4, 2", "st64step $a2:3, $m4+=, 1",
		"{ ld32 $a0, $m4, 2; f32add $a1, $a0, $a0 }", "call $lr, expf", "get $m0, $WSR", "1: nop", "bri 1f",
		"add $m6, $m4, 8; tapack $m6:7, $m4, $m4, $m6; ld2xst64pace $a0:3, $a0:1, $m6:7+=, $m15, 0",
		"setzi $m3, 400; 2: add $m0, $m0, $m1; brnzdec $m3, 2b",
	}
	// These may make the tiles part, or fault.
	partingSteps = []string{
		"brz $m0, 1f", "brnz $m1, 1f", "brneg $m2, 1f", "exitz $m0", "and $m6, $m0, 12; ld32 $m1, $m4, $m6, 0",
		"call $lr, __udivsi3", "mov $m0, $m4; call $lr, __st16", "get $m1, $COUNT_L", "st32 $m0, $m4, 999", "trap 1",
		"setzi $a4, 7; put $FP_CTL, $a4", "ld32 $m0, $m4, 1; add $m0, $m15, 1; ld32 $m0, $m0, 0",
	}
	gangValues = []uint32{0, 1, 0x3f800000, 0xc0490fdb, 0x00800000, 0x7f000000, 0x7fc00001, 0x80000000, 0x00400000}
)

func randomGangCode(random *rand.Rand) string {
	lines := []string{"work: ld32 $m4, $m13, 0; setzi $m5, 8"}
	for range 40 {
		steps := plainSteps
		if random.IntN(40) == 0 {
			steps = partingSteps
		}
		lines = append(lines, steps[random.IntN(len(steps))])
	}
	return strings.Join(lines, "\n") + "\n1: exitz $mzero"
}

// randomGangJob runs the code as a few ordinary vertices, as a MultiVertex, or under a supervisor.
func randomGangJob(t *testing.T, random *rand.Rand, code string) *fixture {
	kind := random.IntN(3)
	if kind == 2 {
		code = "setzi $m1, work; runall $m1, $m0, 0; sync 0; runall $m1, $m0, 0; br $lr\n" + code
	}
	r := load(t, code)
	r.job.Unchecked = random.IntN(4) == 0
	r.job.SupervisorStackTop = stacksBase
	r.job.MaxCycles = uint64(random.IntN(8) / 7 * 900)
	vertex := &r.job.Vertices[0]
	vertex.Multi = kind == 1
	vertex.Supervisor = kind == 2
	vertex.Regions = ipuchip.NewRegions([]ipuchip.Region{
		{Name: "the state", Span: ipuchip.Span{From: stateAddress, To: stateAddress + 4}},
		{Name: "data", Span: ipuchip.Span{From: dataAddress, To: dataAddress + 512}, Writable: true},
	})
	r.job.Vertices = slices.Repeat(r.job.Vertices, 1+random.IntN(7)/(1+3*kind))
	return r
}

func randomGangData(random *rand.Rand, hasOddNumbers bool) []uint32 {
	data := make([]uint32, 128)
	for i := range data {
		data[i] = 0x3f800000 + random.Uint32N(1<<25)
		if hasOddNumbers && random.IntN(4) == 0 {
			data[i] = gangValues[random.IntN(len(gangValues))]
		}
	}
	return data
}

func describeOutcome(r *fixture, result ipuchip.Result, err error) string {
	text := fmt.Sprint(result.Cycles, result.ReturnedFalse, err, r.Workers(), r.get(dataAddress, 128))
	if fault, ok := errors.AsType[*tile.Fault](err); ok {
		text += fmt.Sprint(fault.Recent, fault.Registers)
	}
	return text
}

func TestTilesRunTogetherAsTheyDoAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 150 {
		code := randomGangCode(random)
		first := randomGangJob(t, random, code)
		hasOddNumbers := random.IntN(2) == 0
		newTile := func(number int, data []uint32) *fixture {
			r := *first
			r.Tile = tile.New(r.program, number)
			r.put(stateAddress, dataAddress)
			r.put(dataAddress, data...)
			return &r
		}

		var want []string
		var gang []*fixture
		var members []tile.Member
		aloneProfile := tile.NewProfile(first.program)
		for number := range 2 + random.IntN(9) {
			data := randomGangData(random, hasOddNumbers)
			alone := newTile(number, data)
			alone.job.Profile = aloneProfile
			result, err := alone.Run(t.Context(), alone.job)
			want = append(want, describeOutcome(alone, result, err))
			gang = append(gang, newTile(number, data))
			members = append(members, tile.Member{Tile: gang[number].Tile, Vertices: first.job.Vertices})
		}
		first.job.Profile = tile.NewProfile(first.program)
		tile.RunTogether(t.Context(), members, first.job, func(member int, result ipuchip.Result, err error) {
			if got := describeOutcome(gang[member], result, err); got != want[member] {
				t.Fatalf("%s\ngives on tile %d\n%s\nand alone\n%s", code, member, got, want[member])
			}
		})
		if !slices.Equal(first.job.Profile.Counts(), aloneProfile.Counts()) {
			t.Fatalf("%s\nhas the profile\n%v\nand alone\n%v", code, first.job.Profile.Counts(), aloneProfile.Counts())
		}
	}
}

func TestTrackingAndTracingChangeNoResult(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	const setAll = ".irp r, m0, m1, m2, a0, a1, a2, a3, a4\nsetzi $\\r, 8\n.endr\nput $FP_CLR, $a0; put $TAS, $a0; st32 $m0, $m12, 0\n"
	for range 100 {
		code := strings.Replace(randomGangCode(random), "work: ", "work:\n"+setAll, 1)
		r := randomGangJob(t, random, code)
		data := randomGangData(random, true)
		run := func() string {
			r.Tile = tile.New(r.program, 0)
			r.put(stateAddress, dataAddress)
			r.put(dataAddress, data...)
			result, err := r.Run(t.Context(), r.job)
			return describeOutcome(r, result, err)
		}
		want := run()
		r.job.TrackedIssues = int64(random.IntN(3000))
		r.job.Trace = ipuchip.Trace{Worker: random.IntN(3) - 1, Lines: random.IntN(100)}
		if got := run(); got != want {
			t.Fatalf("%s\ngives\n%s\nand unwatched\n%s", code, got, want)
		}
	}
}

func TestAProgramThatReadsItsFlagsRunsAlone(t *testing.T) {
	if load(t, "get $a0, $FP_STS; exitz $mzero").program.CanRunTogether() {
		t.Error("a gang does not keep $FP_STS for each tile")
	}
}
