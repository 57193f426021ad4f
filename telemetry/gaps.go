package telemetry

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/gctools/internal/words"
)

// WhyRebooted is the reason for a gap in which the host was restarted.
const WhyRebooted = "the host was restarted"

// Observed reports whether the time between two looks counts as observed, for a source that means to look once in
// each pace. A look may be late by half the pace, and in any case by 3 s, since a hung device or a slow search for
// holders delays it. Every view of the past goes by this rule.
func (p Passage) Observed(pace time.Duration) bool {
	return !p.Rebooted && p.Elapsed <= pace+max(pace/2, 3*time.Second)
}

// Pace tells how often a source means to look. The zero value works that out from the looks, as a recording needs it.
type Pace struct {
	Stated time.Duration    // 0 if the source does not say
	steps  [2]time.Duration // between the last three looks; one of them may have been a gap
}

// Next takes the time since the last look, and returns the pace that held for it.
func (p *Pace) Next(elapsed time.Duration) time.Duration {
	if p.steps[0] == 0 {
		p.steps = [2]time.Duration{elapsed, elapsed}
	}
	// A history stores a sample with each event too, so its quickest steps are not its pace.
	usual := max(min(p.steps[0], p.steps[1]), BusPeriod)
	p.steps = [2]time.Duration{elapsed, p.steps[0]}
	return cmp.Or(p.Stated, usual)
}

// Gap is a time that an answer about the past lacks.
type Gap struct {
	Host   string     `json:"host"`
	From   *time.Time `json:"from"` // nil if it has no known start
	To     time.Time  `json:"to"`
	Reason string     `json:"reason"`

	// Lost means that the time was observed, and its records are gone.
	Lost bool `json:"-"`
	// Unanswered means that the host was asked, and gave no answer or only a part of one.
	Unanswered bool `json:"-"`
}

// NewGap returns the gap from one time to another. If from is zero, it has no known start.
func NewGap(host string, from, to time.Time, reason string) Gap {
	gap := Gap{Host: host, To: to.Round(time.Millisecond).UTC(), Reason: reason}
	if !from.IsZero() {
		gap.From = new(from.Round(time.Millisecond).UTC())
	}
	return gap
}

// GapBefore returns the gap between an earlier look and a snapshot, or nil if that time was observed. The gap is dated
// by the clock as it is now, and has the given reason unless the host was restarted.
func GapBefore(s *Snapshot, earlier Moment, pace time.Duration, reason string) *Gap {
	passage := s.Moment().Since(earlier)
	if passage.Observed(pace) {
		return nil
	}
	length := passage.Elapsed
	if passage.Rebooted {
		length = max(length, DurationOf(s.Boot.Seconds)) // The clock may have been set back.
		reason = WhyRebooted
	}
	return new(NewGap(s.HostName, s.Time.Add(-length), s.Time, reason))
}

// Start returns From, or the zero time.
func (g Gap) Start() time.Time { return *cmp.Or(g.From, &time.Time{}) }

// GapsWithin returns the parts of the gaps that lie from one time to another. A zero time sets no limit.
func GapsWithin(gaps []Gap, from, to time.Time) []Gap {
	within := []Gap{}
	for _, gap := range gaps {
		start := gap.Start()
		end := gap.To
		isInstant := start.Equal(end) || from.Equal(to)
		if start.Before(from) {
			start = from
		}
		if !to.IsZero() && end.After(to) {
			end = to
		}
		if start.Before(end) || start.Equal(end) && isInstant {
			part := NewGap(gap.Host, start, end, gap.Reason)
			part.Lost = gap.Lost
			part.Unanswered = gap.Unanswered
			within = append(within, part)
		}
	}
	return within
}

// String describes the gap, as in "not observed from 2027-01-02 03:00:00 to 2027-01-02 03:05:00 (5m00s): ...".
func (g Gap) String() string {
	what := "not observed"
	if g.Lost {
		what = "records are missing"
	}
	if g.From == nil {
		return fmt.Sprintf("%s before %s: %s", what, words.LocalTime(g.To), g.Reason)
	}
	return fmt.Sprintf("%s from %s to %s (%s): %s",
		what, words.LocalTime(*g.From), words.LocalTime(g.To), words.Duration(g.To.Sub(*g.From)), g.Reason)
}

// DescribeGaps returns the notes that tell a person what an answer lacks. It names every host that did not
// answer, and only the longest of the other gaps.
func DescribeGaps(gaps []Gap, withHosts bool) (notes []string) {
	const maxNamed = 5
	for _, gap := range gaps {
		if gap.Unanswered {
			notes = append(notes, "incomplete: "+gap.Host+": "+gap.Reason)
		}
	}
	gaps = slices.DeleteFunc(slices.Clone(gaps), func(g Gap) bool { return g.Unanswered })
	length := func(g Gap) time.Duration { return g.To.Sub(g.Start()) }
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
		notes = append(notes, fmt.Sprintf("incomplete: %s, of at most %s each; gc-jobs --json lists gaps in full",
			words.Count(len(rest), "more gap"), words.Duration(length(rest[0]))))
	}
	return notes
}
