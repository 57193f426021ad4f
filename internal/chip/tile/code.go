package tile

import (
	"slices"
	"sync"
	"unsafe"
)

//go:generate go run ./fuse

// threadedCode is a program's ops, joined by pointers for runFast. It holds the op at which to enter each index.
type threadedCode []*op

// thread copies the ops and joins them. With lockstep set, it puts a takeTurn op before each issue that may use memory.
func (p *Program) thread(lockstep bool) threadedCode {
	code := make(threadedCode, len(p.ops))
	var t threader
	usesMemory := false // some op of the current issue does
	for i, o := range slices.Backward(p.ops) {
		code[i] = t.prepend(*o)
		usesMemory = usesMemory || o.kind.isAccess() || o.kind == slow && !p.details[i].helper
		if p.details[i].secondHalf {
			continue
		}
		if lockstep && usesMemory {
			code[i] = t.prepend(op{code: takeTurn, kind: takeTurn, index: o.index, issuesBefore: o.issuesBefore})
		}
		usesMemory = false
	}
	for _, branch := range t.branches {
		branch.target = code[branch.target.index]
	}
	return code
}

// A threader builds threaded code from its end to its start.
type threader struct {
	first    *op   // where the code so far is entered
	upcoming []op  // its first few ops, each on its own
	branches []*op // the copies that have a target
}

// prepend puts an op before the code so far, and returns where to enter it. Each op starts a group of its own, with
// copies of as many later ops as one case of runFast can run. So a jump may lead to any op.
func (t *threader) prepend(o op) *op {
	o.next = t.first
	upcoming := append([]op{o}, t.upcoming...)
	code, length := longestCase(upcoming)
	group := slices.Clone(upcoming[:length])
	group[0].code = code
	group[0].next = group[length-1].next
	for i := range group {
		if group[i].target != nil {
			t.branches = append(t.branches, &group[i])
		}
	}
	if !o.isNop() {
		t.first = &group[0]
		t.upcoming = upcoming[:min(len(upcoming), len(sequence{})-1)]
	}
	return &group[0]
}

// nextFused returns the next op of a group. There must be one.
func (o *op) nextFused() *op { return (*op)(unsafe.Add(unsafe.Pointer(o), unsafe.Sizeof(*o))) }

// isNop reports whether the op is an addition that drops its result, as nop and fnop are.
func (o *op) isNop() bool { return (o.kind == add || o.kind == addImmediate) && o.d == discard }

// A sequence is the kinds of ops that one case of runFast runs. A short one is padded with zeros.
type sequence [3]opcode

var fusedCodes = sync.OnceValue(func() map[sequence]opcode {
	codes := make(map[sequence]opcode, len(fusedSequences))
	for i, kinds := range fusedSequences {
		codes[kinds] = firstFused + opcode(i)
	}
	return codes
})

// longestCase returns the case of runFast that runs most of the ops, from the first on, and how many it runs.
func longestCase(ops []op) (code opcode, length int) {
	code = ops[0].kind
	length = 1
	kinds := sequence{code}
	for i := 1; i < len(ops) && ops[i].kind != slow; i++ {
		kinds[i] = ops[i].kind
		if fused, ok := fusedCodes()[kinds]; ok {
			code = fused
			length = i + 1
		}
	}
	return code, length
}
