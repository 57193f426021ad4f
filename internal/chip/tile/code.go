package tile

import "slices"

// threadedCode is a program's ops, laid out one after another for runFast. It holds the op at which to enter each index.
type threadedCode []*op

// A variant says how threaded code differs from the plain ops.
type variant uint8

const (
	inLockstep  variant = 1 << iota // a takeTurn op before each issue that may use memory
	watchable                       // a watch op before each op
	supervising                     // it is for the supervisor, which has other instructions than a worker
	variants    = 1 << iota
)

// thread copies the ops, adds those of a variant, and points each branch at the copy of its target.
func (p *Program) thread(v variant) threadedCode {
	var ops []op
	entries := make([]int, len(p.ops))
	for i, o := range p.ops {
		entries[i] = len(ops)
		if !p.details[i].helper && misplaced(&p.linked.Code[p.details[i].source], v&supervising != 0) != nil {
			ops = append(ops, op{code: wrongThread, index: o.index, issuesBefore: o.issuesBefore})
			continue
		}
		extra := op{index: o.index, issuesBefore: o.issuesBefore, touches: p.touches(i)}
		if v&inLockstep != 0 && p.issueMayUseMemory(i) {
			extra.code = takeTurn
			ops = append(ops, extra)
		}
		if v&watchable != 0 {
			extra.code = watch
			ops = append(ops, extra)
		}
		ops = append(ops, *o)
	}
	ops = slices.Grow(ops, 1) // runFast computes the address that follows the last op
	code := make(threadedCode, len(p.ops))
	for i, entry := range entries {
		code[i] = &ops[entry]
	}
	for i := range ops {
		if target := ops[i].target; target != nil {
			ops[i].target = code[target.index]
		}
	}
	return code
}

// touches returns what makes a watch op stop before the op with that index.
func (p *Program) touches(i int) registerSet {
	touched := everyOp | p.details[i].reads | p.details[i].writes
	if p.mayUseMemory(i) {
		touched |= memoryOrSlow
	}
	return touched
}

func (p *Program) mayUseMemory(i int) bool {
	return p.ops[i].code.isAccess() || p.ops[i].code == slow && !p.details[i].helper
}

// issueMayUseMemory reports whether an issue starts at the op with that index, and one of its ops may use memory.
func (p *Program) issueMayUseMemory(first int) bool {
	if p.details[first].continues {
		return false
	}
	for i := first; i == first || i < len(p.ops) && p.details[i].continues; i++ {
		if p.mayUseMemory(i) {
			return true
		}
	}
	return false
}
