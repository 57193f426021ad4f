package inspect

import (
	"slices"

	"github.com/ianlancetaylor/demangle"

	"example.com/gctools/tileasm"
)

// Analyze reports on every function of a listing, with every remark.
func Analyze(listing *tileasm.Listing) *Report {
	report := &Report{File: listing.Name, Compiler: listing.Compiler, Functions: []*Function{}}
	report.addDiagnostics(listing)
	a := &analyzer{file: listing.Name, names: make(map[string]string), maybeUnoptimized: maybeUnoptimized(listing)}
	for _, function := range listing.Functions {
		// Hand-written code puts a label on the nop that aligns the function after it.
		if result := a.function(function); result.Instructions > 0 {
			report.Functions = append(report.Functions, result)
		}
	}
	return report
}

// Demangle returns a C++ symbol as its source would have it, and any other symbol as it is.
func Demangle(symbol string) string {
	// A short symbol can stand for a name that is exponentially long.
	const longestSymbol, lengthBits = 4096, 10
	if len(symbol) > longestSymbol {
		return symbol
	}
	return demangle.Filter(symbol, demangle.MaxLength(lengthBits), demangle.NoRust)
}

// addDiagnostics fills in Errors and Warnings.
func (r *Report) addDiagnostics(listing *tileasm.Listing) {
	for d := range listing.Check() {
		switch {
		case d.Invalid && len(r.Errors) < MaxDiagnostics:
			position := Position{File: d.Path, Line: d.Line, Column: 1}
			r.Errors = append(r.Errors, Error{Message: d.Err.Error(), Position: position, ListingLine: d.ListingLine})
		case !d.Invalid && len(r.Warnings) < MaxDiagnostics:
			r.Warnings = append(r.Warnings, d.Error.Error())
		}
	}
}

// maybeUnoptimized reports whether a compiler wrote the listing, and used nothing that only its optimiser uses:
// bundles, hardware loops and stepping accesses.
func maybeUnoptimized(listing *tileasm.Listing) bool {
	for _, function := range listing.Functions {
		for i := range function.Code {
			in := &function.Code[i]
			_, stepped := in.Writes()
			if in.Position != tileasm.Alone || in.Op.Class == tileasm.Repeat || in.Op.Name == "brnzdec" || stepped.IsRegister() {
				return false
			}
		}
	}
	return listing.Compiler != ""
}

type analyzer struct {
	file  string
	names map[string]string // demangled, by symbol

	maybeUnoptimized bool

	// These describe the current function.
	flow       *flow
	stack      stackUse
	words      map[*tileasm.Instruction]marks
	sourceFile string
}

func (a *analyzer) name(symbol string) string {
	name, ok := a.names[symbol]
	if !ok {
		name = Demangle(symbol)
		a.names[symbol] = name
	}
	return name
}

func (a *analyzer) function(function *tileasm.Function) *Function {
	result := &Function{
		Name: a.name(function.Name), Symbol: function.Name, Line: function.Line,
		Supervisor: function.Code[0].Supervisor, StackBytes: function.FrameBytes, Loops: []*Loop{},
	}
	if result.Name == "" {
		result.Name = "(fragment)"
	}
	a.flow = newFlow(function)
	a.stack = findStackUse(function.Code)
	a.words = a.markWords()
	a.sourceFile = ""
	if i := slices.IndexFunc(function.Code, func(in tileasm.Instruction) bool { return in.Loc != nil }); i >= 0 {
		a.sourceFile = function.Code[i].Loc.File
	}
	if result.StackBytes < 0 {
		result.StackBytes = a.stack.frameBytes
	}

	outermost, outside := a.flow.findCycles()
	rest := a.scanRegion(outside, nil)
	result.Remarks = a.remarksOutsideLoops(rest, len(outermost) > 0)
	calls := rest.calls
	result.Counts = Counts{Loads: Widths{}, Stores: Widths{}}
	result.add(rest.Counts)

	// Loops can be nested to any depth, so this uses an explicit stack and not recursion.
	type nested struct {
		*cycle
		depth int
	}
	var pending []nested
	push := func(cycles []*cycle, depth int) {
		for _, c := range slices.Backward(cycles) {
			pending = append(pending, nested{c, depth})
		}
	}
	push(outermost, 1)
	for len(pending) > 0 {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		push(next.children, next.depth+1)
		body := a.scanRegion(next.blocks, next.cycle)
		result.Loops = append(result.Loops, a.loop(next.cycle, body, next.depth))
		result.add(body.Counts)
		calls = append(calls, body.calls...)
	}
	result.Calls, _ = a.groupCalls(calls)
	return result
}

func (c *Counts) add(other Counts) {
	c.Instructions += other.Instructions
	c.Bundled += other.Bundled
	c.Lanes = max(c.Lanes, other.Lanes)
	c.StackAccesses += other.StackAccesses
	c.Spills += other.Spills
	for _, width := range other.Loads {
		c.Loads = c.Loads.with(width.Bits, width.Count)
	}
	for _, width := range other.Stores {
		c.Stores = c.Stores.with(width.Bits, width.Count)
	}
}

func (a *analyzer) loop(c *cycle, body *region, depth int) *Loop {
	header := &a.flow.function.Code[a.flow.blocks[c.header].start]
	kind, closing := a.flow.closingBranch(c)
	loop := &Loop{
		Label: a.flow.blocks[c.header].label, Kind: kind, Depth: depth, Inner: len(c.children) == 0,
		Line: header.Line, Lines: a.flow.lines(c),
		MinIssues: c.minIssues, MaxIssues: c.maxIssues, Counts: body.Counts,
	}
	body.anchor = a.firstInSourceFile([]*tileasm.Instruction{closing, header})
	if body.anchor == nil {
		body.anchor = a.firstInSourceFile(body.code)
	}
	if body.anchor != nil {
		loop.Source = new(positionOf(body.anchor.Loc))
	}
	loop.Calls, _ = a.groupCalls(body.calls)
	loop.Remarks = a.loopRemarks(loop, body, closing)
	return loop
}

// closingBranch returns the kind of a loop, and the instruction that starts its next iteration.
func (f *flow) closingBranch(c *cycle) (LoopKind, *tileasm.Instruction) {
	closing := &f.function.Code[f.blocks[c.header].start]
	// A latch may fall through to the header without a branch. In that case another branch of the loop is used.
	for _, b := range slices.Concat(c.blocks, c.latches) {
		if rpt := f.blocks[b].repeatedBy; rpt != nil && len(c.children) == 0 {
			return RepeatLoop, rpt
		}
		in := f.blocks[b].control
		if in == nil {
			continue
		}
		if in.Op.Name == "brnzdec" {
			return CountedLoop, in
		}
		if in.Op.Class != tileasm.Repeat {
			closing = in
		}
	}
	return BranchLoop, closing
}

func (f *flow) lines(c *cycle) (ranges []LineRange) {
	code := f.function.Code
	for i, b := range c.blocks {
		if f.blocks[b].start == f.blocks[b].end {
			continue
		}
		lines := LineRange{code[f.blocks[b].start].Line, code[f.blocks[b].end-1].Line}
		if last := len(ranges) - 1; last >= 0 && (c.blocks[i-1] == b-1 || lines.First <= ranges[last].Last) {
			ranges[last].Last = max(ranges[last].Last, lines.Last)
		} else {
			ranges = append(ranges, lines)
		}
	}
	return ranges
}

// firstInSourceFile returns the first instruction from the function's own source file, skipping inlined headers.
func (a *analyzer) firstInSourceFile(code []*tileasm.Instruction) *tileasm.Instruction {
	for _, in := range code {
		if in.Loc != nil && in.Loc.File == a.sourceFile {
			return in
		}
	}
	return nil
}

// groupCalls counts calls by what they call, and returns the first call of each group too.
func (a *analyzer) groupCalls(sites []*tileasm.Instruction) (calls []Call, first []*tileasm.Instruction) {
	calls = []Call{}
	index := make(map[string]int)
	for _, in := range sites {
		call := Call{Name: IndirectCall}
		if target := in.Target(); target != nil {
			call = Call{Name: a.name(target.Name), Symbol: target.Name}
		}
		i, ok := index[call.Symbol]
		if !ok {
			i = len(calls)
			calls = append(calls, call)
			first = append(first, in)
			index[call.Symbol] = i
		}
		calls[i].Count++
	}
	return calls, first
}
