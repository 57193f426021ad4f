// Package terminal draws full-screen text. A frame is drawn on a Canvas, and a Painter sends the terminal only the
// cells that differ from the last frame.
package terminal

import (
	"slices"
	"unicode"
)

// A cell is one place on the screen. The second half of a wide character has no rune.
type cell struct {
	r     rune
	style Style
}

var blank = cell{r: ' '}

// A Canvas is a screen of cells. Text that is drawn on it cannot overflow or carry an escape code.
type Canvas struct {
	width, height int
	cells         []cell
}

// Clear resizes and blanks the canvas, and returns an area that covers it.
func (c *Canvas) Clear(width, height int) Area {
	c.width = width
	c.height = height
	c.cells = slices.Grow(c.cells[:0], width*height)[:width*height]
	for x := range min(width, len(c.cells)) {
		c.cells[x] = blank
	}
	for y := 1; y < height; y++ {
		copy(c.row(y), c.row(0))
	}
	return Area{canvas: c, Width: width, Height: height, bottom: height}
}

func (c *Canvas) row(y int) []cell { return c.cells[y*c.width : (y+1)*c.width] }

// An Area is a rectangle of a canvas. What is drawn outside it is dropped.
type Area struct {
	canvas        *Canvas
	Width, Height int
	x, y          int
	top, bottom   int // the canvas rows that are visible; a scrolled area extends beyond them
}

// Rows returns some rows of the area. Those that are outside the area are not visible.
func (a Area) Rows(y, height int) Area {
	a.y += y
	a.Height = max(height, 0)
	a.top = max(a.top, a.y)
	a.bottom = min(a.bottom, a.y+a.Height)
	return a
}

// Row returns one row of the area.
func (a Area) Row(y int) Area { return a.Rows(y, 1) }

// Below returns the area without its first rows.
func (a Area) Below(y int) Area { return a.Rows(y, a.Height-y) }

// Columns returns some columns of the area, cut to fit in it.
func (a Area) Columns(x, width int) Area {
	x = min(max(x, 0), a.Width)
	a.x += x
	a.Width = min(max(width, 0), a.Width-x)
	return a
}

// After returns the area without its first columns.
func (a Area) After(x int) Area { return a.Columns(x, a.Width) }

// Part returns one of several parts side by side.
func (a Area) Part(i, parts int) Area {
	const gap = 3
	width := (a.Width + gap) / parts
	return a.Columns(i*width, width-gap)
}

// A Box is a place on the screen. Unlike an Area, it can be kept after its frame.
type Box struct{ X, Y, Width, Height int }

// Box returns the place of the area's visible rows.
func (a Area) Box() Box { return Box{a.x, a.top, a.Width, max(a.bottom-a.top, 0)} }

// Contains reports whether a cell of the screen is in the box.
func (b Box) Contains(x, y int) bool {
	return x >= b.X && x < b.X+b.Width && y >= b.Y && y < b.Y+b.Height
}

// cellsAt returns a row's cells, or nil if the row is not visible.
func (a Area) cellsAt(y int) []cell {
	y += a.y
	if y < a.top || y >= a.bottom {
		return nil
	}
	return a.canvas.row(y)[a.x : a.x+a.Width]
}

// Set draws one character, which must be printable and one cell wide.
func (a Area) Set(x, y int, r rune, s Style) {
	if cells := a.cellsAt(y); x >= 0 && x < len(cells) {
		cells[x] = cell{r, s}
	}
}

// Fill draws a character all along the first row.
func (a Area) Fill(r rune, s Style) {
	for x := range a.Width {
		a.Set(x, 0, r, s)
	}
}

// Write draws on the first row, and returns the area to the right of the text. Text that does not fit ends in an
// ellipsis, and unprintable characters become question marks.
func (a Area) Write(spans ...Span) Area {
	cells := a.cellsAt(0)
	x := 0
	for _, s := range spans {
		for _, r := range s.Text {
			if r < ' ' || r > '~' && !isDrawing(r) && !unicode.IsPrint(r) {
				r = '?'
			}
			width := runeWidth(r)
			if x+width > len(cells) {
				if r != ' ' {
					endInEllipsis(cells, s.Style)
					return a.After(a.Width)
				}
			} else if width > 0 {
				cells[x+width-1] = cell{0, s.Style}
				cells[x] = cell{r, s.Style}
			}
			x += width
		}
	}
	return a.After(x)
}

func endInEllipsis(cells []cell, s Style) {
	if last := len(cells) - 1; last >= 0 {
		if cells[last].r == 0 && last > 0 {
			cells[last-1] = blank
		}
		cells[last] = cell{'…', s}
	}
}

// WriteRight draws at the right end of the first row, and returns the area to the left of the text.
func (a Area) WriteRight(spans ...Span) Area {
	start := a.Width - Line(spans).Width()
	a.After(start).Write(spans...)
	return a.Columns(0, start)
}

// WriteLines draws lines from the top, and returns the area below them.
func (a Area) WriteLines(lines []Line) Area {
	for y, l := range lines {
		a.Row(y).Write(l...)
	}
	return a.Below(len(lines))
}

// Restyle changes what has been drawn on the first row.
func (a Area) Restyle(change func(Style) Style) {
	cells := a.cellsAt(0)
	for x := range cells {
		cells[x].style = change(cells[x].style)
	}
}

// Heading draws a rule with a title in it.
func (a Area) Heading(title string) {
	a.Write(Grey.Of("─ "), Bold.Of(title+" ")).Fill('─', Grey)
}
