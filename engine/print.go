package engine

import (
	"fmt"
	"strings"

	"example.com/gctools/driver"
	"example.com/gctools/internal/chip/ipuchip"
)

// maxPrintedBytes limits the lines that one Engine passes to LoadOptions.Print, with their tags.
const maxPrintedBytes = 16 << 20

// printer turns the tiles' output into tagged lines.
type printer struct {
	print func(line string) // nil drops the lines
	bytes int

	trace       func(line string) // like print, with a limit of its own
	tracedLines int
}

// printTile prints the output of a task that has run, by worker.
func (p *printer) printTile(tile int, output *ipuchip.Output) {
	if output == nil || p.print == nil {
		return
	}
	for worker, text := range output.Workers {
		for line := range strings.Lines(string(text)) {
			line = strings.Map(printableOrTab, strings.TrimSuffix(line, "\n"))
			p.printLine(fmt.Sprintf("tile %d, %s: %s", tile, ipuchip.WorkerName(worker), line))
		}
	}
	if output.Cut {
		p.printLine(fmt.Sprintf("tile %d printed more than %d KiB in one compute set; the rest is left out",
			tile, ipuchip.MaxOutputBytes>>10))
	}
}

func (p *printer) printLine(line string) {
	if p.print == nil {
		return
	}
	p.bytes += len(line)
	if p.bytes <= maxPrintedBytes {
		p.print(line)
		return
	}
	p.print(fmt.Sprintf("the tiles printed more than %d MiB; the rest is left out", maxPrintedBytes>>20))
	p.print = nil
}

func printableOrTab(r rune) rune {
	if r == '\t' {
		return r
	}
	return driver.PrintableRune(r)
}
