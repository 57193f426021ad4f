// Windows need a little-endian host, as the tile is.
//go:build !(mips || mips64 || ppc64 || s390x)

package tile

import (
	"unsafe"

	"example.com/gctools/internal/ipuchip"
)

// A window is a piece of memory that an op has been allowed to use, as a slice of the units that the op moves. While
// the op stays inside it, one comparison checks the address, the alignment and the vertex's right to the memory.
type window[Unit uint32 | doubleWord] struct {
	address uint32 // of the first unit
	units   []Unit
}

type doubleWord struct{ low, high uint32 }

func (d doubleWord) halves() (low, high uint32) { return d.low, d.high }

// newWindow returns a window on the whole, aligned units within a span, as far as the memory holds them.
func newWindow[Unit uint32 | doubleWord](memory *Memory, span ipuchip.Span) window[Unit] {
	size := uint32(unsafe.Sizeof(*new(Unit)))
	span = memory.heldPart(ipuchip.Span{From: roundUp(span.From, size), To: roundDown(span.To, size)})
	bytes := memory.slice(span)
	first := (*Unit)(unsafe.Pointer(unsafe.SliceData(bytes)))
	return window[Unit]{span.From, unsafe.Slice(first, uint32(len(bytes))/size)}
}

// windows are a worker's windows, indexed by op.slot. Several ops may share a slot, but never a load and a store.
type windows struct {
	words       [256]window[uint32]
	doubleWords [256]window[doubleWord]
	openSlots   []uint8
}

// openWindow lets an op use a span, which must hold at least one of its units.
func (w *windows) openWindow(o *op, memory *Memory, span ipuchip.Span) {
	if w.words[o.slot].units == nil && w.doubleWords[o.slot].units == nil {
		w.openSlots = append(w.openSlots, o.slot)
	}
	if o.bytes == 8 {
		w.doubleWords[o.slot] = newWindow[doubleWord](memory, span)
	} else {
		w.words[o.slot] = newWindow[uint32](memory, span)
	}
}

func (w *windows) closeWindows() {
	for _, slot := range w.openSlots {
		w.words[slot].units = nil
		w.doubleWords[slot].units = nil
	}
	w.openSlots = w.openSlots[:0]
}
