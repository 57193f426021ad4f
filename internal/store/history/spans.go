package history

import (
	"encoding/json"
	"slices"
	"time"
)

// A Subject is a part of the history that a question is about.
type Subject string

// The subjects.
const (
	OfJobs   Subject = "jobs"
	OfEvents Subject = "events"
)

// Why the history lacks some time.
const (
	whyNotBegun   = "the history had not begun"
	whyStopped    = "no exporter was recording"
	whyStalled    = "gc-exporter could not sample the host"
	whyUseUnknown = "gc-exporter could not tell who held some of the IPUs"
	whyClock      = "the clock was changed"
	whyPruned     = "the history was pruned, by history_days or history_size"
	whyRemoved    = "a file was pruned or removed"
	whyNotStored  = "the disk could not be written"
	whyNoSamples  = "the samples were pruned, or could not be stored"
	whyStateLost  = "the figures of running jobs were lost with " + stateName
)

// A span is a stretch of time that the history has, or that it lacks for a known reason. It is one line of a file of
// coverage. Spans may overlap, and a lack then counts.
type span struct {
	Version int       `json:"version"`
	To      time.Time `json:"time"`
	From    time.Time `json:"from"` // zero if it has no known start

	Lacks string  `json:"lacks,omitempty"` // the reason; "" for time that was observed
	Of    Subject `json:"of,omitempty"`    // "" if it concerns everything
	// Inferred marks a lack between two readings of clocks that may disagree. It only gives the reason for time that
	// no other span accounts for, since one wrong clock would otherwise mark years of good history.
	Inferred bool `json:"inferred,omitempty"`
	// File is the number of the file whose pruning the span records. With Size, it is one that was finished with that
	// many bytes, and the span has no length.
	File int   `json:"file,omitempty"`
	Size int64 `json:"size,omitempty"`
}

func newSpan(from, to time.Time) span {
	return span{Version: version, From: from.Round(time.Millisecond).UTC(), To: to.Round(time.Millisecond).UTC()}
}

// lacking returns a span for which the history lacks a subject, or with "" everything.
func lacking(of Subject, from, to time.Time, why string) span {
	s := newSpan(from, to)
	s.Lacks = why
	s.Of = of
	return s
}

func inferred(from, to time.Time, why string) span {
	s := lacking("", from, to, why)
	s.Inferred = true
	return s
}

func parseSpan(line []byte) (span, bool) {
	var s span
	err := json.Unmarshal(line, &s)
	return s, err == nil && s.Version == version && !s.To.IsZero()
}

// storedSpans returns the spans of the files of coverage, in the order in which they were written. The time of a
// damaged line then counts as not observed.
func (f folder) storedSpans() (spans []span, err error) {
	segments, err := f.list(coverageFiles)
	if err != nil {
		return nil, err
	}
	for _, s := range segments {
		_, err := scan(f, s, 0, parseSpan, func(s span, _ int64) bool {
			spans = append(spans, s)
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	return spans, nil
}

// observedBefore returns the time since which the host has been observed for so long, or the zero time if it never has.
// Unlike the clock, this cannot jump ahead.
func observedBefore(spans []span, length time.Duration) time.Time {
	for _, s := range slices.Backward(spans) {
		if s.Lacks != "" {
			continue
		}
		if s.To.Sub(s.From) >= length {
			return s.To.Add(-length)
		}
		length -= max(s.To.Sub(s.From), 0)
	}
	return time.Time{}
}
