package jobexec_test

import (
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/host"
	"example.com/gctools/internal/schedulers/jobexec"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/internal/view/jobreport"
	"example.com/gctools/pcie"
	"example.com/gctools/pcie/sdk"
	"example.com/gctools/sim"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
	"example.com/gctools/test/hosttree"
)

// The sleeps in this file pass on the test's own clock.

const jobLength = 2 * time.Minute

// A testHost is a host with one IPU, which several watchers open as separate processes would.
type testHost struct {
	open func() driver.Backend
	// run holds the IPU for jobLength, and returns the energy that its card really used.
	run func() (joules float64)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// simulatedHost has a job that changes its load half-way.
func simulatedHost(t *testing.T) testHost {
	dir := t.TempDir()
	open := func() driver.Backend {
		backend, err := sim.Open(sim.Host{Cards: []sim.Cards{{Board: "C600"}}}, dir)
		check(t, err)
		return backend
	}
	return testHost{open: open, run: func() (joules float64) {
		backend := open()
		devices, err := backend.List(t.Context())
		check(t, err)
		attachment, err := backend.Attach(t.Context(), devices[0].Address)
		check(t, err)
		defer attachment.Close()
		for _, load := range []float64{0.9, 0.6} {
			check(t, attachment.(*sim.Attachment).SetLoad(load))
			reading, err := backend.Read(t.Context(), devices[0].Address)
			check(t, err)
			joules += *reading.BoardWatts * jobLength.Seconds() / 2
			time.Sleep(jobLength / 2)
		}
		return joules
	}}
}

// slowSDK delivers each of the SDK's answers 3 s after it was true.
type slowSDK struct{ *pcie.Backend }

func (s slowSDK) Inventory(ctx context.Context) ([]driver.Report, error) {
	defer time.Sleep(3 * time.Second)
	return s.Backend.Inventory(ctx)
}

// realisticHost knows the power only from a slow SDK, and only while the job runs.
func realisticHost(t *testing.T) testHost {
	tree := hosttree.Write(t.TempDir(), hosttree.Options{IPUs: 1})
	return testHost{
		open: func() driver.Backend {
			return slowSDK{pcie.New(pcie.Options{Root: tree.Root, SDK: sdk.New(tree.SDK.Dir, nil)})}
		},
		run: func() float64 {
			tree.IPUs[0].Hold(hosttree.Process{PID: 4242})
			time.Sleep(jobLength)
			tree.End(4242)
			return hosttree.BoardWatts * jobLength.Seconds()
		},
	}
}

func watch(t *testing.T, tested testHost) *host.Host {
	opened := open(t, tested)
	t.Cleanup(opened.Sampler.Start(t.Context()))
	return opened
}

func open(t *testing.T, tested testHost) *host.Host {
	backend := tested.open()
	t.Cleanup(func() { backend.Close() })
	manager := devicemgr.New(backend, devicemgr.Options{})
	sampler := telemetry.NewSampler(manager, telemetry.Options{})
	return &host.Host{Manager: manager, Sampler: sampler, StateDir: t.TempDir()}
}

// asExporter keeps a history, and returns a function that reads the job's energy from it as gc-jobs does.
func asExporter(t *testing.T, watched *host.Host) func() float64 {
	options := history.Options{StateDir: t.TempDir(), MaxAge: time.Hour, MaxSize: 1 << 30}
	stop := history.NewRecorder(watched.Manager, watched.Sampler, options, func(error) {}).Start(t.Context())
	return func() float64 {
		stop()
		reader, err := history.Open(t.Context(), options.StateDir)
		check(t, err)
		defer reader.Close()
		jobs, err := jobreport.List(reader, history.Filter{})
		if err != nil || len(jobs) != 1 || jobs[0].Ended == nil {
			t.Fatalf("got %+v, %v; want one finished job", jobs, err)
		}
		return *jobs[0].EnergyJoules
	}
}

// asDashboard samples each second until it is stopped, and returns the last energy that the job's row would show.
func asDashboard(ctx context.Context, watched *host.Host) (joules float64) {
	var tracker accounting.Tracker
	for ; ctx.Err() == nil; time.Sleep(time.Second) {
		s, err := watched.Sampler.Snapshot(ctx, 0)
		if err != nil {
			continue
		}
		tracker.Observe(s)
		for _, hold := range tracker.Holds(s.Devices[0].Address) {
			if used := tracker.Record(accounting.JobOf(&hold.Holder)).EnergyJoules; used != nil {
				joules = *used
			}
		}
	}
	return joules
}

func TestEveryToolGivesATwoMinuteJobItsTrueEnergy(t *testing.T) {
	hosts := map[string]func(*testing.T) testHost{"simulated": simulatedHost, "realistic": realisticHost}
	for name, newHost := range hosts {
		// The error depends on where the job's start and end fall between two samples.
		for _, delay := range []time.Duration{10_100 * time.Millisecond, 13_100 * time.Millisecond} {
			t.Run(fmt.Sprint(name, " after ", delay), func(t *testing.T) {
				t.Parallel()
				synctest.Test(t, func(t *testing.T) { compareEnergy(t, newHost(t), delay) })
			})
		}
	}
}

func compareEnergy(t *testing.T, host testHost, delay time.Duration) {
	fromHistory := asExporter(t, watch(t, host))
	var watchers sync.WaitGroup
	var onDashboard float64
	ctx, stopDashboard := context.WithCancel(t.Context())
	dashboardHost := watch(t, host)
	watchers.Go(func() { onDashboard = asDashboard(ctx, dashboardHost) })
	time.Sleep(delay)

	watcher := open(t, host).Watch(t.Context())
	defer watcher.Close()
	follower := jobexec.Follower{Host: jobexec.Host{Watcher: watcher}, Owns: func(driver.Holder) bool { return true }}
	before, err := watcher.Snapshot(t.Context())
	check(t, err)
	ended := make(chan struct{})
	watchers.Go(func() { follower.Follow(t.Context(), before, ended) })
	time.Sleep(250 * time.Millisecond)
	truth := host.run()
	close(ended)
	time.Sleep(10 * time.Second)
	stopDashboard()
	watchers.Wait()

	figures := map[string]float64{
		"the truth": truth, "gc-jobs": fromHistory(), "the dashboard": onDashboard, "gc-run exec": *follower.Job().EnergyJoules,
	}
	t.Log(figures)
	for one, a := range figures {
		for other, b := range figures {
			if one < other && math.Abs(a-b) > 0.03*truth {
				t.Errorf("%s gives %.0f J and %s gives %.0f J, which is over 3%% apart", one, a, other, b)
			}
		}
	}
}

// A stallingBackend makes a follower wait, as if its process had been stopped.
type stallingBackend struct {
	driver.Backend
	stall *atomic.Bool
}

func (b stallingBackend) Holders(ctx context.Context, search driver.Search) (map[driver.Address]driver.Usage, error) {
	if b.stall.Load() {
		time.Sleep(8 * time.Second)
	}
	return b.Backend.Holders(ctx, search)
}

func TestAFollowerSaysWhichTimeItMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stall atomic.Bool
		simulated := simulatedHost(t)
		stalling := testHost{open: func() driver.Backend { return stallingBackend{simulated.open(), &stall} }}
		watcher := open(t, stalling).Watch(t.Context())
		defer watcher.Close()
		before, err := watcher.Snapshot(t.Context())
		check(t, err)
		follower := jobexec.Follower{Host: jobexec.Host{Watcher: watcher}, Owns: func(driver.Holder) bool { return true }}
		ended := make(chan struct{})
		time.AfterFunc(5*time.Second, func() { stall.Store(true) })
		time.AfterFunc(5500*time.Millisecond, func() { stall.Store(false) })
		time.AfterFunc(time.Minute, func() { close(ended) })
		follower.Follow(t.Context(), before, ended)
		if gaps := follower.Gaps; len(gaps) != 1 || gaps[0].To.Sub(*gaps[0].From) < 8*time.Second {
			t.Errorf("the gaps are %v", gaps)
		}
	})
}
