package engine

import (
	"fmt"
	"slices"

	"example.com/gctools/internal/chip/ipuchip"
)

// Interleaved memory is the upper part of a tile's memory. The data that must be there is allocated from the end of
// memory downwards, and everything else from the start upwards, so that the free memory is in one piece between them.

// growInterleaved returns how many bytes are taken at the end of memory once an allocation joins those in use. The last
// few bytes stay free, because code may load a little past the end of its data.
func growInterleaved(used, bytes int) int {
	return roundUp(max(used, ipuchip.OverreadBytes)+bytes, wideAlignment)
}

func (c *compiler) memoryEnd() int { return int(c.target.MemoryEnd()) }

func (c *compiler) interleavedCapacity() int { return c.memoryEnd() - int(c.target.InterleavedBase) }

// takeInterleaved raises the bytes that are taken at the end of a tile's memory, and adds the increase to use, which is
// a field of that tile's TileMemory. It returns the first address of those bytes.
func (c *compiler) takeInterleaved(tile int, use *int, taken int) (address int) {
	*use += taken - c.interleaved[tile]
	c.interleaved[tile] = taken
	return c.memoryEnd() - taken
}

// checkInterleaved refuses a program that needs more interleaved memory than a tile has.
func (c *compiler) checkInterleaved() error {
	needed := slices.Max(c.interleaved)
	capacity := c.interleavedCapacity()
	if needed <= capacity {
		return nil
	}
	tile := slices.Index(c.interleaved, needed)
	all := c.tileAllocations(Range{tile, tile + 1})[0]
	all = slices.DeleteFunc(all, func(a Allocation) bool { return a.Address < c.memoryEnd()-needed })
	problem := fmt.Sprintf("tile %d is out of interleaved memory by %d bytes: it needs %d, and a tile of %s has %d",
		tile, needed-capacity, needed, c.target.Name, capacity)
	return c.memoryError(problem, all)
}
