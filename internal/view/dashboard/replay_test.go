package dashboard

import (
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"

	"example.com/gctools/internal/store/recording"
	"example.com/gctools/telemetry"
)

func replayOf(t *testing.T, width, height int, snapshots []*telemetry.Snapshot) *rig {
	path := filepath.Join(t.TempDir(), "night.jsonl")
	w, err := recording.Append(path)
	for i := 0; i < len(snapshots) && err == nil; i++ {
		err = w.Write(snapshots[i])
	}
	if err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	file, err := recording.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	r := newRig(t, newReplay(file, 0), width, height)
	r.playback.paused = true
	searchEvents(t.Context(), file, func(msg tea.Msg) { r.update(msg) })
	r.finish(r.start())
	return r
}

// replayRig is paused at the start of an eventful minute. Two more snapshots follow an hour later.
func replayRig(t *testing.T, width, height int) *rig {
	var snapshots []*telemetry.Snapshot
	for second := 0; second <= 60; second += 2 {
		snapshots = append(snapshots, eventful(t, second))
	}
	return replayOf(t, width, height, append(snapshots, eventful(t, 3600), eventful(t, 3602)))
}

// finish runs a command, and those that follow from it.
func (r *rig) finish(cmd tea.Cmd) {
	for cmd != nil {
		cmd = r.update(cmd())
	}
}

func TestReplayKeys(t *testing.T) {
	r := replayRig(t, 80, 24)
	for _, step := range [][2]string{
		{"Left", "09:00:00"}, {"Right", "09:00:10"}, {".", "09:00:12"}, {",", "09:00:10"},
		{"n", "09:00:20"}, {"n", "09:00:30"}, {"N", "09:00:20"},
		{"]", "09:01:00"}, {"Right", "10:00:00"}, {",", "09:01:00"}, // up to the gap, across it, and back
		{">", "10:00:02"}, {".", "10:00:02"}, {"<", "09:00:00"},
	} {
		r.finish(r.keys(step[0]))
		r.shows("2027-01-02 " + step[1])
	}
}

func TestReplayGoesToAnEventWithItsHistory(t *testing.T) {
	r := replayRig(t, 80, 24)
	r.keys("3")
	r.shows("Events (5)", "? gap", "not observed from", "09:00:48 13 ✗ health failed") // though they are yet to come
	r.finish(r.keys("j Enter"))
	r.matches("replay-80x24")
}

func TestSeeksDoNotPileUp(t *testing.T) {
	r := replayRig(t, 80, 24)
	first := r.keys("Right")
	if r.keys("Right Right") != nil {
		t.Error("a second seek began during the first")
	}
	r.finish(first)
	r.shows("09:00:30")
}

func TestReplayKeepsItsSpeed(t *testing.T) {
	for keys, want := range map[string]time.Duration{
		"Space":         time.Minute + longestWait + 2*time.Second,
		"+ + + Space":   6*time.Second + longestWait + 200*time.Millisecond,
		"+ + + + + + p": 200*time.Millisecond + longestWait + framePeriod,
	} {
		synctest.Test(t, func(t *testing.T) {
			r := replayRig(t, 80, 24)
			began := time.Now()
			r.finish(r.keys(keys))
			r.shows("END", "10:00:02")
			if time.Since(began) != want {
				t.Errorf("%s: it played for %v of made-up time, want %v", keys, time.Since(began), want)
			}
		})
	}
}

func TestReplayOfHostsWhoseClocksDiffer(t *testing.T) {
	var snapshots []*telemetry.Snapshot
	for second := range 5 {
		snapshots = append(snapshots, snapshotAt(t, second, 8),
			snapshotAt(t, second-30, 6, func(s *telemetry.Snapshot) { s.HostName = "ipu-08" }))
	}
	synctest.Test(t, func(t *testing.T) {
		r := replayOf(t, 80, 24, snapshots)
		r.finish(r.keys("Space"))
		r.shows("2 hosts", "09:00:04", "○ 4 free", "!slow")
	})
}

// setBackRig has a minute, then the same minute again, and then two snapshots from an hour before.
func setBackRig(t *testing.T) *rig {
	var snapshots []*telemetry.Snapshot
	for range 2 {
		for second := 0; second <= 60; second += 2 {
			snapshots = append(snapshots, eventful(t, second))
		}
	}
	return replayOf(t, 80, 24, append(snapshots, eventful(t, -3600), eventful(t, -3598)))
}

func TestKeysReachBothSidesOfAClockStep(t *testing.T) {
	r := setBackRig(t)
	for _, step := range [][2]string{
		{"Right", "09:00:10"}, {"n", "09:00:20"}, {"Right", "09:00:30"}, {"Right", "09:00:40"}, {"Right", "09:00:50"},
		{"Right", "09:01:00"}, {"Right", "09:00:00"}, {",", "09:01:00"}, {".", "09:00:00"}, {"n", "09:00:20"},
		{"]", "09:01:00"}, {"]", "08:00:00"}, {">", "08:00:02"}, {"Left", "09:01:00"}, {"<", "09:00:00"},
	} {
		r.finish(r.keys(step[0]))
		r.shows("2027-01-02 " + step[1])
	}
}

func TestARepeatedMinuteIsPlayedAtItsOwnPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := setBackRig(t)
		began := time.Now()
		r.finish(r.keys("Space"))
		r.shows("END", "08:00:02")
		want := 2*time.Minute + 2*framePeriod + 2*time.Second
		if time.Since(began) != want {
			t.Errorf("it played for %v of made-up time, want %v", time.Since(began), want)
		}
	})
}
