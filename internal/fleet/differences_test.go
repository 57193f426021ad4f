package fleet

import (
	"fmt"
	"math/rand"
	"strconv"
	"testing"
	"testing/quick"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// hostWith returns a host that has a card of one IPU for each firmware version.
func hostWith(board, driverVersion string, firmware ...string) *telemetry.Snapshot {
	s := &telemetry.Snapshot{}
	for id, version := range firmware {
		s.Devices = append(s.Devices, devicemgr.Device{
			ID: id, Card: "c" + strconv.Itoa(id), Contact: devicemgr.Answering, Health: devicemgr.OK,
			Device: driver.Device{Board: board, DriverVersion: driverVersion, Firmware: version},
		})
	}
	return s
}

func TestDifferences(t *testing.T) {
	usual := hostWith("C600", "1", "a", "a")
	withoutSDK := hostWith("", "2", "", "")
	lostCard := hostWith("C600", "1", "a", "a")
	lostCard.Devices[1].Contact = devicemgr.Absent
	for id := range 2 {
		usual.Devices[id].PCIDevice = "0x7e57"
		withoutSDK.Devices[id].PCIDevice = "0x7e57"
	}
	for _, test := range []struct {
		want  string
		hosts []*telemetry.Snapshot
	}{
		{"[[] [] []]", []*telemetry.Snapshot{usual, nil, hostWith("C2", "2", "b")}},
		{"[[] [] []]", []*telemetry.Snapshot{usual, usual, hostWith("C600", "", "", "a")}},
		{"[[firmware b of card c1 (IPU 1) differs from a]]", []*telemetry.Snapshot{hostWith("C2", "1", "a", "b", "a")}},
		{"[[] [] [driver 2 differs from 1]]", []*telemetry.Snapshot{usual, usual, withoutSDK}},
		{"[[] [count of C600 IPUs 1 differs from 2] []]", []*telemetry.Snapshot{usual, lostCard, usual}},
		{"[[driver 1 differs from 2] [driver 2 differs from 1]]", []*telemetry.Snapshot{usual, withoutSDK}},
	} {
		if got := fmt.Sprint(Differences(test.hosts...)); got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
}

func TestOnlyAStrictlyMostCommonValueIsUnmarked(t *testing.T) {
	property := func(versions []uint8) bool {
		var hosts []*telemetry.Snapshot
		var counts [3]int
		for _, version := range versions {
			hosts = append(hosts, hostWith("C2", strconv.Itoa(int(version%3)), "a"))
			counts[version%3]++
		}
		for i, differences := range Differences(hosts...) {
			own := int(versions[i] % 3)
			isUsual := counts[own] > max(counts[(own+1)%3], counts[(own+2)%3])
			if isUsual != (len(differences) == 0) {
				return false
			}
		}
		return true
	}
	if err := quick.Check(property, &quick.Config{Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}
