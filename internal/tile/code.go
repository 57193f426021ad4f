package tile

import (
	"slices"
	"sync"
)

//go:generate go run ./fuse

// threadedCode is a program's ops, joined by pointers for runFast. It holds the op at which to enter each index.
type threadedCode []*op

// thread copies the ops and joins them. With lockstep set, it puts a takeTurn op before each issue that may use memory.
func (p *Program) thread(lockstep bool) threadedCode {
	code := make(threadedCode, len(p.ops))
	copies := make([]op, len(p.ops))
	var next *op
	usesMemory := false // some op of the current issue does
	for i, original := range slices.Backward(p.ops) {
		o := &copies[i]
		*o = *original
		o.follower = next
		o.fuse()
		code[i] = o
		if !o.isNop() {
			next = o
		}
		usesMemory = usesMemory || o.kind.isAccess() || o.kind == slow && !p.details[i].helper
		if p.details[i].secondHalf {
			continue
		}
		if lockstep && usesMemory {
			next = &op{kind: takeTurn, index: o.index, issuesBefore: o.issuesBefore, follower: next}
			next.fuse()
			code[i] = next
		}
		usesMemory = false
	}
	for i := range copies {
		if o := &copies[i]; o.target != nil {
			o.target = code[o.target.index]
		}
	}
	return code
}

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

// fuse selects the case of runFast that covers most ops from this one on. The later ops keep cases of their own, so
// a jump may lead to any of them.
func (o *op) fuse() {
	o.code = o.kind
	o.next = o.follower
	kinds := sequence{o.kind}
	last := o.follower
	for i := 1; i < len(kinds) && last != nil && last.kind != slow; i++ {
		kinds[i] = last.kind
		if code, ok := fusedCodes()[kinds]; ok {
			o.code = code
			o.next = last.follower
		}
		last = last.follower
	}
}
