package tile_test

import (
	"slices"
	"strings"
	"testing"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/internal/chip/tile"
	"example.com/gctools/tileasm"
)

// loadSupervised makes a tracked supervisor vertex, whose state points to six words of output.
func loadSupervised(tb testing.TB, supervisorCode, workerCode string) *fixture {
	r := load(tb, supervisorCode+"\nwork: "+workerCode)
	r.put(stateAddress, dataAddress)
	r.job.Unchecked = false
	r.job.TrackedIssues = 1 << 20
	r.job.SupervisorStackTop = stacksBase
	r.job.Vertices[0].Supervisor = true
	r.job.Vertices[0].Regions = ipuchip.NewRegions([]ipuchip.Region{
		{Name: "the state", Span: ipuchip.Span{From: stateAddress, To: stateAddress + 4}},
		{
			Name: "output", Span: ipuchip.Span{From: dataAddress, To: dataAddress + 24},
			Writable: true, Role: ipuchip.TensorRole, Base: dataAddress,
		},
	})
	return r
}

const storeForWorker = "ld32 $m0, $m13, 0; get $m1, $WSR; stm32 $m2, $m0, $m1; exitz $mzero"

func TestWorkersKeepTheirRegistersFromOneLaunchToTheNext(t *testing.T) {
	r := loadSupervised(t, `add $sp, $sp, -8; ld32 $m0, $m0, 0; st32 $m0, $sp, 0
		setzi $m1, work; runall $m1, $sp, 0; sync 0
		setzi $m1, more; runall $m1, $sp, 0; sync 0
		add $sp, $sp, 8; br $lr`,
		"get $m2, $WSR; st32 $m2, $m12, 0; exitz $mzero; more: ld32 $m3, $m12, 0; mul $m2, $m2, $m3; "+storeForWorker)
	// The supervisor has no slot while six workers run, so nothing overlaps.
	if issues := r.run(); issues != 11+3+6 {
		t.Errorf("it took %d issues", issues)
	}
	if got := r.get(dataAddress, 6); !slices.Equal(got, []uint32{0, 1, 4, 9, 16, 25}) {
		t.Errorf("got %v", got)
	}
}

func TestTheSupervisorWorksBesideItsWorkers(t *testing.T) {
	// It starts eight workers that each add one to their own word after a while, and counts down meanwhile.
	r := loadSupervised(t, `setzi $m1, work; ldconst $m2, 0x4c000; sub $m0, $m0, $m2; setzi $m3, 7
		1: run $m1, $m0, 0; brnzdec $m3, 1b
		setzi $m3, 50; 2: brnzdec $m3, 2b
		sync 0; br $lr`,
		"setzi $m2, 92; 1: brnzdec $m2, 1b; ld32 $m0, $m13, 0; get $m1, $WSR; ld32 $m2, $m0, $m1; add $m2, $m2, 1; "+
			"stm32 $m2, $m0, $m1; exitz $mzero")
	// Worker 0 runs from issue 5 to 105. The last two launches follow at 107 and 109, on workers 0 and 1.
	if issues := r.run(); issues != 109+100+1 {
		t.Errorf("it took %d issues", issues)
	}
	if got := r.get(dataAddress, 6); !slices.Equal(got, []uint32{2, 2, 1, 1, 1, 1}) {
		t.Errorf("got %v", got)
	}
}

func TestLaunchesGiveStateAndRounding(t *testing.T) {
	r := loadSupervised(t, ".supervisor; setzi $m1, 0x30000; put $FP_ICTL, $m1; setzi $m1, work; runall $m1, $m0, 2; br $lr",
		".worker; get $a0, $FP_CTL; exitz $mzero")
	r.run()
	for id := range tileasm.Workers {
		worker := r.Workers()[id]
		if worker.A[0] != 0x30000 || worker.M[13] != stateAddress+8*uint32(id) || worker.Status != tile.Done {
			t.Errorf("worker %d is %+v", id, worker)
		}
	}
}

func TestWeightLoadsStepTheirPointer(t *testing.T) {
	r := loadSupervised(t, ".supervisor; ld32 $m0, $m0, 0; put $CCCSLOAD, $m0; ld128putcs 0; ld64putcs 2; "+
		"get $m1, $CCCSLOAD; st32 $m1, $m0, 0; br $lr", "nop")
	r.run()
	if got := r.get(dataAddress, 1)[0]; got != dataAddress+24 {
		t.Errorf("$CCCSLOAD is %#x", got)
	}
}

func TestSupervisorFaults(t *testing.T) {
	for code, want := range map[string]string{
		"exitz $mzero":             "invalid instruction: the supervisor has no exitz",
		"zero $a0":                 "the supervisor has no auxiliary registers",
		"get $m0, $WSR":            "the supervisor has no worker's control registers",
		"runall $m0, $m0, 0":       "invalid PC: it starts a worker at 0x90000",
		"runall $m5, $m0, 0":       "undefined value: it is given to runall",
		"ld64putcs 0":              "undefined value: it is used as an address",
		"ld32 $m1, $sp, 0; br $m1": "undefined value: it decides a branch",
		"setzi $m1, work; add $m0, $m0, 2; runall $m1, $m0, 0":  "which is not a multiple of 4",
		"setzi $m1, work; run $m1, $m15, 0; runall $m1, $m0, 0": "runall while a worker is still running",
	} {
		fault := loadSupervised(t, code+"; br $lr", "1: bri 1b").fault()
		if fault.Worker != tileasm.Workers || !strings.HasPrefix(fault.Error(), "supervisor, ") || !strings.Contains(fault.Error(), want) {
			t.Errorf("%q: %v; want %s", code, fault, want)
		}
	}
	fault := loadSupervised(t, "setzi $m1, work; runall $m1, $sp, 0; sync 0; br $lr", storeForWorker).fault()
	if fault.Worker != 0 || !strings.Contains(fault.Origins[0], "offset 0 from the top of the supervisor's stack") {
		t.Errorf("got %v from %q", fault, fault.Origins)
	}
}
