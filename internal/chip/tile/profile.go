package tile

import "example.com/gctools/tileasm"

// Profile counts how often each instruction of a program runs. One may serve any number of tiles and runs, but only
// one goroutine at a time: give each goroutine its own, and Add them up.
type Profile struct {
	program *Program
	// runDeltas holds, for each op, how much more often it ran than the op before it. Only jumps change that, so
	// counting straight-line code costs nothing.
	runDeltas []int64
	// extraIssues holds, for each op, the issues that runtime routines took beyond their fixed cost.
	extraIssues map[int]int64
	tiles       int64 // how many tiles the current run stands for
}

// NewProfile returns a profile in which nothing has run.
func NewProfile(program *Program) *Profile {
	return &Profile{program: program, runDeltas: make([]int64, len(program.ops)+1), extraIssues: make(map[int]int64)}
}

// Add adds the counts of another profile of the same program.
func (p *Profile) Add(other *Profile) {
	for i, n := range other.runDeltas {
		p.runDeltas[i] += n
	}
	for i, n := range other.extraIssues {
		p.extraIssues[i] += n
	}
}

// Count is what one instruction did.
type Count struct {
	Runs uint64
	// Cycles is summed over the workers that ran the instruction, at six cycles for each issue. So six busy workers
	// add six for each cycle of their tile. A bundle's cycles are counted on its first instruction.
	Cycles uint64
}

// Counts returns a Count for each element of the linked program's Code.
func (p *Profile) Counts() []Count {
	code := p.program.linked.Code
	counts := make([]Count, len(code))
	var runs int64
	for i, detail := range p.program.details {
		runs += p.runDeltas[i]
		if detail.helper || detail.continues {
			continue
		}
		first, last := issueAround(code, detail.source)
		for source := first; source <= last; source++ {
			issues := runs*int64(issuesAt(code, source)) + p.extraIssues[i]
			counts[source] = Count{Runs: uint64(runs), Cycles: uint64(issues) * tileasm.CyclesPerIssue}
		}
	}
	return counts
}

// issueAround returns the first and last instruction of the bundle that holds code[i], or i twice.
func issueAround(code []tileasm.Placed, i int) (first, last int) {
	switch code[i].Position {
	case tileasm.First:
		return i, i + 1
	case tileasm.Second:
		return i - 1, i
	}
	return i, i
}

// issuesAt is the cost of code[i], or of the bundle that it opens.
func issuesAt(code []tileasm.Placed, i int) int {
	switch code[i].Position {
	case tileasm.First:
		return tileasm.BundleIssues(&code[i].Instruction, &code[i+1].Instruction)
	case tileasm.Second:
		return 0
	}
	return code[i].Issues()
}

// countTiles makes each instruction that runs from now on count that many times.
func (p *Profile) countTiles(tiles int) {
	if p != nil {
		p.tiles = int64(tiles)
	}
}

// enter records that execution started at an op or jumped to it.
func (p *Profile) enter(op int) {
	if p != nil {
		p.runDeltas[op] += p.tiles
	}
}

// leave records that execution stopped or jumped away just before an op.
func (p *Profile) leave(op int) {
	if p != nil {
		p.runDeltas[op] -= p.tiles
	}
}
