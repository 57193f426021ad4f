// Package tile simulates one IPU tile: its memory, and six workers that run vertices from a linked program.
//
// A Program is prepared once and shared. A Tile is used by one goroutine at a time, and different tiles may run at
// once. What a run does depends on nothing but the program, the memory and the job.
//
// An instruction goes through these steps. translate.go decodes it into an op. code.go joins the ops, and fuses common
// sequences. fast.go runs the common cases, and leaves the rest to the op's action. After a change to fast.go, run go
// generate.
package tile

import (
	"context"
	"math"
	"sync"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/tileasm"
)

// Tile is one tile with a program loaded.
type Tile struct {
	*Memory
	program *Program
	cycles  uint64 // of all runs so far, for the cycle counter
	workers [tileasm.Workers]WorkerState
	output  *ipuchip.Output // nil until a worker prints
}

// New returns a tile whose memory holds the program's data and is otherwise zero.
func New(program *Program) *Tile {
	t := &Tile{Memory: NewMemory(program.linked.Target), program: program}
	t.heldFrom = roundDown(program.data.From, pageBytes)         // code is not encoded, so it needs no room
	_ = t.Write(program.linked.DataAddress, program.linked.Data) // Link has made sure that it fits
	return t
}

// Workers returns the state in which each worker was left by the last vertex that it ran.
func (t *Tile) Workers() [tileasm.Workers]WorkerState { return t.workers }

// Vertex is one call of a codelet.
type Vertex struct {
	Name  string // for faults and WorkerState only
	Entry uint32 // from tileasm.Program.Entries
	State uint32 // the address of its fields
	Multi bool   // all six workers run it, and no other vertex runs at the same time

	Supervisor bool // the supervisor runs it, and no other vertex runs at the same time

	Regions ipuchip.Regions // the memory that it may use, besides its stack and the program's data
}

// Job is one tile's share of a compute set.
type Job struct {
	// Vertices start in this order, each on the worker that is free first.
	Vertices []Vertex
	// StackTops are multiples of 8. Each needs the program's StackBytes below it and tileasm.ScratchBytes above.
	StackTops [tileasm.Workers]uint32
	// MaxCycles stops the job with a CycleLimit fault if it would take longer. Zero means no limit.
	MaxCycles uint64
	// Unchecked lets every vertex use all of the tile's memory.
	Unchecked bool
	// Profile, if not nil, has this job's counts added to it.
	Profile *Profile
}

// turnIssues is roughly how long a worker runs before the one that is furthest behind takes over. The real chip
// switches worker at every issue. Ordinary vertices can see the difference only if they race on the program's data. The
// workers of a MultiVertex also switch at takeTurn ops.
const turnIssues = 1024

// Run runs a job to its end and returns the cycles that its slowest worker took. Starting vertices and the final
// sync are not counted. If the job stops early, Run returns the cycles so far, and a *Fault or the context's
// error.
func (t *Tile) Run(ctx context.Context, job Job) (cycles uint64, err error) {
	s := schedulers.Get().(*scheduler)
	s.begin(t, job)
	err = s.run(ctx)
	s.settleRunning()
	cycles = uint64(s.latestClock()) * tileasm.CyclesPerIssue
	t.cycles += cycles
	s.end()
	schedulers.Put(s)
	return cycles, err
}

// A scheduler holds the six workers during one run, and decides which of them runs next. Schedulers are pooled,
// because they are too large to keep one for each of thousands of tiles.
type scheduler struct {
	tile    *Tile
	job     Job
	workers [tileasm.Workers]worker
	next    int // the first vertex that has not started

	maxIssues int64 // from job.MaxCycles
	deadline  int64 // the clock at which the current turn ends
}

var schedulers = sync.Pool{New: func() any { return new(scheduler) }}

func (s *scheduler) begin(t *Tile, job Job) {
	s.tile = t
	s.job = job
	s.next = 0
	s.maxIssues = math.MaxInt64
	if job.MaxCycles > 0 {
		s.maxIssues = int64(job.MaxCycles / tileasm.CyclesPerIssue)
	}
	for i := range s.workers {
		w := &s.workers[i]
		w.scheduler = s
		w.tile = t
		w.profile = job.Profile
		w.id = i
		w.stackTop = job.StackTops[i]
		w.clock = 0
		w.vertex = -1
		w.status = Idle
		w.partialStores = [2]partialStore{}
	}
}

// end copies the workers' state to the tile, and drops the references to the tile and the job.
func (s *scheduler) end() {
	for i := range s.workers {
		w := &s.workers[i]
		if w.status == Running {
			w.profile.leave(w.pc)
		}
		if w.vertex >= 0 {
			s.tile.workers[i] = w.state()
		}
		w.tile = nil
		w.profile = nil
		w.regions = nil
		w.closeWindows()
	}
	s.tile = nil
	s.job = Job{}
}

// settleRunning updates the pc and clock of the workers that were waiting for their turn when the run stopped.
func (s *scheduler) settleRunning() {
	for i := range s.workers {
		if w := &s.workers[i]; w.status == Running {
			w.settle()
		}
	}
}

func (s *scheduler) latestClock() int64 {
	var clock int64
	for i := range s.workers {
		clock = max(clock, s.workers[i].clock)
	}
	return clock
}

// furthestBehind returns the worker with the lowest clock, or nil. Idle workers count only if the next vertex is
// an ordinary one.
func (s *scheduler) furthestBehind() *worker {
	canStart := s.next < len(s.job.Vertices) && !s.job.Vertices[s.next].Multi
	var first *worker
	for i := range s.workers {
		if w := &s.workers[i]; (canStart || w.status == Running) && (first == nil || w.clock < first.clock) {
			first = w
		}
	}
	return first
}

func (s *scheduler) run(ctx context.Context) error {
	vertices := s.job.Vertices
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		w := s.furthestBehind()
		if w == nil {
			if s.next == len(vertices) {
				return nil
			}
			s.synchronise()
			if err := s.runMulti(ctx); err != nil {
				return err
			}
			s.synchronise()
			continue
		}
		if w.status != Running {
			w.start(s.next, s.tile.program.ordinaryCode)
			s.next++
		}
		if _, exc := s.runTurn(w); exc != nil {
			return w.fault(exc)
		}
	}
}

// runTurn runs a worker until its vertex ends or faults, or for about turnIssues. It returns the worker that has
// stopped, which in a MultiVertex may be a different one.
func (s *scheduler) runTurn(w *worker) (*worker, *exception) {
	w.settle()
	// Running one issue past the limit shows whether the job ends exactly on the limit or would continue.
	s.deadline = min(w.clock+turnIssues-1, s.maxIssues) + 1
	for {
		var needsSlowPath bool
		w, needsSlowPath = runFast(w)
		w.settle()
		if !needsSlowPath || s.mustWait(w) {
			break
		}
		returns := s.tile.program.details[w.pc].returns
		if exc := w.runSlow(); exc != nil {
			return w, exc
		}
		// Like runFast, it ends the turn only after a jump, and so never between a takeTurn op and its access.
		if w.status != Running || returns && w.clock >= s.deadline {
			break
		}
	}
	if w.clock > s.maxIssues {
		return w, &exception{CycleLimit, "still running when its cycles were used up"}
	}
	return w, nil
}

// mustWait reports whether an ordinary vertex has to let other workers catch up before its next op. Stores of parts of
// words run in the chip's order, so that checkPartialStores needs only the latest ones.
func (s *scheduler) mustWait(w *worker) bool {
	return s.tile.program.details[w.pc].storesPart && !s.job.Vertices[w.vertex].Multi && s.furthestBehind() != w
}

// synchronise advances every worker to the latest clock.
func (s *scheduler) synchronise() {
	clock := s.latestClock()
	for i := range s.workers {
		s.workers[i].clock = clock
	}
}

// Status is what a worker is doing.
type Status uint8

const (
	Idle    Status = iota // it has run nothing since the program was loaded
	Done                  // its last vertex returned true
	Running               // it was part of the way through a vertex when the run stopped
	Faulted
)

// WorkerState is a worker as a run left it.
type WorkerState struct {
	Status Status
	Kind   FaultKind // when Faulted
	Vertex string
	PC     uint32 // of the next instruction; or of the exit, or of the instruction that faulted
	Registers
}
