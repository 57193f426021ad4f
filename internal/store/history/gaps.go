package history

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/words"
)

// Gap is a time that an answer about the past lacks.
type Gap struct {
	Host   string     `json:"host"`
	From   *time.Time `json:"from"` // nil if it has no known start
	To     time.Time  `json:"to"`
	Reason string     `json:"reason"`

	lost bool // the time was observed, and its records are gone
}

// String describes the gap, as in "not observed from 2027-01-02 03:00:00 to 2027-01-02 03:05:00 (5m00s): ...".
func (g Gap) String() string {
	what := notObserved
	if g.lost {
		what = "records are missing"
	}
	if g.From == nil {
		return fmt.Sprintf("%s before %s: %s", what, words.LocalTime(g.To), g.Reason)
	}
	return fmt.Sprintf("%s from %s to %s (%s): %s",
		what, words.LocalTime(*g.From), words.LocalTime(g.To), words.Duration(g.To.Sub(*g.From)), g.Reason)
}

// DescribeGaps returns the notes that tell a person what an answer lacks. It names only the longest gaps.
func DescribeGaps(gaps []Gap, withHosts bool) (notes []string) {
	const maxNamed = 5
	length := func(g Gap) time.Duration { return g.To.Sub(*cmp.Or(g.From, new(time.Time))) }
	longest := slices.SortedStableFunc(slices.Values(gaps), func(a, b Gap) int { return cmp.Compare(length(b), length(a)) })
	named := longest[:min(len(longest), maxNamed)]
	slices.SortStableFunc(named, func(a, b Gap) int { return a.To.Compare(b.To) })
	for _, gap := range named {
		note := gap.String()
		if withHosts {
			note = gap.Host + ": " + note
		}
		notes = append(notes, "incomplete: "+note)
	}
	if rest := longest[len(named):]; len(rest) > 0 {
		notes = append(notes, fmt.Sprintf("incomplete: %s, of at most %s each; --json lists them all",
			words.Count(len(rest), "more gap"), words.Duration(length(rest[0]))))
	}
	return notes
}

// Lacks returns the gap of a time, as far as that lies in the period. If from is zero, it has no known start.
func (p Period) Lacks(host string, from, to time.Time, reason string) (gaps []Gap) {
	if !p.Overlaps(from, to) {
		return nil
	}
	isInstant := from.Equal(to) || p.From.Equal(p.To)
	from = latest(from, p.From)
	to = earliest(to, cmp.Or(p.To, to))
	if !from.Before(to) && !isInstant { // They only touch.
		return nil
	}
	gap := Gap{Host: host, To: to.Round(time.Millisecond).UTC(), Reason: driver.Printable(reason)}
	if !from.IsZero() {
		gap.From = new(from.Round(time.Millisecond).UTC())
	}
	return []Gap{gap}
}

// Gaps returns what the history lacks of a subject in a period, oldest first. A period with no start begins with the
// history. Damage is known only where Jobs, Usage or Events have met it, so call Gaps after them.
func (r *Reader) Gaps(host string, of Subject, period Period) ([]Gap, error) {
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
		return []Gap{}, nil
	}
	known := slices.DeleteFunc(slices.Clone(spans), func(s span) bool { return s.Inferred })
	holes := uncovered(known, period)
	explain(holes, spans)
	gaps := []Gap{}
	for _, lack := range joinLacks(slices.Concat(known, holes, *r.damage), of) {
		for _, gap := range period.Lacks(host, lack.From, lack.To, lack.Lacks) {
			gap.lost = lack.Of != ""
			gaps = append(gaps, gap)
		}
	}
	return gaps, nil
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
