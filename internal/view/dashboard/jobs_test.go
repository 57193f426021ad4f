package dashboard

import (
	"strings"
	"testing"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/telemetry/accounting"
)

func TestAFinishedJobStaysListedWithItsReport(t *testing.T) {
	r := newRig(t, newModel(newFleet([]string{""}, 5*time.Second, start)), 120, 24)
	step := heldBy(6, driver.Holder{PID: 777, User: "vision", Command: "train_vit", SlurmJob: "99"})
	for second := 0; second <= 300; second += 5 {
		if second%150 > 0 && second%150 <= 20 { // two steps, which are far enough apart to get a record each
			r.deliver(snapshotAt(t, second, 8, step, narrow(6)))
		} else {
			r.deliver(snapshotAt(t, second, 8))
		}
	}
	r.keys("2 / finished Enter")
	r.shows("▶99 vision train_vit 6 ▲", "2.00 Wh", "09:02:5", "!nlp")
	if n := strings.Count(r.text(), "vision"); n != 1 {
		t.Errorf("the job has %d rows", n)
	}
	r.keys("Enter")
	r.shows("Slurm job 99: train_vit, user vision", "with IPUs for 40s", "2.00 Wh", "IPU 6 link-degraded")
	r.keys("Enter")
	r.shows("IPU 6 0000:16:00.0")
}

func TestAJobOnSeveralHostsHasOneReport(t *testing.T) {
	r := troubledFleet(t, 120, 80)
	r.keys("2 Enter")
	r.shows("still running, but IPU 3 on ipu-02 had a finding", "user nlp, on ipu-01+3", "ipu-04 N/A 0-3")
}

func TestJobsContinueFromTheHistory(t *testing.T) {
	var exporter accounting.Tracker
	var finished []accounting.Job
	for second := 0; second < 200; second += 5 {
		s := snapshotAt(t, second, 6)
		if second > 100 {
			s = snapshotAt(t, second, 6, heldBy(4))
		}
		finished = append(finished, exporter.Observe(s)...)
	}
	jobs := pastJobs{open: exporter.Running(), finished: finished}
	r := liveRig(t, 120, 24)
	r.update(jobs)
	r.deliver(snapshotAt(t, 200, 6, heldBy(4)))
	r.keys("2")
	r.shows("39.00 Wh", "running", "tritonserver", "09:01:4")
}

func TestWideScreenCutsNoNameOrTime(t *testing.T) {
	const prefix = "firstname.middlename.lastname@research.example."
	old := at(-1000 * 24 * 3600)
	s := snapshotAt(t, 0, 4,
		heldBy(0, driver.Holder{PID: 1, User: prefix + "org", Command: "a", Started: old}),
		heldBy(1, driver.Holder{PID: 2, User: prefix + "net", Command: "b", Started: old}))
	r := liveRig(t, 220, 50)
	r.deliver(s)
	r.shows(prefix+"org", prefix+"net", "1000d00h", "!…")
	r.keys("2")
	r.shows(prefix+"org", prefix+"net", "1000d00h", "!…")

	r = liveRig(t, 220, 50, "a", "b")
	r.deliver(s, s)
	r.shows(prefix+"org", prefix+"net", "!…")
}
