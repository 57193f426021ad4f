package fleet

import (
	"errors"
	"slices"
	"testing"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/telemetry"
)

func TestWorstFinding(t *testing.T) {
	for _, test := range []struct {
		want    devicemgr.Code
		ofHost  []devicemgr.Finding
		ofCards []devicemgr.Code
	}{
		{devicemgr.Lost, nil, []devicemgr.Code{devicemgr.Hot, devicemgr.DeviceError, devicemgr.Lost}},
		{devicemgr.LinkDegraded, nil, []devicemgr.Code{devicemgr.Hot, devicemgr.LinkDegraded}},
		{devicemgr.MissingDevices, []devicemgr.Finding{{Code: devicemgr.MissingDevices}}, []devicemgr.Code{devicemgr.Hot}},
		{NoIPUs, nil, nil},
	} {
		s := hostWith("C2", "1", make([]string, len(test.ofCards))...)
		s.Findings = test.ofHost
		for i, code := range test.ofCards {
			s.Devices[i].Findings = []devicemgr.Finding{{Code: code}}
			s.Devices[i].Health = devicemgr.HealthOf(s.Devices[i].Findings)
		}
		if got := Summarize([]Host{{Name: "a", Snapshot: s}})[0].Worst; got.Code != test.want || got.Host != "a" {
			t.Errorf("got %v, want %s", got, test.want)
		}
	}
}

func TestNothingIsMadeUp(t *testing.T) {
	s := hostWith("C2", "1", "a", "a")
	s.Devices[0].Health = devicemgr.Failed
	s.Cards = []telemetry.Card{{Watts: new(50.0)}, {}}
	rows := Summarize([]Host{{Snapshot: s}, {Err: errors.New("no answer")}})
	if r := rows[0]; *r.Watts != 50 || *r.UnmeasuredCards != 1 || r.Worst.Code != Unexplained {
		t.Errorf("got %+v", r)
	}
	if r := rows[1]; r.Reachable || r.Available != nil || r.Watts != nil || r.Worst.Code != Unreachable {
		t.Errorf("got %+v", r)
	}
}

func TestAHostThatLeavesARecordingIsUnreachable(t *testing.T) {
	start := time.Date(2027, 1, 2, 3, 0, 0, 0, time.UTC)
	var recorded []*telemetry.Snapshot
	for second := range 60 {
		now := start.Add(time.Duration(second) * time.Second)
		if second < 30 {
			recorded = append(recorded, &telemetry.Snapshot{HostName: "gone", Time: now})
		}
		if second < 56 {
			recorded = append(recorded, &telemetry.Snapshot{HostName: "slow, with a wrong clock", Time: now.Add(-time.Hour)})
		}
		recorded = append(recorded, &telemetry.Snapshot{HostName: "a", Time: now})
	}
	hosts := AtEnd(slices.Values(recorded), "a")
	if len(hosts) != 3 || hosts[0].Snapshot != recorded[len(recorded)-1] || hosts[1].Err == nil || hosts[2].Err != nil {
		t.Errorf("got %+v", hosts)
	}
}
