package joblog

import (
	"bytes"
	"strings"

	"example.com/gctools/driver"
)

// reach is how far a very long line counts on each side of a phrase.
const reach = 4 << 10

// A line is a line of the log in which phrases were found. It is good only until more of the log is read.
type line struct {
	place
	rank string // names the process that wrote it, if a launcher has marked it
	text []byte // without that mark
	hits []hit  // in text
}

// A place is where a line is in the log.
type place struct {
	number int
	offset int64
}

// isFarAfter reports whether a job has printed more since an earlier place than it does while it dies. A progress bar
// prints much on one line.
func (p place) isFarAfter(earlier place) bool {
	return p.number-earlier.number > deathLines || p.offset-earlier.offset > deathBytes
}

// lineAround returns the bounds of the line that has a place.
func lineAround(text []byte, at int) (start, end int) {
	start = at
	for start > max(at-reach, 0) && !isLineBreak(text[start-1]) {
		start--
	}
	rest := text[at:min(at+reach, len(text))]
	for _, lineBreak := range []byte("\n\r") {
		if size := bytes.IndexByte(rest, lineBreak); size >= 0 {
			rest = rest[:size]
		}
	}
	return start, at + len(rest)
}

// cutPrefix parts a line from what kubectl logs, srun --label and poprun put before it.
func cutPrefix(text []byte) (rank, rest []byte) {
	const timeMark = len("2027-01-02")
	if len(text) > timeMark && text[timeMark] == 'T' && len(skipDigits(text)) == len(text)-len("2027") {
		if _, after, found := bytes.Cut(text, []byte(" ")); found {
			text = after
		}
	}
	if size := tagSize(text); size > 0 {
		return text[:size-len("<stderr>:")], text[size:]
	}
	label := bytes.TrimLeft(text, " ")
	if after := skipDigits(label); len(after) < len(label) && hasPrefix(after, ": ") {
		return label[:len(label)-len(after)], after[len(": "):]
	}
	return nil, text
}

// sourceMarks begin a line of source in a traceback of Python, IPython, pytest or rich, or in a shell's trace.
var sourceMarks = []string{"    ", "\t", "--", ">", "│", "+ ", "++"}

// isSource reports whether the line is a program's source that only mentions an error, in a string or a comment.
func (l *line) isSource() bool {
	for _, mark := range sourceMarks {
		if hasPrefix(l.text, mark) {
			return bytes.ContainsAny(l.text[:l.hits[0].start], `"'#`)
		}
	}
	return false
}

// first returns the line's first hit that has a role, or nil.
func (l *line) first(role role) *hit {
	for i := range l.hits {
		if l.hits[i].role == role {
			return &l.hits[i]
		}
	}
	return nil
}

// best returns the hit whose row comes first in the table.
func (l *line) best(withDetails bool) hit {
	best := hit{phrase: &phrase{row: noRow}}
	for _, h := range l.hits {
		if h.row < best.row && (withDetails || h.role != detail) {
			best = h
		}
	}
	return best
}

// quote returns the line, or of a long one the part around a place.
func (l *line) quote(at int) string {
	const before = 160
	const size = 400
	start := 0
	if len(l.text) > size {
		start = max(at-before, 0)
	}
	end := min(start+size, len(l.text))
	quote := string(bytes.TrimSpace(l.text[start:end]))
	if start > 0 {
		quote = "..." + quote
	}
	if end < len(l.text) {
		quote += "..."
	}
	return quote
}

// printable joins the quoted lines of an error into one that is safe to show.
func printable(quotes []string) string {
	var lines []string
	for _, quote := range quotes {
		lines = append(lines, driver.Printable(strings.Join(strings.Fields(quote), " ")))
	}
	return strings.Join(lines, " ")
}

// standsAlone reports whether a hit is the word that it seems to be, and not part of another.
func (h hit) standsAlone(text []byte) bool {
	before := text[:h.start]
	after := text[h.start+len(h.text):]
	followsWord := len(before) > 0 && isWordByte(before[len(before)-1])
	switch {
	case h.text == pythonError:
		return followsWord
	case h.role == detail:
		return !followsWord && (len(after) == 0 || !isWordByte(after[0]))
	case h.role == statement: // Within a sentence, quotation marks only mention it.
		isQuoted := func(mark string) bool { return bytes.HasSuffix(before, []byte(" "+mark)) && hasPrefix(after, mark) }
		return !isQuoted("'") && !isQuoted(`"`)
	case h.role == retry:
		return !bytes.HasSuffix(before, []byte("ot ")) // as in "not retrying"
	}
	return true
}

func isWordByte(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}
