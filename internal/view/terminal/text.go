package terminal

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// A Style is a colour, and perhaps bold or reverse.
type Style uint8

// A style is one of these colours, combined with Bold or Reverse by the | operator.
const (
	Plain Style = iota
	Grey
	Green
	Blue
	Teal
	Purple
	Amber
	Red

	colourBits Style = 1<<3 - 1
	Bold       Style = 1 << 3
	Reverse    Style = 1 << 4
)

// A Span is text in one style.
type Span struct {
	Text  string
	Style Style
}

// A Line is several spans in a row.
type Line []Span

// Colour returns the style without bold and reverse.
func (s Style) Colour() Style { return s & colourBits }

// Of returns text in this style.
func (s Style) Of(text string) Span { return Span{text, s} }

// With returns the span followed by a space and more words, in the same style.
func (s Span) With(words string) Span { return s.Style.Of(s.Text + " " + words) }

// Width returns the number of cells that the line takes.
func (l Line) Width() (width int) {
	for _, s := range l {
		width += WidthOf(s.Text)
	}
	return width
}

// WidthOf returns the number of cells that text takes.
func WidthOf(text string) (width int) {
	for _, r := range text {
		width += runeWidth(r)
	}
	return width
}

// runeWidth returns 0, 1 or 2. Combining marks take no cell, and are not drawn.
func runeWidth(r rune) int {
	if r < utf8.RuneSelf || isDrawing(r) || !unicode.IsPrint(r) {
		return 1
	}
	return min(uniseg.StringWidth(string(r)), 2)
}

// isDrawing reports whether r is one of the common lines, blocks and shapes. They are known to be printable and
// narrow, which saves a search of Unicode's tables.
func isDrawing(r rune) bool { return r >= '─' && r <= '●' || r == '°' }

// Wrap breaks a line at spaces, and indents every piece but the first.
func (l Line) Wrap(width, indent int) []Line {
	lines := []Line{nil}
	used := 0
	for _, s := range l {
		for word := range strings.SplitAfterSeq(s.Text, " ") {
			if used > indent && word != "" && used+WidthOf(strings.TrimRight(word, " ")) > width {
				lines = append(lines, Line{Plain.Of(strings.Repeat(" ", indent))})
				used = indent
			}
			lines[len(lines)-1] = append(lines[len(lines)-1], s.Style.Of(word))
			used += WidthOf(word)
		}
	}
	return lines
}
