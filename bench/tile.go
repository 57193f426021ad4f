package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/internal/chip/tile"
	"example.com/gctools/tileasm"
)

// benchTile times the interpreter alone, on one core, with the memory checks on.
func benchTile(b *bench) {
	var kernels []*kernel
	for _, source := range kernelSources {
		kernels = append(kernels, newKernel(source, false))
	}
	ordinary := kernels[0]
	profiled := newKernel(ordinary.kernelSource, false)
	profiled.job.Profile = tile.NewProfile(profiled.program)
	shared := ordinary.kernelSource
	shared.loop = sharedIncrementLoop
	multi := newKernel(shared, true)

	// They take turns, so that noise affects all of them equally.
	vector := make([]uint32, kernelWords)
	var plainSamples []time.Duration
	for range 1001 {
		start := time.Now()
		increment(vector)
		plainSamples = append(plainSamples, time.Since(start))
		for _, k := range append(slices.Clip(kernels), profiled, multi) {
			k.sample()
		}
	}
	plain := figure{float64(median(plainSamples)) / kernelWords, "ns"}

	b.report("An element of the seven-instruction increment loop", ordinary.each(kernelWords)).
		against("plain Go", plain).atMost(22)
	b.report("The same, profiled", profiled.each(kernelWords))
	for _, k := range kernels[1:] {
		b.report("An instruction: "+k.name, k.each(k.instructions))
	}
	b.report("An instruction: increment as a MultiVertex", multi.each(multi.instructions))
}

type kernel struct {
	kernelSource
	program      *tile.Program
	tile         *tile.Tile
	job          tile.Job
	vector       uint32 // its address
	initial      []byte // its contents before a run
	instructions int    // that one run executes
	samples      []time.Duration
}

// newKernel loads a loop on to a tile, and runs it once to check it and to count its instructions.
func newKernel(source kernelSource, multi bool) *kernel {
	text := "__runCodelet_K: ld32 $m0, $m13, 0; ld32 $m1, $m13, 1" + source.loop + "\nexitz $mzero"
	listing, err := tileasm.Parse(source.name, []byte(text))
	check(err)
	linked, err := tileasm.Link([]*tileasm.Listing{listing}, []string{"K"}, tileasm.Options{Target: tileasm.IPU2})
	check(err)
	k := &kernel{kernelSource: source, program: tile.Prepare(linked)}
	k.tile = tile.New(k.program, 0)

	state := linked.End()
	for i := range k.job.StackTops {
		k.job.StackTops[i] = state + linked.StackBytes
		state += linked.StackBytes + tileasm.ScratchBytes
	}
	k.vector = state + 8
	check(k.tile.Write(state, wordBytes([]uint32{k.vector, kernelWords})))
	regions := ipuchip.NewRegions([]ipuchip.Region{
		{Name: "the vertex state", Span: ipuchip.Span{From: state, To: k.vector}},
		{Name: "the vector", Span: ipuchip.Span{From: k.vector, To: k.vector + 4*kernelWords}, Writable: true},
	})
	k.job.Vertices = []tile.Vertex{{Entry: linked.Entries["K"], State: state, Multi: multi, Regions: regions}}

	words := make([]uint32, kernelWords)
	for i := range words {
		words[i] = source.input(i)
	}
	k.initial = wordBytes(words)
	k.job.Profile = tile.NewProfile(k.program)
	k.sample()
	for _, count := range k.job.Profile.Counts() {
		k.instructions += int(count.Runs)
	}
	k.job.Profile = nil
	k.samples = nil

	result := make([]byte, len(k.initial))
	check(k.tile.Read(k.vector, result))
	source.reference(words)
	if !bytes.Equal(result, wordBytes(words)) {
		check(fmt.Errorf("the %s loop gave a different result from plain Go", source.name))
	}
	return k
}

func wordBytes(words []uint32) []byte {
	data, err := binary.Append(nil, binary.LittleEndian, words)
	check(err)
	return data
}

// sample times one run on the initial vector.
func (k *kernel) sample() {
	check(k.tile.Write(k.vector, k.initial))
	start := time.Now()
	_, err := k.tile.Run(context.Background(), k.job)
	k.samples = append(k.samples, time.Since(start))
	check(err)
}

// each returns the median time of a run, divided by count.
func (k *kernel) each(count int) figure {
	return figure{float64(median(k.samples)) / float64(count), "ns"}
}
