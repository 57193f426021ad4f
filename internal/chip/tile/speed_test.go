package tile_test

import (
	"math"
	"slices"
	"testing"

	"example.com/gctools/internal/chip/tile"
)

const incrementLoop = `
	ld32 $m0, $m13, $m15, 0
	mov $m1, $m15
1:	ld32 $m2, $m0, $m15, 0
	add $m2, $m2, 1
	st32step $m2, $m15, $m0+=, 1
	add $m1, $m1, 1
	ld32 $m2, $m13, $m15, 1
	cmpult $m2, $m1, $m2
	brnz $m2, 1b
	exitz $m15`

const floatLoop = `
	ld32 $m0, $m13, 0; ld32 $m1, $m13, 1; add $m1, $m1, -1; ldconst $a1, 1.0
1:	ld32 $a0, $m0, $m15, 0
	f32add $a0, $a0, $a1
	st32step $a0, $m15, $m0+=, 1
	brnzdec $m1, 1b
	exitz $m15`

const reductionLoop = `
	ld32 $m0, $m13, 0; ld32 $m1, $m13, 1; add $m1, $m1, -1
1:	ld32step $a1, $m15, $m0+=, 1
	f32mul $a1, $a1, $a1
	{ brnzdec $m1, 1b; f32add $a0, $a0, $a1 }
	exitz $m15`

// pairLoop applies an instruction to each 64 bits of the data, with 1.0 in every lane of $a2:3.
func pairLoop(one, instruction string) string {
	return `
	ld32 $m0, $m13, 0; ld32 $m1, $m13, 1; shr $m1, $m1, 1; add $m2, $m0, 32768
	ldconst $a2, ` + one + `; mov $a3, $a2
	.align 8
	{ rpt $m1, 1; fnop }
	{ ld64step $a0:1, $m15, $m0+=, 1; ` + instruction + ` }
	{ st64step $a4:5, $m15, $m2+=, 1; ` + instruction + ` }
	exitz $m15`
}

func BenchmarkRun(b *testing.B) {
	for _, test := range []struct {
		name, body string
		words      int
		profile    bool
	}{
		{"increment", incrementLoop, 8192, false},
		{"profiled", incrementLoop, 8192, true},
		{"float", floatLoop, 8192, false},
		{"reduction", reductionLoop, 8192, false},
		{"tiny", incrementLoop, 1, false},
		{"add", pairLoop("1.0", "f32v2add $a4:5, $a0:1, $a2:3"), 8192, false},
		{"mul", pairLoop("1.0", "f32v2mul $a4:5, $a0:1, $a2:3"), 8192, false},
		{"max", pairLoop("1.0", "f32v2max $a4:5, $a0:1, $a2:3"), 8192, false},
		{"compare", pairLoop("1.0", "f32cmplt $a4, $a0, $a2"), 8192, false},
		{"divide", pairLoop("1.0", "f32div $a4, $a0, $a2"), 8192, false},
		{"half", pairLoop("0x3c003c00", "f16v4mul $a4:5, $a0:1, $a2:3"), 8192, false},
		{"shuffle", pairLoop("1.0", "sort4x16lo $a4, $a0, $a2"), 8192, false},
	} {
		b.Run(test.name, func(b *testing.B) {
			r := load(b, test.body)
			r.put(stateAddress, dataAddress, uint32(test.words))
			r.put(dataAddress, slices.Repeat([]uint32{math.Float32bits(1.2345)}, test.words)...)
			r.job.Profile = tile.NewProfile(r.program)
			r.run()
			var instructions uint64
			for _, count := range r.job.Profile.Counts() {
				instructions += count.Runs
			}
			if !test.profile {
				r.job.Profile = nil
			}
			for b.Loop() {
				_, _ = r.Run(b.Context(), r.job)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(instructions), "ns/instruction")
		})
	}
}
