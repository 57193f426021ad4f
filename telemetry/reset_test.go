package telemetry_test

import (
	"reflect"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/sim"
	"example.com/gctools/telemetry"
)

func TestAResetIsCountedAndIsAnEventOnce(t *testing.T) { synctest.Test(t, testResetIsSeen) }

func testResetIsSeen(t *testing.T) {
	host, err := sim.LoadHost("c600x2")
	check(t, err)
	backend, err := sim.Open(host, t.TempDir())
	check(t, err)
	options := devicemgr.Options{StateDir: backend.Dir()}
	sampler := telemetry.NewSampler(devicemgr.New(backend, options), telemetry.Options{})
	before := sample(t, sampler)

	plan, err := devicemgr.New(backend, options).PlanReset(t.Context(), devicemgr.ResetRequest{Devices: "1", User: "ml"})
	check(t, err)
	address := plan.Run(t.Context())[0].Address

	after := sample(t, sampler)
	if before.Resets.Count(address, resetlog.OK) != 0 || after.Resets.Count(address, resetlog.OK) != 1 {
		t.Errorf("the totals went from %v to %v", before.Resets.Totals, after.Resets.Totals)
	}
	want := telemetry.Event{Time: after.Time, Host: after.HostName, Kind: telemetry.Reset, ID: 1, Address: address, Health: devicemgr.OK, Message: "ok, by ml"}
	want.Serial = "0002.0000.SIM000"
	want.BoardIndex = new(0)
	if events := telemetry.Events(before, after, telemetry.BusPeriod); len(events) != 1 || !reflect.DeepEqual(events[0], want) {
		t.Errorf("the events are %+v", events)
	}
	if events := telemetry.Events(after, sample(t, sampler), telemetry.BusPeriod); len(events) > 0 {
		t.Errorf("the next events are %+v", events)
	}
}

func TestEachOfManyResetsInOneLookIsAnEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backend, err := sim.Open(sim.Host{Cards: []sim.Cards{{Board: "C2"}}}, t.TempDir())
		check(t, err)
		manager := devicemgr.New(backend, devicemgr.Options{StateDir: backend.Dir()})
		sampler := telemetry.NewSampler(manager, telemetry.Options{})
		before := sample(t, sampler)
		for run := range 100 {
			entry := resetlog.Entry{Time: time.Now(), Run: strconv.Itoa(run), Address: first, Result: resetlog.Refused}
			check(t, resetlog.Append(backend.Dir(), entry))
		}
		sample(t, sampler) // A scrape sees them first.
		after := sample(t, sampler)
		if events := telemetry.Events(before, after, telemetry.BusPeriod); len(events) != 100 {
			t.Errorf("there are %d events", len(events))
		}

		time.Sleep(2 * time.Minute)
		later := sample(t, sampler)
		if events := telemetry.Events(after, later, telemetry.BusPeriod); len(later.Resets.Recent) != 32 || slices.ContainsFunc(events, isReset) {
			t.Errorf("later there are %d entries, and the events %v", len(later.Resets.Recent), events)
		}
		events := slices.DeleteFunc(telemetry.Events(before, later, telemetry.BusPeriod), func(e telemetry.Event) bool { return !isReset(e) })
		if len(events) != 33 || events[0].Message != "68 more resets, which gc-reset --history lists" {
			t.Errorf("one who has missed them gets %v", events)
		}
	})
}

func isReset(e telemetry.Event) bool { return e.Kind == telemetry.Reset }
