package tile

import (
	"encoding/binary"
	"fmt"
	"iter"

	"example.com/gctools/tileasm"
)

const (
	pageBytes = 2 << 10
	// addressSpace is large enough for every target. The page table covers all of it, so a mask gives a valid index.
	addressSpace = 1 << 20
)

type page [pageBytes]byte

// Memory is one tile's memory. It reads as zeros at first, and takes room on the host only where it has been used.
type Memory struct {
	base, end uint32
	pages     *pageTable
}

type pageTable [addressSpace / pageBytes]*page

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
		if p := m.pages[address/pageBytes]; p != nil {
			copy(data, p[address%pageBytes:])
		} else {
			clear(data[:n])
		}
		address += uint32(n)
		data = data[n:]
	}
	return nil
}

// Write copies data to an address, at any alignment.
func (m *Memory) Write(address uint32, data []byte) error {
	if err := m.check(address, uint64(len(data))); err != nil {
		return err
	}
	for len(data) > 0 {
		n := copy(m.ensurePage(address)[address%pageBytes:], data)
		address += uint32(n)
		data = data[n:]
	}
	return nil
}

// Populated yields the address and contents of each piece of memory that has been used, by ascending address.
// All the rest is zeros. The slices are the memory itself, not copies.
func (m *Memory) Populated() iter.Seq2[uint32, []byte] {
	return func(yield func(uint32, []byte) bool) {
		for i, p := range m.pages {
			if p != nil && !yield(uint32(i)*pageBytes, p[:]) {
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

// ensurePage returns the page of a valid address, and allocates it on first use.
func (m *Memory) ensurePage(address uint32) *page {
	p := &m.pages[address/pageBytes]
	if *p == nil {
		*p = new(page)
	}
	return *p
}

// find returns the page that an address would be on, or nil if that page has not been used.
func (t *pageTable) find(address uint32) *page { return t[address%addressSpace/pageBytes] }

// isAligned reports whether address is a multiple of bytes and is below addressSpace. The second test is needed
// because find ignores the high bits.
func isAligned(address, bytes uint32) bool { return address&^(addressSpace-bytes) == 0 }

// The masks below show the compiler that an access stays within its page, so that it omits the bounds checks.

func (p *page) load32(address uint32) uint32 {
	at := int(address & (pageBytes - 4))
	return binary.LittleEndian.Uint32(p[at : at+4])
}

func (p *page) store32(address, value uint32) {
	at := int(address & (pageBytes - 4))
	binary.LittleEndian.PutUint32(p[at:at+4], value)
}

func (p *page) load64(address uint32) (low, high uint32) {
	at := int(address & (pageBytes - 8))
	pair := binary.LittleEndian.Uint64(p[at : at+8])
	return uint32(pair), uint32(pair >> 32)
}

func (p *page) store64(address, low, high uint32) {
	at := int(address & (pageBytes - 8))
	binary.LittleEndian.PutUint64(p[at:at+8], uint64(low)|uint64(high)<<32)
}
