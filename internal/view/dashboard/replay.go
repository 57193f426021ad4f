package dashboard

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"example.com/gctools/internal/store/history"
	"example.com/gctools/internal/store/recording"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

const (
	// framePeriod is how often a fast replay is drawn.
	framePeriod = 100 * time.Millisecond
	// longestWait limits the wait at a gap in a recording, such as when the host was down.
	longestWait = 5 * time.Second
)

var speeds = []float64{0.25, 0.5, 1, 2, 5, 10, 30, 60, 300, 3000}

const normalSpeed = 2 // an index into speeds

// Replay plays a recording from an offset in it, until the user quits or the context ends.
func Replay(ctx context.Context, file *recording.File, offset int64) error {
	feed := func(ctx context.Context, send func(tea.Msg)) { searchEvents(ctx, file, send) }
	return run(ctx, newReplay(file, offset), feed)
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

// A finds message has what the search of the whole recording has found since the last such message.
type finds struct {
	events           []event
	gaps             []telemetry.Gap
	progress         float64 // from 0 to 1
	setBack, damaged bool    // a clock went back, or a line was skipped, anywhere so far
}

// searchEvents sends the events and the gaps of the whole recording as it finds them.
func searchEvents(ctx context.Context, file *recording.File, send func(tea.Msg)) {
	var found finds
	sent := time.Now()
	stream := file.Stream(0)
	for step := range stream.OneByOne() {
		if ctx.Err() != nil {
			return
		}
		if step.Gap != nil {
			gap := telemetry.Event{Time: step.Time, Kind: history.GapEnded, Message: step.Gap.String()}
			found.events = append(found.events, event{Event: gap, host: step.HostName, offset: step.Start})
			found.gaps = append(found.gaps, *step.Gap)
		}
		for _, e := range step.Events() {
			jobs := affectedJobs(&e, &accounting.Tracker{}, step.Snapshot)
			found.events = append(found.events, event{Event: e, host: step.HostName, offset: step.Start, jobs: jobs})
		}
		found.setBack = found.setBack || step.Before != nil && step.Time.Before(step.Before.Time)
		if time.Since(sent) > framePeriod {
			found.progress = float64(step.Start) / float64(file.Last.End)
			found.damaged = stream.Damaged() > 0
			send(found)
			found = finds{setBack: found.setBack}
			sent = time.Now()
		}
	}
	found.progress = 1
	found.damaged = stream.Damaged() > 0 || stream.Err() != nil
	send(found)
}

// A playback is the state of a replay. It reads the file only in bubbletea commands, so keys never wait for the file.
// Its place is an offset and not a time, because a time occurs twice if a clock was set back.
type playback struct {
	file     *recording.File
	shown    recording.Entry // the last snapshot shown
	offset   int64           // of that snapshot, or where a seek is going
	position time.Time       // the current time of the replay
	next     recording.Entry // empty at the end
	speed    int
	paused   bool
	err      error

	generation int    // increased to discard the results of commands that are still running
	seeking    bool   // only one seek runs at a time, even if a key is held down
	moves      []move // requested during the running seek

	events         eventLog // in the order of the file
	gaps           []telemetry.Gap
	searchProgress float64
	clockWentBack  bool // a clock went back somewhere in the recording
	damaged        bool // a line was skipped
}

// A move gives the offset to go to from a snapshot. The last snapshot that starts at or before it is shown.
type move func(from recording.Entry) int64

// The results of a playback's commands.
type (
	// seekResult is the state at the place that a seek reached.
	seekResult struct {
		fleet       *fleet
		shown, next recording.Entry
		err         error
	}
	// readResult has the snapshots that have become due.
	readResult struct {
		readDue
		entries []recording.Entry
		next    recording.Entry
		damaged bool
		err     error
	}
	// readDue says that it is time to read the next snapshots.
	readDue struct {
		generation   int
		began, until time.Time // began is real time, and until is a time in the recording
	}
)

func (p *playback) update(msg tea.Msg, f *fleet) tea.Cmd {
	switch msg := msg.(type) {
	case finds:
		p.addFinds(msg)
	case seekResult:
		p.seeking = false
		p.shown = msg.shown
		if len(p.moves) > 0 {
			return p.startSeek()
		}
		*f = *msg.fleet
		p.setPosition(f, msg.next, msg.err)
		return p.play(0)
	case readDue:
		if msg.generation == p.generation {
			return p.read(msg)
		}
	case readResult:
		if msg.generation == p.generation {
			return p.show(msg, f)
		}
	}
	return nil
}

func (p *playback) addFinds(found finds) {
	p.searchProgress = found.progress
	p.clockWentBack = found.setBack
	p.damaged = p.damaged || found.damaged
	if len(p.gaps) < maxEvents {
		p.gaps = append(p.gaps, found.gaps...)
	}
	for _, e := range found.events {
		p.events.insert(len(p.events.list), e)
	}
}

func (p *playback) setPosition(f *fleet, next recording.Entry, err error) {
	p.offset = p.shown.Start
	p.position = f.now
	p.next = next
	p.err = err
}

// show applies the snapshots that are due. It stops at a snapshot where a clock was set back, because otherwise all of
// the repeated time would be due at once.
func (p *playback) show(msg readResult, f *fleet) tea.Cmd {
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
		f.addRecorded(entry.Snapshot)
		p.shown = entry
	}
	p.setPosition(f, next, msg.err)
	if !setBack && p.next.Snapshot != nil && !p.next.Time.After(msg.until) {
		return p.read(msg.readDue)
	}
	return p.play(time.Since(msg.began))
}

var jumps = map[string]time.Duration{
	"left": -10 * time.Second, "right": 10 * time.Second, "h": -10 * time.Second, "l": 10 * time.Second,
	"shift+left": -time.Minute, "shift+right": time.Minute,
	"[": -10 * time.Minute, "]": 10 * time.Minute, "{": -time.Hour, "}": time.Hour,
}

func (p *playback) press(key string) tea.Cmd {
	events := p.events.list
	switch key {
	case "space", "p":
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
			p.generation++
			return p.read(readDue{p.generation, time.Now(), p.next.Time})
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

// play returns a command that waits until the next snapshot is due. spent is how much of that wait has already passed.
func (p *playback) play(spent time.Duration) tea.Cmd {
	if p.seeking {
		return nil
	}
	p.generation++
	if p.paused || p.next.Snapshot == nil {
		return nil
	}
	generation := p.generation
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
	return tea.Tick(min(wait, longestWait)-spent, func(now time.Time) tea.Msg { return readDue{generation, now, until} })
}

// read returns a command that reads the snapshots up to d.until.
func (p *playback) read(d readDue) tea.Cmd {
	const maxBytes = 128 << 10 // limits the memory of one read; the rest is read straight afterwards
	result := readResult{readDue: d, next: p.next}
	file := p.file
	return func() tea.Msg {
		start := result.next.Start
		r := file.From(result.next.End)
		for result.next.Snapshot != nil && !result.next.Time.After(d.until) && result.next.Start-start < maxBytes {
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
	p.generation++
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
	result := seekResult{shown: p.shown}
	p.moves = nil
	p.seeking = true
	return func() tea.Msg {
		for _, m := range moves {
			result.shown = file.At(m(result.shown))
		}
		result.fleet = newFleet(nil, 0, result.shown.Time)
		result.next, result.err = file.Before(result.shown.End, recentPoints, func(entry recording.Entry) {
			result.fleet.addRecorded(entry.Snapshot)
		})
		return result
	}
}
