// Package screen emulates a terminal, for tests and benchmarks of gc-monitor's dashboard.
package screen

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Screen is a strict terminal: it accepts only the sequences that the dashboard needs.
type Screen struct {
	// Err is the first thing written that was unknown, or off the screen.
	Err error
	// Modes holds the private modes that have been set or reset, such as 1049 for the other screen.
	Modes map[int]bool

	cells   [][]Cell
	x, y    int
	pen     string
	pending []byte
}

// Cell is one place on the screen. The second half of a wide character has no text.
type Cell struct {
	Text string
	Pen  string // the parameters of its SGR sequence
}

// New returns a blank screen.
func New(width, height int) *Screen {
	s := &Screen{Modes: map[int]bool{}}
	s.Resize(width, height)
	return s
}

// Resize blanks the screen.
func (s *Screen) Resize(width, height int) {
	s.cells = make([][]Cell, height)
	for y := range s.cells {
		s.cells[y] = make([]Cell, width)
		for x := range width {
			s.cells[y][x].Text = " "
		}
	}
}

// Cells returns the rows.
func (s *Screen) Cells() [][]Cell { return s.cells }

// String returns the text, without the spaces at the ends of its lines.
func (s *Screen) String() string {
	var text strings.Builder
	for _, row := range s.cells {
		var line strings.Builder
		for _, cell := range row {
			line.WriteString(cell.Text)
		}
		text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return text.String()
}

var (
	sequence        = regexp.MustCompile(`^\x1b\[(\??[0-9;]*)([A-Za-z])`)
	startOfSequence = regexp.MustCompile(`^\x1b(\[\??[0-9;]*)?$`)
)

// Write never fails; see Err.
func (s *Screen) Write(p []byte) (int, error) {
	rest := append(s.pending, p...)
	for utf8.FullRune(rest) {
		r, size := utf8.DecodeRune(rest)
		if r != '\x1b' {
			s.put(r)
			rest = rest[size:]
			continue
		}
		if match := sequence.FindSubmatch(rest); match != nil {
			s.applySequence(string(match[1]), match[2][0])
			rest = rest[len(match[0]):]
			continue
		}
		if startOfSequence.Match(rest) {
			break // the rest of the sequence comes with the next write
		}
		s.fail("unknown sequence %.12q", rest)
		rest = rest[size:]
	}
	s.pending = rest
	return len(p), nil
}

func (s *Screen) put(r rune) {
	width := uniseg.StringWidth(string(r))
	if !unicode.IsPrint(r) || r == utf8.RuneError || width == 0 {
		s.fail("unprintable %q", r)
		return
	}
	if s.y >= len(s.cells) || s.x+min(width, 2) > len(s.cells[s.y]) {
		s.fail("%q is off the screen, at column %d of row %d", r, s.x, s.y)
		return
	}
	s.cells[s.y][s.x] = Cell{string(r), s.pen}
	s.x++
	if width > 1 {
		s.cells[s.y][s.x] = Cell{"", s.pen}
		s.x++
	}
}

func (s *Screen) applySequence(parameters string, command byte) {
	mode, notMode := strconv.Atoi(strings.TrimPrefix(parameters, "?"))
	switch {
	case command == 'm':
		s.pen = parameters
	case command == 'J' && parameters == "2":
		s.Resize(len(s.cells[0]), len(s.cells))
	case command == 'H':
		if _, err := fmt.Sscanf(parameters, "%d;%d", &s.y, &s.x); err != nil {
			s.fail("bad position %q", parameters)
		}
		s.x = max(s.x-1, 0)
		s.y = max(s.y-1, 0)
	case (command == 'h' || command == 'l') && notMode == nil:
		s.Modes[mode] = command == 'h'
	default:
		s.fail("unknown sequence %s%c", parameters, command)
	}
}

func (s *Screen) fail(format string, args ...any) {
	if s.Err == nil {
		s.Err = fmt.Errorf(format, args...)
	}
}
