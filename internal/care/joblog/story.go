package joblog

import "slices"

// These are distances in lines, among which are those of other processes.
const (
	// retryLines is how soon after an error a job says that it tries again.
	retryLines = 5
	// errorLines is how far apart two lines of one error can be.
	errorLines = 200
	// deathLines is how much a job can print while it dies. One that prints more has probably got past the error.
	deathLines = 1000
)

const (
	// deathBytes is deathLines for a job that prints progress bars.
	deathBytes = 1 << 20

	maxOpen   = 256
	maxQuotes = 3
)

// A sighting is one error in the log, which may have several lines.
type sighting struct {
	row         int // of known
	rank        string
	first, last place
	quotes      []string
	recovery    string // Poplar's name for the action
	retried     bool
}

func (s *sighting) weight() weight { return known[s.row].weight }

// A story gathers lines into errors, and chooses the error that ended the job.
type story struct {
	open   []*sighting // those that may get more lines, oldest first
	chosen *sighting
	latest *sighting
	// last is the end of the chosen error, or of the last of Poplar's that came after it.
	last   place
	firsts []*sighting // of each row
}

func (s *story) add(l *line) {
	for len(s.open) > 0 && (l.number-s.open[0].last.number > errorLines || len(s.open) >= maxOpen) {
		s.closeOldest()
	}
	current := s.openOn(l.rank)
	switch best := l.best(false); {
	case current != nil && current.goesOnIn(l):
		current.extend(l)
	case best.row != noRow:
		current = &sighting{row: best.row, rank: l.rank, first: l.place}
		current.extend(l)
		s.open = append(s.open, current)
	}
	if current != nil && l.first(retry) != nil && l.number-current.last.number <= retryLines {
		current.retried = true
	}
}

// openOn returns a process's last error, if it is open.
func (s *story) openOn(rank string) *sighting {
	for _, e := range slices.Backward(s.open) {
		if e.rank == rank {
			return e
		}
	}
	return nil
}

// goesOnIn reports whether a later line of the same process belongs to this error.
func (s *sighting) goesOnIn(l *line) bool {
	switch {
	case s.retried:
		return false
	case l.first(what) != nil:
		return len(s.quotes) == 1
	case l.first(opening) != nil:
		return false
	case l.first(statement) != nil:
		return l.number-s.last.number <= 1 && s.weight() != foreign
	}
	return s.weight() != foreign && (l.first(recovery) != nil || l.first(detail) != nil && l.number-s.last.number <= retryLines)
}

func (s *sighting) extend(l *line) {
	s.row = min(s.row, l.best(false).row)
	best := l.best(s.weight() != foreign)
	s.row = min(s.row, best.row)
	s.last = l.place
	if len(s.quotes) < maxQuotes {
		s.quotes = append(s.quotes, l.quote(best.start))
	}
	if action := l.first(recovery); action != nil {
		s.recovery = action.text
	}
}

func (s *story) closeOldest() {
	e := s.open[0]
	s.open = s.open[1:]
	s.latest = e
	if s.chosen == nil || s.prefers(e) {
		s.chosen = e
	}
	if e == s.chosen || e.weight() != foreign {
		s.last = e.last
	}
	if e.weight() != foreign && !slices.ContainsFunc(s.firsts, func(first *sighting) bool { return first.row == e.row }) {
		s.firsts = append(s.firsts, e)
	}
}

// prefers reports whether a later error explains the job's end better than the chosen one. Of errors that come
// together, the first is the cause and the rest follow from it, unless it says less than they do.
func (s *story) prefers(later *sighting) bool {
	switch {
	case later.first.isFarAfter(s.last):
		return true
	case s.chosen.retried: // A retry that cannot attach may still suffer from the first error.
		return later.weight() != attach || s.chosen.weight() <= attach
	case later.rank != s.chosen.rank && later.weight() == vague: // It waited in vain for the process that failed first.
		return s.chosen.weight() == foreign
	}
	return later.weight() > s.chosen.weight()
}

// cause ends the story at the log's last line.
func (s *story) cause(end place) *Cause {
	for len(s.open) > 0 {
		s.closeOldest()
	}
	cause := &Cause{Error: noError, Others: []Error{}}
	wentOn := end.isFarAfter(s.last)
	if s.chosen != nil && (!s.chosen.retried || !wentOn) {
		cause.Error = s.chosen.explain()
		cause.MayHaveGoneOn = s.chosen.retried || wentOn
		if s.latest != s.chosen && s.latest.weight() == foreign {
			cause.Last = new(s.latest.explain())
		}
	}
	for _, first := range s.firsts {
		if cause.Line == nil || first.row != s.chosen.row {
			cause.Others = append(cause.Others, first.explain())
		}
	}
	return cause
}

func (s *sighting) explain() Error {
	row := &known[s.row]
	e := Error{Blame: row.blame, Message: printable(s.quotes), Meaning: row.meaning, Remedy: row.remedy, Line: &s.first.number}
	if s.recovery != "" && row.blame != Program {
		e.Remedy += "; " + recoveries[s.recovery]
	}
	return e
}
