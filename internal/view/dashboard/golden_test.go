package dashboard

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// matches compares the screen with a file of testdata. UPDATE=1 writes the file instead.
func (r *rig) matches(name string) {
	r.Helper()
	path := filepath.Join("testdata", name+".txt")
	if os.Getenv("UPDATE") != "" {
		if err := os.WriteFile(path, []byte(r.text()), 0o644); err != nil {
			r.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || string(want) != r.text() {
		r.Errorf("%s (%v) has:\n%s\nbut the screen has:\n%s", path, err, want, r.text())
	}
}

// eventful has IPU 6 taken at 0:20 and given back at 0:40, IPU 3 degraded from 0:30, and IPU 13 lost from 0:48.
func eventful(tb testing.TB, second int) *telemetry.Snapshot {
	var changes []change
	if second >= 20 && second < 40 {
		changes = append(changes, heldBy(6, driver.Holder{PID: 777, User: "vision", Command: "train_vit", Started: at(5)}))
	}
	if second >= 30 {
		changes = append(changes, narrow(3))
	}
	if second >= 48 {
		changes = append(changes, lost(13))
	}
	return snapshotAt(tb, second, 16, changes...)
}

func eventfulRig(t *testing.T, width, height int) *rig {
	r := liveRig(t, width, height)
	for second := range 61 {
		r.deliver(eventful(t, second))
	}
	return r
}

func TestScreensOfOneHost(t *testing.T) {
	r := eventfulRig(t, 80, 24)
	r.matches("overview-80x24")
	for _, step := range [][2]string{
		{"j j j Enter", "detail"}, {"G", "attributes"}, {"2", "jobs"}, {"3", "events"}, {"?", "help"},
	} {
		r.keys(step[0])
		r.matches(step[1] + "-80x24")
	}
	r.keys("1")
	r.resize(40, 12)
	r.matches("overview-40x12")
	r.resize(200, 50)
	r.matches("overview-200x50")
	r.keys("Enter")
	r.matches("detail-200x50")
}

func TestScreenWithoutSensors(t *testing.T) {
	r := liveRig(t, 80, 24)
	r.deliver(snapshotAt(t, 0, 16, withoutSensors, narrow(2), lost(9), lost(10)))
	r.matches("no-sensors-80x24")
}

// troubledFleet has hosts that are healthy, faulty, slow and unreachable.
func troubledFleet(t *testing.T, width, height int) *rig {
	r := liveRig(t, width, height, "ipu-01", "ipu-02", "ipu-03", "ipu-04", "ipu-05")
	r.deliver(snapshotAt(t, 0, 8), eventful(t, 0), snapshotAt(t, 0, 8), snapshotAt(t, 0, 4))
	r.deliver(snapshotAt(t, 50, 8), eventful(t, 50))
	refused := errors.New("connection refused; is gc-exporter running there?")
	r.update(newAnswers{at(50).Add(time.Second), []Answer{{Host: 3, Err: refused}, {Host: 4, Err: refused}}})
	return r
}

func TestScreensOfManyHosts(t *testing.T) {
	r := troubledFleet(t, 80, 24)
	r.keys("j")
	r.matches("hosts-80x24")
	r.keys("2")
	r.matches("hosts-jobs-80x24")
	r.keys("1 j j Enter")
	r.matches("unreachable-80x24")
}

func TestTheDetailViewCountsRecentFailures(t *testing.T) {
	snapshot := eventful(t, 0)
	snapshot.Devices[0].RecentFailures = new(2)
	r := liveRig(t, 80, 24)
	r.deliver(snapshot)
	r.keys("Enter")
	r.shows("2 recent failures; gc-card show 0000:10:00.0")
}
