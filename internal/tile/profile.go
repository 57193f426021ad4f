package tile

import "example.com/gctools/tileasm"

// Profile counts how often each instruction of a program runs. One may serve any number of tiles and runs, but only
// one goroutine at a time: give each goroutine its own, and Add them up.
type Profile struct {
	program *Program
	// flow holds, for each op, how much more often it ran than the op before it. Only jumps change that, so
	// straight-line code is counted for nothing.
	flow []int64
	// extra is the issues, by op, that runtime routines took beyond their fixed cost.
	extra map[int]int64
}

// NewProfile returns a profile in which nothing has run.
func NewProfile(program *Program) *Profile {
	return &Profile{program: program, flow: make([]int64, len(program.ops)+1), extra: make(map[int]int64)}
}

// Add adds the counts of another profile of the same program.
func (p *Profile) Add(other *Profile) {
	for i, n := range other.flow {
		p.flow[i] += n
	}
	for i, n := range other.extra {
		p.extra[i] += n
	}
}

// Count is what one instruction did.
type Count struct {
	Runs uint64
	// Cycles are of the workers that ran it, at six an issue, summed: six busy workers make six of these for each
	// cycle of their tile. A bundle's go to its first instruction.
	Cycles uint64
}

// Counts returns a Count for each element of the linked program's Code.
func (p *Profile) Counts() []Count {
	code := p.program.linked.Code
	counts := make([]Count, len(code))
	var runs int64
	for i, step := range p.program.steps {
		runs += p.flow[i]
		if step.helper {
			continue
		}
		counts[step.source].Runs = uint64(runs)
		issues := runs*int64(issuesAt(code, step.source)) + p.extra[i]
		counts[step.source].Cycles = uint64(issues) * tileasm.CyclesPerIssue
	}
	return counts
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

// enter notes that control came to an op other than from the one before it.
func (p *Profile) enter(op int) {
	if p != nil {
		p.flow[op]++
	}
}

// leave notes that control did not come to an op from the one before it.
func (p *Profile) leave(op int) {
	if p != nil {
		p.flow[op]--
	}
}
