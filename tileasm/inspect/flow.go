package inspect

import "example.com/gctools/tileasm"

// block is a run of instructions that is entered only at its start and left only at its end.
type block struct {
	start, end int    // in the function's Code; a jump table is a block with no instructions
	label      string // the last label at its start, which is the one that branches use
	successors []int
	control    *tileasm.Instruction // that ends it, or nil
	repeatedBy *tileasm.Instruction // the rpt whose body it ends, or nil
}

// flow is a function's control-flow graph. Its first block is the entry.
type flow struct {
	function *tileasm.Function
	blocks   []block
	blockAt  []int // for each instruction that starts a block; otherwise -1

	indirectCalls map[*tileasm.Instruction]bool
}

// issueEnd returns the index after the instruction or bundle that code[i] is part of.
func issueEnd(code []tileasm.Instruction, i int) int {
	if code[i].Position == tileasm.First {
		return min(i+2, len(code))
	}
	return i + 1
}

// repeatEnd returns the index after the body of the rpt at code[i]. It equals issueEnd if the body is not known.
func repeatEnd(code []tileasm.Instruction, i int) int {
	end := issueEnd(code, i)
	if operands := code[i].Operands; len(operands) == 2 {
		if last, ok := operands[1].Constant(); ok && last <= 255 {
			for n := uint32(0); n <= last && end < len(code); n++ {
				end = issueEnd(code, end)
			}
		}
	}
	return end
}

func endsBlock(in *tileasm.Instruction) bool {
	return in.Op.Class.IsControl() && in.Op.Class != tileasm.Call || in.Ends()
}

func newFlow(function *tileasm.Function) *flow {
	f := &flow{function: function}
	f.cutBlocks()
	code := function.Code
	var tables jumpTables
	// A call through a pointer is a br whose return address, the next instruction, was loaded into a register.
	addressTaken := make(map[int]bool)
	for b := range len(f.blocks) {
		for i := f.blocks[b].start; i < f.blocks[b].end; i++ {
			if endsBlock(&code[i]) {
				f.blocks[b].control = &code[i]
				continue
			}
			if code[i].Op.Class == tileasm.Call || len(code[i].Operands) != 2 {
				continue
			}
			if symbol := code[i].Operands[1].Symbol(); symbol != nil {
				if target, ok := function.Index(symbol); ok {
					addressTaken[target] = true
				}
				tables.record(f, symbol, b)
			}
		}
		f.connect(b, addressTaken[f.blocks[b].end], &tables)
	}
	return f
}

func (f *flow) cutBlocks() {
	code := f.function.Code
	starts := make([]bool, len(code)+1)
	starts[0] = true
	for i := range code {
		in := &code[i]
		if endsBlock(in) {
			starts[issueEnd(code, i)] = true
		}
		if in.Op.Class == tileasm.Repeat {
			starts[repeatEnd(code, i)] = true
		}
	}
	labels := make([]string, len(code))
	for _, label := range f.function.Labels {
		if i, ok := f.function.Index(label); ok && code[i].Position != tileasm.Second {
			starts[i] = true
			labels[i] = label.Name
		}
	}
	f.blockAt = make([]int, len(code))
	for i := range code {
		f.blockAt[i] = -1
		if starts[i] {
			f.blockAt[i] = len(f.blocks)
			f.blocks = append(f.blocks, block{start: i, label: labels[i]})
		}
		f.blocks[len(f.blocks)-1].end = i + 1
	}
}

// connect adds the edges out of a block.
func (f *flow) connect(b int, returnsHere bool, tables *jumpTables) {
	in := f.blocks[b].control
	end := f.blocks[b].end
	if in == nil || !in.Ends() {
		f.addEdge(b, end)
	}
	if in == nil {
		return
	}
	switch in.Op.Class {
	case tileasm.Branch, tileasm.Jump:
		if target, ok := f.function.Index(in.Target()); ok {
			f.addEdge(b, target)
		}
	case tileasm.Repeat:
		code := f.function.Code
		at := end - 1
		if &code[at] != in {
			at--
		}
		if after := repeatEnd(code, at); after > end {
			last := after - 1
			for f.blockAt[last] < 0 {
				last--
			}
			f.blocks[f.blockAt[last]].repeatedBy = in
			f.addEdge(f.blockAt[last], end)
		}
	case tileasm.Indirect:
		throughLink := len(in.Operands) == 1 && in.Operands[0].Is(tileasm.LinkRegister)
		if returnsHere && !throughLink {
			if f.indirectCalls == nil {
				f.indirectCalls = make(map[*tileasm.Instruction]bool)
			}
			f.indirectCalls[in] = true
			f.addEdge(b, end)
		} else if table, ok := tables.take(b, throughLink); ok {
			f.blocks[b].successors = append(f.blocks[b].successors, table)
		}
	}
}

// addEdge adds an edge from a block to the block that starts at an instruction, if there is one.
func (f *flow) addEdge(from, instruction int) {
	if instruction < len(f.blockAt) && f.blockAt[instruction] >= 0 {
		f.blocks[from].successors = append(f.blocks[from].successors, f.blockAt[instruction])
	}
}

// jumpTables pairs each br of a switch with its table. That is normally the table that the br's block names. If
// the compiler moved the reference out of a loop, it is the first table that no br has taken yet.
type jumpTables struct {
	blocks   map[*tileasm.Symbol]int // 0 for a symbol that is not a table
	waiting  []int
	last     int // the table that was named last,
	lastFrom int // and the block that named it
}

// record handles a reference to a symbol from a block. If the symbol is a jump table, it waits for its br.
func (t *jumpTables) record(f *flow, symbol *tileasm.Symbol, from int) {
	table, known := t.blocks[symbol]
	if !known {
		for entry := range symbol.Table() {
			target, ok := f.function.Index(entry)
			if !ok {
				break
			}
			if table == 0 {
				table = len(f.blocks)
				f.blocks = append(f.blocks, block{})
			}
			f.addEdge(table, target)
		}
		if t.blocks == nil {
			t.blocks = make(map[*tileasm.Symbol]int)
		}
		t.blocks[symbol] = table
	}
	if table != 0 {
		t.waiting = append(t.waiting, table)
		t.last = table
		t.lastFrom = from
	}
}

// take returns the table for the br that ends block b. mayReturn says that the br could be a plain return.
func (t *jumpTables) take(b int, mayReturn bool) (table int, ok bool) {
	switch {
	case t.last != 0 && t.lastFrom == b:
		t.waiting = t.waiting[:len(t.waiting)-1]
		return t.last, true
	case mayReturn:
		return 0, false
	case len(t.waiting) > 0:
		table = t.waiting[0]
		t.waiting = t.waiting[1:]
		return table, true
	}
	return t.last, t.last != 0
}

// issues returns the cost of one pass through a block.
func (f *flow) issues(b int) int {
	code := f.function.Code
	total := 0
	for i := f.blocks[b].start; i < f.blocks[b].end; i = issueEnd(code, i) {
		total += tileasm.BundleIssues(&code[i], &code[issueEnd(code, i)-1])
	}
	return total
}
