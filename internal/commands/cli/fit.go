package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	urfave "github.com/urfave/cli/v2"
	"golang.org/x/term"
)

const (
	// columnGap is the number of spaces between two columns.
	columnGap = 2
	// leastRoom is the narrowest column in which folded text is still easy to read.
	leastRoom = 16
)

// PrintFitted is PrintTable for a table that may be wider than the terminal. There, it leaves out as many of the spare
// columns as it must, in their order, and folds the last column. A pipe, a file and --no-headers get the table as it is.
// Lines outside the table are never folded, since they may hold a command that the reader will copy.
func PrintFitted(c *urfave.Context, spare []string, write func(io.Writer)) error {
	width := terminalWidth(c.App.Writer)
	if width == 0 || c.Bool("no-headers") {
		return PrintTable(c.App.Writer, write)
	}
	var page strings.Builder
	write(&page)
	return PrintTable(c.App.Writer, func(w io.Writer) { fmt.Fprint(w, fit(page.String(), width, spare)) })
}

// terminalWidth returns 0 if w is not a terminal, or is one of unknown size.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok {
		return 0
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return 0
	}
	return width
}

// fit narrows the first table of a page. It changes nothing if the table would be too wide even without the spare columns.
func fit(page string, width int, spare []string) string {
	lines := strings.SplitAfter(page, "\n")
	start := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "\t") })
	if start < 0 {
		return page
	}
	end := start
	for end < len(lines) && strings.Count(lines[end], "\t") == strings.Count(lines[start], "\t") {
		end++
	}
	table := gridOf(lines[start:end])
	var omitted []string
	for _, name := range spare {
		if !table.fits(width) && table.remove(name) {
			omitted = append(omitted, name)
		}
	}
	if !table.fits(width) {
		return page
	}
	text := table.folded(width)
	if len(omitted) > 0 {
		text += fmt.Sprintf("(No room for %s: widen the terminal, or add | cat.)\n", strings.Join(omitted, ", "))
	}
	return strings.Join(lines[:start], "") + text + strings.Join(lines[end:], "")
}

// A grid holds the cells of a table. It has at least one row, and its rows are equally long.
type grid [][]string

func gridOf(lines []string) grid {
	var g grid
	for _, line := range lines {
		g = append(g, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	return g
}

func (g grid) lastColumn() int { return len(g[0]) - 1 }

func (g grid) widthOf(column int) int {
	width := 0
	for _, row := range g {
		width = max(width, utf8.RuneCountInString(row[column]))
	}
	return width
}

// room returns how much of the width is left for the last column.
func (g grid) room(width int) int {
	for column := range g.lastColumn() {
		width -= g.widthOf(column) + columnGap
	}
	return width
}

func (g grid) fits(width int) bool {
	return g.room(width) >= min(g.widthOf(g.lastColumn()), leastRoom)
}

// remove takes out the column that has this heading, and reports whether there was one.
func (g grid) remove(heading string) bool {
	column := slices.Index(g[0], heading)
	if column < 0 {
		return false
	}
	for i, row := range g {
		g[i] = slices.Delete(row, column, column+1)
	}
	return true
}

// folded returns the rows with tabs between their cells. A last cell that is too long goes on in further rows.
func (g grid) folded(width int) string {
	last := g.lastColumn()
	room := g.room(width)
	var text strings.Builder
	for _, row := range g {
		folded := strings.Join(fold(row[last], room), "\n"+strings.Repeat("\t", last))
		fmt.Fprintf(&text, "%s\t%s\n", strings.Join(row[:last], "\t"), folded)
	}
	return text.String()
}

// fold breaks text into lines. It leaves the text whole if there is too little room.
func fold(text string, room int) []string {
	var lines []string
	for room >= leastRoom && utf8.RuneCountInString(text) > room {
		end := endOfLine(text, room)
		lines = append(lines, text[:end])
		text = strings.TrimPrefix(text[end:], " ")
	}
	return append(lines, text)
}

// endOfLine returns where to break a text that is longer than the room. That is at a space if possible, and otherwise
// after a comma or a hyphen, as in a list of findings or a pod's UID.
func endOfLine(text string, room int) int {
	runes := []rune(text)
	if space := strings.LastIndex(string(runes[:room+1]), " "); space > 0 {
		return space
	}
	line := string(runes[:room])
	for _, mark := range []string{",", "-"} {
		if i := strings.LastIndex(line, mark); i > 0 {
			return i + 1
		}
	}
	return len(line)
}
