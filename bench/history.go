package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/telemetry/accounting"
)

const (
	storedJobs = 1_000_000
	listedJobs = 100_000
	month      = 30 * 24 * time.Hour
	// soughtJob is the number of an early job. Numbers that follow it by 1, 2 and 3 are of the other kinds.
	soughtJob = 42_424
)

func benchHistory(b *bench) {
	stateDir := b.dir()
	writeJobs(stateDir, storedJobs, madeUpRecords)
	host := b.idleHost(16)
	jobs := func(args ...string) []string {
		return b.withState(stateDir, host, append([]string{"gc-jobs"}, args...)...)
	}
	for i, kind := range []string{"Slurm job", "Kubernetes pod", "container", "pid"} {
		job := madeUpJob(soughtJob+i, time.Now())
		name := job.Name()
		if name == "" {
			name = strconv.Itoa(job.PIDs[0])
		}
		b.report("One job of a million, by "+kind, timeCommands(11, jobs(name))[0])
	}
	wholeMonth := "--from=-" + (month + 2*time.Hour).String()
	byUser := jobs("--by", "user", wholeMonth)
	b.report("`--by user`, a million jobs", timeCommands(5, byUser)[0])
	b.report("Its peak memory", b.peakMemory(byUser))

	stateDir = b.dir()
	writeJobs(stateDir, listedJobs, madeUpRecords)
	asJSON := jobs("--json", wholeMonth)
	checkJobCount(asJSON, listedJobs)
	b.report("`--json`, 100,000 jobs", timeCommands(3, asJSON)[0])
	b.report("Its peak memory", b.peakMemory(asJSON))
}

func checkJobCount(command []string, want int) {
	output, err := prepare(command).Output()
	check(err)
	var document struct{ Jobs []struct{} }
	check(json.Unmarshal(output, &document))
	if len(document.Jobs) != want {
		check(fmt.Errorf("gc-jobs lists %d jobs, want %d", len(document.Jobs), want))
	}
}

// writeJobs stores a month of jobs, as the exporter would.
func writeJobs(stateDir string, count int, makeRecords func(n int, started time.Time) []accounting.Job) {
	const jobsPerWrite = 100
	store, err := history.OpenStore(history.Options{StateDir: stateDir, MaxAge: 2 * month, MaxSize: 1 << 30})
	check(err)
	defer store.Close()
	first := time.Now().Add(-month - time.Hour)
	var batch []accounting.Job
	for n := range count {
		started := first.Add(month / time.Duration(count) * time.Duration(n))
		batch = append(batch, makeRecords(n, started)...)
		if (n+1)%jobsPerWrite == 0 {
			check(store.AddJobs(started, batch))
			batch = batch[:0]
		}
	}
	// Without this, gc-jobs would first work out which time the history covers.
	coverage := fmt.Sprintf(`{"version":1,"time":%q,"from":%q}`+"\n", time.Now().Format(time.RFC3339), first.Format(time.RFC3339))
	name := "coverage-000001-" + first.UTC().Format(time.DateOnly) + ".jsonl"
	check(os.WriteFile(filepath.Join(history.Dir(stateDir), name), []byte(coverage), 0o644))
}

func madeUpRecords(n int, started time.Time) []accounting.Job {
	return []accounting.Job{madeUpJob(n, started)}
}

// madeUpJob returns a job of 40 s on one of 16 IPUs, of one of 200 users. The four kinds of job take turns.
func madeUpJob(n int, started time.Time) accounting.Job {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	id := n % 16
	levels := []accounting.Level{90, 150, 151, 149, 150, 152, 150, 120}
	job := accounting.Job{
		ID: fmt.Sprintf("%016x", random.Uint64()), Host: "ipu-host", Kind: accounting.Process,
		User: accounting.Text(fmt.Sprint("user", random.IntN(200))), Command: "python3", PIDs: []int{2_000_000 + n},
		Started: started, Ended: new(started.Add(40 * time.Second)),
		Devices: []driver.Address{driver.Address(fmt.Sprintf("0000:%02x:00.0", 0x20+id))}, DeviceIDs: []int{id},
		HeldSeconds: 40, IPUSeconds: 40, MeasuredSeconds: 40, MeasuredIPUSeconds: 40,
		EnergyJoules: new(5600.125), PeakWatts: new(152.25), PeakDieCelsius: new(71.5), MeanUtilization: new(0.91),
		Chart: accounting.Chart{StepSeconds: 5, Watts: levels, DieCelsius: levels, Utilization: levels},
	}
	hexID := fmt.Sprintf("%016x%016x%016x%016x", random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64())
	switch n % 4 {
	case 0:
		job.Kind = accounting.SlurmJob
		job.SlurmJob = accounting.Text(strconv.Itoa(n))
	case 1:
		job.Kind = accounting.KubernetesPod
		job.PodUID = accounting.Text(hexID[:36])
		job.PodNamespace = "research"
		job.PodName = accounting.Text(fmt.Sprint("train-", n))
	case 2:
		job.Kind = accounting.Container
		job.Container = accounting.Text(hexID)
	}
	return job
}
