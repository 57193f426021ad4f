// Package tile simulates IPU tiles: their memory, and the workers that run vertices from a linked program.
//
// A Program is prepared once and shared. A Tile is used by one goroutine at a time, and different tiles may run at
// once. What a run does depends on nothing but the program, the memory and the job.
//
// An instruction goes through these steps. translate.go decodes it into ops, and code.go lays them out. fast.go runs the
// common cases, and leaves the rest to the op's action. A gang runs each op for many tiles at once. A tracker follows
// undefined values and pointers, and a tracer records each instruction.
package tile

import (
	"errors"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/tileasm"
)

// Tile is one tile with a program loaded.
type Tile struct {
	*Memory
	program *Program
	cycles  uint64 // of all runs so far, for the cycle counter
	workers [contexts]WorkerState
	output  *ipuchip.Output // nil until a worker prints
}

// New returns a tile whose memory holds the program's data and is otherwise zero.
func New(program *Program, number int) *Tile {
	t := &Tile{Memory: NewMemory(program.linked.Target), program: program}
	t.heldFrom = roundDown(program.data.From, pageBytes) // code is not encoded, so it needs no room
	t.stagger = number * cacheLineBytes % cacheWayBytes
	_ = t.Write(program.linked.DataAddress, program.linked.Data) // Link has made sure that it fits
	return t
}

// Workers returns the state in which each worker, and last the supervisor, was left by the last vertex that it ran.
func (t *Tile) Workers() [contexts]WorkerState { return t.workers }

// showFault leaves a worker in the state that it had at a fault which was noticed only later.
func (t *Tile) showFault(f *Fault) {
	t.workers[f.Worker] = WorkerState{Status: Faulted, Kind: f.Kind, Vertex: f.Vertex, PC: f.PC, Registers: f.Registers}
}

// Vertex is one call of a codelet.
type Vertex = ipuchip.Vertex

// Job is one tile's share of a compute set.
type Job struct {
	// Vertices start in this order, each on the worker that is free first.
	Vertices []Vertex
	// StackTops are multiples of 8. Each needs the program's StackBytes below it and tileasm.ScratchBytes above.
	StackTops          [tileasm.Workers]uint32
	SupervisorStackTop uint32
	// MaxCycles stops the job with a CycleLimit fault if it would take longer. Zero means no limit.
	MaxCycles uint64
	// Unchecked lets every vertex use all of the tile's memory.
	Unchecked bool
	// TrackedIssues is for how many issues, summed over the workers, undefined values and pointers are followed.
	TrackedIssues int64
	// Trace says whose instructions are listed in the result.
	Trace ipuchip.Trace
	// Profile, if not nil, has this job's counts added to it.
	Profile *Profile
}

func (j *Job) isTracked() bool { return j.TrackedIssues > 0 && !j.Unchecked }

func (j *Job) stackTop(worker int) uint32 {
	if worker == supervisor {
		return j.SupervisorStackTop
	}
	return j.StackTops[worker]
}

// An Interrupter stops a run by returning an error, as a context does. It is asked about every thousand issues.
type Interrupter interface{ Err() error }

// Run runs a job to its end. The result's cycles are those of the slowest worker, without starting vertices and the final
// sync. If the job stops early, Run returns the result so far, and a *Fault or the interrupter's error.
func (t *Tile) Run(interrupter Interrupter, job Job) (ipuchip.Result, error) {
	s := newScheduler(t, &job)
	defer schedulers.Put(s)
	if job.isTracked() {
		s.tracker = newTracker(job.Vertices)
	}
	if job.Trace.Lines > 0 {
		s.tracer = &tracer{Trace: job.Trace}
	}
	job.Profile.countTiles(1)
	result, err := s.finish(s.run(interrupter))
	return result, s.withBlame(interrupter, err)
}

// maxReplayIssues limits the run that withBlame repeats, to about a second.
const maxReplayIssues = 50_000_000

// withBlame improves the fault of a bad access that was not tracked, and so does not know where its pointer came from.
// It runs the job again with tracking, on a copy of the tile. The first run may have changed what the job reads, so the
// new fault is used only if it is at the same place and has the same registers.
func (s *scheduler) withBlame(interrupter Interrupter, err error) error {
	fault, isFault := errors.AsType[*Fault](err)
	isBadAccess := isFault && (fault.Kind == OutOfBounds || fault.Kind == BadAddress)
	if !isBadAccess || s.job.Unchecked || s.job.TrackedIssues >= s.issues() || s.issues() > maxReplayIssues {
		return err
	}
	job := s.job
	job.TrackedIssues = 2 * maxReplayIssues
	job.MaxCycles = uint64(s.latestClock()+turnIssues) * tileasm.CyclesPerIssue
	job.Trace = ipuchip.Trace{}
	job.Profile = nil
	copied := Tile{Memory: s.tile.clone(), program: s.tile.program}
	_, replayErr := copied.Run(interrupter, job)
	again, isFault := errors.AsType[*Fault](replayErr)
	if isFault && again.Kind == fault.Kind && again.PC == fault.PC && again.Registers.M == fault.Registers.M {
		fault.Detail = again.Detail
	}
	return fault
}

// Status is what a worker is doing.
type Status uint8

const (
	Idle    Status = iota // it has run nothing since the program was loaded
	Done                  // its last vertex ran to its end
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
