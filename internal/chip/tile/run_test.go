package tile_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/gctools/internal/chip/tile"
	"example.com/gctools/tileasm"
)

func loadHistogram(t *testing.T, options tileasm.Options) *fixture {
	text, err := os.ReadFile("../../../tileasm/testdata/histogram.S")
	if err != nil {
		t.Fatal(err)
	}
	listing, err := tileasm.Parse("histogram.S", text)
	if err != nil {
		t.Fatal(err)
	}
	linked, err := tileasm.Link([]*tileasm.Listing{listing}, []string{"Histogram"}, options)
	if err != nil {
		t.Fatal(err)
	}
	return newFixture(t, linked, "Histogram")
}

func TestCompiledCode(t *testing.T) {
	r := loadHistogram(t, tileasm.Options{Target: tileasm.IPU2, StackBytes: 136})
	random := rand.New(rand.NewPCG(5, 6))
	input := make([]uint32, 1000)
	var bins [3]uint32
	for i := range input {
		input[i] = random.Uint32()
		bins[input[i]%3] += []uint32{1, 10, 100}[input[i]%3]
	}
	r.put(dataAddress, input...)
	r.put(stateAddress, dataAddress, uint32(len(input)), stateAddress+16)
	r.job.Profile = tile.NewProfile(r.program)
	issues := r.run()
	wantBins := []uint32{bins[0] | bins[1]<<16, bins[2]}
	if got := r.get(stateAddress+16, 2); !slices.Equal(got, wantBins) {
		t.Errorf("the bins are %x, want %x", got, wantBins)
	}
	var profiled uint64
	for _, count := range r.job.Profile.Counts() {
		profiled += count.Cycles
	}
	if profiled != uint64(issues)*tileasm.CyclesPerIssue {
		t.Errorf("the profile has %d cycles, and the run took %d issues", profiled, issues)
	}

	fault := loadHistogram(t, tileasm.Options{Target: tileasm.IPU2, StackBytes: 128}).fault()
	want := `worker 0, vertex "Histogram": stack overflow: it needs at least 136 bytes of stack, and has 128, ` +
		`at histogram.S:39 (histogram.cpp:8:0): "add $m11, $m11, -136" (pc 0x4c010)`
	if fault.Error() != want {
		t.Errorf("got  %v\nwant %s", fault, want)
	}
}

func TestTiming(t *testing.T) {
	for code, want := range map[string]int{
		"nop; fnop":                                       2,
		"{ nop; fnop }":                                   1,
		"ldconst $m0, 0x12345678":                         2,
		"ldconst $m0, 0x12300000":                         2,
		"f32div $a0, $a0, $a0":                            3,
		"f32sqrt $a0, $a0; f32ln $a0, $a0":                11,
		"{ bri 1f; f32oorx $a0, $a0 }; 1:":                4,
		"nop; .align 16":                                  4,
		"bri 1f; nop; nop; 1:":                            1,
		"setzi $m0, 9; 1: brnzdec $m0, 1b":                11,
		"{ rpt 100, 0; fnop }; {nop; fnop}":               101,
		"{ rpt 0, 0; fnop }; {nop; fnop}":                 1,
		"setzi $m1, 1; call $lr, __udivsi3":               272,
		"mov $m0, $m13; setzi $m2, 400; call $lr, memset": 3 + 10 + 100,
	} {
		if got := load(t, code+"; exitz $mzero").run() - 1; got != want {
			t.Errorf("%q takes %d issues, want %d", code, got, want)
		}
	}
}

// countdown runs for three issues more than the first word of its state, and stores the worker's number in the
// second.
const countdown = "ld32 $m0, $m13, 0; get $m1, $WSR; st32 $m1, $m13, 1; add $m0, $m0, -3; 1: brnzdec $m0, 1b; exitz $mzero"

func TestVerticesGoToTheFirstFreeWorker(t *testing.T) {
	r := load(t, countdown)
	entry := r.job.Vertices[0].Entry
	r.job.Vertices = nil
	for i, issues := range []uint32{9000, 3000, 5000, 2000, 7000, 8000, 6000, 7000} {
		r.put(stateAddress+8*uint32(i), issues-3)
		r.job.Vertices = append(r.job.Vertices, tile.Vertex{Name: fmt.Sprint(i), Entry: entry, State: stateAddress + 8*uint32(i)})
	}
	if got := r.run(); got != 3000+7000 {
		t.Errorf("the job took %d issues", got)
	}
	if state := r.get(stateAddress, 16); state[13] != 3 || state[15] != 1 {
		t.Errorf("the last two vertices ran on workers %d and %d", state[13], state[15])
	}
	if worker := r.Workers()[1]; worker.Status != tile.Done || worker.Vertex != "7" || worker.M[12] != r.job.StackTops[1] {
		t.Errorf("worker 1 is %+v", worker)
	}

	// A MultiVertex waits for every worker, and what follows waits for it.
	r.job.Vertices = r.job.Vertices[:4]
	r.job.Vertices[2].Multi = true
	if got := r.run(); got != 9000+5000+2000 {
		t.Errorf("with a MultiVertex the job took %d issues", got)
	}
}

func TestWorkersCanWaitForEachOther(t *testing.T) {
	// They take turns from the last to the first, and each appends its number.
	r := load(t, `get $m0, $WSR; and $m0, $m0, 7
	1:	ld32 $m1, $m13, 0; cmpeq $m2, $m1, $m0; brz $m2, 1b
		ld32 $m2, $m13, 1; shl $m2, $m2, 4; add $m2, $m2, $m0; st32 $m2, $m13, 1
		add $m1, $m1, -1; st32 $m1, $m13, 0; exitz $mzero`)
	r.put(stateAddress, 5)
	r.job.Vertices[0].Multi = true
	r.run()
	if got := r.get(stateAddress+4, 1)[0]; got != 0x543210 {
		t.Errorf("the order was %x", got)
	}
}

func TestFaults(t *testing.T) {
	for _, test := range []struct {
		code   string // the fault is on its last line
		kind   tile.FaultKind
		detail string
	}{
		{"ld32 $m0, $m15, 0", tile.BadAddress, "a 32-bit load from 0x0, outside tile memory (0x4c000 to 0xe7fff)"},
		{"setzi $m0, 0xe8000\nldz8 $m0, $m0, 0", tile.BadAddress, "an 8-bit load from 0xe8000, outside"},
		{"setzi $m0, 0x4bff8\nst64 $a0:1, $m0, 0", tile.BadAddress, "a 64-bit store to 0x4bff8, outside"},
		{"ld32 $m0, $m13, 0; or $m0, $m13, 0x100000\nld32 $m0, $m0, 0", tile.BadAddress, "load from 0x190000, outside"},
		{"ld32 $m0, $m13, 0; add $m0, $m13, 4\nld64step $a0:1, $m0+=, 1", tile.BadAddress, "0x90004, which is not a multiple of 8"},
		{"ld32 $m0, $m13, 0; add $m0, $m13, 1\nldb16 $a0, $m0, 0", tile.BadAddress, "not a multiple of 2"},
		{"add $m0, $m13, 1\ncall $lr, __st16", tile.BadAddress, "in __st16, a 16-bit store to 0x90001"},
		{"mov $m0, $m13; add $m2, $m15, -1\n{ call $lr, memset; fnop }", tile.BadAddress, "in memset, 4294967295 bytes at"},
		{"mov $m0, $m13; setzi $m2, 4\ncall $lr, memcpy", tile.BadAddress, "in memcpy, 4 bytes at 0x0"},
		{"call $lr, __divsi3", tile.BadOperand, "division by zero"},
		{"setzi $m0, 65536; nop\n{ rpt $m0, 0; fnop }; { nop; fnop }", tile.BadOperand, "the largest rpt count is 65535 on ipu2, not 65536"},
		{"br $m13", tile.BadPC, "a jump to 0x90000"},
		{"{ nop; fnop }\nbri . - 4", tile.BadPC, "where no instruction starts"},
		{"nop\nnop", tile.BadPC, "ran past the end"},
		{"setzi $m0, 1f; add $m0, $m0, 4; br $m0; 1: exitz $m15\nfrob", tile.InvalidInstruction, "not a known instruction"},
		{"add $m0, $m13, 8\nld128 $a0:3, $m0, 0", tile.BadAddress, "0x90008, which is not a multiple of 16 in interleaved"},
		{"setzi $m0, 0x70000\nld128step $a0:3, $m0+=, 1", tile.BadAddress, "`interleaved: true`"},
		{"tapack $m0:1, $m13, $m13, $m13\nldst64pace $a0:1, $a2:3, $m0:1+=, $m15, 0", tile.BadOperand, "loads and stores one"},
		{"setzi $m2, 0x3ff\nst64pace $a0:1, $m0:1+=, $m2, 1", tile.BadOperand, "out of its 21 bits"},
		{"sync 0", tile.InvalidInstruction, "only the supervisor has this sync"},
		{"setzi $m0, 1f; br $m0; .supervisor\n1: get $m0, $FP_ICTL", tile.InvalidInstruction, "only the supervisor has this get"},
		{"trap 1", tile.Trap, "breakpoint"},
		{"call $lr, abort", tile.Trap, "in abort"},
		{"setzi $a0, 7; put $FP_CTL, $a0; ldconst $a0, 1.0e30\nf32mul $a0, $a0, $a0", tile.FloatException, "overflow"},
		{"brz $m15, _stackoverflow", tile.StackOverflow, "more than its 1024 bytes"},
		{"mov $sp, $m12; bri 1f\n1: add $sp, $sp, -16; call $lr, 1b", tile.StackOverflow, "at least 1040 bytes"},
	} {
		r := load(t, test.code)
		fault := r.fault()
		if fault.Kind != test.kind || !strings.Contains(fault.Detail, test.detail) || fault.At.Line != 1+strings.Count(test.code, "\n") {
			t.Errorf("%q: %v; want %s: %s", test.code, fault, test.kind, test.detail)
		}
		if state := r.Workers()[0]; state.Status != tile.Faulted || state.Kind != test.kind || state.PC != fault.At.Address {
			t.Errorf("%q leaves the worker as %+v", test.code, state)
		}
	}
}

func TestAFaultShowsTheRegistersBeforeTheInstruction(t *testing.T) {
	fault := load(t, "setzi $m1, 2; ldconst $a7, 1.5; ld32step $a7, $m1+=, 1").fault()
	for _, want := range []string{"$m1  0x00000002", "$m13 0x00090000", "$a7  0x3fc00000  (1.5)"} {
		if !strings.Contains(fault.Registers.String(), want) {
			t.Errorf("no %q in\n%v", want, fault.Registers)
		}
	}
}

func TestEntryWithoutAnInstruction(t *testing.T) {
	r := load(t, "exitz $mzero")
	r.job.Vertices[0].Entry++
	if fault := r.fault(); fault.Kind != tile.BadPC || fault.At != nil {
		t.Errorf("got %v", fault)
	}
}

func TestCycleLimit(t *testing.T) {
	r := load(t, countdown)
	r.put(stateAddress, 5000-3)
	r.job.MaxCycles = 5000 * tileasm.CyclesPerIssue
	r.run()
	r.job.MaxCycles--
	if fault := r.fault(); fault.Kind != tile.CycleLimit {
		t.Errorf("got %v", fault)
	}

	r = load(t, "nop\n1: bri 1b")
	r.job.MaxCycles = 100_000
	r.job.Vertices[0].Multi = true
	if fault := r.fault(); fault.Kind != tile.CycleLimit || fault.At.Line != 2 || r.Workers()[5].Status != tile.Running {
		t.Errorf("got %v, and worker 5 is %v", fault, r.Workers()[5].Status)
	}
}

// cancelAfterChecks is a context that is cancelled after three calls of Err.
type cancelAfterChecks struct {
	context.Context
	checks int
}

func (c *cancelAfterChecks) Err() error {
	c.checks++
	if c.checks > 3 {
		return context.Canceled
	}
	return nil
}

func TestEveryEndlessLoopCanBeCancelled(t *testing.T) {
	for _, code := range []string{
		"1: bri 1b", "setzi $m0, 1f; 1: br $m0", "1: call $m0, 1b", "setzi $lr, sinf; br $lr",
		"1: get $m0, $COUNT_L; bri 1b", "1: { rpt 4095, 0; fnop }; { nop; fnop }; bri 1b",
	} {
		r := load(t, code)
		if result, err := r.Run(&cancelAfterChecks{Context: t.Context()}, r.job); !errors.Is(err, context.Canceled) || result.Cycles == 0 {
			t.Errorf("%q ends after %d cycles with %v", code, result.Cycles, err)
		}
	}
}

func TestProfile(t *testing.T) {
	r := load(t, `setzi $m0, 2; nop
	1:	{ rpt 10, 0; fnop }
		{ ld32 $a0, $m13, 0; f32div $a1, $a0, $a0 }
		brz $m0, 2f
		nop
	2:	brnzdec $m0, 1b
		exitz $mzero`)
	total := tile.NewProfile(r.program)
	var mutex sync.Mutex
	var group sync.WaitGroup
	for range 2 { // tiles share nothing but the program
		group.Go(func() {
			job := r.job
			job.Profile = tile.NewProfile(r.program)
			if _, err := tile.New(r.program, 0).Run(t.Context(), job); err != nil {
				t.Error(err)
			}
			mutex.Lock()
			defer mutex.Unlock()
			total.Add(job.Profile)
		})
	}
	group.Wait()
	want := []tile.Count{{2, 12}, {2, 12}, {6, 36}, {6, 0}, {60, 1080}, {60, 0}, {6, 36}, {4, 24}, {6, 36}, {2, 12}}
	if got := total.Counts(); !slices.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestMemoryIsSparse(t *testing.T) {
	target := tileasm.IPU1
	memory := tile.NewMemory(target)
	mirror := make([]byte, target.MemoryBytes)
	random := rand.New(rand.NewPCG(7, 8))
	for range 10 {
		data := bytes.Repeat([]byte{byte(1 + random.IntN(255))}, random.IntN(5000))
		offset := random.Uint32N(target.MemoryBytes - 5000)
		if err := memory.Write(target.MemoryBase+offset, data); err != nil {
			t.Fatal(err)
		}
		copy(mirror[offset:], data)
	}
	read := bytes.Repeat([]byte{0xff}, len(mirror))
	if err := memory.Read(target.MemoryBase, read); err != nil || !bytes.Equal(read, mirror) {
		t.Errorf("memory does not read back as written: %v", err)
	}
	saved := make([]byte, len(mirror))
	size := 0
	for address, data := range memory.Populated() {
		size += copy(saved[address-target.MemoryBase:], data)
	}
	if !bytes.Equal(saved, mirror) || size > len(mirror)/3 {
		t.Errorf("%d bytes are populated; equal to what was written: %v", size, bytes.Equal(saved, mirror))
	}
	for _, address := range []uint32{target.MemoryBase - 1, target.MemoryEnd() - 1, 0xffffffff} {
		if memory.Write(address, []byte{1, 2}) == nil || memory.Read(address, make([]byte, 2)) == nil {
			t.Errorf("two bytes at %#x were accepted", address)
		}
	}
}

// FuzzRun checks that any program that links ends in success or a Fault, gives the same result each time, and has
// a profile that matches its cycles.
func FuzzRun(f *testing.F) {
	for _, test := range instructionCases {
		f.Add("mov $m1, $m13; " + strings.Split(test, " | ")[1] + "; exitz $m15")
	}
	f.Fuzz(func(t *testing.T, code string) {
		listing, err := tileasm.Parse("v.S", []byte("__runCodelet_V: "+code))
		if err != nil {
			return
		}
		linked, err := tileasm.Link([]*tileasm.Listing{listing}, []string{"V"}, tileasm.Options{Target: tileasm.IPU2})
		if err != nil {
			return
		}
		var outcomes [2]string
		for i := range outcomes {
			r := newFixture(t, linked, "V")
			r.job.MaxCycles = 20_000
			r.job.Profile = tile.NewProfile(r.program)
			result, err := r.Run(t.Context(), r.job)
			cycles := result.Cycles
			if _, isFault := errors.AsType[*tile.Fault](err); err != nil && !isFault {
				t.Fatal(err)
			}
			var profiled uint64
			for _, count := range r.job.Profile.Counts() {
				profiled += count.Cycles
			}
			if err == nil && profiled != cycles || profiled > 2*cycles {
				t.Errorf("the profile has %d cycles, and the run took %d: %v", profiled, cycles, err)
			}
			outcomes[i] = fmt.Sprint(cycles, err, r.Workers())
		}
		if outcomes[0] != outcomes[1] {
			t.Errorf("two runs differ:\n%s\n%s", outcomes[0], outcomes[1])
		}
	})
}
