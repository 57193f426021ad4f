package dashboard

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// A column of a table has either text or a picture.
type column[Row any] struct {
	title string
	text  func(Row) line
	draw  func(area, Row)
	right bool

	// A column has at least width. Text grows to fit, up to most. An elastic column takes what is left, up to most.
	width, most int
	elastic     bool
	whole       bool // its text is of no use if it is cut short
	// worth decides which columns a narrow screen keeps. Those below 0 come only after all text has room.
	worth int
	// close puts it one space from the column before, as part of that.
	close bool
	gap   int // before it; set by fit

	compare func(a, b Row) int // nil if it cannot be sorted by
}

// A table is rows that can be scrolled, sorted, filtered and chosen from.
type table[Row any] struct {
	columns []column[Row]
	rows    []Row
	key     func(Row) string // by which the cursor stays on a row that moves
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

	// As it was last drawn.
	total, shown int
	sortable     []string
}

func (c *cursor) move(rows int) {
	c.index = c.index + rows
	c.key = ""
}

// nextSort goes through the columns that show, and back to the table's own order.
func (c *cursor) nextSort() {
	choices := append([]string{""}, c.sortable...)
	c.sortBy = choices[(slices.Index(choices, c.sortBy)+1)%len(choices)]
	c.reversed = false
	c.index = 0
	c.key = ""
}

// arrange filters and sorts the rows.
func (t *table[Row]) arrange(c *cursor) {
	if wanted := strings.Fields(strings.ToLower(c.filter)); len(wanted) > 0 {
		t.empty = "Nothing matches " + c.filter + ". Esc shows everything again."
		t.rows = slices.DeleteFunc(t.rows, func(row Row) bool {
			words := strings.ToLower(t.words(row))
			return slices.ContainsFunc(wanted, func(word string) bool { return !strings.Contains(words, word) })
		})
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

// height is what the table needs to show every row.
func (t *table[Row]) height() int { return 1 + max(len(t.rows), 1) }

// draw returns the row under the cursor, if there is one.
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
	if len(t.rows) == 0 {
		return chosen, false
	}
	row := a.Row(1 + c.index - c.top)
	row.Restyle(func(s style) style { return s | bold })
	row.Set(0, 0, '▶', bold)
	if c.index > 0 { // at the top, the cursor stays there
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

// fade takes the colour from all but warnings.
func fade(s style) style {
	if colour := s.Colour(); colour == red || colour == amber {
		return s
	}
	return grey
}

func (col *column[Row]) drawTitle(a area, c *cursor) {
	title := grey.Of(col.title)
	if col.compare != nil {
		c.sortable = append(c.sortable, col.title)
		if c.sortBy == col.title {
			title.Style = bold | reverse
		}
	}
	if col.right {
		a.WriteRight(title)
	} else {
		a.Write(title)
	}
}

func (col *column[Row]) drawCell(a area, row Row) {
	switch {
	case col.draw != nil:
		col.draw(a, row)
	case col.right:
		a.WriteRight(col.text(row)...)
	default:
		a.Write(col.text(row)...)
	}
}

// fit returns the columns that there is room for, with their widths and gaps. Room goes first to the columns of
// worth, then to their text, to air between them, to the other columns, and last to the elastic ones.
func (t *table[Row]) fit(room int) []column[Row] {
	columns := slices.Clone(t.columns)
	byWorth := make([]*column[Row], len(columns))
	for i := range columns {
		byWorth[i] = &columns[i]
	}
	slices.SortStableFunc(byWorth, func(a, b *column[Row]) int { return cmp.Compare(b.worth, a.worth) })

	kept := 0
	gap := 1
	keep := func(leastWorth int) {
		for ; kept < len(byWorth) && byWorth[kept].worth >= leastWorth; kept++ {
			col := byWorth[kept]
			col.gap = gap
			if col.close {
				col.gap = 1
			}
			if !col.elastic {
				col.most = t.wanted(col)
			}
			if col.whole {
				col.width = col.most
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
			for _, col := range byWorth[:kept] {
				if col.elastic == elastic && col.width < col.most && room > 0 {
					col.width = col.width + 1
					room = room - 1
					grew = true
				}
			}
		}
	}

	keep(0)
	grow(false)
	if room >= kept {
		gap = 2
		for _, col := range byWorth[:kept] {
			if !col.close && col != &columns[0] {
				col.gap = gap
				room = room - 1
			}
		}
		keep(math.MinInt)
		grow(false)
	}
	grow(true)
	return slices.DeleteFunc(columns, func(col column[Row]) bool { return col.gap == 0 })
}

// wanted returns the width that would show all of a column's text.
func (t *table[Row]) wanted(col *column[Row]) int {
	width := col.width
	for i := 0; i < len(t.rows) && width < col.most; i++ {
		width = max(width, min(col.text(t.rows[i]).Width(), col.most))
	}
	return width
}
