package dashboard

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/view/terminal"
	"example.com/gctools/telemetry"
)

func TestFirstFrameNeedsNoSnapshot(t *testing.T) {
	liveRig(t, 80, 24).shows("Reading the IPUs", "q quit", "!free")
}

func TestQuitsFromAnywhere(t *testing.T) {
	for _, keys := range []string{"q", "Enter q", "? q", "Space 3 q", "Ctrl-C", "/ x Ctrl-C", "/ x Enter q"} {
		r := liveRig(t, 80, 24)
		r.deliver(snapshotAt(t, 0, 2))
		if cmd := r.keys(keys); cmd == nil || cmd() != tea.Quit() {
			t.Errorf("%s does not quit", keys)
		}
	}
}

func TestLongTableScrolls(t *testing.T) {
	r := liveRig(t, 80, 24)
	r.deliver(snapshotAt(t, 0, 64))
	r.shows("1-19 of 64", "▶┌ 0", "!└63")
	r.keys("G")
	r.shows("46-64 of 64", "▶└63")
}

func TestCursorStaysOnItsRowWhenTheOrderChanges(t *testing.T) {
	r := liveRig(t, 80, 24)
	r.deliver(snapshotAt(t, 0, 8))
	r.keys("s s s s j j") // by utilisation, in which IPU 2 is third at first, and then moves
	r.shows("▶ 2 ● busy ok 89%")
	r.deliver(snapshotAt(t, 15, 8))
	r.keys("Enter")
	r.shows("IPU 2 0000:12:00.0")
}

func TestFilter(t *testing.T) {
	r := eventfulRig(t, 80, 24)
	r.keys("/ N L P q Backspace Enter")
	r.shows("/NLP", "python3", "!tritons", "!○ free ok")
	r.keys("Esc / u n w e l l Enter")
	r.shows("3 ● busy ▲ link", "13 - down ✗ lost", "!0 ● busy")
	r.keys("Esc / u n h e a l t h y Enter")
	r.shows("3 ● busy ▲ link", "13 - down ✗ lost", "!0 ● busy")
	r.keys("Esc / z z")
	r.shows("Nothing matches zz")
	r.keys("Left y")
	r.shows("Nothing matches zyz")
	r.keys("Esc")
	r.shows("└15 ○ free")

	r = troubledFleet(t, 80, 24)
	r.keys("/ l o s t Enter")
	r.shows("▶ipu-02", "!ipu-01 ok")
	r.keys("Enter")
	r.shows("┌ 0 ● busy") // the filter applies only to the list of hosts
}

func TestPauseFreezesTheScreenAndLosesNothing(t *testing.T) {
	r := liveRig(t, 200, 50)
	for second := range recentPoints { // a full history is shifted in place, so the pause must copy it
		r.deliver(snapshotAt(t, second, 8))
	}
	r.keys("Space")
	frozen := r.text()
	r.deliver(snapshotAt(t, recentPoints, 8, lost(5)))
	r.deliver(snapshotAt(t, recentPoints+1, 8))
	r.shows("PAUSED")
	if r.text() != frozen {
		t.Errorf("it changed to:\n%s", r.text())
	}
	r.keys("Space")
	r.shows("!PAUSED", "Events (2)", "(lost)")
}

func TestOnlyWhatIsKnownToBeFreeIsCalledSo(t *testing.T) {
	r := liveRig(t, 80, 24)
	r.deliver(snapshotAt(t, 0, 8, lost(5), func(s *telemetry.Snapshot) {
		s.Devices[6].Usage = driver.Usage{Use: driver.Unknown, Reason: "other users' processes cannot be seen"}
		s.Devices[7].Resetting = true
	}))
	r.shows("○ 0 free ● 5 busy ✗ 2 not ok ? 1 unknown", "Use unknown for IPU 6: other users' processes", "▲ reset", "!○ free")

	r.deliver(snapshotAt(t, 1, 8))
	r.shows("○ 3 free")
	r.update(newAnswers{now: at(13)})
	r.shows("○ 0 free", "? 8 unknown", "no answer for 12s", "ok 12s", "!○ free")

	// A repeated snapshot does not count as fresh.
	r.update(newAnswers{at(14), []Answer{{Snapshot: snapshotAt(t, 1, 8)}}})
	r.shows("no answer for 13s")
}

func TestCardPowerIsShownThoughItsFirstIPUIsLost(t *testing.T) {
	r := liveRig(t, 80, 24)
	r.deliver(snapshotAt(t, 0, 8, lost(6)))
	r.shows("└ 7 ○ free ok 0% ┈┈┈┈ 30°C 360 W", "└ 5 ○ free ok 0% ┈┈┈┈ 30°C 1300")
}

func TestOldReadingsShowTheirAge(t *testing.T) {
	r := liveRig(t, 80, 24)
	r.deliver(snapshotAt(t, 0, 2, func(s *telemetry.Snapshot) { s.Devices[1].ReadAt = at(-5) }))
	r.shows("!AGE") // the SDK's usual pace
	r.deliver(snapshotAt(t, 6, 2, func(s *telemetry.Snapshot) { s.Devices[1].ReadAt = at(-5) }))
	r.shows("AGE", "1 ● busy ok 11s")
}

func TestEnergyIsSharedOutAndAddsUp(t *testing.T) {
	r := liveRig(t, 200, 24)
	unequal := func(s *telemetry.Snapshot) { s.Devices[4].Watts = new(120.0) } // three times its partner's
	holdersHidden := func(s *telemetry.Snapshot) { s.Devices[4].Usage = driver.Usage{Use: driver.Unknown} }
	for second := range 101 {
		changes := []change{unequal}
		if second > 50 {
			changes = append(changes, heldBy(2), heldBy(3))
		}
		if second > 60 && second <= 80 {
			changes = append(changes, holdersHidden)
		}
		r.deliver(snapshotAt(t, second, 6, changes...))
	}
	r.keys("2")
	r.shows("0-1", "360 W 15.05 Wh 1m40s 150% 6.0 GiB 3h01m", "270 W 6.00 Wh 1m20s")
	r.keys("Enter Enter")
	r.shows("IPU 0", "CPU 150% memory 6.0 GiB energy 5.00 Wh over 1m40s")

	// The exporter starts again, and its meters with it.
	r.deliver(snapshotAt(t, 101, 6, func(s *telemetry.Snapshot) {
		s.Cards[0].EnergyJoules = new(0.0)
		s.Cards[0].MeasuredSeconds = 0
	}))
	r.shows("energy 5.00 Wh over 1m40s")
}

func TestTimeHeldCountsFromAnAttachThatWasSeen(t *testing.T) {
	r := liveRig(t, 80, 24)
	notebook := heldBy(5, driver.Holder{PID: 9, User: "ml", Command: "jupyter", Started: at(-9 * 3600)})
	r.deliver(snapshotAt(t, 0, 6))
	r.deliver(snapshotAt(t, 1, 6, notebook))
	r.deliver(snapshotAt(t, 3, 6, notebook))
	r.shows("jupyter 2s", "7 3h00m")
}

func TestResetsAreShown(t *testing.T) {
	r := liveRig(t, 100, 24)
	r.deliver(snapshotAt(t, 0, 2))
	r.deliver(snapshotAt(t, 1, 2, func(s *telemetry.Snapshot) {
		s.Resets.Recent = []resetlog.Entry{
			{Time: at(0), Run: "a", Address: s.Devices[1].Address, Result: resetlog.OK, User: "ops"},
		}
	}))
	r.keys("3")
	r.shows("09:00:01 1 ↻ reset ok, by ops")
	r.keys("Enter")
	r.shows("IPU 1", "last reset 1s ago by ops: ok")
}

func TestFailureToRecordIsShownWhileItLasts(t *testing.T) {
	r := liveRig(t, 80, 24)
	r.recording = "night.jsonl"
	r.update(newAnswers{at(0), []Answer{{Snapshot: snapshotAt(t, 0, 2), RecordErr: errors.New("no space left on device")}}})
	r.shows("NOT RECORDING", "no space left on device")
	r.deliver(snapshotAt(t, 1, 2))
	r.shows("REC 09:00:01", "!NOT RECORDING")
}

func TestRedIsForFaultsAlone(t *testing.T) {
	hasRed := func(r *rig) (found bool) {
		for _, keys := range []string{"1", "Enter", "2", "3"} {
			r.keys(keys)
			r.text()
			for _, row := range r.screen.Cells() {
				for _, cell := range row {
					found = found || strings.HasSuffix(cell.Pen, terminal.MidTones[red])
				}
			}
		}
		return found
	}
	r := liveRig(t, 200, 50)
	r.deliver(snapshotAt(t, 0, 8))
	r.deliver(snapshotAt(t, 1, 8, narrow(0), heldBy(1), func(s *telemetry.Snapshot) {
		s.Devices[0].Utilization = new(1.0)
		s.Devices[0].DieCelsius = new(94.0)
		s.Machine.CPUUtilization = new(1.0)
	}))
	if hasRed(r) {
		t.Error("red for a host that is only working hard")
	}
	r.deliver(snapshotAt(t, 2, 8, lost(0)))
	if !hasRed(r) {
		t.Error("no red for a lost IPU")
	}
}

func TestNoColor(t *testing.T) {
	r := eventfulRig(t, 200, 50)
	env := map[string]string{"NO_COLOR": "1", "TERM": "xterm-256color"}
	r.painter.Palette = terminal.ChoosePalette(func(name string) string { return env[name] })
	r.text()
	for _, row := range r.screen.Cells() {
		for _, cell := range row {
			if !slices.Contains([]string{"", "0", "0;1", "0;7", "0;1;7"}, cell.Pen) {
				t.Fatalf("%q is drawn with %s", cell.Text, cell.Pen)
			}
		}
	}
}

func TestChartsLeaveGapsOpen(t *testing.T) {
	r := liveRig(t, 80, 24)
	for second := range 61 {
		if second < 20 || second > 40 {
			r.deliver(snapshotAt(t, second, 2))
		}
	}
	r.keys("Enter")
	for text := range strings.Lines(r.text()) {
		if strings.Contains(text, " 0┤") && !strings.Contains(text, "⣿          ") && !strings.Contains(text, "⡇         ") {
			t.Errorf("no gap in %s", text)
		}
	}
	r.shows(" 0┤⣿")
}

func TestUnchangedFrameSendsNothing(t *testing.T) {
	r := eventfulRig(t, 200, 50)
	r.text()
	r.redraw()
	if len(r.painter.Paint(&r.frame)) > 0 {
		t.Error("it was painted again")
	}
}

// The test runs a day of snapshots, 5 s apart, each with a new job.
func TestMemoryIsFlatOverADay(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	r := liveRig(t, 80, 24)
	first := snapshotAt(t, 0, 2)
	var early int
	for second := 0; second < 24*3600; second += 5 {
		s := *first
		s.Time = at(second)
		s.Devices = slices.Clone(first.Devices)
		s.Devices[0].Holders = []driver.Holder{{PID: 1e6 + second, SlurmJob: fmt.Sprint(1e6 + second)}}
		r.deliver(&s)
		if second == 12*3600 {
			early = heap()
		}
	}
	if grown := heap() - early; grown > 512<<10 {
		t.Errorf("the heap grew by %d bytes", grown)
	}
	r.shows("Events (10000)")
}

func TestDeliverKeepsTheNewestOfEachHost(t *testing.T) {
	live := NewLive([]string{"a", "b"}, time.Second, "")
	for took := range time.Duration(100) {
		live.Deliver(Answer{Host: int(took % 2), Took: took})
	}
	if want := []Answer{{Host: 0, Took: 98}, {Host: 1, Took: 99}}; !slices.Equal(live.pending, want) {
		t.Errorf("got %v", live.pending)
	}
}

func BenchmarkFrame(b *testing.B) {
	for _, test := range []struct {
		hosts, ipus int
		keys        string
	}{{1, 16, ""}, {1, 16, "Enter"}, {1, 256, ""}, {200, 16, ""}, {200, 16, "2"}, {200, 16, "/ n l p"}, {2000, 16, ""}} {
		b.Run(fmt.Sprintf("%dx%d/%s", test.hosts, test.ipus, test.keys), func(b *testing.B) {
			names := make([]string, test.hosts)
			for i := range names {
				names[i] = fmt.Sprint("ipu-", i)
			}
			r := liveRig(b, 200, 50, names...)
			for second := range recentPoints {
				r.deliver(slices.Repeat([]*telemetry.Snapshot{snapshotAt(b, second, test.ipus, narrow(3))}, test.hosts)...)
			}
			r.keys(test.keys)
			b.ReportAllocs()
			for b.Loop() {
				r.redraw()
				r.painter.Forget()
				r.painter.Paint(&r.frame)
			}
		})
	}
}
