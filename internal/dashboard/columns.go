package dashboard

import "cmp"

// highestFirst sorts by a number, with the unknown ones last.
func highestFirst[Row any](value func(Row) float64) func(a, b Row) int {
	return func(a, b Row) int { return cmp.Compare(value(b), value(a)) }
}

// textColumn sorts by its text, with the empty ones last.
func textColumn[Row any](title string, width, most, worth int, text func(Row) string) column[Row] {
	return column[Row]{
		title: title, width: width, most: most, worth: worth,
		text: func(row Row) line { return line{plain.Of(text(row))} },
		compare: func(a, b Row) int {
			x := text(a)
			y := text(b)
			if x == "" || y == "" {
				return len(y) - len(x)
			}
			return cmp.Compare(x, y)
		},
	}
}

func (col column[Row]) uncut() column[Row] {
	col.whole = true
	return col
}

// readingColumn shows a metric, and sorts by it.
func readingColumn[Row any](title string, width, worth int, m metric, value func(Row) float64) column[Row] {
	return column[Row]{
		title: title, width: width, most: width + 3, worth: worth, right: true, whole: true, compare: highestFirst(value),
		text: func(row Row) line { return reading(m, value(row)) },
	}
}

// barColumn follows a column of per cent.
func barColumn[Row any](width, worth int, percent func(Row) float64) column[Row] {
	return column[Row]{
		width: width, most: 10, elastic: true, worth: worth, close: true,
		draw: func(a area, row Row) { drawBar(a, percent(row)/100, looks[utilisation].colour) },
	}
}

// historyColumn follows a column of readings, and is as long as the screen allows.
func historyColumn[Row any](width, worth int, draw func(area, Row)) column[Row] {
	return column[Row]{width: width, most: historyLength, elastic: true, worth: worth, close: true, draw: draw}
}
