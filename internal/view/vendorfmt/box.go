package vendorfmt

import (
	"bytes"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
)

// A box is one of gc-monitor's tables: a row of titles, a row of headings, and sections with a rule after each.
type box struct {
	titles   []title
	headings []string
	widths   []int // the minimum for each column; they grow to fit
	sections [][][]string
}

// A title spans several columns.
type title struct {
	text    string
	columns int
}

func (b *box) startSection() { b.sections = append(b.sections, nil) }

func (b *box) add(cells ...string) {
	last := len(b.sections) - 1
	b.sections[last] = append(b.sections[last], cells)
}

// addColumn gives every row the same last cell.
func (b *box) addColumn(heading, cell string) {
	b.headings = append(b.headings, heading)
	b.widths = append(b.widths, uniseg.StringWidth(cell)+2)
	for _, section := range b.sections {
		for i := range section {
			section[i] = append(section[i], cell)
		}
	}
}

// fit widens columns to their cells, and the last column below each title to the title.
func (b *box) fit() (titles []string, titleWidths []int) {
	for _, section := range append(b.sections, [][]string{b.headings}) {
		for _, row := range section {
			for i, cell := range row {
				b.widths[i] = max(b.widths[i], uniseg.StringWidth(cell))
			}
		}
	}
	first := 0
	for _, t := range b.titles {
		width := span(b.widths[first : first+t.columns])
		first += t.columns
		lacking := max(uniseg.StringWidth(t.text)-width, 0)
		b.widths[first-1] += lacking
		titles = append(titles, t.text)
		titleWidths = append(titleWidths, width+lacking)
	}
	return titles, titleWidths
}

func (b *box) write(out *bytes.Buffer) {
	if titles, widths := b.fit(); len(titles) > 0 {
		writeRule(out, widths)
		writeRow(out, titles, widths)
	}
	writeRule(out, b.widths)
	writeRow(out, b.headings, b.widths)
	writeRule(out, b.widths)
	for _, section := range b.sections {
		for _, row := range section {
			writeRow(out, row, b.widths)
		}
		writeRule(out, b.widths)
	}
}

// writeRows writes the rows with their bars, but no title, heading or rule.
func (b *box) writeRows(out *bytes.Buffer) {
	b.fit()
	for _, row := range slices.Concat(b.sections...) {
		writeRow(out, row, b.widths)
	}
}

// writePlainRows writes the rows with only spaces between their cells.
func (b *box) writePlainRows(out *bytes.Buffer) {
	for _, row := range slices.Concat(b.sections...) {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", b.widths[i]-uniseg.StringWidth(cell)+2))
		}
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
}

// span is the width of columns with the bars between them.
func span(widths []int) int {
	total := len(widths) - 1
	for _, width := range widths {
		total += width
	}
	return total
}

func writeRule(out *bytes.Buffer, widths []int) {
	for _, width := range widths {
		out.WriteString("+" + strings.Repeat("-", width))
	}
	out.WriteString("+\n")
}

// writeRow centres each cell, with any spare space on the right. Scripts split rows at bars, so no cell has one.
func writeRow(out *bytes.Buffer, cells []string, widths []int) {
	for i, cell := range cells {
		spare := max(widths[i]-uniseg.StringWidth(cell), 0)
		out.WriteString("|" + strings.Repeat(" ", spare/2) + strings.ReplaceAll(cell, "|", "?") + strings.Repeat(" ", spare-spare/2))
	}
	out.WriteString("|\n")
}

// writeNotice prints lines in a box of the vendor's usual width.
func writeNotice(out *bytes.Buffer, lines ...string) {
	widths := []int{98}
	for _, line := range lines {
		widths[0] = max(widths[0], uniseg.StringWidth(line)+2)
	}
	writeRule(out, widths)
	for _, line := range lines {
		writeRow(out, []string{line}, widths)
	}
	writeRule(out, widths)
}
