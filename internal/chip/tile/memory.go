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
	// stagger is how many bytes are left unused before held. A gang uses the same address on many tiles at once, and
	// without it those would compete for one place in the host's cache.
	stagger int
}

// These are true of the first-level cache of most hosts.
const (
	cacheLineBytes = 64
	cacheWayBytes  = 4 << 10
)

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
	place, err := m.View(address, uint32(len(data)))
	copy(place, data)
	return err
}

// View returns bytes of the memory itself. They may move at the next use of an address that has not been used before.
func (m *Memory) View(address, bytes uint32) ([]byte, error) {
	if offset := uint64(address - m.heldFrom); offset+uint64(bytes) <= uint64(len(m.held)) {
		return m.held[offset:][:bytes], nil
	}
	if err := m.check(address, uint64(bytes)); err != nil || bytes == 0 {
		return nil, err
	}
	span := ipuchip.Span{From: address, To: address + bytes}
	m.hold(span)
	return m.slice(span), nil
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

func (m *Memory) clone() *Memory {
	copied := *m
	copied.held = slices.Clone(m.held)
	return &copied
}

func (m *Memory) check(address uint32, bytes uint64) error {
	if bytes > 0 && (address < m.base || uint64(address)+bytes > uint64(m.end)) {
		return fmt.Errorf("%d bytes at %#x are outside tile memory (%#x to %#x)", bytes, address, m.base, m.end-1)
	}
	return nil
}

func (m *Memory) contains(address uint32) bool { return address >= m.base && address < m.end }
func (m *Memory) holds(address uint32) bool    { return address >= m.heldFrom && address < m.heldTo() }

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
	grown := make([]byte, m.stagger+int(to-from))[m.stagger:]
	copy(grown[m.heldFrom-from:], m.held)
	m.held = grown
	m.heldFrom = from
}

func roundDown(n, multiple uint32) uint32 { return n &^ (multiple - 1) }
func roundUp(n, multiple uint32) uint32   { return roundDown(n+multiple-1, multiple) }
