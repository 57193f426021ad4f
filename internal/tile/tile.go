// Package tile simulates one IPU tile: its memory, and six workers that run vertices from a linked program.
//
// A Program is prepared once and shared. A Tile is used by one goroutine at a time, and different tiles may run at
// once. What a run does depends on nothing but the program, the memory and the job.
package tile

import (
	"context"
	"math"
	"sync"

	"example.com/gctools/internal/ipuchip"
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
// switches worker at every issue. Only workers that race or wait for each other can see the difference.
const turnIssues = 1024

// Run runs a job to its end and returns the cycles that its slowest worker took. Starting vertices and the final
// sync are not counted. If the job stops early, Run returns the cycles so far, and a *Fault or the context's
// error.
func (t *Tile) Run(ctx context.Context, job Job) (cycles uint64, err error) {
	s := schedulers.Get().(*scheduler)
	s.begin(t, job)
	err = s.run(ctx)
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
}

var schedulers = sync.Pool{New: func() any { return new(scheduler) }}

func (s *scheduler) begin(t *Tile, job Job) {
	s.tile = t
	s.job = job
	s.next = 0
	for i := range s.workers {
		w := &s.workers[i]
		w.tile = t
		w.profile = job.Profile
		w.id = i
		w.stackTop = job.StackTops[i]
		w.clock = 0
		w.vertex = -1
		w.status = Idle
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
			s.tile.workers[i] = w.state(s.job.Vertices[w.vertex].Name)
		}
		w.tile = nil
		w.profile = nil
	}
	s.tile = nil
	s.job = Job{}
}

func (s *scheduler) latestClock() int64 {
	var clock int64
	for i := range s.workers {
		clock = max(clock, s.workers[i].clock)
	}
	return clock
}

// furthestBehind returns the worker with the lowest clock, or nil. Idle workers count only if canStart is set.
func (s *scheduler) furthestBehind(canStart bool) *worker {
	var first *worker
	for i := range s.workers {
		if w := &s.workers[i]; (canStart || w.status == Running) && (first == nil || w.clock < first.clock) {
			first = w
		}
	}
	return first
}

func (s *scheduler) run(ctx context.Context) error {
	limit := int64(math.MaxInt64)
	if s.job.MaxCycles > 0 {
		limit = int64(s.job.MaxCycles / tileasm.CyclesPerIssue)
	}
	vertices := s.job.Vertices
	multi := false // the workers are running a MultiVertex
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		canStart := !multi && s.next < len(vertices) && !vertices[s.next].Multi
		w := s.furthestBehind(canStart)
		if w == nil {
			if s.next == len(vertices) {
				return nil
			}
			multi = s.synchronise()
			continue
		}
		if w.status != Running {
			w.start(s.next, vertices[s.next])
			s.next++
		}
		// Running one issue past the limit shows whether the job ends exactly on the limit or would continue.
		exc := w.run(min(turnIssues-1, limit-w.clock) + 1)
		if exc == nil && w.clock > limit {
			exc = &exception{CycleLimit, "still running when its cycles were used up"}
		}
		if exc != nil {
			return w.fault(exc, vertices[w.vertex].Name)
		}
	}
}

// synchronise advances every worker to the latest clock. If the next vertex is a MultiVertex, it starts it on all.
func (s *scheduler) synchronise() (multi bool) {
	clock := s.latestClock()
	vertex := s.job.Vertices[s.next]
	for i := range s.workers {
		s.workers[i].clock = clock
		if vertex.Multi {
			s.workers[i].start(s.next, vertex)
		}
	}
	if vertex.Multi {
		s.next++
	}
	return vertex.Multi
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
