package scenario

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/fleet"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/pcie"
	"example.com/gctools/pcie/sdk"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
	"example.com/gctools/test/hosttree"
)

// This file plays an IPU-POD of four machines. Its hosts a and b have exporters, and c has none.

// A podLife is the IPU-POD, and the truth about it.
type podLife struct {
	*hosttree.Pod
	t      *testing.T
	random *rand.Rand
	hosts  []*podHost
	lag    time.Duration // how late a host may see a change
	jobs   []*podJob
}

type podHost struct {
	name, stateDir string
	sampler        *telemetry.Sampler
	stop           func()
}

// A podJob has a partition of its own.
type podJob struct {
	period
	host, partition string
	number, pid     int
	first, size     int
}

// A costlyBackend's SDK takes a fixed processor time for each inventory, in every partition.
type costlyBackend struct {
	*pcie.Backend
	cost time.Duration
	used atomic.Int64
}

func (b *costlyBackend) In(partition driver.Partition) driver.Backend {
	return &costlyBackend{Backend: b.Backend.In(partition).(*pcie.Backend), cost: b.cost}
}

func (b *costlyBackend) Inventory(ctx context.Context) ([]driver.Report, error) {
	b.used.Add(int64(b.cost))
	return b.Backend.Inventory(ctx)
}

func (b *costlyBackend) SDKProcessorTime() time.Duration { return time.Duration(b.used.Load()) }

func TestAnIPUPODSeenFromTwoHosts(t *testing.T) {
	for _, pace := range []struct {
		name      string
		cost, lag time.Duration
	}{{"a cheap SDK", 0, devicemgr.MaxAge}, {"a paced SDK", 20 * time.Second, telemetry.MaxLag}} {
		t.Run(pace.name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				time.Sleep(time.Until(time.Unix(hosttree.StartTime, 0)))
				l := &podLife{Pod: hosttree.NewPod(16), t: t, random: rand.New(rand.NewPCG(*firstSeed, 0)), lag: pace.lag}
				l.Create("spare", 8, 8)
				l.startHost("a", pace.cost)
				time.Sleep(1300 * time.Millisecond)
				l.startHost("b", pace.cost)
				l.live()
				l.checkHistories()
			})
		})
	}
}

func (l *podLife) startHost(name string, cost time.Duration) {
	tree := l.AddHost(l.t.TempDir(), name)
	backend := &costlyBackend{Backend: pcie.New(pcie.Options{Root: tree.Root, SDK: sdk.New(tree.SDK.Dir, nil)}), cost: cost}
	h := &podHost{name: name, stateDir: l.t.TempDir()}
	partitions := devicemgr.NewPartitions(backend, devicemgr.Options{StateDir: h.stateDir})
	h.sampler = telemetry.NewSampler(partitions, telemetry.Options{HostName: name, Root: tree.Root, Clock: time.Now})
	options := history.Options{StateDir: h.stateDir, Root: tree.Root, MaxAge: day, MaxSize: 1 << 30}
	recorder := history.NewRecorder(partitions, h.sampler, options, func(error) {})
	stopSampling := h.sampler.Start(l.t.Context())
	stopRecording := recorder.Start(l.t.Context())
	h.stop = func() {
		stopRecording()
		stopSampling()
		partitions.Close()
		if err := backend.Close(); err != nil {
			l.t.Error(err)
		}
		synctest.Wait()
	}
	l.hosts = append(l.hosts, h)
	synctest.Wait()
}

// live runs three rounds of jobs, in which each host has each place once. The jobs of a round have the same pid.
func (l *podLife) live() {
	places := [][2]int{{0, 2}, {2, 2}, {4, 2}}
	l.settle()
	for round := range 3 {
		for i, place := range places {
			l.startJob(string(rune('a'+(round+i)%3)), 4000+round, place[0], place[1])
			l.wait(time.Duration(l.random.Int64N(int64(l.lag))))
		}
		l.settle()
		l.checkFleet("14 IPUs, 6 busy, findings []")
		l.wait(4 * l.lag)
		for _, job := range l.jobs[len(l.jobs)-len(places):] {
			l.endJob(job)
			l.wait(time.Duration(l.random.Int64N(int64(l.lag))))
		}
		l.settle()
		l.checkFleet("8 IPUs, 0 busy, findings []")
	}
	l.CutOff(3, true)
	l.settle()
	l.checkFleet("8 IPUs, 0 busy, findings [machine-lost]")
	l.CutOff(3, false)
	l.settle()
	l.checkFleet("8 IPUs, 0 busy, findings []")
	for _, h := range l.hosts {
		h.stop()
	}
}

func (l *podLife) wait(length time.Duration) {
	time.Sleep(length)
	synctest.Wait()
}

func (l *podLife) settle() { l.wait(l.lag) }

func (l *podLife) startJob(host string, pid, first, size int) {
	job := &podJob{host: host, number: 100 + len(l.jobs), pid: pid, first: first, size: size}
	job.partition = fmt.Sprint("slurm_", job.number)
	job.from = time.Now()
	l.jobs = append(l.jobs, job)
	l.Create(job.partition, first, size)
	process := hosttree.Process{
		PID: pid, Cgroup: fmt.Sprintf("/slurmstepd.scope/job_%d/step_0", job.number),
		StartSeconds: time.Since(time.Unix(hosttree.BootTime, 0)).Truncate(10 * time.Millisecond).Seconds(),
	}
	l.Hold(host, process, first, first+size-1)
}

func (l *podLife) endJob(job *podJob) {
	job.to = time.Now()
	l.End(job.host, job.pid)
	l.Delete(job.partition)
}

// checkFleet adds up what --summary and --health would show now.
func (l *podLife) checkFleet(want string) {
	l.t.Helper()
	var hosts []fleet.Host
	for _, h := range l.hosts {
		s, err := h.sampler.Snapshot(l.t.Context(), 0)
		hosts = append(hosts, fleet.Host{Name: h.name, Snapshot: s, Err: err})
	}
	busy := 0
	for _, row := range fleet.Summarize(hosts) {
		busy += *row.Busy
	}
	var codes []devicemgr.Code
	for _, finding := range slices.Concat(fleet.Findings(hosts)...) {
		codes = append(codes, finding.Code)
	}
	if got := fmt.Sprintf("%d IPUs, %d busy, findings %v", fleet.CountIPUs(hosts), busy, codes); got != want {
		l.t.Errorf("the hosts show %s, and the truth is %s", got, want)
	}
}

func (l *podLife) checkHistories() {
	var records []accounting.Job
	for _, h := range l.hosts {
		records = append(records, l.readHistory(h)...)
	}
	records = accounting.WithoutEchoes(records)
	jobs := accounting.JoinHosts(accounting.MergeJobs(records))
	if len(jobs) != len(l.jobs) {
		l.t.Errorf("%d jobs are listed, and %d ran", len(jobs), len(l.jobs))
	}
	var ipuSeconds, joules float64
	for _, truth := range l.jobs {
		l.checkJob(truth, jobs)
		seconds := truth.to.Sub(truth.from).Seconds() * float64(truth.size)
		ipuSeconds += seconds
		joules += seconds * (hosttree.BoardWatts + float64(truth.first/driver.IPUsPerMachine)) / driver.IPUsPerMachine
	}
	total := history.TallyOf(records, history.Filter{}, history.ByAccount).Result()[0]
	isNear := func(got, want float64) bool { return math.Abs(got/want-1) < 0.08 }
	if total.Jobs != len(l.jobs) || !isNear(total.IPUSeconds, ipuSeconds) || !isNear(*total.EnergyJoules, joules) {
		l.t.Errorf("the total is %d jobs, %.0f IPU-seconds and %.0f J; the truth is %d, %.0f and %.0f",
			total.Jobs, total.IPUSeconds, *total.EnergyJoules, len(l.jobs), ipuSeconds, joules)
	}
}

func (l *podLife) checkJob(truth *podJob, jobs []accounting.Job) {
	i := slices.IndexFunc(jobs, func(job accounting.Job) bool { return string(job.Partition) == truth.partition })
	if i < 0 {
		l.t.Errorf("no job had the partition %s", truth.partition)
		return
	}
	job := &jobs[i]
	isNamed := job.Host == truth.host && job.Name() == fmt.Sprint(truth.number) && !job.Foreign
	if truth.host == "c" {
		isNamed = job.Foreign && job.AttachedFrom == "c"
	}
	isDated := job.Ended != nil && job.Started.Sub(truth.from).Abs() <= l.lag && job.Ended.Sub(truth.to).Abs() <= l.lag
	if !isNamed || !isDated || len(job.Devices) != truth.size || len(job.Findings) > 0 || job.UnobservedSeconds > 0 || job.EndUnobserved {
		l.t.Errorf("the job %+v is recorded as %+v", *truth, *job)
	}
}

// readHistory returns a host's records. It checks that the host has missed nothing, and blames no IPU for a partition
// that has gone.
func (l *podLife) readHistory(h *podHost) []accounting.Job {
	reader, err := history.Open(l.t.Context(), h.stateDir)
	if err != nil {
		l.t.Fatal(err)
	}
	defer reader.Close()
	read := func(devices history.Devices) (records []accounting.Job) {
		for record, err := range reader.Jobs(history.Filter{Devices: devices}) {
			if err != nil {
				l.t.Fatal(err)
			}
			records = append(records, record)
		}
		return records
	}
	byAddress := read(history.Devices{Addresses: []driver.Address{l.Address(2)}})
	bySerial := read(history.Devices{Serials: []string{hosttree.PodInventory(1)[0]["board serial number"]}})
	if len(byAddress) != 3 || len(bySerial) != 6 {
		l.t.Errorf("%s has %d jobs of one IPU, and %d of its machine", h.name, len(byAddress), len(bySerial))
	}
	gaps, err := reader.Gaps(h.name, history.OfJobs, history.Period{To: reader.Observed})
	if err != nil || len(gaps) > 0 {
		l.t.Errorf("%s has the gaps %v: %v", h.name, gaps, err)
	}
	lastEnd := l.jobs[len(l.jobs)-1].to
	for event, err := range reader.Events(history.Period{To: lastEnd.Add(l.lag)}) {
		if err != nil || len(event.Findings) > 0 {
			l.t.Errorf("%s has the event %+v: %v", h.name, event, err)
		}
	}
	return read(history.Devices{})
}
