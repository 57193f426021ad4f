package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"time"

	"example.com/gctools/internal/tile"
	"example.com/gctools/tileasm"
)

// Each kernel adds 1 to the elements of a vector, whose pointer is in $m0 and whose count of words is in $m1.
const (
	kernelWords = 8192

	incrementKernel = `
	1:	ld32 $m2, $m0, $m15, 0
		add $m2, $m2, 1
		st32step $m2, $m15, $m0+=, 1
		add $m3, $m3, 1
		ld32 $m2, $m13, $m15, 1
		cmpult $m2, $m3, $m2
		brnz $m2, 1b`
	floatKernel = `
		ldconst $a1, 1.0
	1:	ld32 $a0, $m0, $m15, 0
		f32add $a0, $a0, $a1
		st32step $a0, $m15, $m0+=, 1
		add $m3, $m3, 1
		ld32 $m2, $m13, $m15, 1
		cmpult $m2, $m3, $m2
		brnz $m2, 1b`
	vectorKernel = `
		ldconst $a2, %s; mov $a3, $a2; shr $m1, $m1, 1; add $m1, $m1, -1
	1:	ld64 $a0:1, $m0, $m15, 0
		%s $a0:1, $a0:1, $a2:3
		st64step $a0:1, $m15, $m0+=, 1
		brnzdec $m1, 1b`
	bundledKernel = `
		ldconst $a2, 1.0; shr $m1, $m1, 1; mov $m2, $m0
		ld64step $a0:1, $m15, $m0+=, 1
		.align 8
		{ rpt $m1, 1; fnop }
		{ ld64step $a0:1, $m15, $m0+=, 1; f32v2add $a4:5, $a2:B, $a0:1 }
		{ st64step $a4:5, $m15, $m2+=, 1; fnop }`
)

// benchTile times the interpreter alone, on one core.
func benchTile(*bench) {
	data := make([]uint32, kernelWords)
	kernels := []*kernel{
		newKernel("increment", incrementKernel),
		newKernel("float", floatKernel),
		newKernel("float2", fmt.Sprintf(vectorKernel, "1.0", "f32v2add")),
		newKernel("half4", fmt.Sprintf(vectorKernel, "0x3c003c00", "f16v4add")),
		newKernel("bundled float2", bundledKernel),
	}
	profiled := newKernel("profiled", incrementKernel)
	profiled.job.Profile = tile.NewProfile(profiled.program)

	// They take turns, so that noise affects all of them equally.
	work := []func(){func() { increment(data) }, profiled.run}
	for _, k := range kernels {
		work = append(work, k.run)
	}
	samples := make([][]time.Duration, len(work))
	for range 1001 {
		for i, f := range work {
			start := time.Now()
			f()
			samples[i] = append(samples[i], time.Since(start))
		}
	}
	each := func(i, count int) figure { return figure{float64(median(samples[i])) / float64(count), "ns"} }

	reportRatio("Seven-instruction increment loop, an element", each(2, kernelWords), "plain Go", each(0, kernelWords), 40)
	for i, k := range kernels[1:] {
		reportRatio("A "+k.name+" loop, an instruction", each(3+i, k.instructions),
			"the increment loop", each(2, kernels[0].instructions), 1)
	}
	reportRatio("The increment loop with counts for the profiler", each(1, kernelWords), "without", each(2, kernelWords), 1.3)
}

//go:noinline
func increment(data []uint32) {
	for i := range data {
		data[i]++
	}
}

type kernel struct {
	name         string
	program      *tile.Program
	tile         *tile.Tile
	job          tile.Job
	instructions int // that one run executes
}

// newKernel loads a loop on to a tile, and runs it once to check it and to count its instructions.
func newKernel(name, loop string) *kernel {
	text := "__runCodelet_K: ld32 $m0, $m13, 0; ld32 $m1, $m13, 1" + loop + "\nexitz $mzero"
	listing, err := tileasm.Parse(name, []byte(text))
	check(err)
	linked, err := tileasm.Link([]*tileasm.Listing{listing}, []string{"K"}, tileasm.Options{Target: tileasm.IPU2})
	check(err)
	k := &kernel{name: name, program: tile.Prepare(linked)}
	k.tile = tile.New(k.program)

	state := linked.End()
	vector := linked.End() + 8
	fields, err := binary.Append(nil, binary.LittleEndian, []uint32{vector, kernelWords})
	check(err)
	check(k.tile.Write(state, fields))
	profile := tile.NewProfile(k.program)
	k.job = tile.Job{Vertices: []tile.Vertex{{Entry: linked.Entries["K"], State: state}}, Profile: profile}
	k.run()
	k.job.Profile = nil
	for _, count := range profile.Counts() {
		k.instructions += int(count.Runs)
	}

	result := make([]byte, 4*kernelWords)
	check(k.tile.Read(vector, result))
	if first := result[:4]; bytes.Equal(first, make([]byte, 4)) || !bytes.Equal(result, bytes.Repeat(first, kernelWords)) {
		check(fmt.Errorf("the %s loop did not add to every element", name))
	}
	return k
}

func (k *kernel) run() {
	_, err := k.tile.Run(context.Background(), k.job)
	check(err)
}
