package dashboard

import (
	"strings"
	"testing"

	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/allocation"
)

// given allocates IPUs to a job, an hour before the start.
func given(job allocation.Allocation, ids ...int) change {
	return func(s *telemetry.Snapshot) {
		a := job
		a.ID = a.SlurmJob + a.PodName
		a.Began.Time = at(-3600)
		for _, id := range ids {
			a.Devices = append(a.Devices, s.Devices[id].Address)
		}
		s.Allocations = append(s.Allocations, a)
	}
}

// wasteful has a job that opens four IPUs of six, a job and a Kubernetes pod that open none, and one whose names are
// hidden. One of the allocated IPUs is lost.
func wasteful(tb testing.TB, second int) *telemetry.Snapshot {
	return snapshotAt(tb, second, 16, lost(9),
		given(allocation.Allocation{User: "nlp", SlurmJob: "7", SlurmAccount: "physics"}, 0, 1, 2, 3, 6, 7),
		given(allocation.Allocation{User: "ada", SlurmJob: "88", SlurmName: "sweep"}, 8, 9),
		given(allocation.Allocation{PodNamespace: "speech", PodName: "asr"}, 10),
		given(allocation.Allocation{}, 11))
}

func TestUnopenedIPUsShowWhoseTheyAreAndForHowLong(t *testing.T) {
	r := liveRig(t, 80, 24)
	r.deliver(wasteful(t, 0))
	r.matches("unopened-80x24")
	r.keys("/ unopened Space physics Enter")
	r.shows("6 ◐ unopened", "7 ◐ unopened", "!8 ◐", "!● busy ok")
	r.keys("Enter")
	r.shows("allocated to Slurm job 7 (user nlp, account physics) for 1h00m", "2 of its 6 unopened")

	r.deliver(snapshotAt(t, 1, 16))
	r.shows("○ free", "!allocated", "!unopened")
}

func TestUnopenedIPUsOfOtherHostsAreNotFree(t *testing.T) {
	r := liveRig(t, 120, 24, "a", "b")
	r.deliver(wasteful(t, 0), snapshotAt(t, 0, 8))
	r.shows("○ 8 free", "◐ 5 unopened", "●●●●●○◐◐◐✗◐◐○○○○* 5", "nlp serving ada")
}

func TestAReplayShowsUnopenedIPUs(t *testing.T) {
	r := replayOf(t, 120, 30, []*telemetry.Snapshot{snapshotAt(t, 58, 16), wasteful(t, 60)})
	r.shows("!unopened")
	r.finish(r.keys(">"))
	r.shows("8 ◐ unopened", "ada sweep 88 1h01m")
}

func TestAJobRunsForAsLongAsItsAllocation(t *testing.T) {
	r := liveRig(t, 120, 24)
	r.deliver(wasteful(t, 0))
	r.keys("2")
	r.shows("7 nlp python3 0-3 ◐ 2", "88 ada sweep none ◐ 1 ✗", "pod asr none ◐ 1", "1h00m")

	// Job 7 is between two steps, and the others have ended.
	pause := []change{heldBy(0), heldBy(1), heldBy(2), heldBy(3), given(allocation.Allocation{User: "nlp", SlurmJob: "7"}, 0, 1)}
	for second := 1; second < 90; second++ {
		r.deliver(snapshotAt(t, second, 16, pause...))
	}
	r.keys("/ running Enter")
	r.shows("7 nlp python3 none ◐ 2", "!sweep")
	r.keys("Esc / finished Enter")
	r.shows("88 ada sweep none", "pod asr none", "!nlp", "!◐ 1")
	if rows := strings.Count(r.text(), "none"); rows != 2 {
		t.Errorf("%d jobs have finished:\n%s", rows, r.text())
	}
	r.keys("Esc / sweep Enter Enter")
	r.shows("Slurm job 88")
}
