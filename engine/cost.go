package engine

// The interpreter counts compute cycles. All other cycles come from this model, which docs/profiling.md describes. The
// exchange rate is the one that PopLibs plans with. The other figures are assumptions.
const (
	exchangeBytesPerCycle = 4  // for one tile, in each direction
	localBytesPerCycle    = 8  // within a tile
	linkBytesPerCycle     = 32 // between one IPU and the others, in each direction
	hostBytesPerCycle     = 8  // between the host and one IPU

	tileSyncCycles = 150  // before a step within each IPU
	linkSyncCycles = 1000 // before an exchange between IPUs
	hostSyncCycles = 5000 // before a stream's transfer
)

// cost is the fixed cost of a step. It does not include compute cycles, which vary between runs.
type cost struct {
	syncCycles, cycles int64
	bytes              int
	betweenIPUs        bool // the step is an exchange that uses the links between IPUs
}

// traffic is bytes moved, by tile or by IPU.
type traffic map[uint32]int

func (t traffic) cycles(bytesPerCycle int) int64 {
	most := 0
	for _, bytes := range t {
		most = max(most, bytes)
	}
	return int64(ceilDiv(most, bytesPerCycle))
}

// cost is the time of the busiest tile or link. Data that goes to many tiles is sent once.
func (moves exchange) cost(tilesPerIPU int) cost {
	local := traffic{}
	sent := traffic{}
	received := traffic{}
	linkOut := traffic{}
	linkIn := traffic{}
	type message struct {
		from         location
		bytes, toIPU uint32
	}
	seen := map[message]bool{}
	var total cost
	for _, m := range moves {
		if m.costFree {
			continue
		}
		total.bytes += int(m.bytes)
		total.syncCycles = max(total.syncCycles, tileSyncCycles)
		if m.from.tile == m.to.tile {
			local[m.to.tile] += int(m.bytes)
			continue
		}
		received[m.to.tile] += int(m.bytes)
		fromIPU := m.from.tile / uint32(tilesPerIPU)
		toIPU := m.to.tile / uint32(tilesPerIPU)
		key := message{m.from, m.bytes, toIPU}
		if seen[key] {
			continue
		}
		seen[key] = true
		sent[m.from.tile] += int(m.bytes)
		if fromIPU != toIPU {
			linkOut[fromIPU] += int(m.bytes)
			linkIn[toIPU] += int(m.bytes)
			total.syncCycles = linkSyncCycles
			total.betweenIPUs = true
		}
	}
	total.cycles = local.cycles(localBytesPerCycle) + max(
		sent.cycles(exchangeBytesPerCycle), received.cycles(exchangeBytesPerCycle),
		linkOut.cycles(linkBytesPerCycle), linkIn.cycles(linkBytesPerCycle))
	return total
}

// streamCost is the time of the busiest tile or host link.
func streamCost(v view, tilesPerIPU int) cost {
	tiles := traffic{}
	ipus := traffic{}
	for piece := range v.pieces() {
		bytes := piece.Len() * v.tensor.Type.Size()
		tiles[uint32(piece.tile)] += bytes
		ipus[uint32(piece.tile/tilesPerIPU)] += bytes
	}
	return cost{
		syncCycles: hostSyncCycles,
		cycles:     max(tiles.cycles(exchangeBytesPerCycle), ipus.cycles(hostBytesPerCycle)),
		bytes:      v.bytes(),
	}
}
