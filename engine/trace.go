package engine

import (
	"fmt"
	"path/filepath"
	"strings"

	"example.com/gctools/driver"
	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/tileasm"
)

// MaxTraceLines is how many instructions or bundles a Trace lists, in all runs together.
const MaxTraceLines = 100_000

// Trace chooses the workers whose instructions go to LoadOptions.Print, each with its source line and what it changed.
type Trace struct {
	Tile   int // as in the graph
	Worker int // 0 to 5, AllWorkers or Supervisor
}

// These stand in place of a worker's number.
const (
	AllWorkers = ipuchip.AllWorkers // with the supervisor
	Supervisor = ipuchip.Supervisor
)

// CheckTrace returns an error if the executable never runs anything that the trace would list.
func (e *Executable) CheckTrace(trace Trace) error {
	if trace.Worker < AllWorkers || trace.Worker > Supervisor {
		return fmt.Errorf("there is no worker %d: a tile has workers 0 to %d", trace.Worker, tileasm.Workers-1)
	}
	first := e.Tiles()
	for _, set := range e.computeSets {
		for i := range set.vertices {
			if set.vertices[i].tile == trace.Tile {
				return nil
			}
			first = min(first, set.vertices[i].tile)
		}
	}
	if first == e.Tiles() {
		return fmt.Errorf("the program has no vertex on tile %d, or on any other", trace.Tile)
	}
	return fmt.Errorf("the program has no vertex on tile %d; its first is on tile %d", trace.Tile, first)
}

// TracedLines is how many instructions or bundles the trace has listed so far.
func (e *Engine) TracedLines() int { return e.printer.tracedLines }

// printTrace prints the issues of one run of a compute set, which began at the given cycle.
func (p *printer) printTrace(computeSet string, tile int, start int64, issues []ipuchip.TracedIssue) {
	if len(issues) == 0 || p.trace == nil {
		return
	}
	p.trace(fmt.Sprintf("tile %d, compute set %s, from cycle %d:", tile, computeSet, start))
	var sourceWidth, textWidth int
	sources := make([]string, len(issues))
	texts := make([]string, len(issues))
	for i, issue := range issues {
		sources[i] = shortSource(issue.Instructions[0])
		texts[i] = formatIssue(issue.Instructions)
		sourceWidth = max(sourceWidth, len(sources[i]))
		textWidth = max(textWidth, len(texts[i]))
	}
	const maxWidth = 36 // a longer text pushes its own line's changes to the right
	for i, issue := range issues {
		line := fmt.Sprintf("%7d  %-8s  %-*s  %-*s  %s", issue.Cycle, ipuchip.WorkerName(issue.Worker),
			min(sourceWidth, maxWidth), sources[i], min(textWidth, maxWidth), texts[i], strings.Join(issue.Changes, ", "))
		p.trace(strings.TrimRight(line, " "))
	}
	p.tracedLines += len(issues)
	if p.tracedLines >= MaxTraceLines {
		p.trace(fmt.Sprintf("the trace has reached its limit of %d lines; the program goes on without it", MaxTraceLines))
	}
}

// shortSource leaves out the listing's folder, so that a line of the trace fits a terminal.
func shortSource(in tileasm.Placed) string {
	_, in.File = filepath.Split(in.File)
	return driver.Printable(in.Source())
}

// formatIssue returns an instruction or a bundle on one line.
func formatIssue(instructions []tileasm.Placed) string {
	var texts []string
	for i := range instructions {
		texts = append(texts, strings.TrimSpace(FormatInstruction(&instructions[i])))
	}
	return strings.Join(texts, "; ")
}

// describeRecent lists the instructions that led to a fault.
func describeRecent(fault *ipuchip.Fault) string {
	if len(fault.Recent) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("The instructions before it:\n")
	for _, in := range fault.Recent {
		fmt.Fprintln(&text, formatWithSource(in))
	}
	return text.String()
}
