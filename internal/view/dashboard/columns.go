package dashboard

import "cmp"

const (
	maxUserWidth = 64
	maxTimeWidth = len("106751d23h") // the longest time.Duration
)

// highestFirst sorts by a number, with the unknown ones last.
func highestFirst[Row any](value func(Row) float64) func(a, b Row) int {
	return func(a, b Row) int { return cmp.Compare(value(b), value(a)) }
}

// textColumn sorts by its text, with the empty ones last.
func textColumn[Row any](title string, width, maxWidth, priority int, text func(Row) string) column[Row] {
	return column[Row]{
		title: title, width: width, maxWidth: maxWidth, priority: priority,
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

func (col column[Row]) withoutCutting() column[Row] {
	col.neverCut = true
	return col
}

// readingColumn shows a metric, and sorts by it.
func readingColumn[Row any](title string, width, priority int, m metric, value func(Row) float64) column[Row] {
	return column[Row]{
		title: title, width: width, maxWidth: width + 3, priority: priority, alignRight: true, neverCut: true,
		compare: highestFirst(value),
		text:    func(row Row) line { return formatReading(m, value(row)) },
	}
}

// barColumn draws a percentage as a bar, next to the column that has the number.
func barColumn[Row any](width, priority int, percent func(Row) float64) column[Row] {
	return column[Row]{
		width: width, maxWidth: 10, elastic: true, priority: priority, joined: true,
		draw: func(a area, row Row) { drawBar(a, percent(row)/100, metricStyles[utilisation].colour) },
	}
}

// historyColumn draws a sparkline next to a column of readings. It is as wide as the screen allows.
func historyColumn[Row any](width, priority int, draw func(area, Row)) column[Row] {
	return column[Row]{width: width, maxWidth: recentPoints, elastic: true, priority: priority, joined: true, draw: draw}
}
