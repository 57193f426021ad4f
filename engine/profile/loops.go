package profile

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/gctools/driver"
	"example.com/gctools/engine"
	"example.com/gctools/tileasm"
	"example.com/gctools/tileasm/inspect"
)

const (
	maxReportLoops = 8
	maxLoopLines   = 60
)

// hotLoop is a loop that ran, with what inspect says of it.
type hotLoop struct {
	Function, Source, Facts string
	Share                   float64 // of all workers' cycles, without its inner loops and what it calls
	Lines                   []codeLine
	Remarks                 []remark

	cycles int64
}

type codeLine struct {
	Line   int
	Text   string
	Cycles int64
}

type remark struct {
	Family, Text string
	Missed       bool
}

// hotLoops returns the loops that took most cycles, hottest first.
func (p *Profile) hotLoops() []hotLoop {
	code := p.executable.Code().Code
	ran := map[[2]string][]int{} // the instructions that ran, by listing and function, sorted by line
	listings := map[string]bool{}
	for i, count := range p.record.Instructions {
		if count.Runs > 0 {
			key := [2]string{code[i].File, code[i].Function}
			ran[key] = append(ran[key], i)
			listings[code[i].File] = true
		}
	}
	var loops []hotLoop
	for _, listing := range p.executable.Listings() {
		if !listings[listing.Name] {
			continue
		}
		delete(listings, listing.Name) // in case a graph names it twice
		for _, function := range inspect.Analyze(listing).Functions {
			for _, loop := range function.Loops {
				hot := p.measure(loop, ran[[2]string{listing.Name, function.Symbol}])
				if hot.cycles > 0 {
					hot.describe(listing, function, loop)
					loops = append(loops, hot)
				}
			}
		}
	}
	slices.SortStableFunc(loops, func(a, b hotLoop) int { return cmp.Compare(b.cycles, a.cycles) })
	loops = loops[:min(len(loops), maxReportLoops)]
	for i := range loops {
		loops[i].Share = float64(loops[i].cycles) / float64(p.workerCycles())
	}
	return loops
}

// measure adds up the cycles of the given instructions that are inside the loop.
func (p *Profile) measure(loop *inspect.Loop, instructions []int) (hot hotLoop) {
	code := p.executable.Code().Code
	for _, lines := range loop.Lines {
		first, _ := slices.BinarySearchFunc(instructions, lines.First, func(i, line int) int { return code[i].Line - line })
		for _, i := range instructions[first:] {
			if code[i].Line > lines.Last {
				break
			}
			cycles := int64(p.record.Instructions[i].Cycles)
			hot.cycles += cycles
			if len(hot.Lines) < maxLoopLines {
				hot.Lines = append(hot.Lines, codeLine{code[i].Line, engine.FormatInstruction(&code[i]), cycles})
			}
		}
	}
	return hot
}

func (h *hotLoop) describe(listing *tileasm.Listing, function *inspect.Function, loop *inspect.Loop) {
	h.Function = driver.Printable(function.Name)
	h.Source = fmt.Sprintf("%s:%d", listing.Name, loop.Line)
	if loop.Source != nil {
		h.Source += " (" + driver.Printable(loop.Source.String()) + ")"
	}
	issues := fmt.Sprint(loop.MinIssues)
	if loop.MaxIssues > loop.MinIssues {
		issues += fmt.Sprint(" to ", loop.MaxIssues)
	}
	h.Facts = fmt.Sprintf("%s worker cycles; issues an iteration: %s; bundled: %.0f%%; loads: %v; stores: %v",
		commas(h.cycles), issues, 100*loop.BundledShare(), loop.Loads, loop.Stores)
	for _, r := range loop.Remarks {
		h.Remarks = append(h.Remarks, remark{string(r.Family), driver.Printable(r.Finding()), r.Verdict == inspect.Missed})
	}
}
