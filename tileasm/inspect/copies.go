package inspect

import (
	"slices"

	"example.com/gctools/tileasm"
)

// marks say where the word in a main register may have come from, and what may become of it.
type marks uint8

const (
	fromLoad marks = 1 << iota // of a word of data
	fromZero
	fromOther
	toStore // as a word of data
	toOther
)

// markedRegisters has the marks of each main register at one point in the code.
type markedRegisters [mainRegisters]marks

func (m *markedRegisters) of(operand tileasm.Operand) marks {
	switch {
	case operand.Count != 1 || operand.Register.IsAux():
		return fromOther | toOther
	case operand.Is(tileasm.MZero):
		return fromZero
	}
	return m[operand.Register]
}

func (m *markedRegisters) set(targets registers, to marks) {
	for r := range m {
		if targets&(1<<r) != 0 {
			m[r] = to
		}
	}
}

func (m *markedRegisters) add(targets registers, more marks) {
	for r := range m {
		if targets&(1<<r) != 0 {
			m[r] |= more
		}
	}
}

// copyFinder follows each word through a function. A register may hold a copied word at one point and something else
// at another, so a word cannot be judged by what the rest of its loop does with the register.
type copyFinder struct {
	*analyzer
	found map[*tileasm.Instruction]marks
}

// markWords returns, for each store of a word from a main register, where the word may come from. For each load of
// one, it returns what may become of the word.
func (a *analyzer) markWords() map[*tileasm.Instruction]marks {
	f := copyFinder{a, map[*tileasm.Instruction]marks{}}
	successors := make([][]int, len(a.flow.blocks))
	predecessors := make([][]int, len(a.flow.blocks))
	for b := range a.flow.blocks {
		successors[b] = a.flow.blocks[b].successors
		for _, next := range successors[b] {
			predecessors[next] = append(predecessors[next], b)
		}
	}
	spreadMarks(successors, func(b int, m *markedRegisters) {
		for i := a.flow.blocks[b].start; i < a.flow.blocks[b].end; i++ {
			f.forward(&a.flow.function.Code[i], m)
		}
	})
	spreadMarks(predecessors, func(b int, m *markedRegisters) {
		for i := a.flow.blocks[b].end - 1; i >= a.flow.blocks[b].start; i-- {
			f.backward(&a.flow.function.Code[i], m)
		}
	})
	return f.found
}

// spreadMarks passes marks through each block and along its edges, until no block gains one. Marks are only ever
// added, so a block is visited a few dozen times at most.
func spreadMarks(edges [][]int, pass func(block int, m *markedRegisters)) {
	arrived := make([]markedRegisters, len(edges))
	isWaiting := slices.Repeat([]bool{true}, len(edges))
	waiting := make([]int, len(edges))
	for b := range waiting {
		waiting[b] = b
	}
	for len(waiting) > 0 {
		b := waiting[0]
		waiting = waiting[1:]
		isWaiting[b] = false
		leaving := arrived[b]
		pass(b, &leaving)
		for _, next := range edges[b] {
			before := arrived[next]
			for r := range leaving {
				arrived[next][r] |= leaving[r]
			}
			if arrived[next] != before && !isWaiting[next] {
				isWaiting[next] = true
				waiting = append(waiting, next)
			}
		}
	}
}

// forward updates where the words come from, for one instruction.
func (f copyFinder) forward(in *tileasm.Instruction, m *markedRegisters) {
	source := fromOther
	switch {
	case f.accessesWord(in, tileasm.Store):
		f.found[in] = m.of(in.Operands[0])
	case f.accessesWord(in, tileasm.Load):
		source = fromLoad
	case isMove(in):
		source = m.of(in.Operands[1])
	case isClear(in):
		source = fromZero
	}
	result, _ := in.Writes()
	m.set(f.writtenBy(in), fromOther)
	m.set(registersOf(result), source)
}

// backward updates what becomes of the words, for one instruction. A listing does not say which registers a call
// reads, so it counts as reading none. A word that is only an argument is never stored, and so is no copy either way.
func (f copyFinder) backward(in *tileasm.Instruction, m *markedRegisters) {
	result, _ := in.Writes()
	fate := m.of(result)
	m.set(f.writtenBy(in), 0)
	for i, operand := range in.Operands {
		switch {
		case i == 0 && f.accessesWord(in, tileasm.Load):
			f.found[in] = fate
		case i == 0 && f.accessesWord(in, tileasm.Store):
			m.add(registersOf(operand), toStore)
		case i == 0 && result.IsRegister() && in.Op.Class != tileasm.Branch: // it is only written
		case isMove(in):
			m.add(registersOf(operand), fate)
		default:
			m.add(registersOf(operand), toOther)
		}
	}
}

// accessesWord reports whether an instruction loads or stores a main register whole, outside the stack and the vertex's
// fields.
func (f copyFinder) accessesWord(in *tileasm.Instruction, class tileasm.Class) bool {
	if in.Op.Class != class || !isWordAccess(in) {
		return false
	}
	address := addressRegisters(in)
	return address&stackBases == 0 && !isVertexField(address)
}

func isWordAccess(in *tileasm.Instruction) bool {
	return in.Op.AccessBits == 32 && len(in.Operands) > 0 && !isAuxAccess(in)
}

func isMove(in *tileasm.Instruction) bool { return in.Op.Name == "mov" && len(in.Operands) == 2 }

func isClear(in *tileasm.Instruction) bool {
	if in.Op.Name != "setzi" || len(in.Operands) != 2 {
		return in.Op.Name == "zero"
	}
	value, ok := in.Operands[1].Constant()
	return ok && value == 0
}
