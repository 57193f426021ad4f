package telemetry_test

import (
	"reflect"
	"testing"
	"testing/synctest"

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
	if events := telemetry.Events(before, after); len(events) != 1 || !reflect.DeepEqual(events[0], want) {
		t.Errorf("the events are %+v", events)
	}
	if events := telemetry.Events(after, sample(t, sampler)); len(events) > 0 {
		t.Errorf("the next events are %+v", events)
	}
}
