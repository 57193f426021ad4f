package dashboard

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"example.com/gctools/internal/recording"
	"example.com/gctools/telemetry"
)

const (
	// framePeriod is how often a fast replay is drawn.
	framePeriod = 100 * time.Millisecond
	// longestWait cuts short a gap in a recording, as when the host was down.
	longestWait = 5 * time.Second
)

var speeds = []float64{0.25, 0.5, 1, 2, 5, 10, 30, 60, 300, 3000}

const normalSpeed = 2 // its index

// Replay plays a recording from a time in it, until the user quits or the context ends.
func Replay(ctx context.Context, file *recording.File, from time.Time) error {
	return run(ctx, newReplay(file, from), func(ctx context.Context, send func(tea.Msg)) { searchEvents(ctx, file, send) })
}

func newReplay(file *recording.File, from time.Time) *model {
	m := newModel(newFleet(nil, 0, from))
	m.playback = &playback{file: file, position: from, speed: normalSpeed}
	return m
}

// searchEvents sends the events of the whole recording as it finds them.
func searchEvents(ctx context.Context, file *recording.File, send func(tea.Msg)) {
	var found []recording.Step
	sent := time.Now()
	for step := range file.Events() {
		if found = append(found, step); ctx.Err() != nil {
			return
		} else if time.Since(sent) > framePeriod {
			send(found)
			found, sent = nil, time.Now()
		}
	}
	send(append(found, recording.Step{Done: 1}))
}

// A playback is the place in a recording. It reads only in commands, so that keys never wait for the file.
type playback struct {
	file     *recording.File
	position time.Time       // of the last snapshot shown, or where a seek is going
	next     recording.Entry // empty at the end
	speed    int
	paused   bool
	err      error

	turn     int  // a command's result counts only if no key has changed the plan since it began
	seeking  bool // one at a time, however long a key is held down
	events   eventLog
	searched float64
}

// The results of a playback's commands.
type (
	// sought is the state at another time.
	sought struct {
		turn  int
		fleet *fleet
		next  recording.Entry
		err   error
	}
	// played is the snapshots that have become due.
	played struct {
		due
		snapshots []*telemetry.Snapshot
		next      recording.Entry
		err       error
	}
	// due says that it is time to read them.
	due struct {
		turn         int
		began, until time.Time // by the clock, and in the recording
	}
)

func (p *playback) update(msg tea.Msg, f *fleet) tea.Cmd {
	switch msg := msg.(type) {
	case []recording.Step:
		for _, step := range msg {
			p.events.add(step.Host, step.Events...)
			p.searched = step.Done
		}
	case sought:
		if p.seeking = false; msg.turn != p.turn {
			return p.seek(p.position)
		}
		*f = *msg.fleet
		p.position, p.next, p.err = f.now, msg.next, msg.err
		return p.play(0)
	case due:
		if msg.turn == p.turn {
			return p.read(msg)
		}
	case played:
		if msg.turn == p.turn {
			for _, s := range msg.snapshots {
				f.replay(s)
			}
			p.position, p.next, p.err = f.now, msg.next, msg.err
			if p.next.Snapshot != nil && !p.next.Time.After(msg.until) {
				return p.read(msg.due)
			}
			return p.play(time.Since(msg.began))
		}
	}
	return nil
}

var jumps = map[string]time.Duration{
	"left": -10 * time.Second, "right": 10 * time.Second, "h": -10 * time.Second, "l": 10 * time.Second,
	"shift+left": -time.Minute, "shift+right": time.Minute,
	"[": -10 * time.Minute, "]": 10 * time.Minute, "{": -time.Hour, "}": time.Hour,
}

func (p *playback) press(key string) tea.Cmd {
	switch events := p.events.list; key {
	case " ", "p":
		p.paused = !p.paused
	case "+", "=":
		p.speed = min(p.speed+1, len(speeds)-1)
	case "-", "_":
		p.speed = max(p.speed-1, 0)
	case "<":
		return p.seek(p.file.First.Time)
	case ">":
		return p.seek(p.file.Last.Time)
	case ",":
		p.paused = true
		return p.seek(p.position.Add(-1))
	case ".":
		if p.paused = true; p.next.Snapshot != nil && !p.seeking {
			p.turn++
			return p.read(due{p.turn, time.Now(), p.next.Time})
		}
	case "n":
		if i := firstAfter(events, p.position); i < len(events) {
			p.paused = true
			return p.seek(events[i].Time)
		}
		return nil
	case "N":
		if i := firstAfter(events, p.position.Add(-1)); i > 0 {
			p.paused = true
			return p.seek(events[i-1].Time)
		}
		return nil
	default:
		if jumps[key] == 0 {
			return nil
		}
		to := p.position.Add(jumps[key])
		if jumps[key] > 0 && p.next.Snapshot != nil && p.next.Time.After(to) { // across a gap
			to = p.next.Time
		}
		return p.seek(to)
	}
	return p.play(0)
}

// play waits for the next snapshot to be due, less the time that was spent on the last.
func (p *playback) play(spent time.Duration) tea.Cmd {
	if p.seeking {
		return nil
	}
	p.turn++
	if p.paused || p.next.Snapshot == nil {
		return nil
	}
	turn, speed := p.turn, speeds[p.speed]
	wait, until := time.Duration(float64(p.next.Time.Sub(p.position))/speed), p.next.Time
	if wait < framePeriod {
		wait, until = framePeriod, p.position.Add(time.Duration(float64(framePeriod)*speed))
	}
	if until.Before(p.next.Time) {
		until = p.next.Time
	}
	return tea.Tick(min(wait, longestWait)-spent, func(now time.Time) tea.Msg { return due{turn, now, until} })
}

// read returns a command that reads on up to a time.
func (p *playback) read(d due) tea.Cmd {
	const mostBytes = 512 << 10 // at a time, which bounds the memory; the rest follows without a wait
	result, file := played{due: d, next: p.next}, p.file
	return func() tea.Msg {
		start, r := result.next.Start, file.From(result.next.End)
		for result.next.Snapshot != nil && !result.next.Time.After(d.until) && result.next.Start-start < mostBytes {
			result.snapshots = append(result.snapshots, result.next.Snapshot)
			result.next, _ = r.Next()
		}
		result.err = r.Err
		return result
	}
}

// seek returns a command that goes to the last snapshot that is not after a time, by way of its history.
func (p *playback) seek(to time.Time) tea.Cmd {
	if to.After(p.file.Last.Time) {
		to = p.file.Last.Time
	}
	if to.Before(p.file.First.Time) {
		to = p.file.First.Time
	}
	p.turn++
	if p.position = to; p.seeking {
		return nil
	}
	p.seeking = true
	result, file := sought{turn: p.turn, fleet: newFleet(nil, 0, to)}, p.file
	return func() tea.Msg {
		end := file.First.End // whatever the clock did later
		if to.After(file.First.Time) {
			end = file.Find(to.Add(1))
		}
		result.next, result.err = file.Before(end, historyLength, result.fleet.replay)
		return result
	}
}
