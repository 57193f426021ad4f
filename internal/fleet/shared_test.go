package fleet

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// podHost sees one idle machine of 400 W.
func podHost(name, serial string) Host {
	s := &telemetry.Snapshot{Cards: []telemetry.Card{{Devices: []int{0, 1, 2, 3}, Watts: new(400.0)}}}
	for id := range 4 {
		d := devicemgr.Device{ID: id, Contact: devicemgr.Answering, Health: devicemgr.OK}
		d.Address = driver.Address(fmt.Sprint("192.0.2.1:", id))
		d.Serial = serial
		d.Use = driver.Idle
		s.Devices = append(s.Devices, d)
	}
	return Host{Name: name, Snapshot: s}
}

func (h Host) with(code devicemgr.Code, ids ...int) Host {
	for _, id := range ids {
		d := h.Snapshot.Device(id)
		d.Findings = append(d.Findings, devicemgr.Finding{Code: code})
		d.Health = devicemgr.HealthOf(d.Findings)
	}
	return h
}

func (h Host) cutOff() Host {
	h.Snapshot.Findings = []devicemgr.Finding{{Code: devicemgr.MachineLost, Machine: "192.0.2.1"}}
	h.Snapshot.Cards[0].Watts = nil
	for i := range h.Snapshot.Devices {
		h.Snapshot.Devices[i].Contact = devicemgr.Absent
	}
	return h.with(devicemgr.Lost, 0, 1, 2, 3)
}

func TestRowsAddUpToEachIPUAndFindingOnce(t *testing.T) {
	for _, test := range []struct {
		name  string
		hosts []Host
		want  string
	}{
		{"one IPU-POD", []Host{podHost("a", "1"), podHost("b", "1")}, "4 IPUs, 4 available, 400 W, 0 findings"},
		{"two with the same addresses", []Host{podHost("a", "1"), podHost("b", "2")}, "8 IPUs, 8 available, 800 W, 0 findings"},
		{"a host without serials", []Host{podHost("a", ""), podHost("b", "1"), podHost("c", "2")}, "8 IPUs, 8 available, 800 W, 0 findings"},
		{"a hot IPU", []Host{podHost("a", "1").with(devicemgr.Hot, 1), podHost("b", "1").with(devicemgr.Hot, 1)},
			"4 IPUs, 4 available, 400 W, 1 findings"},
		{"a drain", []Host{podHost("a", "1"), podHost("b", "1").with(devicemgr.Drained, 2)}, "4 IPUs, 3 available, 400 W, 1 findings"},
		{"a lost machine", []Host{podHost("a", "1").cutOff(), podHost("b", "1").cutOff()}, "4 IPUs, 0 available, 0 W, 1 findings"},
		{"two lost machines", []Host{podHost("a", "1").cutOff(), podHost("b", "2").cutOff()}, "8 IPUs, 0 available, 0 W, 2 findings"},
		{"a host that is cut off", []Host{podHost("a", "1").cutOff(), podHost("b", "1")}, "4 IPUs, 4 available, 400 W, 1 findings"},
	} {
		var available, findings int
		var watts float64
		for _, row := range Summarize(test.hosts) {
			available += *row.Available
			findings += row.Findings
			if row.Watts != nil {
				watts += *row.Watts
			}
		}
		got := fmt.Sprintf("%d IPUs, %d available, %g W, %d findings", CountIPUs(test.hosts), available, watts, findings)
		if got != test.want {
			t.Errorf("%s: got %s, want %s", test.name, got, test.want)
		}
	}
}

func TestADrainNamesTheHostsThatStillOfferTheIPU(t *testing.T) {
	hosts := []Host{podHost("a", "1"), podHost("b", "1").with(devicemgr.Drained, 2), podHost("c", "1").with(devicemgr.Drained, 2)}
	found := slices.Concat(Findings(hosts)...)
	if len(found) != 1 || found[0].Host != "b" || !strings.Contains(found[0].String(), "still offered by a; also on c") {
		t.Errorf("got %v", found)
	}
	const want = "[192.0.2.1:2 is drained on b, c, and still offered by a]"
	if got := fmt.Sprint(Summarize(hosts)[0].PartialDrains); got != want {
		t.Errorf("got %s", got)
	}
}
