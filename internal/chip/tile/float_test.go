package tile_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/x448/float16"
)

func toHalf(x float32) uint16 { return float16.Fromfloat32(x).Bits() }

// applyToPairs runs an instruction from $a0:1 and $a2:3 to $a4:5 on each four words of input.
func applyToPairs(t *testing.T, instruction string, input []uint32) []uint32 {
	r := load(t, `ld32 $m0, $m13, 0; ld32 $m1, $m13, 1; mov $m2, $m0; bri 2f
	1:	ld64step $a0:1, $m0+=, 1; ld64step $a2:3, $m0+=, 1; `+instruction+`; st64step $a4:5, $m2+=, 1
	2:	brnzdec $m1, 1b; exitz $mzero`)
	r.put(stateAddress, dataAddress, uint32(len(input)/4))
	r.put(dataAddress, input...)
	r.run()
	return r.get(dataAddress, len(input)/2)
}

// The interpreter uses the host's arithmetic for ordinary numbers and a slow path for the rest. The two must agree
// at the boundary, so most of these inputs are near zero, the subnormals and infinity.
func TestSinglesAgainstTheHost(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	input := make([]uint32, 40_000)
	for i := range input {
		exponent := []uint32{0, 0, 1, 2, 24, 30, 31, 32, 63, 64, 126, 127, 128, 190, 254, 255}[random.IntN(16)]
		fraction := []uint32{0, 0, 1, 1<<23 - 1, random.Uint32N(1 << 23)}[random.IntN(5)]
		input[i] = random.Uint32N(2)<<31 | exponent<<23 | fraction
	}
	flush := func(x float32) float32 {
		if math.Abs(float64(x)) < 0x1p-126 {
			return x * 0
		}
		return x
	}
	number := func(pick func(x, y float32) float32) func(x, y float32) float32 {
		return func(x, y float32) float32 {
			if math.IsNaN(float64(x)) {
				return y
			}
			if math.IsNaN(float64(y)) {
				return x
			}
			return pick(x, y)
		}
	}
	for name, reference := range map[string]func(x, y float32) float32{
		"add": func(x, y float32) float32 { return x + y },
		"sub": func(x, y float32) float32 { return x - y },
		"mul": func(x, y float32) float32 { return x * y },
		"div": func(x, y float32) float32 { return x / y },
		"min": number(func(x, y float32) float32 { return min(x, y) }),
		"max": number(func(x, y float32) float32 { return max(x, y) }),
	} {
		forms := []string{"f32" + name + " $a4, $a0, $a2; f32" + name + " $a5, $a1, $a3"}
		if name != "div" {
			forms = append(forms, "f32v2"+name+" $a4:5, $a0:1, $a2:3")
		}
		for _, form := range forms {
			for i, got := range applyToPairs(t, form, input) {
				x := input[i/2*4+i%2]
				y := input[i/2*4+i%2+2]
				result := flush(reference(flush(math.Float32frombits(x)), flush(math.Float32frombits(y))))
				want := math.Float32bits(result)
				if math.IsNaN(float64(result)) {
					want = 0x7fc00000
				}
				if got != want {
					t.Fatalf("%s of %#x and %#x is %#x, want %#x", form, x, y, got, want)
				}
			}
		}
	}
}

func TestHalvesAgainstTheHost(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	input := make([]uint32, 80_000)
	for i := range input {
		input[i] = random.Uint32()
		if i < len(input)/2 {
			input[i] &= 0xbfffbfff // below 2, so that sums cancel and products come out subnormal
		}
	}
	for name, reference := range map[string]func(x, y float32) float32{
		"add": func(x, y float32) float32 { return x + y },
		"sub": func(x, y float32) float32 { return x - y },
		"mul": func(x, y float32) float32 { return x * y },
	} {
		for _, form := range []string{
			"f16v4" + name + " $a4:5, $a0:1, $a2:3", "f16v2" + name + " $a4, $a0, $a2; f16v2" + name + " $a5, $a1, $a3",
		} {
			for i, word := range applyToPairs(t, form, input) {
				for _, shift := range []int{0, 16} {
					x := float16.Float16(input[i/2*4+i%2] >> shift)
					y := float16.Float16(input[i/2*4+i%2+2] >> shift)
					result := reference(x.Float32(), y.Float32())
					want := toHalf(result)
					if math.IsNaN(float64(result)) {
						want = 0x7e00
					} else if !math.IsInf(float64(result), 0) {
						want = toHalf(max(-65504, min(65504, result)))
					}
					if got := uint16(word >> shift); got != want {
						t.Fatalf("%s of %#x and %#x is %#x, want %#x", form, x.Bits(), y.Bits(), got, want)
					}
				}
			}
		}
	}
}
