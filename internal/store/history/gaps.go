package history

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/telemetry"
)

// Gaps returns what the history lacks of a subject in a period, oldest first. A period with no start begins with the
// history. Damage is known only where Jobs, Usage or Events have met it, so call Gaps after them.
func (r *Reader) Gaps(host string, of Subject, period Period) ([]telemetry.Gap, error) {
	spans, err := r.spans(of)
	if err != nil {
		return nil, fmt.Errorf("cannot tell what the history in %s lacks: %w", Dir(r.stateDir), err)
	}
	now := time.Now()
	if r.Live {
		now = r.Observed
	}
	period.To = earliest(cmp.Or(period.To, now), now).Round(time.Millisecond) // as the spans are
	if period.From.After(period.To) {
		return []telemetry.Gap{}, nil
	}
	known := slices.DeleteFunc(slices.Clone(spans), func(s span) bool { return s.Inferred })
	holes := uncovered(known, period)
	explain(holes, spans)
	var gaps []telemetry.Gap
	for _, lack := range joinLacks(slices.Concat(known, holes, *r.damage), of) {
		gap := telemetry.NewGap(host, lack.From, lack.To, driver.Printable(lack.Lacks))
		gap.Lost = lack.Of != ""
		gaps = append(gaps, gap)
	}
	return telemetry.GapsWithin(gaps, period.From, period.To), nil
}

// SampleGaps returns what stored samples lack, given what Gaps gives for any subject and the holes among them: the
// time that was not observed, and the parts of the holes that were.
func SampleGaps(host string, known, holes []telemetry.Gap) []telemetry.Gap {
	unobserved := slices.DeleteFunc(slices.Clone(known), func(gap telemetry.Gap) bool { return gap.Lost })
	gaps := slices.Clone(unobserved)
	addLost := func(from, to time.Time) {
		if between := (telemetry.Passage{Elapsed: to.Sub(from)}); !between.Observed(SamplePeriod) {
			gap := telemetry.NewGap(host, from, to, whyNoSamples)
			gap.Lost = true
			gaps = append(gaps, gap)
		}
	}
	for _, hole := range holes {
		from := hole.Start()
		for _, gap := range telemetry.GapsWithin(unobserved, from, hole.To) {
			addLost(from, gap.Start())
			from = latest(from, gap.To)
		}
		addLost(from, hole.To)
	}
	return gaps
}

func (r *Reader) spans(of Subject) ([]span, error) {
	if r.OwnOnly {
		return askSpans(r.ctx, r.stateDir)
	}
	return r.folder.allSpans(r.saved, of)
}

// allSpans returns all that is known of the history's coverage, with the lacks that missing files show.
func (f folder) allSpans(current state, of Subject) ([]span, error) {
	spans, err := f.storedSpans()
	if err != nil {
		return nil, err
	}
	spans = append(spans, current.Spans...)
	if len(spans) == 0 {
		spans, err = f.deriveSpans(current)
		if err != nil {
			return nil, err
		}
	}
	missing, err := f.missingFiles(of, spans, current)
	return append(spans, missing...), err
}

// uncovered returns the parts of a period for which no span accounts. The period must have an end.
func uncovered(spans []span, period Period) (lacks []span) {
	spans = slices.DeleteFunc(slices.Clone(spans), func(s span) bool { return s.Of != "" })
	slices.SortFunc(spans, func(a, b span) int { return a.From.Compare(b.From) })
	if len(spans) == 0 {
		return []span{lacking("", period.From, period.To, whyStopped)}
	}
	if !period.From.IsZero() && period.From.Before(spans[0].From) {
		lacks = append(lacks, lacking("", period.From, spans[0].From, whyNotBegun))
	}
	covered := spans[0].To
	for _, s := range append(spans, newSpan(period.To, period.To)) {
		if s.From.Sub(covered) >= time.Second {
			lacks = append(lacks, lacking("", covered, s.From, whyStopped))
		}
		covered = latest(covered, s.To)
	}
	return lacks
}

// explain gives each hole the reason of the inferred lack that overlaps it and begins last.
func explain(holes, spans []span) {
	spans = slices.DeleteFunc(slices.Clone(spans), func(s span) bool { return !s.Inferred })
	slices.SortFunc(spans, func(a, b span) int { return b.From.Compare(a.From) })
	for i, hole := range holes {
		overlaps := func(s span) bool { return s.From.Before(hole.To) && hole.From.Before(s.To) }
		if n := slices.IndexFunc(spans, overlaps); n >= 0 {
			holes[i].Lacks = spans[n].Lacks
		}
	}
}

// joinLacks returns the lacks of a subject by their start. It joins those that meet and have one reason.
func joinLacks(spans []span, of Subject) (lacks []span) {
	slices.SortStableFunc(spans, func(a, b span) int { return a.From.Compare(b.From) })
	type cause struct {
		why string
		of  Subject
	}
	lastOf := map[cause]int{}
	for _, s := range spans {
		if s.Lacks == "" || s.Of != "" && s.Of != of {
			continue
		}
		if i, found := lastOf[cause{s.Lacks, s.Of}]; found && s.From.Sub(lacks[i].To) < time.Second {
			lacks[i].To = latest(lacks[i].To, s.To)
			continue
		}
		lastOf[cause{s.Lacks, s.Of}] = len(lacks)
		lacks = append(lacks, s)
	}
	return lacks
}
