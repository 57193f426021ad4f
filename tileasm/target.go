package tileasm

import (
	"fmt"
	"strings"
)

const (
	// Workers is the number of threads that share a tile.
	Workers = 6
	// CyclesPerIssue is how many tile cycles pass between two issues of one worker, however many are busy.
	CyclesPerIssue = Workers
)

// Target is an IPU architecture, as popc's --target names it.
type Target struct {
	Name            string
	Tiles           int
	MemoryBase      uint32 // the lowest address of a tile's memory
	MemoryBytes     uint32
	InterleavedBase uint32 // code must lie below this address
	MaxRepeat       uint32 // the largest count that rpt takes from a register
}

// The targets.
var (
	IPU1 = Target{
		Name: "ipu1", Tiles: 1216, MemoryBase: 0x40000, MemoryBytes: 256 << 10, InterleavedBase: 0x60000,
		MaxRepeat: 1<<12 - 1,
	}
	IPU2 = Target{
		Name: "ipu2", Tiles: 1472, MemoryBase: 0x4C000, MemoryBytes: 624 << 10, InterleavedBase: 0x80000,
		MaxRepeat: 1<<16 - 1,
	}
	IPU21 = Target{
		Name: "ipu21", Tiles: 1472, MemoryBase: 0x4C000, MemoryBytes: 624 << 10, InterleavedBase: 0x80000,
		MaxRepeat: 1<<16 - 1,
	}
)

// LookupTarget returns the target of that name, in any letter case.
func LookupTarget(name string) (Target, error) {
	for _, target := range []Target{IPU1, IPU2, IPU21} {
		if strings.EqualFold(name, target.Name) {
			return target, nil
		}
	}
	return Target{}, fmt.Errorf("unknown target %q: use ipu1, ipu2 or ipu21", name)
}

// MemoryEnd is the first address past a tile's memory.
func (t Target) MemoryEnd() uint32 { return t.MemoryBase + t.MemoryBytes }
