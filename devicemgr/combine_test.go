package devicemgr

import (
	"testing"
	"time"

	"example.com/gctools/driver"
)

func TestAnIPUThatOnlyAFailingSDKCouldSeeIsNotLost(t *testing.T) {
	earlier := Host{Devices: []Device{{ID: 0}, {ID: 1}}}
	earlier.Devices[0].Address = "192.0.2.1:0"
	earlier.Devices[1].Address = "0000:24:00.0"
	now := Host{Sources: Sources{SDK: &Source{Error: "it timed out"}}}
	got := now.WithIDsOf(&earlier).Devices
	if got[0].Health != OK || got[0].Available || !got[1].Has(Lost) {
		t.Errorf("the devices are %+v", got)
	}
}

func TestAKnownHolderCountsWhenOurSearchFails(t *testing.T) {
	const address = "0000:24:00.0"
	known := Device{Usage: driver.Usage{Use: driver.Busy, Holders: []driver.Holder{{PID: 7}}}}
	known.Address = address
	m := Manager{usage: withBusy(nil, []Device{known}, time.Time{}), sources: Sources{Holders: Source{Error: "it timed out"}}}
	if got := m.usageOf(&entry{address: address}, m.lastSearch, ""); got.Use != driver.Busy {
		t.Errorf("the use is %+v", got)
	}
}
