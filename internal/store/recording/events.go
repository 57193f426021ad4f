package recording

import (
	"bytes"
	"iter"
	"time"

	"example.com/gctools/telemetry"
)

// A Step reports the progress of a search for events, and the events that it has just found.
type Step struct {
	Host     string
	Events   []telemetry.Event   // may be empty
	Gap      *Gap                // the time before these events that was not observed, if any
	Offset   int64               // of the snapshot that shows them
	Snapshot *telemetry.Snapshot // the one that shows them; nil if there are no events
	Done     float64             // the fraction of the file that has been searched

	// SetBack is true once a host's clock has gone backwards. Damaged is true once a line has been skipped.
	SetBack, Damaged bool
	// Err is set in the last step if a read error ended the search.
	Err error
}

const (
	// maxHosts is the number of hosts that a search keeps track of.
	maxHosts = 4096
	// stepSize is the number of bytes after which a search reports its progress, even if it found no event.
	stepSize = 16 << 20
)

// Events searches the whole recording. It decodes a line only if its signature differs from that of the previous
// line, so it searches a day in seconds. The last step has a Done of 1.
func (f *File) Events() iter.Seq[Step] {
	return func(yield func(Step) bool) {
		search := eventSearch{hosts: map[string]*searchedHost{}, gaps: f.NewGapFinder()}
		lines := f.lines(0)
		var reported int64
		for {
			span, ok := lines.Next(search.acceptLine)
			step := Step{Done: 1, SetBack: search.setBack, Damaged: lines.Damaged() > 0}
			if !ok {
				step.Err = lines.Err()
				yield(step)
				return
			}
			if len(search.events) == 0 && search.gap == nil && span.Start-reported <= stepSize {
				continue
			}
			reported = span.Start
			step.Host = search.host
			step.Events = search.events
			if len(step.Events) > 0 {
				step.Snapshot = search.hosts[search.host].snapshot
			}
			step.Gap = search.gap
			step.Offset = span.Start
			step.Done = float64(span.Start) / float64(f.size)
			if !yield(step) {
				return
			}
		}
	}
}

// An eventSearch compares each line with the previous line of the same host.
type eventSearch struct {
	hosts     map[string]*searchedHost
	signature []byte
	setBack   bool
	gaps      *GapFinder

	// The host, the events and the gap of the last line that was accepted.
	host   string
	events []telemetry.Event
	gap    *Gap
}

type searchedHost struct {
	signature string
	snapshot  *telemetry.Snapshot // the first with that signature
	time      time.Time           // of its last line
}

// acceptLine looks for events in a line. It returns false if it finds that the line is not a snapshot.
func (s *eventSearch) acceptLine(line []byte) bool {
	s.events = nil
	s.gap = nil
	head, ok := parseMark(line)
	if !ok {
		return false
	}
	s.host = head.host
	h := s.hosts[head.host]
	if h == nil && len(s.hosts) == maxHosts {
		return true
	}
	s.signature = appendSignature(s.signature[:0], line)
	if h == nil || h.signature != string(s.signature) {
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
		h.signature = string(s.signature)
		h.snapshot = snapshot
	}
	s.setBack = s.setBack || head.time.Before(h.time)
	h.time = head.time
	if gap, found := s.gaps.Next(head.host, head.time); found {
		s.gap = &gap
	}
	return true
}

// eventKeys lists the JSON keys whose values telemetry.Events depends on, each with the bytes that can end its value.
// Most keys are cut to start at a rare letter, which is several times faster to search for than a quote.
var eventKeys = []struct{ key, end string }{
	{`use":`, ",}"}, {`use_reason":`, "}"}, {`holders":[`, ",]"}, {`pid":`, ",}"},
	{`findings":[`, ",]"}, {`code":`, ",}"}, {`run":`, ",}"}, {`"error":`, "}"},
}

// appendSignature appends the line's values of eventKeys. Two snapshots with the same signature have no event between
// them.
func appendSignature(signature, line []byte) []byte {
	for _, k := range eventKeys {
		value, rest := valueAfter(line, k.key, k.end)
		for rest != nil {
			signature = append(signature, value...)
			signature = append(signature, 0)
			value, rest = valueAfter(rest, k.key, k.end)
		}
	}
	return append(signature, 0)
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
