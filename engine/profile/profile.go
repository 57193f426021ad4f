// Package profile says where a run's time and memory went: as a summary for a terminal, as JSON, as a trace for
// Perfetto, as a profile for pprof, and as a web page. docs/profiling.md describes each.
package profile

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"example.com/gctools/engine"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/tileasm"
)

// Profile is a program and what its runs did.
type Profile struct {
	Graph     engine.Description // graph.json
	Execution Execution          // execution.json

	executable *engine.Executable
	record     engine.Record
}

// Execution is where the time went. Compute cycles are counted, and all other cycles are estimated.
type Execution struct {
	Version          int                   `json:"version"`
	ClockHertz       float64               `json:"clock_hertz"`
	TotalCycles      int64                 `json:"total_cycles"`
	Cycles           engine.Cycles         `json:"cycles"`
	EstimatedSeconds float64               `json:"estimated_seconds"`
	EstimatedJoules  float64               `json:"estimated_joules"`
	Balance          Balance               `json:"balance"`
	WorkerUse        float64               `json:"worker_use"`   // the share of a computing tile's six workers that were busy
	ComputeSets      []ComputeSet          `json:"compute_sets"` // this list and the next two have the most cycles first
	Copies           []Total               `json:"copies"`
	Streams          []Total               `json:"streams"`
	Functions        []Function            `json:"functions"`
	FalseReturns     []engine.FalseReturns `json:"returned_false"`
	Runs             []engine.RunSpan      `json:"runs"`
	Steps            []engine.Event        `json:"steps"`
	HostPhases       []HostPhase           `json:"host_phases"`
	TileCycles       []int64               `json:"tile_cycles"` // of compute, by tile
}

// Total is all the runs of a compute set, of a copy between tensors or of a stream.
type Total struct {
	Name   string        `json:"name"`
	Runs   int64         `json:"runs"`
	Cycles engine.Cycles `json:"cycles"`
	Bytes  int64         `json:"bytes"` // moved
}

// ComputeSet is the Total of a compute set and its exchanges.
type ComputeSet struct {
	Total
	Balance Balance `json:"balance"`

	tiles []engine.TileCycles
}

// Balance is how evenly compute was shared out.
type Balance struct {
	Tiles       int     `json:"tiles"`        // that computed
	Ratio       float64 `json:"ratio"`        // their mean cycles / compute cycles; 1 if none ever waited
	BusiestTile int     `json:"busiest_tile"` // the lowest tile, if there is a tie
}

// HostPhase is a span of the host's work, in seconds from the start of the first.
type HostPhase struct {
	Name    string  `json:"name"`
	Start   float64 `json:"start_seconds"`
	Seconds float64 `json:"seconds"`
}

// New makes the profile of an engine that was loaded with the Profile option, and is still attached.
// Other host phases, such as attaching, can be timed with engine.StartPhase and passed in.
func New(e *engine.Engine, phases ...engine.Phase) (*Profile, error) {
	record, err := e.Record()
	if err != nil {
		return nil, err
	}
	p := &Profile{Graph: e.Executable().Describe(), executable: e.Executable(), record: record}
	p.Execution = Execution{
		Version: 1, ClockHertz: record.Chip.Hertz, Functions: p.functions(),
		ComputeSets: []ComputeSet{}, Copies: []Total{}, Streams: []Total{},
		FalseReturns: append([]engine.FalseReturns{}, e.FalseReturns()...),
		Runs:         append([]engine.RunSpan{}, record.Runs...), Steps: append([]engine.Event{}, record.Events...),
		HostPhases: hostPhases(slices.Concat(record.Phases, phases)), TileCycles: make([]int64, len(p.Graph.Memory)),
	}
	p.Execution.addTotals(record.Totals)
	p.estimate()
	return p, nil
}

func (x *Execution) addTotals(totals []engine.Total) {
	slices.SortStableFunc(totals, func(a, b engine.Total) int { return cmp.Compare(b.Cycles.Total(), a.Cycles.Total()) })
	for _, t := range totals {
		x.Cycles.Add(t.Cycles)
		total := Total{Name: t.Name, Runs: t.Runs, Cycles: t.Cycles, Bytes: t.Bytes}
		switch t.Kind {
		case engine.ComputeStep:
			x.ComputeSets = append(x.ComputeSets, ComputeSet{total, balance(t.Tiles, t.Cycles.Compute), t.Tiles})
		case engine.ExchangeStep:
			x.Copies = append(x.Copies, total)
		default:
			x.Streams = append(x.Streams, total)
		}
		for _, tile := range t.Tiles {
			x.TileCycles[tile.Tile] += tile.Cycles
		}
	}
	var used []engine.TileCycles
	for tile, cycles := range x.TileCycles {
		if cycles > 0 {
			used = append(used, engine.TileCycles{Tile: tile, Cycles: cycles})
		}
	}
	x.TotalCycles = x.Cycles.Total()
	x.Balance = balance(used, x.Cycles.Compute)
}

func balance(tiles []engine.TileCycles, compute int64) Balance {
	if len(tiles) == 0 || compute == 0 {
		return Balance{}
	}
	var sum float64
	for _, tile := range tiles {
		sum += float64(tile.Cycles)
	}
	busiest := slices.MaxFunc(tiles, func(a, b engine.TileCycles) int { return cmp.Compare(a.Cycles, b.Cycles) })
	return Balance{Tiles: len(tiles), Ratio: sum / float64(len(tiles)) / float64(compute), BusiestTile: busiest.Tile}
}

// estimate works out worker use, time and energy. Each chip draws its idle power for the whole run, and each tile draws
// its share of the remaining power while it computes.
func (p *Profile) estimate() {
	x := &p.Execution
	chip := p.record.Chip
	var tileCycles float64
	for _, cycles := range x.TileCycles {
		tileCycles += float64(cycles)
	}
	x.WorkerUse = float64(p.workerCycles()) / max(tileasm.Workers*tileCycles, 1)
	x.EstimatedSeconds = float64(x.TotalCycles) / chip.Hertz
	x.EstimatedJoules = x.EstimatedSeconds*chip.IdleWatts*float64(p.Graph.IPUs) +
		tileCycles/chip.Hertz*(chip.FullWatts-chip.IdleWatts)/float64(chip.Target.Tiles)
}

// hostPhases sorts phases by start time. A phase comes before the phases that it contains.
func hostPhases(phases []engine.Phase) []HostPhase {
	slices.SortStableFunc(phases, func(a, b engine.Phase) int {
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(b.Duration, a.Duration))
	})
	spans := make([]HostPhase, len(phases))
	for i, phase := range phases {
		spans[i] = HostPhase{phase.Name, phase.Start.Sub(phases[0].Start).Seconds(), phase.Duration.Seconds()}
	}
	return spans
}

// WriteDir writes the profile's five files into a folder, which it creates if needed. No file is left half written.
func (p *Profile) WriteDir(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	write := func(name string, content func(io.Writer) error) error {
		return userfile.Write(filepath.Join(dir, name), content)
	}
	return errors.Join(
		write("graph.json", func(w io.Writer) error { return json.NewEncoder(w).Encode(p.Graph) }),
		write("execution.json", func(w io.Writer) error { return json.NewEncoder(w).Encode(p.Execution) }),
		write("trace.json", p.WriteTrace),
		write("cycles.pprof", p.WritePprof),
		write("report.html", p.WriteReport))
}
