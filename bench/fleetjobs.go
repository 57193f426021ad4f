package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/gctools/internal/store/history"
	"example.com/gctools/telemetry/accounting"
	"example.com/gctools/test/hosttree"
)

const (
	clusterHosts = 200
	jobsPerHost  = 10_000
)

// benchFleetJobs runs a real exporter for each host, so all of their work is done on this machine's cores too.
func benchFleetJobs(b *bench) {
	stateDirs := b.writeClusterJobs()
	var addresses []string
	var first *exporterProcess
	for n, stateDir := range stateDirs {
		host := hosttree.Write(b.dir(), hosttree.Options{IPUs: 4})
		host.Put("etc/hostname", fmt.Sprintf("ipu-%03d", n))
		host.WaitForSDK()
		e := b.startServer(len(host.IPUs), "ipu_up{", b.withState(stateDir, host, "gc-exporter", "--web.history"))
		defer e.stop()
		addresses = append(addresses, strings.TrimSuffix(e.url, "/metrics"))
		first = cmp.Or(first, e)
	}
	jobs := func(args ...string) []string {
		return slices.Concat(b.command("gc-jobs", "--host", strings.Join(addresses, ",")), args)
	}

	one := jobs(string(clusterJob(7, 4000, time.Now())[0].SlurmJob))
	checkJobCount(append(one, "--json"), 1)
	b.report("One job among 200 hosts", timeCommands(11, one)[0]).against("a second", milliseconds(time.Second)).atMost(1)

	total := jobs("--by", "account", "--json", "--from=-"+(month+2*time.Hour).String())
	ours := timeCommands(7, total)[0]
	b.report("`--by account`, a month of two million jobs", ours).against("three seconds", milliseconds(3*time.Second)).atMost(1)
	b.report("Its peak memory", b.peakMemory(total)).against("the limit", figure{100, "MiB"}).atMost(1)
	sums, took := addUpWithJQ(stateDirs)
	checkTotals(total, sums)
	b.report("The same total", ours).against("jq", milliseconds(took)).atMost(0.2)

	idle := medianScrape(first)
	stop := repeatCommand(b.command("gc-jobs", "--host", addresses[0], "--json"))
	busy := medianScrape(first)
	stop()
	b.report("A scrape, while the host lists all of its jobs", busy).against("idle", idle)
}

// writeClusterJobs returns the state folder of each host.
func (b *bench) writeClusterJobs() (stateDirs []string) {
	var writers errgroup.Group
	writers.SetLimit(4)
	for host := range clusterHosts {
		stateDir := b.dir()
		stateDirs = append(stateDirs, stateDir)
		writers.Go(func() error {
			writeJobs(stateDir, jobsPerHost, func(n int, started time.Time) []accounting.Job { return clusterJob(host, n, started) })
			return nil
		})
	}
	check(writers.Wait())
	return stateDirs
}

// clusterJob returns the records of a host's nth job: its allocation, and its use. All are Slurm jobs of 20 accounts,
// and every fourth has two hosts.
func clusterJob(host, n int, started time.Time) []accounting.Job {
	firstHost := host
	if n%4 == 0 {
		firstHost -= host % 2
	}
	number := n*clusterHosts + firstHost
	job := madeUpJob(4*number, started)
	job.ID += strconv.Itoa(host)
	job.Host = fmt.Sprintf("ipu-%03d", host)
	job.PIDs = []int{10_000_000 + n}
	job.SlurmAccount = accounting.Text(fmt.Sprint("lab", (n+firstHost)%20))
	job.BusyIPUSeconds = new(36.4)
	given := accounting.Job{
		ID: job.ID + "a", Host: job.Host, Kind: job.Kind, User: job.User, Command: job.Command, Started: started, Ended: job.Ended,
		SlurmJob: job.SlurmJob, SlurmAccount: job.SlurmAccount, Devices: job.Devices, DeviceIDs: job.DeviceIDs,
		AllocatedDevices: job.Devices, AllocatedIPUSeconds: new(40.0),
	}
	return []accounting.Job{given, job}
}

// addUpWithJQ runs once, since it takes so long. It has less to do: it has no period, and counts no job once.
func addUpWithJQ(stateDirs []string) (ipuSeconds map[string]float64, took time.Duration) {
	command := []string{"jq", "-n", `reduce inputs.job as $job ({}; .[$job.slurm_account] += $job.ipu_seconds)`}
	for _, stateDir := range stateDirs {
		files, err := filepath.Glob(filepath.Join(history.Dir(stateDir), "jobs-*.jsonl"))
		check(err)
		command = append(command, files...)
	}
	start := time.Now()
	output, err := prepare(command).Output()
	check(err)
	took = time.Since(start)
	check(json.Unmarshal(output, &ipuSeconds))
	return ipuSeconds, took
}

func checkTotals(command []string, want map[string]float64) {
	output, err := prepare(command).Output()
	check(err)
	var document struct {
		Accounts []struct {
			Account    string
			Jobs       int
			IPUSeconds float64 `json:"ipu_seconds"`
		}
	}
	check(json.Unmarshal(output, &document))
	jobs := 0
	for _, row := range document.Accounts {
		jobs += row.Jobs
		if math.Abs(row.IPUSeconds-want[row.Account]) > 1 {
			check(fmt.Errorf("gc-jobs gives %s %v IPU-seconds, and jq %v", row.Account, row.IPUSeconds, want[row.Account]))
		}
	}
	if wantJobs := clusterHosts * jobsPerHost * 7 / 8; jobs != wantJobs {
		check(fmt.Errorf("gc-jobs counts %d jobs, want %d", jobs, wantJobs))
	}
}

func medianScrape(e *exporterProcess) figure {
	times := make([]time.Duration, 201)
	for i := range times {
		time.Sleep(20 * time.Millisecond)
		times[i] = e.scrape(io.Discard)
	}
	return milliseconds(median(times))
}

// repeatCommand runs a command again and again until stop is called.
func repeatCommand(command []string) (stop func()) {
	var stopped atomic.Bool
	var running sync.WaitGroup
	running.Go(func() {
		for !stopped.Load() {
			timeCommand(command, 0)
		}
	})
	return func() {
		stopped.Store(true)
		running.Wait()
	}
}
