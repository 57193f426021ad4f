package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/x448/float16"
)

// kernelWords is the length of the vector that each kernel works on, in place.
const kernelWords = 8192

// kernelSource is a loop for one worker. It starts with the vector's pointer in $m0 and its count of words in $m1. The
// vertex state holds the same two values.
type kernelSource struct {
	name      string
	loop      string
	input     func(i int) uint32
	reference func(vector []uint32) // does the same on the host
}

var kernelSources = []kernelSource{
	{"increment", incrementLoop, integers, increment},
	{"float", floatLoop, floats, incrementFloats},
	{"float2", fmt.Sprintf(vectorLoop, "1.0", "f32v2add"), floats, incrementFloats},
	{"half4", fmt.Sprintf(vectorLoop, "0x3c003c00", "f16v4add"), halves, incrementHalves},
	{"bundled float2", bundledLoop, floats, incrementFloats},
	{"stencil", stencilLoop, floats, stencil},
	{"reduction", reductionLoop, floats, sumSquares},
	{"branchy integer", branchyLoop, scrambled, collatzStep},
}

func integers(i int) uint32 { return uint32(i) }
func floats(i int) uint32   { return math.Float32bits(float32(i % 100)) }
func halves(i int) uint32   { return uint32(i) * 2654435761 & 0x3fff3fff }

// scrambled gives numbers that follow no pattern that a branch predictor could learn from a few of them.
func scrambled(i int) uint32 { return uint32(i*i) * 2654435761 >> 20 }

const incrementLoop = `
1:	ld32 $m2, $m0, $m15, 0
	add $m2, $m2, 1
	st32step $m2, $m15, $m0+=, 1
	add $m3, $m3, 1
	ld32 $m2, $m13, $m15, 1
	cmpult $m2, $m3, $m2
	brnz $m2, 1b`

//go:noinline
func increment(vector []uint32) {
	for i := range vector {
		vector[i]++
	}
}

const floatLoop = `
	ldconst $a1, 1.0
1:	ld32 $a0, $m0, $m15, 0
	f32add $a0, $a0, $a1
	st32step $a0, $m15, $m0+=, 1
	add $m3, $m3, 1
	ld32 $m2, $m13, $m15, 1
	cmpult $m2, $m3, $m2
	brnz $m2, 1b`

const vectorLoop = `
	ldconst $a2, %s; mov $a3, $a2; shr $m1, $m1, 1; add $m1, $m1, -1
1:	ld64 $a0:1, $m0, $m15, 0
	%s $a0:1, $a0:1, $a2:3
	st64step $a0:1, $m15, $m0+=, 1
	brnzdec $m1, 1b`

const bundledLoop = `
	ldconst $a2, 1.0; shr $m1, $m1, 1; mov $m2, $m0
	ld64step $a0:1, $m15, $m0+=, 1
	.align 8
	{ rpt $m1, 1; fnop }
	{ ld64step $a0:1, $m15, $m0+=, 1; f32v2add $a4:5, $a2:B, $a0:1 }
	{ st64step $a4:5, $m15, $m2+=, 1; fnop }`

func incrementFloats(vector []uint32) {
	for i, word := range vector {
		vector[i] = math.Float32bits(math.Float32frombits(word) + 1)
	}
}

func incrementHalves(vector []uint32) {
	plusOne := func(bits uint32) uint32 {
		return uint32(float16.Fromfloat32(float16.Frombits(uint16(bits)).Float32() + 1).Bits())
	}
	for i, word := range vector {
		vector[i] = plusOne(word) | plusOne(word>>16)<<16
	}
}

// stencilLoop replaces each element by the mean of its four neighbours, in rows of 32.
const stencilLoop = `
	add $m11, $m12, -8
	add $m1, $m1, -32
	st32 $m1, $m11, $m15, 1
	setzi $m3, 32
	or $a4, $a15, 1048576000
1:	shl $m4, $m3, 2
	add $m4, $m0, $m4
	add $m5, $m4, -128
	ld32 $a0, $m5, $m15, 0
	ld32 $a1, $m4, $m15, 32
	{ ld32 $a1, $m5, $m15, 31; f32add $a0, $a0, $a1 }
	{ ld32 $a1, $m4, $m15, 1; f32add $a0, $a0, $a1 }
	{ add $m3, $m3, 1; f32add $a0, $a0, $a1 }
	{ ld32 $m2, $m11, $m15, 1; f32mul $a0, $a0, $a4 }
	st32 $a0, $m4, $m15, 0
	cmpult $m2, $m3, $m2
	brnz $m2, 1b`

func stencil(vector []uint32) {
	at := func(i int) float32 { return math.Float32frombits(vector[i]) }
	for i := 32; i < len(vector)-32; i++ {
		vector[i] = math.Float32bits((at(i-32) + at(i+32) + at(i-1) + at(i+1)) * 0.25)
	}
}

// reductionLoop stores the sum of the squares in the first element, and the maximum in the second.
const reductionLoop = `
	mov $m2, $m0
	add $m1, $m1, -1
1:	ld32step $a1, $m15, $m2+=, 1
	f32mul $a2, $a1, $a1
	f32max $a3, $a3, $a1
	{ brnzdec $m1, 1b; f32add $a0, $a0, $a2 }
	st32 $a0, $m0, $m15, 0
	st32 $a3, $m0, $m15, 1`

func sumSquares(vector []uint32) {
	largest := slices.Max(vector) // positive floats have the order of their bits
	var sum float32
	for _, word := range vector {
		x := math.Float32frombits(word)
		sum += float32(x * x)
	}
	vector[0] = math.Float32bits(sum)
	vector[1] = largest
}

// branchyLoop halves the even elements. It takes each odd one to 3n+1, or to n+1001 if it is small.
const branchyLoop = `
	mov $m3, $m15
	bri 3f
1:	shr $m2, $m2, 1
2:	stm32 $m2, $m0, $m3
	add $m3, $m3, 1
	cmpeq $m4, $m3, $m1
	brnz $m4, 5f
3:	ld32 $m2, $m0, $m15, $m3
	and $m4, $m2, 1
	brz $m4, 1b
	cmpslt $m4, $m2, 1000
	brnz $m4, 4f
	mul $m2, $m2, 3
	add $m2, $m2, 1
	and $m2, $m2, 4095
	bri 2b
4:	add $m2, $m2, 1001
	bri 2b
5:`

func collatzStep(vector []uint32) {
	for i, n := range vector {
		switch {
		case n%2 == 0:
			vector[i] = n / 2
		case n < 1000:
			vector[i] = n + 1001
		default:
			vector[i] = (3*n + 1) % 4096
		}
	}
}

// sharedIncrementLoop is the increment loop as a MultiVertex writes it: each worker takes every sixth element.
const sharedIncrementLoop = `
	get $m3, $WSR
	and $m3, $m3, 7
	shl $m2, $m3, 2
	add $m0, $m0, $m2
1:	ld32 $m2, $m0, $m15, 0
	add $m2, $m2, 1
	st32step $m2, $m15, $m0+=, 6
	add $m3, $m3, 6
	ld32 $m2, $m13, $m15, 1
	cmpult $m2, $m3, $m2
	brnz $m2, 1b`
