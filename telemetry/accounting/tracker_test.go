package accounting_test

import (
	"slices"
	"testing"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// cardAt returns a snapshot of one card that draws 100 W, with an IPU for each usage.
func cardAt(second int, usages ...driver.Usage) *telemetry.Snapshot {
	s := &telemetry.Snapshot{Time: time.Unix(int64(second), 0)}
	card := telemetry.Card{Name: "card", EnergyJoules: new(100 * float64(second)), MeasuredSeconds: float64(second)}
	for id, usage := range usages {
		d := devicemgr.Device{ID: id}
		d.Address = []driver.Address{"a", "b"}[id]
		d.Usage = usage
		s.Devices = append(s.Devices, d)
		card.Devices = append(card.Devices, id)
	}
	s.Cards = []telemetry.Card{card}
	return s
}

func energyOf(job *accounting.Job) accounting.Energy {
	if job == nil || job.EnergyJoules == nil {
		return accounting.Energy{}
	}
	return accounting.Energy{Joules: *job.EnergyJoules, Seconds: job.MeasuredSeconds}
}

func TestJobTrackerFollowsAJobFromAttachToDetach(t *testing.T) {
	holder := driver.Holder{PID: 7, SlurmJob: "42"}
	job := accounting.JobOf(&holder)
	busy := driver.Usage{Use: driver.Busy, Holders: []driver.Holder{holder}}
	idle := driver.Usage{Use: driver.Idle}
	unknown := driver.Usage{Use: driver.Unknown}

	var tracker accounting.Tracker
	for second, step := range []struct {
		name          string
		first, second driver.Usage
		want          accounting.Energy
	}{
		{"before the job", idle, idle, accounting.Energy{}},
		{"attached", busy, busy, accounting.Energy{}},
		{"on both IPUs", busy, busy, accounting.Energy{Joules: 100, Seconds: 1}},
		{"on one IPU", busy, idle, accounting.Energy{Joules: 150, Seconds: 2}},
		{"out of sight", unknown, idle, accounting.Energy{Joules: 150, Seconds: 2}},
		{"seen again", busy, idle, accounting.Energy{Joules: 200, Seconds: 3}},
		{"detached", idle, idle, accounting.Energy{Joules: 200, Seconds: 3}},
	} {
		earlier := tracker
		energyBefore := energyOf(earlier.Record(job))
		tracker.Observe(cardAt(second, step.first, step.second))
		if got := energyOf(tracker.Record(job)); got != step.want {
			t.Errorf("%s: got %v, want %v", step.name, got, step.want)
		}
		if energyOf(earlier.Record(job)) != energyBefore {
			t.Errorf("%s: Observe changed a copy of the tracker", step.name)
		}
	}
}

func TestAJobLearnsItsCardLateAndGetsNoFindingOfTheNextCard(t *testing.T) {
	busy := driver.Usage{Use: driver.Busy, Holders: []driver.Holder{{PID: 7, SlurmJob: "42"}}}
	idle := driver.Usage{Use: driver.Idle}
	var tracker accounting.Tracker
	tracker.Observe(cardAt(0, busy, busy))
	known := cardAt(1, busy, busy)
	known.Devices[1].Serial = "1.1.A"
	known.Devices[1].BoardIndex = new(1)
	tracker.Observe(known)
	replaced := cardAt(2, idle, idle)
	replaced.Devices[1].Serial = "2.2.B"
	replaced.Devices[1].Findings = []devicemgr.Finding{{Code: devicemgr.DeviceError}}
	tracker.Observe(replaced)

	job := tracker.Running()[0]
	if !slices.Equal(job.Serials, []accounting.Text{"", "1.1.A"}) || *job.BoardIndexes[1] != 1 || len(job.Findings) > 0 {
		t.Errorf("the cards are %q, and the findings %v", job.Serials, job.Findings)
	}
}

func TestAJobThatCameBackAfterAReplacementNamesBothCards(t *testing.T) {
	var records []accounting.Job
	for i, serial := range []accounting.Text{"1.1.A", "2.2.B", "2.2.B"} {
		started := time.Date(2027, 1, 2, i, 0, 0, 0, time.UTC)
		records = append(records, accounting.Job{
			Kind: accounting.SlurmJob, SlurmJob: "42", Started: started, Ended: new(started.Add(time.Minute)),
			Devices: []driver.Address{"a"}, DeviceIDs: []int{0}, Serials: []accounting.Text{serial},
		})
	}
	jobs := accounting.MergeJobs(records)
	if len(jobs) != 1 || len(jobs[0].Devices) != 2 || !slices.Equal(jobs[0].Serials, []accounting.Text{"1.1.A", "2.2.B"}) {
		t.Errorf("the jobs are %+v", jobs)
	}
}
