package telemetry_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/sim"
	"example.com/gctools/telemetry"
)

// The sleeps in this file pass on the test's own clock.

// A countingHost is a simulated C2 whose reads are counted.
type countingHost struct {
	*sim.Backend
	reads atomic.Int64
}

func (h *countingHost) Read(ctx context.Context, address driver.Address) (driver.Reading, error) {
	h.reads.Add(1)
	return h.Backend.Read(ctx, address)
}

const first, second = "0000:10:00.0", "0000:11:00.0"

func newSampler(t *testing.T) (*countingHost, *telemetry.Sampler) {
	backend, err := sim.Open(sim.Host{Cards: []sim.Cards{{Board: "C2"}}}, t.TempDir())
	check(t, err)
	host := &countingHost{Backend: backend}
	return host, telemetry.NewSampler(devicemgr.New(host, devicemgr.Options{}), telemetry.Options{})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sample(t *testing.T, sampler *telemetry.Sampler) *telemetry.Snapshot {
	t.Helper()
	synctest.Wait()
	snapshot, err := sampler.Snapshot(t.Context(), 0)
	check(t, err)
	return snapshot
}

func TestCallersShareARead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, sampler := newSampler(t)
		var callers sync.WaitGroup
		for range 10 {
			callers.Go(func() {
				if _, err := sampler.Snapshot(t.Context(), time.Second); err != nil {
					t.Error(err)
				}
			})
		}
		callers.Wait()
		shared := host.reads.Load()
		time.Sleep(time.Second)
		_, err := sampler.Snapshot(t.Context(), time.Second)
		check(t, err)
		if later := host.reads.Load(); shared != 2 || later != 4 {
			t.Errorf("two devices were read %d times for ten callers, and %d in all a second later", shared, later)
		}
	})
}

func TestEnergyIsCountedPerCardAndNotAcrossGaps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, sampler := newSampler(t)
		expect := func(when string, seconds float64) {
			t.Helper()
			const idleWatts = 48
			cards := sample(t, sampler).Cards
			if len(cards) != 1 || cards[0].MeasuredSeconds != seconds || math.Abs(*cards[0].EnergyJoules-idleWatts*seconds) > 1e-6 {
				t.Errorf("%s: %v J over %v s, want %v s", when, *cards[0].EnergyJoules, cards[0].MeasuredSeconds, seconds)
			}
		}
		stop := sampler.Start(t.Context())
		time.Sleep(101 * time.Second)
		expect("with nobody asking", 101)

		check(t, host.SetFault(first, sim.Garbage))
		time.Sleep(10 * time.Second)
		expect("while one IPU can tell", 111)
		check(t, host.SetFault(second, sim.Lost))
		time.Sleep(10 * time.Second)
		check(t, host.ClearFaults(first))
		expect("after neither could", 111)

		stop()
		time.Sleep(time.Hour)
		expect("after an hour with no sample", 111)
	})
}

func TestEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, sampler := newSampler(t)
		defer sampler.Start(t.Context())()
		last := sample(t, sampler)
		expect := func(want ...string) {
			t.Helper()
			time.Sleep(2 * telemetry.HoldersPeriod)
			next := sample(t, sampler)
			var got []string
			for _, event := range telemetry.Events(last, next, telemetry.BusPeriod) {
				got = append(got, fmt.Sprint(event.ID, " ", event.Kind, " ", event.Health))
			}
			last = next
			if !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		expect()
		attachment, err := host.Attach(t.Context(), second)
		check(t, err)
		check(t, host.SetFault(first, sim.Hot))
		expect("0 health degraded", "1 attach ok")
		expect()

		blind := *last
		blind.Devices = slices.Clone(last.Devices)
		blind.Devices[1].Usage = driver.Usage{Use: driver.Unknown}
		if events := append(telemetry.Events(last, &blind, telemetry.BusPeriod), telemetry.Events(&blind, last, telemetry.BusPeriod)...); len(events) > 0 {
			t.Errorf("losing sight of a holder gives %v", events)
		}

		check(t, attachment.Close())
		check(t, host.ClearFaults(first))
		expect("0 health ok", "1 detach ok")
	})
}
