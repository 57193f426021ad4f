package history

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"example.com/gctools/internal/linelog"
)

// filesOf gives the series that holds each subject.
var filesOf = map[Subject]kind{OfJobs: jobFiles, OfEvents: eventFiles}

// missingFiles returns a lack for each file that is shorter than it was, and for each run of numbers that a series
// skips, unless a span says that they were pruned.
func (f folder) missingFiles(of Subject, spans []span, current state) (lacks []span, err error) {
	segments, err := f.list(filesOf[of])
	if err != nil {
		return nil, err
	}
	end := current.endOf(of)
	pruned := 0
	finished := map[int]span{end.Number: {Size: end.Offset, To: current.Time}}
	for _, s := range spans {
		switch {
		case s.Of == of && s.Size > 0:
			finished[s.File] = s
		case s.Of == of:
			pruned = max(pruned, s.File)
		}
	}
	var previous segment
	for _, s := range segments {
		if s.number > max(previous.number, pruned)+1 {
			lacks = append(lacks, lacking(of, previous.date, f.firstTime(s), whyRemoved))
		}
		if was := finished[s.number]; s.size < was.Size {
			until := earliest(latest(was.To, s.date), s.date.Add(day))
			lacks = append(lacks, lacking(of, s.date, until, s.name()+" has been cut"))
		}
		previous = s
	}
	if end.Number > max(previous.number, pruned) {
		lacks = append(lacks, lacking(of, previous.date, current.Time, whyRemoved))
	}
	return lacks, nil
}

// firstTime returns the time of a file's first line, or else the end of its day.
func (f folder) firstTime(s segment) time.Time {
	first := s.date.Add(day)
	// A file that cannot be read is reported by the question that needs it.
	_, _ = scan(f, s, 0, timeOfLine, func(t time.Time, _ int64) bool {
		first = t
		return false
	})
	return first
}

// damageIn returns a lack for each run of damaged lines in a file. It reaches from the line before them to the line
// after them, and back to the start of a job if that can still be read.
func (f folder) damageIn(s segment, of Subject) (lacks []span, err error) {
	why := fmt.Sprintf("%s is damaged", s.name())
	from := s.date
	inDamage := false
	parse := func(line []byte) (time.Time, bool) {
		if isWhole(line, of) {
			return timeOfLine(line)
		}
		inDamage = true
		if started, found := timeAfter(line, `"started":"`); found {
			from = earliest(from, started)
		}
		return time.Time{}, false
	}
	_, err = scan(f, s, 0, parse, func(t time.Time, _ int64) bool {
		if inDamage {
			lacks = append(lacks, lacking(of, earliest(from, t), latest(from, t), why))
		}
		from = t
		inDamage = false
		return true
	})
	if inDamage || len(lacks) == 0 { // A line that is too long is not even parsed.
		lacks = append(lacks, lacking(of, from, s.lastWritten(), why))
	}
	return slices.Clip(lacks), err
}

func isWhole(line []byte, of Subject) (whole bool) {
	if of == OfJobs {
		_, whole = parseJob(line)
	} else {
		_, whole = parseEvent(line)
	}
	return whole && !linelog.IsAltered(line)
}

func timeOfLine(line []byte) (time.Time, bool) { return timeAfter(line, `"time":"`) }

// timeAfter reads the time that follows the first such key, whatever state the rest of the line is in.
func timeAfter(line []byte, key string) (time.Time, bool) {
	_, rest, _ := bytes.Cut(line, []byte(key))
	text, _, _ := bytes.Cut(rest, []byte(`"`))
	t, err := time.Parse(time.RFC3339, string(text))
	return t, err == nil
}
