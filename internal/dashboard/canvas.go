package dashboard

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// A style is a colour, and perhaps bold or reverse.
type style uint8

// Red is for a fault, and amber for what needs attention. Nothing else may use them.
const (
	plain style = iota
	grey
	green
	blue
	teal
	purple
	amber
	red

	colourBits style = 1<<3 - 1
	bold       style = 1 << 3
	reverse    style = 1 << 4
)

// A span is text in one style.
type span struct {
	text  string
	style style
}

// A line is several spans in a row.
type line []span

func (s style) of(text string) span { return span{text, s} }

func (l line) width() (width int) {
	for _, s := range l {
		width += widthOf(s.text)
	}
	return width
}

func widthOf(text string) (width int) {
	for _, r := range text {
		width += runeWidth(r)
	}
	return width
}

// runeWidth is 0, 1 or 2. Marks take no cell, and are left out.
func runeWidth(r rune) int {
	if r < utf8.RuneSelf || isDrawing(r) || !unicode.IsPrint(r) {
		return 1
	}
	return min(uniseg.StringWidth(string(r)), 2)
}

// isDrawing spares our own lines, blocks and marks the search of Unicode's tables.
func isDrawing(r rune) bool { return r >= '─' && r <= '●' || r == '°' }

// wrap breaks a line at spaces, and indents all but the first of the pieces.
func (l line) wrap(width, indent int) []line {
	lines := []line{nil}
	used := 0
	for _, s := range l {
		for word := range strings.SplitAfterSeq(s.text, " ") {
			if used > indent && word != "" && used+widthOf(strings.TrimRight(word, " ")) > width {
				lines = append(lines, line{plain.of(strings.Repeat(" ", indent))})
				used = indent
			}
			lines[len(lines)-1] = append(lines[len(lines)-1], s.style.of(word))
			used += widthOf(word)
		}
	}
	return lines
}

// A cell is one place on the screen. The second half of a wide character has no rune.
type cell struct {
	r     rune
	style style
}

var blank = cell{r: ' '}

// A canvas is a screen of cells. Everything is drawn on one, so nothing can overflow or carry an escape code.
type canvas struct {
	width, height int
	cells         []cell
}

// clear blanks the canvas at this size, and returns all of it.
func (c *canvas) clear(width, height int) area {
	c.width = width
	c.height = height
	c.cells = slices.Grow(c.cells[:0], width*height)[:width*height]
	for x := range min(width, len(c.cells)) {
		c.cells[x] = blank
	}
	for y := 1; y < height; y++ {
		copy(c.row(y), c.row(0))
	}
	return area{canvas: c, width: width, height: height, bottom: height}
}

func (c *canvas) row(y int) []cell { return c.cells[y*c.width : (y+1)*c.width] }

// An area is a rectangle of a canvas. What is drawn outside it is dropped.
type area struct {
	canvas              *canvas
	x, y, width, height int
	top, bottom         int // the canvas's rows that show; a scrolled area reaches beyond them
}

// rows returns some rows of the area. They may start above it, and then only the rest shows.
func (a area) rows(y, height int) area {
	a.y = a.y + y
	a.height = max(height, 0)
	a.top = max(a.top, a.y)
	a.bottom = min(a.bottom, a.y+a.height)
	return a
}

func (a area) row(y int) area { return a.rows(y, 1) }

// below returns the area without its first rows.
func (a area) below(y int) area { return a.rows(y, a.height-y) }

func (a area) columns(x, width int) area {
	x = min(max(x, 0), a.width)
	a.x, a.width = a.x+x, min(max(width, 0), a.width-x)
	return a
}

// after returns the area without its first columns.
func (a area) after(x int) area { return a.columns(x, a.width) }

// part returns one of several parts side by side.
func (a area) part(i, parts int) area {
	const gap = 3
	width := (a.width + gap) / parts
	return a.columns(i*width, width-gap)
}

// cellsAt returns a row's cells, or none if it does not show.
func (a area) cellsAt(y int) []cell {
	y += a.y
	if y < a.top || y >= a.bottom {
		return nil
	}
	return a.canvas.row(y)[a.x : a.x+a.width]
}

// set draws one of our own narrow characters.
func (a area) set(x, y int, r rune, s style) {
	if cells := a.cellsAt(y); x >= 0 && x < len(cells) {
		cells[x] = cell{r, s}
	}
}

// fill draws a character all along the first row.
func (a area) fill(r rune, s style) {
	for x := range a.width {
		a.set(x, 0, r, s)
	}
}

// write draws on the first row, with an ellipsis if that is too short, and returns the area to the right of the text.
func (a area) write(spans ...span) area {
	cells := a.cellsAt(0)
	x := 0
	for _, s := range spans {
		for _, r := range s.text {
			if r < ' ' || r > '~' && !isDrawing(r) && !unicode.IsPrint(r) {
				r = '?'
			}
			width := runeWidth(r)
			if x+width > len(cells) {
				if r != ' ' {
					endInEllipsis(cells, s.style)
					return a.after(a.width)
				}
			} else if width > 0 {
				cells[x+width-1] = cell{0, s.style}
				cells[x] = cell{r, s.style}
			}
			x += width
		}
	}
	return a.after(x)
}

func endInEllipsis(cells []cell, s style) {
	if last := len(cells) - 1; last >= 0 {
		if cells[last].r == 0 && last > 0 {
			cells[last-1] = blank
		}
		cells[last] = cell{'…', s}
	}
}

// writeRight draws at the right end of the first row, and returns the area to the left of the text.
func (a area) writeRight(spans ...span) area {
	start := a.width - line(spans).width()
	a.after(start).write(spans...)
	return a.columns(0, start)
}

// writeLines draws lines from the top, and returns the area below them.
func (a area) writeLines(lines []line) area {
	for y, l := range lines {
		a.row(y).write(l...)
	}
	return a.below(len(lines))
}

// restyle changes what has been drawn on the first row.
func (a area) restyle(change func(style) style) {
	cells := a.cellsAt(0)
	for x := range cells {
		cells[x].style = change(cells[x].style)
	}
}

// heading draws a rule with a title in it.
func (a area) heading(title string) {
	a.write(grey.of("─ "), bold.of(title+" ")).fill('─', grey)
}
