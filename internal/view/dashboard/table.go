package dashboard

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// A column of a table has either text or a picture.
type column[Row any] struct {
	title      string
	text       func(Row) line
	draw       func(area, Row)
	alignRight bool

	// A column is at least width wide. It grows up to maxWidth to fit its text, or if it is elastic, to take the room
	// that is left. If every column fits, text may go beyond maxWidth.
	width, maxWidth int
	elastic         bool
	neverCut        bool // its text is of no use if it is cut short
	// priority decides which columns a narrow screen keeps. A column below 0 is shown only if all other text fits.
	priority int
	// joined keeps the column one space from the column before it, so that they read as one.
	joined bool
	gap    int  // the spaces before it; set by fit
	full   bool // its text needs maxWidth or more; set by fit

	compare func(a, b Row) int // nil if the table cannot be sorted by this column
}

// A table is rows that can be scrolled, sorted, filtered and chosen from.
type table[Row any] struct {
	columns []column[Row]
	rows    []Row
	key     func(Row) string // identifies a row, so that the cursor follows it when it moves
	words   func(Row) string // what the filter searches
	faded   func(Row) bool   // whether it is out of date; may be nil
	empty   string           // shown when there are no rows
}

// A cursor is the user's place in a table or a page, and how they have arranged it.
type cursor struct {
	key        string
	index, top int
	sortBy     string // a column's title; "" for the table's own order
	reversed   bool
	filter     string

	// These describe the last frame: the rows in all, the rows visible and their place, and the visible columns that
	// can be sorted by.
	total, shown int
	rows         box
	sortable     []columnTitle
}

// A columnTitle is the title of a column, and its place on the screen.
type columnTitle struct {
	text string
	box  box
}

func (c *cursor) move(rows int) {
	c.index += rows
	c.key = ""
}

// nextSort sorts by the next visible column. After the last, it returns to the table's own order.
func (c *cursor) nextSort() {
	choices := append([]columnTitle{{}}, c.sortable...)
	current := slices.IndexFunc(choices, func(title columnTitle) bool { return title.text == c.sortBy })
	c.sort(choices[(current+1)%len(choices)].text, false)
}

// sort sets the order, and goes to the first row.
func (c *cursor) sort(title string, reversed bool) {
	c.sortBy = title
	c.reversed = reversed
	c.index = 0
	c.key = ""
}

// arrange filters and sorts the rows.
func (t *table[Row]) arrange(c *cursor) {
	if wanted := strings.Fields(strings.ToLower(c.filter)); len(wanted) > 0 {
		t.empty = "Nothing matches " + c.filter + ". Esc shows everything again."
		t.rows = filterRows(t.rows, t.words, wanted)
	}
	for _, col := range t.columns {
		if col.compare != nil && col.title == c.sortBy {
			slices.SortStableFunc(t.rows, col.compare)
		}
	}
	if c.reversed {
		slices.Reverse(t.rows)
	}
}

// height returns the lines that the table needs to show every row.
func (t *table[Row]) height() int { return 1 + max(len(t.rows), 1) }

// draw fits the cursor to the rows and draws the table. It returns the row under the cursor, if there is one.
func (t *table[Row]) draw(a area, c *cursor) (chosen Row, ok bool) {
	if c.key != "" {
		if i := slices.IndexFunc(t.rows, func(row Row) bool { return t.key(row) == c.key }); i >= 0 {
			c.index = i
		}
	}
	c.total = len(t.rows)
	c.shown = min(max(a.Height-1, 1), len(t.rows))
	c.index = max(min(c.index, c.total-1), 0)
	c.top = max(min(c.top, c.index, c.total-c.shown), c.index-c.shown+1, 0)

	t.drawRows(a, c)
	c.rows = a.Rows(1, c.shown).Box()
	if len(t.rows) == 0 {
		return chosen, false
	}
	row := a.Row(1 + c.index - c.top)
	row.Restyle(func(s style) style { return s | bold })
	row.Set(0, 0, '▶', bold)
	if c.index > 0 { // a cursor on the first row stays there when the rows move
		c.key = t.key(t.rows[c.index])
	}
	return t.rows[c.index], true
}

// drawRows draws the titles, and the rows that the cursor has scrolled to.
func (t *table[Row]) drawRows(a area, c *cursor) {
	c.sortable = nil
	x := 0
	for _, col := range t.fit(a.Width) {
		x += col.gap
		cells := a.Columns(x, col.width)
		x += col.width
		col.drawTitle(cells, c)
		for y := range c.shown {
			col.drawCell(cells.Row(1+y), t.rows[c.top+y])
		}
	}
	for y := range c.shown {
		if t.faded != nil && t.faded(t.rows[c.top+y]) {
			a.Row(1 + y).Restyle(fade)
		}
	}
	if len(t.rows) == 0 {
		a.Row(1).After(1).Write(grey.Of(t.empty))
	}
}

// fade turns every style grey, apart from warnings and faults.
func fade(s style) style {
	if colour := s.Colour(); colour == red || colour == amber {
		return s
	}
	return grey
}

func (col *column[Row]) drawTitle(a area, c *cursor) {
	title := grey.Of(col.title)
	if col.compare != nil {
		c.sortable = append(c.sortable, columnTitle{col.title, a.Row(0).Box()})
		if c.sortBy == col.title {
			title.Style = bold | reverse
		}
	}
	if col.alignRight {
		a.WriteRight(title)
	} else {
		a.Write(title)
	}
}

func (col *column[Row]) drawCell(a area, row Row) {
	switch {
	case col.draw != nil:
		col.draw(a, row)
	case col.alignRight:
		a.WriteRight(col.text(row)...)
	default:
		a.Write(col.text(row)...)
	}
}

// fit returns the columns that there is room for, with their widths and gaps. Room is given in this order: to the
// columns with a priority of 0 or more, to widening them for their text, to wider gaps, to the other columns, to
// text that is longer than its column's maxWidth, and to the elastic columns.
func (t *table[Row]) fit(room int) []column[Row] {
	columns := slices.Clone(t.columns)
	byPriority := make([]*column[Row], len(columns))
	for i := range columns {
		byPriority[i] = &columns[i]
	}
	slices.SortStableFunc(byPriority, func(a, b *column[Row]) int { return cmp.Compare(b.priority, a.priority) })

	kept := 0
	gap := 1
	keep := func(minPriority int) {
		for ; kept < len(byPriority) && byPriority[kept].priority >= minPriority; kept++ {
			col := byPriority[kept]
			col.gap = gap
			if col.joined {
				col.gap = 1
			}
			if !col.elastic {
				needed := t.textWidth(col)
				col.full = needed == col.maxWidth
				col.maxWidth = needed
			}
			if col.neverCut {
				col.width = col.maxWidth
			}
			if kept > 0 && col.gap+col.width > room {
				col.gap = 0
				return
			}
			room -= col.gap + col.width
		}
	}
	grow := func(elastic bool) {
		for grew := true; grew; {
			grew = false
			for _, col := range byPriority[:kept] {
				if col.elastic == elastic && col.width < col.maxWidth && room > 0 {
					col.width++
					room--
					grew = true
				}
			}
		}
	}

	keep(0)
	grow(false)
	if room >= kept {
		gap = 2
		for _, col := range byPriority[:kept] {
			if !col.joined && col != &columns[0] {
				col.gap = gap
				room--
			}
		}
		keep(math.MinInt)
		grow(false)
	}
	for _, col := range byPriority[:kept] {
		if col.full {
			col.maxWidth = col.width + max(room, 0)
			col.maxWidth = t.textWidth(col)
		}
	}
	grow(false)
	grow(true)
	return slices.DeleteFunc(columns, func(col column[Row]) bool { return col.gap == 0 })
}

// textWidth returns the width that would show all of a column's text.
func (t *table[Row]) textWidth(col *column[Row]) int {
	width := col.width
	for i := 0; i < len(t.rows) && width < col.maxWidth; i++ {
		width = max(width, min(col.text(t.rows[i]).Width(), col.maxWidth))
	}
	return width
}
