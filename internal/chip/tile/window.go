// Windows need a little-endian host, as the tile is.
//go:build !(mips || mips64 || ppc64 || s390x)

package tile

import (
	"math/bits"
	"unsafe"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/tileasm"
)

// A window is a piece of memory that a load or store has been allowed to use, and that the Memory holds. While the op
// stays inside it, one comparison checks the address, the alignment and the vertex's right to the memory.
//
// The low half is its first address, and the high half its length in units: either words or double words.
type window uint64

// holds reports whether a unit of 1<<shift bytes starts at an address. The rotation makes the unit's index too large for
// any window if the address is misaligned.
func (w window) holds(address uint32, shift int) bool {
	return bits.RotateLeft32(address-uint32(w), -shift) < uint32(w>>32)
}

// windows are a worker's windows, by op.slot. Several ops may share a slot, but never a load and a store.
type windows struct {
	words       [256]window // for accesses of up to 32 bits
	doubleWords [256]window
	openSlots   []uint8
}

// Windows come in pairs of slots: the even one for loads, and the odd one for stores.
const (
	stackPair = iota
	statePair
	firstFreePair
	freePairs = 128 - firstFreePair
)

// assignSlots gives each load and store its window. Opening a window is slow, so ops share one if they are sure to use
// the same pointer. The other ops take the free slots in rotation.
func (p *Program) assignSlots() {
	pairs := map[uint8]int{} // by pointer register, since the latest branch
	taken := 0
	takePair := func() int {
		taken++
		return firstFreePair + taken%freePairs
	}
	for _, o := range p.ops {
		if o.code.isAccess() {
			pair, known := pairs[o.x]
			switch register := tileasm.Register(o.x); {
			case register == tileasm.StackPointer || register == tileasm.WorkerBase:
				pair = stackPair
			case register == tileasm.VertexBase:
				pair = statePair
			case o.y != zero: // either register may be the pointer
				pair = takePair()
			case !known:
				pair = takePair()
				pairs[o.x] = pair
			}
			o.slot = uint8(2*pair) + uint8(bit(o.code.isStore()))
		}
		switch {
		case o.code == slow || o.code.mayJump():
			clear(pairs)
		case !o.code.isStore():
			delete(pairs, o.d)
		}
	}
}

// openWindow lets an op use the whole, aligned units of a span. There must be one.
func (w *windows) openWindow(o *op, span ipuchip.Span) {
	if w.words[o.slot] == 0 && w.doubleWords[o.slot] == 0 {
		w.openSlots = append(w.openSlots, o.slot)
	}
	if o.bytes == 8 {
		w.doubleWords[o.slot] = newWindow(span, 8)
	} else {
		w.words[o.slot] = newWindow(span, 4)
	}
}

// inWindow reports whether an op's window holds its access.
func (w *windows) inWindow(o *op, address uint32) bool {
	if o.bytes == 8 {
		return w.doubleWords[o.slot].holds(address, 3)
	}
	return w.words[o.slot].holds(address&^(4-uint32(o.bytes)), 2)
}

func newWindow(span ipuchip.Span, unitBytes uint32) window {
	first := roundUp(span.From, unitBytes)
	return window(join(first, (span.To-first)/unitBytes))
}

func (w *windows) closeWindows() {
	for _, slot := range w.openSlots {
		w.words[slot] = 0
		w.doubleWords[slot] = 0
	}
	w.openSlots = w.openSlots[:0]
}

// memoryView reaches the addresses that a window holds, without checking them again. It is valid until the Memory grows.
type memoryView struct {
	held unsafe.Pointer
	from uint32
}

func (m *Memory) view() memoryView {
	return memoryView{unsafe.Pointer(unsafe.SliceData(m.held)), m.heldFrom}
}

func (v memoryView) word(address uint32) *uint32 {
	return (*uint32)(unsafe.Add(v.held, address-v.from))
}

func (v memoryView) doubleWord(address uint32) *uint64 {
	return (*uint64)(unsafe.Add(v.held, address-v.from))
}
