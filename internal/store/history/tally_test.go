package history

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

func usageOf(reader *Reader, filter Filter, by By) ([]Usage, error) {
	tally, err := reader.Tally(filter, by)
	if err != nil {
		return nil, err
	}
	return tally.Result(), nil
}

// clusterRecords has few job numbers over two weeks, so that they span hosts and reboots, and are used again.
func clusterRecords(random *rand.Rand, host string) []accounting.Job {
	const hour = 3600
	records := make([]accounting.Job, 30)
	for n := range records {
		number := random.IntN(12)
		start := 7 * hour * random.IntN(48)
		records[n] = accounting.Job{
			ID: fmt.Sprint(host, n), Host: host, Kind: accounting.SlurmJob, SlurmJob: accounting.Text(fmt.Sprint(number)),
			User: accounting.Text(fmt.Sprint("user", number%3)), SlurmAccount: accounting.Text(fmt.Sprint("lab", number%2)),
			Boot:    telemetry.Boot{ID: fmt.Sprint(host, start/(100*hour)), Seconds: float64(start % (100 * hour))},
			Started: at(start), Ended: new(at(start + hour)), IPUSeconds: hour,
		}
		if random.IntN(2) == 0 {
			records[n].IPUSeconds = 0
			records[n].AllocatedIPUSeconds = new(2.0 * hour)
		}
	}
	return records
}

func TestTheTalliesOfHostsAddUpToTheirJoinedJobs(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		total := NewTally(ByAccount)
		var all []accounting.Job
		for _, host := range []string{"a", "b", "c"} {
			records := clusterRecords(random, host)
			all = append(all, records...)
			text, err := json.Marshal(TallyOf(records, Filter{}, ByAccount))
			check(t, err)
			var sent Tally
			check(t, json.Unmarshal(text, &sent))
			total.Add(host, &sent)
		}
		want := map[string]*Usage{"lab0": {}, "lab1": {}}
		for _, job := range accounting.JoinHosts(accounting.MergeJobs(all)) {
			want[string(job.SlurmAccount)].add(&Usage{Jobs: 1, IPUSeconds: job.IPUSeconds, AllocatedIPUSeconds: job.AllocatedIPUSeconds})
		}
		rows := total.Result()
		for _, got := range rows {
			want := want[got.Name]
			if len(rows) != 2 || got.Jobs != want.Jobs || got.IPUSeconds != want.IPUSeconds ||
				*got.AllocatedIPUSeconds != *want.AllocatedIPUSeconds || got.BusyIPUSeconds != nil {
				t.Fatalf("seed %d: got %+v, want %+v", seed, got, want)
			}
		}
	}
}

func TestAUserWhomOneHostCouldNotNameHasOneRow(t *testing.T) {
	records := []accounting.Job{
		{ID: "1", Host: "a", User: "1000", UID: "1000", SlurmJob: "7", Started: at(0), IPUSeconds: 1},
		{ID: "2", Host: "b", User: "ada", UID: "1000", SlurmJob: "7", Started: at(0), IPUSeconds: 2},
	}
	if got := describeUsage(TallyOf(records, Filter{}, ByUser).Result()); got != "ada: 1 jobs, 3.000 s, NaN J; " {
		t.Errorf("got %s", got)
	}
}

func TestATallyWithImpossibleFiguresIsRefused(t *testing.T) {
	for _, row := range []string{
		`{"jobs":-1}`, `{"ipu_seconds":1e300}`, `{"energy_joules":-5}`, `{"jobs":1,"slurm_jobs":"AAAA"}`,
		`{"jobs":0,"slurm_jobs":"AAAAAAAAAAAAAA=="}`,
	} {
		if json.Unmarshal([]byte(`{"by":"user","rows":[`+row+`]}`), new(Tally)) == nil {
			t.Errorf("%s was taken", row)
		}
	}
}
