package dashboard

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/telemetry"
)

func TestChartsStartWithThePast(t *testing.T) {
	var samples []*telemetry.Snapshot
	for second := -300; second < 0; second += 5 {
		if second <= -20 || second >= -10 {
			samples = append(samples, snapshotAt(t, second, 8))
		}
	}
	r := liveRig(t, 200, 50)
	r.past = replayOf(t, 1, 1, samples).playback.file.Since
	r.deliver(snapshotAt(t, 0, 8))
	r.shows("-5m")
	if want := "▇" + strings.Repeat(" ", 9) + strings.Repeat("▇", 11); !strings.Contains(r.text(), want) {
		t.Errorf("no sparkline of power has a cell for each second, and a gap:\n%s", r.text())
	}
}

func TestJobsAndEventsStartWithTheHistoryAndSayWhatItLacks(t *testing.T) {
	live := &Live{StateDir: t.TempDir(), began: time.Now()}
	dir := history.Dir(live.StateDir)
	then := live.began.Add(-time.Hour).UTC()
	stored := `{"version":1,"time":"` + then.Format(time.RFC3339) + `","host":"ipu-07","kind":"reset","id":3,` +
		`"address":"0000:13:00.0","health":"ok","message":"done, by root"}` + "\n"
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "events-000001-"+then.Format(time.DateOnly)+".jsonl")
	if err := os.WriteFile(path, []byte(stored), 0o644); err != nil {
		t.Fatal(err)
	}
	r := newRig(t, newModel(newFleet([]string{""}, time.Second, live.began)), 160, 40)
	r.update(live.readJobs(t.Context()))
	r.update(live.readEvents(t.Context()))
	r.deliver(snapshotAt(t, 0, 8))
	r.keys("2")
	r.shows("incomplete: ")
	r.keys("3")
	r.shows("3 ↻ reset done, by root", "incomplete: not observed from", "no exporter was recording")
}

func TestAJobsAttachToSeveralIPUsIsOneEvent(t *testing.T) {
	job := driver.Holder{PID: 777, User: "vision", Command: "train_vit", SlurmJob: "99"}
	other := driver.Holder{PID: 778, User: "ada", Command: "test"}
	r := liveRig(t, 120, 24)
	r.deliver(snapshotAt(t, 0, 16))
	r.deliver(snapshotAt(t, 1, 16, heldBy(8, job), heldBy(9, job), heldBy(10, job), heldBy(11, job), heldBy(12, other)))
	r.deliver(snapshotAt(t, 2, 16, heldBy(12, other)))
	r.keys("3")
	r.shows("Events (3)", "8-11 ● attach", "8-11 ○ detach", "12 ● attach")
	r.keys("/ 0000:1a:00.0 Enter")
	r.shows("8-11 ● attach", "!12 ● attach")
}

func TestTheHostsViewMarksWhatDiffers(t *testing.T) {
	oldCard := func(s *telemetry.Snapshot) {
		s.Devices[2].Firmware = "1.3.0"
		s.Devices[3].Firmware = "1.3.0"
	}
	r := liveRig(t, 120, 24, "a", "b", "c")
	r.deliver(snapshotAt(t, 0, 8, oldCard), snapshotAt(t, 0, 8), snapshotAt(t, 0, 6))
	r.shows("1.3.0,1.4.14*", "firmware 1.3.0 of card card-1 (IPU 2-3) differs from 1.4.14", "●○*", "!1.0.56*")
}

func TestASerialFindsTheEventsAndJobsOfItsCard(t *testing.T) {
	serials := func(s *telemetry.Snapshot) {
		for i := range s.Devices {
			s.Devices[i].Serial = fmt.Sprintf("0063.%d.CARD", i/2)
		}
	}
	job := driver.Holder{PID: 777, User: "vision", Command: "train_vit", SlurmJob: "99"}
	other := driver.Holder{PID: 778, User: "ada", Command: "test"}
	r := liveRig(t, 120, 24)
	r.deliver(snapshotAt(t, 0, 16, serials))
	r.deliver(snapshotAt(t, 1, 16, serials, heldBy(9, job), heldBy(10, job), heldBy(12, other)))
	r.keys("3 / 0063.5.card Enter")
	r.shows("9-10 ● attach", "!12 ● attach")
	r.keys("Esc 2 / 0063.5.card Enter")
	r.shows("vision", "!ada")
}
