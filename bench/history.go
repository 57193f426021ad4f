package main

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/telemetry/accounting"
)

const (
	storedJobs = 1_000_000
	month      = 30 * 24 * time.Hour
	// soughtJob is the number of an early job. Numbers that follow it by 1, 2 and 3 are of the other kinds.
	soughtJob = 42_424
)

func benchHistory(b *bench) {
	stateDir := b.dir()
	writeJobs(stateDir, storedJobs)
	jobs := func(args ...string) []string {
		command := b.command("gc-jobs", append([]string{"--root", b.tree(16, 0).Root}, args...)...)
		return append([]string{"env", "GC_STATE_DIR=" + stateDir}, command...)
	}
	for i, kind := range []string{"Slurm job", "Kubernetes pod", "container", "pid"} {
		job := madeUpJob(soughtJob+i, time.Now())
		name := job.Name()
		if name == "" {
			name = strconv.Itoa(job.PIDs[0])
		}
		reportLimit("One report among a million jobs, by "+kind, milliseconds(timeCommands(11, jobs(name))[0]), 100)
	}
	byUser := jobs("--by", "user", "--from", "-"+(month-time.Hour).String())
	reportLimit("`--by user` for a month of a million jobs", milliseconds(timeCommands(5, byUser)[0]), 1000)
	reportLimit("The same, peak memory", peakMemory(byUser), 100)
}

func peakMemory(command []string) figure {
	cmd := exec.Command(command[0], command[1:]...)
	check(cmd.Run())
	return figure{float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024, "MiB"}
}

// writeJobs stores a month of jobs, as the exporter would.
func writeJobs(stateDir string, count int) {
	const jobsPerWrite = 100
	store, err := history.OpenStore(history.Options{StateDir: stateDir, MaxAge: month, MaxSize: 1 << 30})
	check(err)
	defer store.Close()
	first := time.Now().Add(-month - time.Hour)
	var batch []accounting.Job
	for n := range count {
		started := first.Add(month / time.Duration(count) * time.Duration(n))
		batch = append(batch, madeUpJob(n, started))
		if len(batch) == jobsPerWrite {
			check(store.AddJobs(started, batch))
			batch = batch[:0]
		}
	}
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
