package history

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"example.com/gctools/telemetry/accounting"
)

// deriveSpans works out the coverage of a history that has no record of it, as release 0.2.0 wrote. The host was
// observed from its first record to its last, apart from the times that gap events name.
func (f folder) deriveSpans(current state) ([]span, error) {
	var from time.Time
	to := current.Time
	include := func(start, end time.Time) {
		from = earliest(cmp.Or(from, start), start)
		to = latest(to, end)
	}
	samples, err := f.list(sampleFiles)
	if err != nil {
		return nil, err
	}
	for _, s := range endsOf(samples) {
		if file, err := f.openSamples(s); err == nil {
			include(file.First.Time, file.Last.Time)
			file.Close()
		}
	}
	jobs, err := f.list(jobFiles)
	if err != nil {
		return nil, err
	}
	for _, s := range endsOf(jobs) {
		_, err := scan(f, s, 0, parseJob, func(job accounting.Job, _ int64) bool {
			include(job.FirstCounted(), job.LastCounted())
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	lacks, err := f.lacksInEvents(include)
	if err != nil || from.IsZero() {
		return nil, err
	}
	return append(lacks, newSpan(from, to)), nil
}

// endsOf returns the first and the last file of a series.
func endsOf(segments []segment) []segment {
	if len(segments) <= 2 {
		return segments
	}
	return []segment{segments[0], segments[len(segments)-1]}
}

// lacksInEvents returns the times that gap events name, and passes the time of every event of an exporter to include.
func (f folder) lacksInEvents(include func(start, end time.Time)) (lacks []span, err error) {
	segments, err := f.list(eventFiles)
	if err != nil {
		return nil, err
	}
	parse := func(line []byte) (struct{}, bool) {
		if t, ok := timeOfLine(line); ok && !bytes.Contains(line, []byte(`"kind":"`+Diag+`"`)) {
			include(t, t)
		}
		if !bytes.Contains(line, []byte(`"message":"`+notObserved)) {
			return struct{}{}, true
		}
		event, _ := parseEvent(line) // A damaged one has no message, and so no time below.
		_, rest, _ := strings.Cut(event.Message, ", since ")
		text, why, _ := strings.Cut(rest, ": ")
		if since, err := time.Parse(time.RFC3339, text); err == nil && since.Before(event.Time) {
			lacks = append(lacks, lacking("", since, event.Time, cmp.Or(why, whyStopped)))
		}
		return struct{}{}, true
	}
	for _, s := range segments {
		_, err := scan(f, s, 0, parse, func(struct{}, int64) bool { return true })
		if err != nil {
			return nil, err
		}
	}
	return lacks, nil
}
