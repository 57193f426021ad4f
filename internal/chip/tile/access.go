package tile

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/tileasm"
)

// This file decides which memory a worker may use. A load or store instruction comes here when it leaves its window.
// Runtime routines use loadBytes and storeBytes.

// access is a load or a store that a worker is about to make.
type access struct {
	address, bytes uint32
	isStore        bool
	// These say what the address was computed from, which tells a fault the field that was meant.
	pointer   uint32
	registers registerSet
}

// accessOf returns the access that a load or store is about to make.
func (w *worker) accessOf(o *op) access {
	bytes := uint32(o.bytes)
	return access{w.address(o, bytes), bytes, o.code.isStore(), w.r[o.x], 1<<o.x | 1<<o.y | 1<<o.z}
}

// accessThrough returns an access at the address in a register.
func (w *worker) accessThrough(register uint8, bytes uint32, isStore bool) access {
	return access{w.r[register], bytes, isStore, w.r[register], setOf(register)}
}

func (a access) span() ipuchip.Span { return ipuchip.Span{From: a.address, To: a.address + a.bytes} }

func (a access) String() string {
	what := "load from"
	if a.isStore {
		what = "store to"
	}
	switch a.bytes {
	case 1:
		return fmt.Sprintf("an 8-bit %s %#x", what, a.address)
	case 2, 4, 8:
		return fmt.Sprintf("a %d-bit %s %#x", 8*a.bytes, what, a.address)
	}
	return fmt.Sprintf("a %d-byte %s %#x", a.bytes, what, a.address)
}

// checkAddress raises the faults that a chip would: the access must be aligned, and start inside tile memory.
func (w *worker) checkAddress(a access, alignment uint32) *exception {
	switch memory := w.tile.Memory; {
	case !memory.contains(a.address):
		return raise(BadAddress, "%v, outside tile memory (%#x to %#x)%s", a, memory.base, memory.end-1, w.meantAs(a))
	case a.address&(alignment-1) != 0:
		return raise(BadAddress, "%v, which is not a multiple of %d%s", a, alignment, w.meantAs(a))
	}
	return nil
}

func (w *worker) stack() ipuchip.Span {
	return ipuchip.Span{From: w.stackTop - w.tile.program.stackBytes, To: w.stackTop + tileasm.ScratchBytes}
}

// ownMemory is the memory that a worker may use besides its vertex's regions. A span may be empty.
type ownMemory struct{ stack, data, supervisorStack ipuchip.Span }

func (w *worker) ownMemory() ownMemory {
	own := ownMemory{stack: w.stack(), data: w.tile.program.data}
	if w.id != supervisor && w.currentVertex().Supervisor {
		own.supervisorStack = w.scheduler.workers[supervisor].stack()
	}
	return own
}

// allowed returns a span around an address that the worker may load from, or store to.
func (w *worker) allowed(address uint32, isStore bool) (ipuchip.Span, bool) {
	if w.scheduler.job.Unchecked {
		return ipuchip.Span{From: w.tile.base, To: w.tile.end}, true
	}
	if span, ok := w.regions().Find(address, isStore); ok {
		return span, true
	}
	own := w.ownMemory()
	for _, span := range [...]ipuchip.Span{own.stack, own.data, own.supervisorStack} {
		if !isStore && span.From < span.To {
			span = span.WithOverread()
		}
		if span.Contains(address) {
			return span, true
		}
	}
	return ipuchip.Span{}, false
}

// checkAllowed raises a fault at the first byte of an access that the worker may not use.
func (w *worker) checkAllowed(a access) *exception {
	for address := a.address; address < a.address+a.bytes; {
		span, ok := w.allowed(address, a.isStore)
		if !ok {
			return w.outOfBounds(a, address)
		}
		address = span.To
	}
	return nil
}

// moveWindow handles a load or store whose address is outside its window. It usually moves the window, and leaves the
// op for runFast to try again. Otherwise it runs the op itself, and returns true.
func (w *worker) moveWindow(o *op) (done bool, exc *exception) {
	if w.openWindowFor(o, w.address(o, uint32(o.bytes))) {
		return false, nil
	}
	a := w.accessOf(o)
	if exc := w.checkAddress(a, a.bytes); exc != nil {
		return false, exc
	}
	if a.isStore {
		return true, w.storeAcrossEdge(o, a)
	}
	return false, w.outOfBounds(a, a.address)
}

// openWindowFor moves an op's window to an address. It reports false unless the access there is valid and lies within one
// allowed span.
func (w *worker) openWindowFor(o *op, address uint32) bool {
	used := ipuchip.Span{From: address, To: address + uint32(o.bytes)}
	if !w.tile.contains(address) || address&uint32(o.bytes-1) != 0 {
		return false
	}
	span, ok := w.allowed(address, o.code.isStore())
	if !ok || used.To > span.To {
		return false
	}
	w.tile.hold(used)
	w.openWindow(o, w.tile.heldPart(span))
	return true
}

// storeAcrossEdge runs a store that is not within one allowed span. Code sets the last byte or half of a field by
// rewriting its whole word, so the rest of such a word may be stored if it does not change.
func (w *worker) storeAcrossEdge(o *op, a access) *exception {
	var before, after [8]byte
	binary.LittleEndian.PutUint64(after[:], w.pair(o.d, o.e))
	_ = w.tile.Read(a.address, before[:a.bytes]) // checkAddress has accepted it
	var isAllowed [len(after)]bool
	for i := range a.bytes {
		_, isAllowed[i] = w.allowed(a.address+i, true)
	}
	for i := range a.bytes {
		sharesWord := slices.Contains(isAllowed[roundDown(i, 4):][:4], true)
		if !isAllowed[i] && (!sharesWord || after[i] != before[i]) {
			return w.outOfBounds(a, a.address+i)
		}
	}
	w.r[o.stepped] = w.advanced(o, a.bytes)
	return badAddress(w.tile.Write(a.address, after[:a.bytes]))
}

// checkBytes checks an access by a runtime routine, at any alignment.
func (w *worker) checkBytes(a access) *exception {
	if err := w.tile.check(a.address, uint64(a.bytes)); err != nil {
		return badAddress(err)
	}
	return w.checkAllowed(a)
}

// copyBytes is how a runtime routine reads memory that it only moves.
func (w *worker) copyBytes(a access, data []byte) *exception {
	if exc := w.checkBytes(a); exc != nil {
		return exc
	}
	return badAddress(w.tile.Read(a.address, data))
}

// loadBytes is how a runtime routine reads memory that decides what it does.
func (w *worker) loadBytes(a access, data []byte) *exception {
	if exc := w.copyBytes(a, data); exc != nil {
		return exc
	}
	return w.scheduler.tracker.checkDefined(w, a)
}

// storeBytes is how a runtime routine writes memory, at the address in a register. shadows gives the shadow of each byte.
// The worker's clock must already be at the routine's end.
func (w *worker) storeBytes(register uint8, data []byte, shadows func(i uint32) shadow) *exception {
	a := w.accessThrough(register, uint32(len(data)), true)
	if exc := w.checkBytes(a); exc != nil {
		return exc
	}
	if exc := w.checkPartialStores(a); exc != nil {
		return exc
	}
	if exc := w.scheduler.tracker.storeBytes(w, a, shadows); exc != nil {
		return exc
	}
	w.scheduler.tracer.recordStore(w, a.address, data, false)
	return badAddress(w.tile.Write(a.address, data))
}

func badAddress(err error) *exception {
	if err == nil {
		return nil
	}
	return raise(BadAddress, "%v", err)
}

// partialStoreIssues is how long it takes to store part of a word, by loading, changing and storing all of it.
var partialStoreIssues = sync.OnceValue(func() int64 { return int64(tileasm.Routine("__st8").Issues) })

// partialStore records when a worker rewrote a word to change part of it. The zero value stands for none.
type partialStore struct {
	word  uint32 // its address
	clock int64  // at its start
}

// checkPartialStores raises a fault if a store begins or ends with part of a word that another worker is rewriting at
// the same time.
func (w *worker) checkPartialStores(a access) *exception {
	if w.scheduler.job.Unchecked || a.bytes == 0 {
		return nil
	}
	var edges [2]partialStore
	span := a.span()
	if span.From%4 != 0 {
		edges[0] = partialStore{roundDown(span.From, 4), w.actionStart}
	}
	if span.To%4 != 0 {
		edges[1] = partialStore{roundDown(span.To, 4), w.clock - partialStoreIssues()}
	}
	for i, ours := range edges {
		if ours.word == 0 {
			continue
		}
		if other := w.scheduler.rewriting(ours, w); other != nil {
			return w.lostUpdate(a, ours.word, other)
		}
		w.partialStores[i] = ours
	}
	return nil
}

// rewriting returns a worker other than w whose latest partial stores overlap the given one, or nil.
func (s *scheduler) rewriting(ours partialStore, w *worker) *worker {
	for i := range s.workers {
		other := &s.workers[i]
		for _, theirs := range other.partialStores {
			apart := max(theirs.clock-ours.clock, ours.clock-theirs.clock)
			if theirs.word == ours.word && apart < partialStoreIssues() && other != w {
				return other
			}
		}
	}
	return nil
}
