package dashboard

import (
	"fmt"
	"strings"
	"testing"

	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// seenFrom makes the IPUs those of an IPU-POD, as one of its hosts sees them. Its jobs run on the host b.
func seenFrom(host string) change {
	return func(s *telemetry.Snapshot) {
		s.HostName = host
		for i := range s.Devices {
			d := &s.Devices[i]
			d.Address = driver.Address(fmt.Sprint("192.0.2.1:", d.ID))
			d.Partition = "p1"
			if host != "b" && d.Use == driver.Busy {
				holder := d.Holders[0]
				d.Holders = []driver.Holder{{PID: holder.PID, Command: holder.Command, Started: holder.Started, Foreign: true}}
				d.AttachedFrom = "b"
			}
		}
	}
}

func TestTwoHostsOfAnIPUPODShowEachIPUJobAndEventOnce(t *testing.T) {
	r := liveRig(t, 160, 30, "a", "b")
	drained := func(s *telemetry.Snapshot) { s.Devices[5].Drains = []cardlog.Drain{{Cause: cardlog.ByPerson}} }
	noParity := func(s *telemetry.Snapshot) { s.Devices[0].NeedsParityInit = true }
	idle := []change{heldBy(0), heldBy(1), heldBy(2), heldBy(3), heldBy(4)}
	r.deliver(snapshotAt(t, 0, 6, append(idle, seenFrom("a"))...), snapshotAt(t, 0, 6, append(idle, seenFrom("b"), drained)...))
	r.deliver(snapshotAt(t, 1, 6, seenFrom("a")), snapshotAt(t, 1, 6, append(idle, seenFrom("b"), drained)...))
	r.deliver(snapshotAt(t, 2, 6, seenFrom("a"), noParity), snapshotAt(t, 2, 6, seenFrom("b"), noParity, drained))
	r.shows("0 free", "5 busy", "2 not ok 1080 W", "drained-elsewhere", "192.0.2.1:5 is drained on b, and still offered by a")

	r.keys("2")
	r.shows("7 nlp python3 b 0-3", "!pid 4242", "!HELD FROM")
	r.keys("3")
	r.shows("b 0-3 ● attach python3 (pid 4242, user nlp, Slurm job 7)", "!a 0-3")
	if screen := r.text(); strings.Count(screen, " health ") != 1 {
		t.Errorf("want one change of health:\n%s", screen)
	}

	r.keys("1 Enter 2")
	r.shows("HELD FROM", "pid 4242 python3 b 0-3")
}
