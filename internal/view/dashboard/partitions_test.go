package dashboard

import (
	"fmt"
	"testing"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/internal/view/fields"
	"example.com/gctools/telemetry"
)

// inPartitionsOf puts the IPUs into the partitions p0, p1 and so on.
func inPartitionsOf(size int) change {
	return func(s *telemetry.Snapshot) {
		s.AllPartitions = true
		for i := range s.Devices {
			d := &s.Devices[i]
			d.ID = i % size
			d.Address = driver.Address(fmt.Sprintf("192.0.2.%d:%d", i/4, i%4))
			d.Partition = fmt.Sprint("p", i/size)
			d.Card += d.Partition
			if d.ID == 0 {
				s.Partitions = append(s.Partitions, devicemgr.Partition{Name: d.Partition})
			}
		}
	}
}

// paced makes the SDK rest for 30 s, and its last answer that of a second.
func paced(answered int) change {
	return func(s *telemetry.Snapshot) {
		s.Sources.SDK = &devicemgr.Source{Time: at(answered), PacedSeconds: 30}
		for i := range s.Devices {
			s.Devices[i].InSDK = true
			s.Devices[i].ReadAt = at(answered)
		}
	}
}

func TestEveryIdHasItsPartition(t *testing.T) {
	r := liveRig(t, 120, 24)
	r.deliver(snapshotAt(t, 0, 8, inPartitionsOf(4)))
	r.deliver(snapshotAt(t, 1, 8, inPartitionsOf(4), lost(5)))
	r.shows("8 IPUs in 2 partitions", "p1 ┌ 0 ● busy", "IPU 1 of p1 lost")
	r.keys("/ p 1 Enter")
	r.shows("tritonserver", "!p0 ┌")
	r.keys("Esc 2")
	r.shows("python3 0-3 of p0", "tritonserver 0 of p1")
	r.keys("3")
	r.shows("in p1: failed")
}

func TestAJobInTwoPartitionsHasBothIPUs(t *testing.T) {
	r := liveRig(t, 120, 24)
	r.deliver(snapshotAt(t, 0, 2, inPartitionsOf(1)))
	r.keys("2")
	r.shows("python3 2 IPUs")
}

func TestPacedReadingsShowTheirAgeAndAreNotStale(t *testing.T) {
	r := liveRig(t, 120, 24)
	r.deliver(snapshotAt(t, 33, 8, paced(0)))
	r.shows("AGE", "○ free ok 33s", "3 free", "0 not ok", "!unknown")
	h := r.host()
	if age := deviceRows(h, at(33))[0].age; age != 0 {
		t.Errorf("a paced reading is overdue, at %v", age)
	}
	const want = "The SDK's readings are up to 33s old. To spare the processor, it is asked every 30s."
	if got := fields.WhyOld(h.snapshot); got != want {
		t.Errorf("the tables say %q", got)
	}
	r.deliver(snapshotAt(t, 45, 8, paced(0)))
	if deviceRows(h, at(45))[0].age == 0 {
		t.Error("a reading that has missed its turn is not overdue")
	}
}
