package dashboard

import (
	"testing"

	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/telemetry"
)

func TestFilterKnowsTheWordsOfQuery(t *testing.T) {
	r := eventfulRig(t, 80, 24)
	r.keys("/ idle Enter")
	r.shows("15 ○ free", "!0 ● busy")
	r.keys("Esc / failed Enter")
	r.shows("13 - down", "!15 ○ free", "!3 ● busy")
}

func TestFleetShowsAndFiltersVersions(t *testing.T) {
	r := liveRig(t, 120, 24, "new", "mixed")
	r.deliver(snapshotAt(t, 0, 2), snapshotAt(t, 0, 2, func(s *telemetry.Snapshot) { s.Devices[1].Firmware = "1.4.1" }))
	r.shows("DRIVER FIRMWARE", "1.0.56 1.4.14 nlp", "1.0.56 1.4.1,1.4.14* firmware* nlp")
	r.keys("/ 1.4.1 Enter")
	r.shows("▶mixed", "!new")
	r.keys("Esc / 1.0.5 Enter")
	r.shows("mixed", "new")
}

func TestUnwellIncludesUnreachableHosts(t *testing.T) {
	r := troubledFleet(t, 80, 10)
	r.keys("/ unwell Enter")
	r.shows("ipu-02", "ipu-04", "ipu-05", "!ipu-01")
}

func TestEventsOfAJobIncludeWhatHappenedToItsIPUs(t *testing.T) {
	var resets []resetlog.Entry
	resetOf := func(id int, user string) change {
		return func(s *telemetry.Snapshot) {
			entry := resetlog.Entry{Time: s.Time, Run: user, Address: s.Devices[id].Address, Result: resetlog.OK, User: user}
			resets = append(resets, entry)
			s.Resets.Recent = resets
		}
	}
	r := liveRig(t, 160, 24)
	r.deliver(snapshotAt(t, 0, 6))
	r.deliver(snapshotAt(t, 1, 6, narrow(4), resetOf(4, "during"), resetOf(0, "elsewhere")))
	r.deliver(snapshotAt(t, 2, 6, narrow(4), heldBy(4), func(s *telemetry.Snapshot) { s.Resets.Recent = resets }))
	r.deliver(snapshotAt(t, 3, 6, narrow(4), heldBy(4), resetOf(4, "afterwards")))
	r.keys("3 / serving Enter")
	r.shows("link-degraded", "by during", "by afterwards", "!elsewhere")
}

func TestEachFindingHasItsOwnMark(t *testing.T) {
	r := liveRig(t, 120, 24)
	r.deliver(snapshotAt(t, 0, 2, narrow(0), func(s *telemetry.Snapshot) { s.Devices[0].Fault = "parity error" }))
	r.shows("▲ IPU 0 link-degraded")
	r.keys("Enter")
	r.shows("✗ device-error", "▲ link-degraded")
}
