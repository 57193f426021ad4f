// Package tile simulates one IPU tile: its memory, and six workers that run vertices from a linked program.
//
// A Program is prepared once and shared. A Tile is used by one goroutine at a time, and different tiles may run at
// once. What a run does depends on nothing but the program, the memory and the job.
package tile

import (
	"context"
	"math"
	"sync"

	"example.com/gctools/tileasm"
)

// Tile is one tile with a program loaded.
type Tile struct {
	*Memory
	program *Program
	cycles  uint64 // of all runs so far, for the cycle counter
	workers [tileasm.Workers]WorkerState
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
	Multi bool   // all six workers run it, with nothing else beside them
}

// Job is one tile's share of a compute set.
type Job struct {
	// Vertices start in this order, each on the worker that is free first.
	Vertices []Vertex
	// StackTops are multiples of 8. Each needs the program's StackBytes below it and tileasm.ScratchBytes above.
	StackTops [tileasm.Workers]uint32
	// MaxCycles stops the job with a CycleLimit fault if it would take longer. Zero means no limit.
	MaxCycles uint64
	// Profile, if not nil, has this job's counts added to it.
	Profile *Profile
}

// turnIssues is about how long a worker runs before the one that is furthest behind takes over. The chip changes
// worker at every issue, which only workers that race or wait for each other can tell from this.
const turnIssues = 1024

// Run runs a job to its end and returns the cycles that its slowest worker took, with nothing added for starting
// vertices or for the sync. If it stops early, with a *Fault or the context's error, they are the cycles until then.
func (t *Tile) Run(ctx context.Context, job Job) (cycles uint64, err error) {
	c := crews.Get().(*crew)
	c.begin(t, job)
	err = c.run(ctx)
	cycles = uint64(c.latest()) * tileasm.CyclesPerIssue
	t.cycles += cycles
	c.end()
	crews.Put(c)
	return cycles, err
}

// A crew is the six workers during one run. It is too large to keep one for each of thousands of tiles.
type crew struct {
	tile    *Tile
	job     Job
	workers [tileasm.Workers]worker
	next    int // the first vertex that has not started
}

var crews = sync.Pool{New: func() any { return new(crew) }}

func (c *crew) begin(t *Tile, job Job) {
	c.tile = t
	c.job = job
	c.next = 0
	for i := range c.workers {
		w := &c.workers[i]
		w.tile = t
		w.profile = job.Profile
		w.id = i
		w.stackTop = job.StackTops[i]
		w.clock = 0
		w.vertex = -1
		w.status = Idle
	}
}

// end leaves the workers' state with the tile.
func (c *crew) end() {
	for i := range c.workers {
		w := &c.workers[i]
		if w.status == Running {
			w.profile.leave(w.pc)
		}
		if w.vertex >= 0 {
			c.tile.workers[i] = w.state(c.job.Vertices[w.vertex].Name)
		}
		w.tile = nil
		w.profile = nil
	}
	c.tile = nil
	c.job = Job{}
}

func (c *crew) latest() int64 {
	var clock int64
	for i := range c.workers {
		clock = max(clock, c.workers[i].clock)
	}
	return clock
}

// earliest returns the worker that is furthest behind among those with something to do, or nil.
func (c *crew) earliest(canStart bool) *worker {
	var first *worker
	for i := range c.workers {
		if w := &c.workers[i]; (canStart || w.status == Running) && (first == nil || w.clock < first.clock) {
			first = w
		}
	}
	return first
}

func (c *crew) run(ctx context.Context) error {
	limit := int64(math.MaxInt64)
	if c.job.MaxCycles > 0 {
		limit = int64(c.job.MaxCycles / tileasm.CyclesPerIssue)
	}
	vertices := c.job.Vertices
	for multi := false; ; {
		if err := ctx.Err(); err != nil {
			return err
		}
		w := c.earliest(!multi && c.next < len(vertices) && !vertices[c.next].Multi)
		if w == nil {
			if c.next == len(vertices) {
				return nil
			}
			multi = c.synchronise()
			continue
		}
		if w.status != Running {
			w.start(c.next, vertices[c.next])
			c.next++
		}
		// One issue past the limit tells a job that ends on it from one that would go on.
		stop := w.run(min(turnIssues-1, limit-w.clock) + 1)
		if stop == nil && w.clock > limit {
			stop = &exception{CycleLimit, "still running when its cycles were used up"}
		}
		if stop != nil {
			return w.fault(stop, vertices[w.vertex].Name)
		}
	}
}

// synchronise has the idle workers wait for the last of them, and starts the next vertex if it needs them all.
func (c *crew) synchronise() (multi bool) {
	clock := c.latest()
	vertex := c.job.Vertices[c.next]
	for i := range c.workers {
		c.workers[i].clock = clock
		if vertex.Multi {
			c.workers[i].start(c.next, vertex)
		}
	}
	if vertex.Multi {
		c.next++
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
