package dashboard

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"example.com/gctools/internal/recording"
)

const (
	// framePeriod is how often a fast replay is drawn.
	framePeriod = 100 * time.Millisecond
	// longestWait cuts short a gap in a recording, as when the host was down.
	longestWait = 5 * time.Second
)

var speeds = []float64{0.25, 0.5, 1, 2, 5, 10, 30, 60, 300, 3000}

const normalSpeed = 2 // its index

// Replay plays a recording from an offset in it, until the user quits or the context ends.
func Replay(ctx context.Context, file *recording.File, offset int64) error {
	return run(ctx, newReplay(file, offset), func(ctx context.Context, send func(tea.Msg)) { searchEvents(ctx, file, send) })
}

func newReplay(file *recording.File, offset int64) *model {
	start, ok := file.From(offset).Next()
	if !ok {
		start = file.Last
	}
	m := newModel(newFleet(nil, 0, start.Time))
	m.playback = &playback{file: file, shown: start, offset: start.Start, position: start.Time, speed: normalSpeed}
	return m
}

// searchEvents sends the events of the whole recording as it finds them.
func searchEvents(ctx context.Context, file *recording.File, send func(tea.Msg)) {
	var found []recording.Step
	sent := time.Now()
	for step := range file.Events() {
		if ctx.Err() != nil {
			return
		}
		found = append(found, step)
		if time.Since(sent) > framePeriod {
			send(found)
			found = nil
			sent = time.Now()
		}
	}
	send(found)
}

// A playback is the place in a recording. It reads only in commands, so that keys never wait for the file.
// The place is an offset and not a time, since a time occurs twice where a clock was set back.
type playback struct {
	file     *recording.File
	shown    recording.Entry // the last snapshot shown
	offset   int64           // of that snapshot, or where a seek is going
	position time.Time       // the present of the replay
	next     recording.Entry // empty at the end
	speed    int
	paused   bool
	err      error

	turn    int    // a command's result counts only if no key has changed the plan since it began
	seeking bool   // one at a time, however long a key is held down
	moves   []move // that were asked for during the seek

	events   eventLog // in the order of the file
	searched float64
	setBack  bool // a clock went back somewhere in the recording
	damaged  bool // a line was skipped
}

// A move gives the offset to go to from a snapshot. The last snapshot that starts at or before it is shown.
type move func(from recording.Entry) int64

// The results of a playback's commands.
type (
	// sought is the state at another place.
	sought struct {
		fleet       *fleet
		shown, next recording.Entry
		err         error
	}
	// played is the snapshots that have become due.
	played struct {
		due
		entries []recording.Entry
		next    recording.Entry
		damaged bool
		err     error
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
			p.addStep(step)
		}
	case sought:
		p.seeking = false
		p.shown = msg.shown
		if len(p.moves) > 0 {
			return p.startSeek()
		}
		*f = *msg.fleet
		p.arrive(f, msg.next, msg.err)
		return p.play(0)
	case due:
		if msg.turn == p.turn {
			return p.read(msg)
		}
	case played:
		if msg.turn == p.turn {
			return p.show(msg, f)
		}
	}
	return nil
}

func (p *playback) addStep(step recording.Step) {
	p.searched = step.Done
	p.setBack = step.SetBack
	p.damaged = p.damaged || step.Damaged
	for _, e := range step.Events {
		p.events.insert(len(p.events.list), event{Event: e, host: step.Host, offset: step.Offset})
	}
}

func (p *playback) arrive(f *fleet, next recording.Entry, err error) {
	p.offset = p.shown.Start
	p.position = f.now
	p.next = next
	p.err = err
}

// show takes in the snapshots that are due. One at which a clock was set back is shown by itself, since all of the
// time that is repeated would otherwise be due at once.
func (p *playback) show(msg played, f *fleet) tea.Cmd {
	p.damaged = p.damaged || msg.damaged
	next := msg.next
	setBack := false
	for i, entry := range msg.entries {
		h := f.host(entry.HostName)
		setBack = setBack || h != nil && entry.Time.Before(h.snapshot.Time)
		if setBack && i > 0 {
			next = entry
			break
		}
		f.replay(entry.Snapshot)
		p.shown = entry
	}
	p.arrive(f, next, msg.err)
	if !setBack && p.next.Snapshot != nil && !p.next.Time.After(msg.until) {
		return p.read(msg.due)
	}
	return p.play(time.Since(msg.began))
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
		return p.seek(p.file.First.Start)
	case ">":
		return p.seek(p.file.Last.Start)
	case ",":
		p.paused = true
		return p.move(func(from recording.Entry) int64 { return from.Start - 1 })
	case ".":
		p.paused = true
		if p.next.Snapshot != nil && !p.seeking {
			p.turn++
			return p.read(due{p.turn, time.Now(), p.next.Time})
		}
	case "n":
		if i := firstAfter(events, p.offset); i < len(events) {
			p.paused = true
			return p.seek(events[i].offset)
		}
		return nil
	case "N":
		if i := firstAfter(events, p.offset-1); i > 0 {
			p.paused = true
			return p.seek(events[i-1].offset)
		}
		return nil
	default:
		if jumps[key] == 0 {
			return nil
		}
		file := p.file
		return p.move(func(from recording.Entry) int64 { return file.Jump(from, jumps[key]) })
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
	turn := p.turn
	speed := speeds[p.speed]
	wait := time.Duration(float64(p.next.Time.Sub(p.position)) / speed)
	until := p.next.Time
	if wait < framePeriod {
		wait = framePeriod
		until = p.position.Add(time.Duration(float64(framePeriod) * speed))
	}
	if until.Before(p.next.Time) {
		until = p.next.Time
	}
	return tea.Tick(min(wait, longestWait)-spent, func(now time.Time) tea.Msg { return due{turn, now, until} })
}

// read returns a command that reads on up to a time.
func (p *playback) read(d due) tea.Cmd {
	const mostBytes = 512 << 10 // at a time, which bounds the memory; the rest follows without a wait
	result := played{due: d, next: p.next}
	file := p.file
	return func() tea.Msg {
		start := result.next.Start
		r := file.From(result.next.End)
		for result.next.Snapshot != nil && !result.next.Time.After(d.until) && result.next.Start-start < mostBytes {
			result.entries = append(result.entries, result.next)
			result.next, _ = r.Next()
		}
		result.damaged = r.Damaged() > 0
		result.err = r.Err()
		return result
	}
}

// seek returns a command that goes to the snapshot at an offset.
func (p *playback) seek(offset int64) tea.Cmd {
	p.offset = offset
	p.moves = nil
	return p.move(func(recording.Entry) int64 { return offset })
}

// move returns a command that makes a move. During a seek, the move waits for its end instead.
func (p *playback) move(m move) tea.Cmd {
	p.turn++
	p.moves = append(p.moves, m)
	if p.seeking {
		return nil
	}
	return p.startSeek()
}

// startSeek returns a command that makes the moves that are waiting, and reads the history of the place it reaches.
func (p *playback) startSeek() tea.Cmd {
	file := p.file
	moves := p.moves
	result := sought{shown: p.shown}
	p.moves = nil
	p.seeking = true
	return func() tea.Msg {
		for _, m := range moves {
			result.shown = file.At(m(result.shown))
		}
		result.fleet = newFleet(nil, 0, result.shown.Time)
		result.next, result.err = file.Before(result.shown.End, historyLength, func(entry recording.Entry) {
			result.fleet.replay(entry.Snapshot)
		})
		return result
	}
}
