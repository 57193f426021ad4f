package engine

import (
	"maps"
	"math"
	"slices"
)

// Description is what an executable holds, as graph.json and `gc-run inspect --json` give it.
// Its lists are in the order of their names.
type Description struct {
	Version     int              `json:"version"`
	Target      string           `json:"target"`
	IPUs        int              `json:"ipus"`
	TilesPerIPU int              `json:"tiles_per_ipu"`
	TileBytes   int              `json:"tile_bytes"`
	Codelets    []string         `json:"codelets"`
	Tensors     []TensorInfo     `json:"tensors"`
	Streams     []StreamInfo     `json:"streams"`
	ComputeSets []ComputeSetInfo `json:"compute_sets"`
	Programs    []ProgramInfo    `json:"programs"`
	Run         []string         `json:"run"`
	FullestTile TileInfo         `json:"fullest_tile"`
	Memory      []TileMemory     `json:"memory_bytes"` // by tile
}

// TensorInfo describes a tensor.
type TensorInfo struct {
	Name  string `json:"name"`
	Type  Type   `json:"type"`
	Shape []int  `json:"shape"`
	Bytes int    `json:"bytes"`
	Tiles int    `json:"tiles"`
}

// StreamInfo describes one transfer on a stream.
type StreamInfo struct {
	Name     string `json:"name"`
	ToDevice bool   `json:"to_device"`
	Tensor   string `json:"tensor"`
	Type     Type   `json:"type"`
	Shape    []int  `json:"shape"`
	Bytes    int    `json:"bytes"`
}

// ComputeSetInfo describes a compute set.
type ComputeSetInfo struct {
	Name     string         `json:"name"`
	Vertices map[string]int `json:"vertices"` // how many of each
	Tiles    int            `json:"tiles"`
}

// ProgramInfo is a program as the compiler lowered it.
type ProgramInfo struct {
	Name  string     `json:"name"`
	Steps []StepInfo `json:"steps"`
}

// StepInfo is a step, or with the kind "repeat" a loop of them.
type StepInfo struct {
	Kind  StepKind   `json:"kind"`
	Name  string     `json:"name,omitempty"`
	Bytes int        `json:"bytes,omitempty"` // moved by an exchange or a stream
	Times int64      `json:"times,omitempty"`
	Body  []StepInfo `json:"body,omitempty"`
}

// TileInfo says how much of a tile's memory is used, and what uses the most.
type TileInfo struct {
	Tile    int          `json:"tile"`
	Bytes   int          `json:"bytes"`
	Largest []Allocation `json:"largest"`
}

// Describe says what the executable holds.
func (e *Executable) Describe() Description {
	fullest := fullestTile(e.memory)
	d := Description{
		Version: 1, Target: e.target.Name, IPUs: e.ipus, TilesPerIPU: e.target.Tiles, TileBytes: int(e.target.MemoryBytes),
		Codelets: []string{}, Tensors: []TensorInfo{}, Streams: e.Streams(), ComputeSets: []ComputeSetInfo{},
		Run: e.DefaultRun(), Memory: slices.Clone(e.memory),
		FullestTile: TileInfo{fullest, e.memory[fullest].Total(), largestAllocations(e.allocations(fullest), 5)},
	}
	for _, codelet := range e.graph.Codelets {
		d.Codelets = append(d.Codelets, codelet.Name)
	}
	for name, t := range byName(e.tensors) {
		tiles := map[int]bool{}
		for _, p := range t.pieces {
			tiles[p.tile] = true
		}
		d.Tensors = append(d.Tensors, TensorInfo{
			Name: name, Type: t.Type, Shape: slices.Clone(t.Shape), Bytes: t.elements * t.Type.Size(), Tiles: len(tiles),
		})
	}
	for name, set := range byName(e.computeSets) {
		info := ComputeSetInfo{Name: name, Vertices: map[string]int{}}
		for i, v := range set.vertices {
			info.Vertices[v.Name]++
			if i == 0 || v.tile != set.vertices[i-1].tile {
				info.Tiles++
			}
		}
		d.ComputeSets = append(d.ComputeSets, info)
	}
	for name, steps := range byName(e.programs) {
		d.Programs = append(d.Programs, ProgramInfo{name, describeSteps(steps)})
	}
	return d
}

func describeSteps(steps []*step) []StepInfo {
	infos := []StepInfo{}
	for _, s := range steps {
		if s.kind != ExchangeStep || s.bytes > 0 { // a real chip would skip an exchange of only cost-free copies
			infos = append(infos, StepInfo{s.kind, s.name, s.bytes, s.times, describeSteps(s.body)})
		}
	}
	return infos
}

// Streams describes the executable's streams, in the order of their names.
func (e *Executable) Streams() []StreamInfo {
	infos := []StreamInfo{}
	for _, s := range byName(e.streams) {
		infos = append(infos, s.info())
	}
	return infos
}

// Stream describes the stream of that name.
func (e *Executable) Stream(name string) (StreamInfo, error) {
	s, err := lookUp(e.streams, "stream", name)
	if err != nil {
		return StreamInfo{}, err
	}
	return s.info(), nil
}

func (s *stream) info() StreamInfo {
	return StreamInfo{s.step.name, s.toDevice, s.tensor.name, s.tensor.Type, s.shape(), s.bytes()}
}

// DefaultRun returns the programs to run when none are named. These are Graph.Run if it is set, otherwise the only
// program, otherwise the one called main. If there is no such program, the list is empty.
func (e *Executable) DefaultRun() []string {
	_, hasMain := e.programs["main"]
	switch {
	case len(e.graph.Run) == 0 && len(e.programs) == 1:
		return slices.Collect(maps.Keys(e.programs))
	case len(e.graph.Run) == 0 && hasMain:
		return []string{"main"}
	}
	return append([]string{}, e.graph.Run...)
}

// Work is what running some programs would do. Its counts stop at the largest int64.
type Work struct {
	Steps     int64
	Transfers map[string]int64 // by stream
}

// Work counts what running the programs, one after another, would do.
func (e *Executable) Work(programs ...string) (Work, error) {
	work := Work{Transfers: map[string]int64{}}
	for _, name := range programs {
		steps, err := lookUp(e.programs, "program", name)
		if err != nil {
			return Work{}, err
		}
		work.add(steps, 1)
	}
	return work, nil
}

func (w *Work) add(steps []*step, times int64) {
	for _, s := range steps {
		if s.kind == repeatStep {
			w.add(s.body, addProduct(0, s.times, times))
			continue
		}
		w.Steps = addProduct(w.Steps, 1, times)
		if s.kind == StreamStep {
			w.Transfers[s.name] = addProduct(w.Transfers[s.name], 1, times)
		}
	}
}

// addProduct returns total + count*times, or the largest int64 if that would overflow.
func addProduct(total, count, times int64) int64 {
	if count > (math.MaxInt64-total)/times {
		return math.MaxInt64
	}
	return total + count*times
}
