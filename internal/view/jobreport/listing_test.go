package jobreport

import (
	"encoding/json"
	"fmt"
	"iter"
	"math/rand/v2"
	"testing"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/telemetry/accounting"
)

// seededRecords gives records of a few Slurm jobs and users, so that many must be joined and many must not.
type seededRecords uint64

func (seed seededRecords) Jobs(history.Filter) iter.Seq2[accounting.Job, error] {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	return func(yield func(accounting.Job, error) bool) {
		for n := range random.IntN(200) {
			started := time.Date(2027, 1, 1, random.IntN(200), 0, 0, 0, time.UTC)
			id := random.IntN(4)
			job := accounting.Job{
				ID: fmt.Sprint(n), Host: fmt.Sprint("host", random.IntN(2)), Kind: accounting.SlurmJob,
				SlurmJob: accounting.Text(fmt.Sprint(random.IntN(30))), User: []accounting.Text{"ada", "<é\">", ""}[n%3],
				Started: started, Ended: new(started.Add(time.Minute)), HeldSeconds: 60 * random.Float64(),
				Devices: []driver.Address{driver.Address(fmt.Sprint(id))}, DeviceIDs: []int{id},
				EnergyJoules: []*float64{nil, new(0.0), new(random.Float64())}[random.IntN(3)],
				Findings:     [][]accounting.JobFinding{nil, {}, {{Time: started, Code: "hot"}}}[random.IntN(3)],
				Chart:        accounting.Chart{StepSeconds: 5, Watts: []accounting.Level{0, accounting.NoLevel, 150}},
			}
			if !yield(job, nil) {
				return
			}
		}
	}
}

func TestListingHasTheJobsOfList(t *testing.T) {
	for seed := range seededRecords(50) {
		want, listErr := List(seed, history.Filter{})
		listing, err := Collect(seed, history.Filter{})
		if listErr != nil || err != nil {
			t.Fatal(listErr, err)
		}
		got := []accounting.Job{}
		for job := range listing.All() {
			got = append(got, *job)
		}
		gotJSON, gotErr := json.Marshal(got)
		wantJSON, wantErr := json.Marshal(want)
		if listing.Err() != nil || listing.Close() != nil || gotErr != nil || wantErr != nil || string(gotJSON) != string(wantJSON) {
			t.Fatalf("seed %d: %v\n got %s\nwant %s", seed, listing.Err(), gotJSON, wantJSON)
		}
	}
}
