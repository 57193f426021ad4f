package tile

import (
	"fmt"
	"iter"
	"math/bits"

	"example.com/gctools/tileasm"
)

const (
	pageShift = 11
	pageBytes = 1 << pageShift

	// The page table spans the memory of every target, so that the interpreter indexes it with constants.
	lowestAddress = 0x40000
	pageCount     = (0xE8000 - lowestAddress) / pageBytes
)

type page [pageBytes]byte

// Memory is one tile's memory. It reads as zeros at first, and takes room on the host only where it has been used.
type Memory struct {
	base, end uint32
	pages     *pageTable
}

type pageTable [pageCount]*page

// NewMemory returns the empty memory of one tile.
func NewMemory(target tileasm.Target) *Memory {
	return &Memory{base: target.MemoryBase, end: target.MemoryEnd(), pages: new(pageTable)}
}

// Read fills data from an address, at any alignment.
func (m *Memory) Read(address uint32, data []byte) error {
	if err := m.check(address, uint64(len(data))); err != nil {
		return err
	}
	for len(data) > 0 {
		n := min(len(data), int(pageBytes-address%pageBytes))
		if p := m.pages[(address-lowestAddress)/pageBytes]; p != nil {
			copy(data, p[address%pageBytes:])
		} else {
			clear(data[:n])
		}
		address, data = address+uint32(n), data[n:]
	}
	return nil
}

// Write copies data to an address, at any alignment.
func (m *Memory) Write(address uint32, data []byte) error {
	if err := m.check(address, uint64(len(data))); err != nil {
		return err
	}
	for len(data) > 0 {
		n := copy(m.populate(address)[address%pageBytes:], data)
		address, data = address+uint32(n), data[n:]
	}
	return nil
}

// Populated yields the address and contents of each piece of memory that has been used, by ascending address.
// All the rest is zeros. The slices are the memory itself, not copies.
func (m *Memory) Populated() iter.Seq2[uint32, []byte] {
	return func(yield func(uint32, []byte) bool) {
		for i, p := range m.pages {
			if p != nil && !yield(lowestAddress+uint32(i)*pageBytes, p[:]) {
				return
			}
		}
	}
}

func (m *Memory) check(address uint32, bytes uint64) error {
	if bytes > 0 && (address < m.base || uint64(address)+bytes > uint64(m.end)) {
		return fmt.Errorf("%d bytes at %#x are outside tile memory (%#x to %#x)", bytes, address, m.base, m.end-1)
	}
	return nil
}

// populate returns the page of a valid address, and makes it if need be.
func (m *Memory) populate(address uint32) *page {
	p := &m.pages[(address-lowestAddress)/pageBytes]
	if *p == nil {
		*p = new(page)
	}
	return *p
}

// find returns the page for an access of 1<<shift bytes, or nil if it is misaligned, out of range or the page's first.
func (t *pageTable) find(address uint32, shift int) *page {
	// The rotation turns the low bits of a misaligned address into an index that is out of range.
	if i := bits.RotateLeft32(address-lowestAddress, -shift) >> (pageShift - shift); i < pageCount {
		return t[i]
	}
	return nil
}
