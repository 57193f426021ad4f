package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A figure is a measured value and its unit.
type figure struct {
	value float64
	unit  string
}

func (f figure) String() string {
	if f.value >= 1000 {
		return fmt.Sprintf("%.0f %s", f.value, f.unit)
	}
	return fmt.Sprintf("%.3g %s", f.value, f.unit)
}

func milliseconds(d time.Duration) figure { return figure{d.Seconds() * 1e3, "ms"} }

// The columns of a section's table.
const (
	measureColumn = iota
	oursColumn
	againstColumn
	ratioColumn
	realHostColumn
	sdkColumn
)

var headings = [...]string{"Measure", "gctools", "Against", "Ratio", "Real host", "Its SDK"}

// A row is a line of a section's table. Its methods fill in more cells.
type row struct {
	cells [len(headings)]string
	ours  figure
	ratio float64
}

// report adds a row with a plain figure.
func (b *bench) report(measure string, ours figure) *row {
	r := &row{ours: ours}
	r.cells[measureColumn] = measure
	r.cells[oursColumn] = ours.String()
	b.rows = append(b.rows, r)
	return r
}

func (r *row) against(name string, theirs figure) *row {
	r.ratio = r.ours.value / theirs.value
	r.cells[againstColumn] = name + ": " + theirs.String()
	r.cells[ratioColumn] = fmt.Sprintf("%.2f", r.ratio)
	return r
}

// atMost sets a target for the ratio.
func (r *row) atMost(target float64) *row {
	if r.ratio <= target {
		r.cells[ratioColumn] += fmt.Sprintf(" (≤%.3g)", target)
	} else {
		r.cells[ratioColumn] += fmt.Sprintf(" (**misses** %.3g)", target)
	}
	return r
}

// under sets a limit for the figure itself, in its own unit.
func (r *row) under(limit float64) {
	if r.ours.value <= limit {
		r.cells[oursColumn] += fmt.Sprintf(" (≤%g)", limit)
	} else {
		r.cells[oursColumn] += fmt.Sprintf(" (**misses** %g)", limit)
	}
}

// onRealHost adds the same measure on a host with an SDK and no hwmon.
func (r *row) onRealHost(ours figure) *row {
	r.cells[realHostColumn] = ours.String()
	return r
}

// withSDK adds the processor time that the SDK's tools took.
func (r *row) withSDK(used figure) {
	r.cells[sdkColumn] = used.String()
}

// printTable prints Markdown. It leaves out the columns that no row uses, and the empty cells at the end of a row.
func printTable(rows []*row) {
	var columns []int
	for column := range headings {
		if slices.ContainsFunc(rows, func(r *row) bool { return r.cells[column] != "" }) {
			columns = append(columns, column)
		}
	}
	printCells := func(cells [len(headings)]string) {
		var line string
		for _, column := range columns {
			line += "|" + cells[column]
		}
		fmt.Println(strings.TrimRight(line, "|") + "|")
	}
	printCells(headings)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
	for _, r := range rows {
		printCells(r.cells)
	}
}
