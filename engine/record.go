package engine

import (
	"errors"
	"slices"
	"time"

	"example.com/gctools/internal/chip/ipuchip"
)

// The totals of a record are exact for a run of any length. These constants limit its lists of single items.
const (
	detailedIterations = 100  // of a repeat; later iterations are folded into one event
	maxEvents          = 5000 // all later steps are folded
	maxPhases          = 1000 // of runs, and of transfers
)

// Cycles is time on the chips, by what they were doing.
type Cycles struct {
	Compute  int64 `json:"compute"`
	Exchange int64 `json:"exchange"`
	Sync     int64 `json:"sync"`
	Stream   int64 `json:"stream"`

	// BetweenIPUs is the part of Exchange that was spent in steps that move data from one IPU to another.
	BetweenIPUs int64 `json:"exchange_between_ipus,omitempty"`
}

// Total is the sum of Compute, Exchange, Sync and Stream.
func (c Cycles) Total() int64 { return c.Compute + c.Exchange + c.Sync + c.Stream }

// Add adds other cycles to these.
func (c *Cycles) Add(other Cycles) {
	c.Compute += other.Compute
	c.Exchange += other.Exchange
	c.Sync += other.Sync
	c.Stream += other.Stream
	c.BetweenIPUs += other.BetweenIPUs
}

// Record is where the time of an engine's runs went. Package profile makes reports of it.
type Record struct {
	Chip         ipuchip.ChipSpec
	Phases       []Phase                    // on the host: compiling, loading, runs and transfers
	Runs         []RunSpan                  // the runs, in device cycles
	Totals       []Total                    // in the order in which they first ran
	Events       []Event                    // in order; they cover all the cycles
	Instructions []ipuchip.InstructionCount // for each of the executable's Code
}

// RunSpan is one call of Engine.Run.
type RunSpan struct {
	Program string `json:"program"`
	Start   int64  `json:"start_cycle"`
	Cycles  int64  `json:"cycles"`
	Stopped bool   `json:"stopped,omitempty"` // before its end, by a fault, the cycle limit or cancelling
}

// Total is all the runs of a compute set with its exchanges, of a copy between tensors, or of a stream.
type Total struct {
	Kind   StepKind
	Name   string
	Runs   int64
	Cycles Cycles
	Bytes  int64        // moved
	Tiles  []TileCycles // for a compute set: each tile that has a vertex, in order
}

// TileCycles is the time that a tile spent computing.
type TileCycles struct {
	Tile   int
	Cycles int64
}

// FoldedSteps is the kind of an Event that stands for many steps.
const FoldedSteps StepKind = "folded"

// Event is a step with the sync before it, or many steps folded into one.
type Event struct {
	Kind   StepKind `json:"kind"`
	Name   string   `json:"name,omitempty"`
	Start  int64    `json:"start_cycle"`
	Steps  int64    `json:"steps"`
	Cycles Cycles   `json:"cycles"`
}

// recorder builds a Record. The methods that the engine calls during a run do nothing if the recorder is nil.
type recorder struct {
	phases    []Phase
	runs      []RunSpan
	events    []Event
	transfers int
	folds     int // the repeats in progress that are past their detailed iterations

	totals []*runningTotal
	byName map[[2]string]*runningTotal // by kind and name
}

// runningTotal is a Total that is still being added to.
type runningTotal struct {
	Total
	tiles map[int][]TileCycles // by IPU, for each task
}

func newRecorder(phases []Phase) *recorder {
	return &recorder{phases: phases, byName: map[[2]string]*runningTotal{}}
}

// totalKind is the kind of the Total that a step counts towards.
func (s *step) totalKind() StepKind {
	if s.set != nil {
		return ComputeStep
	}
	return s.kind
}

func (r *recorder) totalOf(s *step) *runningTotal {
	key := [2]string{string(s.totalKind()), s.name}
	if r.byName[key] == nil {
		r.byName[key] = &runningTotal{Total: Total{Kind: s.totalKind(), Name: s.name}, tiles: map[int][]TileCycles{}}
		r.totals = append(r.totals, r.byName[key])
	}
	return r.byName[key]
}

func (r *recorder) addStep(s *step, start, spent int64) {
	if r == nil {
		return
	}
	cycles := Cycles{Sync: s.syncCycles}
	switch s.kind {
	case ComputeStep:
		cycles.Compute = spent
	case ExchangeStep:
		cycles.Exchange = spent
		if s.betweenIPUs {
			cycles.BetweenIPUs = spent
		}
	case StreamStep:
		cycles.Stream = spent
	}
	total := r.totalOf(s)
	total.Cycles.Add(cycles)
	total.Bytes += int64(s.bytes)
	if s.kind == total.Kind {
		total.Runs++
	}
	r.addEvent(s, start, cycles)
}

// addEvent lists a step as an event of its own, or adds it to a folded event.
func (r *recorder) addEvent(s *step, start int64, cycles Cycles) {
	last := len(r.events) - 1
	switch {
	case cycles.Total() == 0: // an exchange of only cost-free copies
	case r.folds == 0 && len(r.events) < maxEvents:
		r.events = append(r.events, Event{Kind: s.kind, Name: s.name, Start: start, Steps: 1, Cycles: cycles})
	case last >= 0 && r.events[last].Kind == FoldedSteps:
		r.events[last].Steps++
		r.events[last].Cycles.Add(cycles)
	default:
		r.events = append(r.events, Event{Kind: FoldedSteps, Start: start, Steps: 1, Cycles: cycles})
	}
}

func (r *recorder) addTasks(s *step, ipu int, tasks []ipuchip.Task) {
	if r == nil || len(tasks) == 0 {
		return
	}
	total := r.totalOf(s)
	tiles := total.tiles[ipu]
	if len(tiles) < len(tasks) {
		for _, task := range tasks[len(tiles):] {
			tiles = append(tiles, TileCycles{Tile: task.Tile})
		}
		total.tiles[ipu] = tiles
	}
	for i := range tasks {
		tiles[i].Cycles += int64(tasks[i].Cycles)
	}
}

// startFold reports whether this and the later iterations of a repeat are folded. If so, call endFold after them.
func (r *recorder) startFold(iteration int64) bool {
	if r == nil || iteration < detailedIterations {
		return false
	}
	r.folds++
	return true
}

func (r *recorder) endFold() { r.folds-- }

func (r *recorder) startTransfer(s *stream) (end func()) {
	if r == nil || r.transfers == maxPhases {
		return func() {}
	}
	r.transfers++
	start := time.Now()
	return func() {
		r.phases = append(r.phases, Phase{Name: "stream " + s.step.name, Start: start, Duration: time.Since(start)})
	}
}

func (r *recorder) endRun(run RunSpan, phase Phase) {
	if r != nil && len(r.runs) < maxPhases {
		r.phases = append(r.phases, phase)
		r.runs = append(r.runs, run)
	}
}

// Record returns where the time of all runs so far went. Call it before the attachments are closed.
func (e *Engine) Record() (Record, error) {
	r := e.recorder
	if r == nil {
		return Record{}, errors.New("there is no record, since the executable was loaded without the Profile option")
	}
	record := Record{
		Chip: e.chips[0].Spec(), Phases: slices.Clone(r.phases), Runs: slices.Clone(r.runs), Events: slices.Clone(r.events),
		Instructions: make([]ipuchip.InstructionCount, len(e.executable.code.Code)),
	}
	for _, t := range r.totals {
		total := t.Total
		for ipu := range e.chips {
			for _, tile := range t.tiles[ipu] {
				total.Tiles = append(total.Tiles, TileCycles{ipu*e.executable.target.Tiles + tile.Tile, tile.Cycles})
			}
		}
		record.Totals = append(record.Totals, total)
	}
	for _, chip := range e.chips {
		for i, count := range chip.Counts() {
			record.Instructions[i].Runs += count.Runs
			record.Instructions[i].Cycles += count.Cycles
		}
	}
	return record, nil
}
