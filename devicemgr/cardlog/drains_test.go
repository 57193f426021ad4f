package cardlog_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/gctools/devicemgr/cardlog"
)

func errorUnder(user string) cardlog.Sign {
	return cardlog.Sign{Code: cardlog.DeviceError, User: func() string { return user }}
}

func TestWhichFailuresCount(t *testing.T) {
	errorsUnder := func(users ...string) func(*testHost) {
		return func(h *testHost) {
			for _, user := range users {
				h.suffer(errorUnder(user), time.Second, 0)
				time.Sleep(time.Hour)
			}
		}
	}
	fault := func(code cardlog.Code, length time.Duration, places ...int) func(*testHost) {
		return func(h *testHost) { h.suffer(cardlog.Sign{Code: code}, length, places...) }
	}
	for name, test := range map[string]struct {
		happen          func(*testHost)
		onsets, counted int
	}{
		"hours apart":            {func(h *testHost) { h.fail(2, time.Hour, 0) }, 2, 2},
		"a burst":                {func(h *testHost) { h.fail(5, 30*time.Second, 0) }, 5, 1},
		"a burst that goes on":   {func(h *testHost) { h.fail(5, time.Minute, 0) }, 5, 2},
		"four days apart":        {func(h *testHost) { h.fail(3, 4*day, 0) }, 3, 1},
		"one that lasts":         {fault(cardlog.DeviceError, day, 0), 1, 1},
		"one user's jobs":        {errorsUnder("ann", "ann", "ann"), 3, 1},
		"two users' jobs":        {errorsUnder("ann", "bob", "ann"), 3, 2},
		"a job, and then no job": {errorsUnder("ann", "", ""), 3, 3},
		"a short silence":        {fault(cardlog.Unresponsive, 59*time.Second, 0), 1, 0},
		"a long silence":         {fault(cardlog.Unresponsive, time.Minute, 0), 1, 1},
		"fatal errors":           {fault(cardlog.PCIeFatal, time.Hour, 0), 1, 1},
		"all cards are silent":   {fault(cardlog.Unresponsive, time.Hour, 0, 1, 2, 3), 4, 0},
		"all cards are lost":     {fault(cardlog.Lost, time.Hour, 0, 1, 2, 3), 4, 0},
		"a reset between": {func(h *testHost) {
			h.fail(1, 0, 0)
			h.reset(0)
			h.fail(2, 0, 0)
		}, 3, 2},
		"one that lasts through a reboot": {func(h *testHost) {
			h.ipus[0].Signs = []cardlog.Sign{{Code: cardlog.DeviceError, Present: true}}
			h.observe()
			h.reboot(time.Hour)
			h.fail(1, 0, 0)
		}, 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			onHost(t, func(h *testHost) {
				test.happen(h)
				onsets := len(h.entries(cardlog.Began))
				ends := len(h.entries(cardlog.Ended))
				counted := h.standing(0).RecentFailures
				if onsets != test.onsets || ends != onsets || counted != test.counted {
					h.t.Errorf("%d onsets, %d ends and %d counted; want %+v", onsets, ends, counted, test)
				}
			})
		})
	}
}

func TestTheThirdFailureDrainsUntilAPersonResumes(t *testing.T) {
	onHost(t, func(h *testHost) {
		h.fail(2, 3*day, 1)
		h.wantDrains("")
		h.reboot(0)
		h.fail(1, 0, 1)
		h.reset(1)
		h.check(h.log().AddTest(h.card(1).Key, cardlog.Test{Result: "pass", Passed: []string{"memory"}}))
		h.reboot(40 * day)
		h.wantDrains("B:failures")

		h.fail(2, time.Hour, 1)
		h.check(h.log().Resume(h.keys(1), "root"))
		h.fail(2, time.Hour, 1)
		h.wantDrains("")
		h.fail(1, 0, 1)
		h.wantDrains("B:failures")
	})
}

func TestFailuresDrainAtMostHalfOfTheIPUs(t *testing.T) {
	onHost(t, func(h *testHost) {
		h.fail(3, time.Hour, 0, 1, 2)
		h.wantDrains("A:failures B:failures")
		if withheld := h.standing(2).Withheld; len(withheld) != 1 {
			h.t.Errorf("withheld: %+v", withheld)
		}
	})
}

func TestWithDrainsOffOnlyAPersonDrains(t *testing.T) {
	onHost(t, func(h *testHost) {
		h.policy.DrainAfter = 0
		h.fail(3, time.Hour, 0)
		h.check(h.log().AddTest(h.card(0).Key, cardlog.Test{Result: "fail", Blamed: []string{"memory"}}))
		h.check(h.log().Drain(h.keys(3), "ticket 1", "root"))
		h.wantDrains("D:person")
		if withheld := h.standing(0).Withheld; len(withheld) != 2 {
			h.t.Errorf("withheld: %+v", withheld)
		}
	})
}

func TestOnlyAPassOfTheSameChecksEndsATestsDrain(t *testing.T) {
	onHost(t, func(h *testHost) {
		key := h.card(0).Key
		h.check(h.log().AddTest(key, cardlog.Test{Result: "fail"}))
		h.wantDrains("")
		h.check(h.log().AddTest(key, cardlog.Test{Result: "fail", Blamed: []string{"memory"}}))
		h.check(h.log().Drain(h.keys(0), "ticket 1", "root"))
		h.check(h.log().AddTest(key, cardlog.Test{Result: "pass", Passed: []string{"load"}}))
		h.check(h.log().AddTest(key, cardlog.Test{Result: "fail", Passed: []string{"memory"}}))
		h.wantDrains("A:person A:test")
		h.check(h.log().AddTest(key, cardlog.Test{Result: "pass", Passed: []string{"load", "memory"}}))
		h.wantDrains("A:person")
	})
}

func TestRepairsAreCountedAcrossRebootsAndThenGivenUp(t *testing.T) {
	onHost(t, func(h *testHost) {
		key := h.card(2).Key
		begin := func() {
			h.check(h.log().HoldForRepair(key, "it is being repaired"))
			h.check(h.log().BeginRepair(key, "a reset"))
		}
		begin()
		h.check(h.log().EndRepair(key, true, "it passed"))
		h.wantDrains("")
		begin()
		h.reboot(time.Minute) // The reset has taken the host down.
		begin()
		h.check(h.log().EndRepair(key, false, "the error stayed"))
		h.wantDrains("C:repairing")
		begin()
		h.check(h.log().EndRepair(key, false, "the reset failed"))
		h.reboot(2 * day)
		h.wantDrains("C:repairs")
		if reason := h.card(2).Drains[0].Reason; !strings.Contains(reason, "3 repairs") || !strings.Contains(reason, "reset failed") {
			h.t.Errorf("the reason is %q", reason)
		}
		if err := h.log().HoldForRepair(key, "again"); !errors.Is(err, cardlog.ErrNeedsPerson) {
			h.t.Errorf("another repair gives %v", err)
		}
	})
}

func TestARepairLeavesAPersonsDrain(t *testing.T) {
	onHost(t, func(h *testHost) {
		key := h.card(0).Key
		h.check(h.log().HoldForRepair(key, "it is being repaired"))
		h.check(h.log().BeginRepair(key, "a reset"))
		h.check(h.log().Drain([]string{key}, "ticket 1", "root"))
		h.check(h.log().EndRepair(key, true, "it passed"))
		h.wantDrains("A:person")
	})
}

func TestAWrongClockNeitherDrainsNorExcuses(t *testing.T) {
	for _, off := range []time.Duration{-27 * 365 * day, -30 * day, 30 * day} {
		onHost(t, func(h *testHost) {
			h.fail(2, 10*day, 0) // These are long past.
			h.fail(1, time.Hour, 1)
			h.setClock(off)
			h.fail(1, time.Hour, 0, 1)
			h.setClock(0)
			h.observe()
			h.reboot(time.Hour)
			h.fail(1, time.Hour, 0, 1)
			h.wantDrains("B:failures")
			for _, e := range h.entries(cardlog.Began)[2:] {
				if age := time.Since(e.Time); age < 0 || age > day {
					h.t.Errorf("with a clock off by %v, a failure is dated %v", off, e.Time)
				}
			}
		})
	}
}

func TestAnOldAnswerBringsNoFaultBack(t *testing.T) {
	onHost(t, func(h *testHost) {
		exporter := h.log()
		h.ipus[0].Signs = []cardlog.Sign{{Code: cardlog.DeviceError, Present: true}}
		before := h.sighting()
		exporter.Observe(before)
		time.Sleep(time.Second)
		h.ipus[0].Signs = nil
		h.reset(0)
		exporter.Observe(before)
		if onsets := h.entries(cardlog.Began); len(onsets) != 1 {
			h.t.Errorf("the onsets are %+v", onsets)
		}
	})
}

func TestTheLogNamesNoJobsUser(t *testing.T) {
	onHost(t, func(h *testHost) {
		h.suffer(errorUnder("somebody"), time.Second, 0)
		text, err := os.ReadFile(filepath.Join(h.dir, cardlog.FileName))
		h.check(err)
		if strings.Contains(string(text), "somebody") || h.entries(cardlog.Began)[0].Owner == "" {
			h.t.Errorf("the log is\n%s", text)
		}
	})
}
