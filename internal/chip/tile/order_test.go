package tile_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/gctools/internal/chip/tile"
	"example.com/gctools/tileasm"
)

// racer is one step of a worker that races with the others for two words.
type racer struct {
	code   string
	issues int
	effect func(register *uint32, word *uint32) // at its first issue
}

func randomRacer(random *rand.Rand, word int) racer {
	load := func(register, word *uint32) { *register = *word }
	store := func(register, word *uint32) { *word = *register }
	wait := []int{3, 1500}[random.IntN(20)/19]
	racers := []racer{
		{fmt.Sprintf("ld32 $m1, $m13, %d", word), 1, load},
		{fmt.Sprintf("st32 $m1, $m13, %d", word), 1, store},
		{fmt.Sprintf("{ ld32 $m1, $m13, %d; f32div $a0, $a1, $a1 }", word), 3, load},
		{fmt.Sprintf("{ st32 $m1, $m13, %d; fnop }", word), 1, store},
		{"add $m1, $m1, $m0; mul $m1, $m1, 7", 2, nil},
		{"nop", 1, func(_, _ *uint32) {}},
		{fmt.Sprintf("setzi $m2, %d; 1: brnzdec $m2, 1b", wait), wait + 2, func(_, _ *uint32) {}},
	}
	return racers[random.IntN(len(racers))]
}

func TestTheWorkersOfAMultiVertexTakeTurnsOfOneIssue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		type event struct {
			racer
			issue, worker, word int
		}
		var events []event
		var lastIssue, allIssues int
		code := "get $m0, $WSR; setzi $m2, table; ld32 $m2, $m2, $m0; br $m2\n"
		for worker := range tileasm.Workers {
			code += fmt.Sprintf("worker%d:\n", worker)
			issue := 4
			for range random.IntN(40) {
				word := random.IntN(2)
				step := randomRacer(random, word)
				events = append(events, event{step, issue, worker, word})
				code += step.code + "\n"
				issue += step.issues
			}
			code += "exitz $mzero\n"
			lastIssue = max(lastIssue, issue+1)
			allIssues += issue + 1
		}
		code += ".data\ntable: .long worker0, worker1, worker2, worker3, worker4, worker5"

		slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.issue, b.issue) })
		words := []uint32{1, 2}
		var registers [tileasm.Workers]uint32
		for _, e := range events {
			if e.effect == nil {
				registers[e.worker] = (registers[e.worker] + uint32(e.worker)) * 7
				continue
			}
			e.effect(&registers[e.worker], &words[e.word])
		}

		r := load(t, code)
		r.put(stateAddress, 1, 2)
		r.job.Vertices[0].Multi = true
		r.job.Profile = tile.NewProfile(r.program)
		issues := r.run()
		var got [tileasm.Workers]uint32
		for i := range got {
			got[i] = r.Workers()[i].M[1]
		}
		profiled := 0
		for _, count := range r.job.Profile.Counts() {
			profiled += int(count.Cycles / tileasm.CyclesPerIssue)
		}
		if got != registers || !slices.Equal(r.get(stateAddress, 2), words) || issues != lastIssue || profiled != allIssues {
			t.Fatalf("got %v in %d issues (%d profiled), want %v in %d (%d), from\n%s",
				got, issues, profiled, registers, lastIssue, allIssues, code)
		}
	}
}

func TestAnEndlessLoopDoesNotHoldUpOtherWorkers(t *testing.T) {
	r := load(t, "get $m0, $WSR; 1: brz $m0, 1b; ld32 $m0, $m13, 0; trap 1")
	r.job.Vertices[0].Multi = true
	if fault := r.fault(); fault.Kind != tile.Trap || fault.Worker != 1 {
		t.Errorf("got %v", fault)
	}
}
