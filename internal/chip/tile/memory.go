package tile

import (
	"fmt"
	"iter"
	"slices"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/tileasm"
)

// pageBytes is the unit in which memory grows. Every target's memory starts and ends on a multiple of it.
const pageBytes = 1 << 10

// Memory is one tile's memory. It reads as zeros at first, and takes room on the host only up to the highest address
// that has been used.
type Memory struct {
	base, end uint32
	// held is the contents from the address heldFrom on. It is one slice, so that a window can cover a whole field.
	held     []byte
	heldFrom uint32
}

// NewMemory returns the empty memory of one tile.
func NewMemory(target tileasm.Target) *Memory {
	return &Memory{base: target.MemoryBase, end: target.MemoryEnd(), heldFrom: target.MemoryBase}
}

// Read fills data from an address, at any alignment.
func (m *Memory) Read(address uint32, data []byte) error {
	if err := m.check(address, uint64(len(data))); err != nil {
		return err
	}
	wanted := ipuchip.Span{From: address, To: address + uint32(len(data))}
	part := m.heldPart(wanted)
	if part != wanted {
		clear(data)
	}
	if part.From < part.To {
		copy(data[part.From-address:], m.slice(part))
	}
	return nil
}

// Write copies data to an address, at any alignment.
func (m *Memory) Write(address uint32, data []byte) error {
	if err := m.check(address, uint64(len(data))); err != nil || len(data) == 0 {
		return err
	}
	span := ipuchip.Span{From: address, To: address + uint32(len(data))}
	m.hold(span)
	copy(m.slice(span), data)
	return nil
}

// Populated yields the address and contents of each piece of memory that is not all zeros, by ascending address.
// The slices are the memory itself, not copies.
func (m *Memory) Populated() iter.Seq2[uint32, []byte] {
	return func(yield func(uint32, []byte) bool) {
		address := m.heldFrom
		for page := range slices.Chunk(m.held, pageBytes) {
			isEmpty := [pageBytes]byte(page) == [pageBytes]byte{}
			if !isEmpty && !yield(address, page) {
				return
			}
			address += pageBytes
		}
	}
}

func (m *Memory) check(address uint32, bytes uint64) error {
	if bytes > 0 && (address < m.base || uint64(address)+bytes > uint64(m.end)) {
		return fmt.Errorf("%d bytes at %#x are outside tile memory (%#x to %#x)", bytes, address, m.base, m.end-1)
	}
	return nil
}

func (m *Memory) heldTo() uint32 { return m.heldFrom + uint32(len(m.held)) }

// heldPart returns the part of a span that has room on the host. If there is none, From is not below To.
func (m *Memory) heldPart(span ipuchip.Span) ipuchip.Span {
	return ipuchip.Span{From: max(span.From, m.heldFrom), To: min(span.To, m.heldTo())}
}

// slice returns the bytes of a span that is held.
func (m *Memory) slice(span ipuchip.Span) []byte {
	return m.held[span.From-m.heldFrom : span.To-m.heldFrom]
}

// hold makes room for a valid span. What was held stays held, but may move.
func (m *Memory) hold(span ipuchip.Span) {
	if m.heldPart(span) == span {
		return
	}
	from := m.heldFrom
	if span.From < from {
		from = m.base
	}
	to := m.heldTo()
	if span.To > to {
		spare := (span.To - from) / 8 // so that growing in small steps takes linear time
		to = min(roundUp(span.To+spare, pageBytes), m.end)
	}
	grown := make([]byte, to-from)
	copy(grown[m.heldFrom-from:], m.held)
	m.held = grown
	m.heldFrom = from
}

func roundDown(n, multiple uint32) uint32 { return n &^ (multiple - 1) }
func roundUp(n, multiple uint32) uint32   { return roundDown(n+multiple-1, multiple) }
