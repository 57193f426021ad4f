package recording

import (
	"bytes"
	"iter"
	"time"

	"example.com/gctools/telemetry"
)

// A Step is a stretch of a recording that has been searched for events.
type Step struct {
	Host   string
	Events []telemetry.Event // may be empty
	Offset int64             // of the snapshot that shows them
	Done   float64           // the share of the file that is behind

	// SetBack says that a host's clock has gone back so far, and Damaged that a line was skipped.
	SetBack, Damaged bool
}

const (
	// maxHosts bounds what a search remembers.
	maxHosts = 4096
	// stepSize is how far a search goes without an event before it reports all the same.
	stepSize = 16 << 20
)

// Events searches the whole recording. It decodes only the lines between which something can have happened,
// which makes a day's search a matter of seconds. The last step has a Done of 1.
func (f *File) Events() iter.Seq[Step] {
	return func(yield func(Step) bool) {
		search := eventSearch{hosts: map[string]*searchedHost{}}
		lines := f.lines(0)
		var reported int64
		for {
			span, ok := lines.Next(search.take)
			step := Step{Done: 1, SetBack: search.setBack, Damaged: lines.Damaged() > 0}
			if !ok {
				yield(step)
				return
			}
			if len(search.events) == 0 && span.Start-reported <= stepSize {
				continue
			}
			reported = span.Start
			step.Host = search.host
			step.Events = search.events
			step.Offset = span.Start
			step.Done = float64(span.Start) / float64(f.size)
			if !yield(step) {
				return
			}
		}
	}
}

// An eventSearch compares each line with the last of its host.
type eventSearch struct {
	hosts   map[string]*searchedHost
	gist    []byte
	setBack bool

	// These are of the last line that was taken.
	host   string
	events []telemetry.Event
}

type searchedHost struct {
	gist     string
	snapshot *telemetry.Snapshot // the first with that gist
	time     time.Time           // of its last line
}

// take reports whether the line is a snapshot, as far as it had to be read.
func (s *eventSearch) take(line []byte) bool {
	s.events = nil
	head, ok := markOf(line)
	if !ok {
		return false
	}
	s.host = head.host
	h := s.hosts[head.host]
	if h == nil && len(s.hosts) == maxHosts {
		return true
	}
	s.gist = appendGist(s.gist[:0], line)
	if h == nil || h.gist != string(s.gist) {
		snapshot, err := telemetry.Decode(line)
		if err != nil {
			return false
		}
		if h == nil {
			h = &searchedHost{}
			s.hosts[head.host] = h
		} else {
			s.events = telemetry.Events(h.snapshot, snapshot)
		}
		h.gist = string(s.gist)
		h.snapshot = snapshot
	}
	s.setBack = s.setBack || head.time.Before(h.time)
	h.time = head.time
	return true
}

// eventKeys are the ends of the keys on whose values telemetry.Events depends, and what ends each value.
// They start at a rare letter rather than at the quote, which is several times faster to search for.
var eventKeys = []struct{ key, end string }{
	{`use":`, ",}"}, {`use_reason":`, "}"}, {`holders":[`, ",]"}, {`pid":`, ",}"},
	{`findings":[`, ",]"}, {`code":`, ",}"}, {`run":`, ",}"}, {`"error":`, "}"},
}

// appendGist appends text that is the same for two snapshots only if there is no event between them.
func appendGist(gist, line []byte) []byte {
	for _, k := range eventKeys {
		for value, rest := valueAfter(line, k.key, k.end); rest != nil; value, rest = valueAfter(rest, k.key, k.end) {
			gist = append(append(gist, value...), 0)
		}
	}
	return append(gist, 0)
}

// valueAfter returns what stands between the first key and any of the bytes of end. rest is nil if there is none.
func valueAfter(line []byte, key, end string) (value, rest []byte) {
	_, rest, _ = bytes.Cut(line, []byte(key))
	length := bytes.IndexAny(rest, end)
	if length < 0 {
		return nil, nil
	}
	return rest[:length], rest[length:]
}
