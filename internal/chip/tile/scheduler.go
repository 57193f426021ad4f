package tile

import (
	"math"
	"sync"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/tileasm"
)

// turnIssues is roughly how long a worker runs before the one that is furthest behind takes over. The real chip
// switches worker at every issue. Ordinary vertices can see the difference only if they race on the program's data. The
// workers of a MultiVertex also switch at takeTurn ops.
const turnIssues = 1024

// A scheduler holds a tile's workers during one run, and decides which of them runs next. Schedulers are pooled,
// because they are too large to keep one for each of thousands of tiles.
type scheduler struct {
	tile      *Tile
	job       Job
	maxIssues int64 // from job.MaxCycles
	workers   [contexts]worker
	position

	// These are shown an op before it runs, if a worker watches it. A gang is never used with either of the others.
	gang    *gang
	tracker *tracker
	tracer  *tracer
}

// position is how far a scheduler has got. With the workers' registers and progress, it is enough to go on from there.
type position struct {
	next     int     // the first vertex that has not started
	head     *worker // of the queue of a vertex that has the tile to itself, or nil
	running  *worker // the one whose turn has begun, or nil
	deadline int64   // the clock at which that turn ends
	stop     *exception

	idleIssues    int64 // the part of the workers' clocks in which they have waited
	wantedWorkers int   // how many must be free before the supervisor continues
	returnedFalse ipuchip.ReturnedFalse
}

var schedulers = sync.Pool{New: func() any {
	s := new(scheduler)
	for id := range s.workers {
		s.workers[id].scheduler = s
		s.workers[id].id = id
	}
	return s
}}

func newScheduler(t *Tile, job *Job) *scheduler {
	s := schedulers.Get().(*scheduler)
	s.tile = t
	s.job = *job
	s.tracker = nil
	s.tracer = nil
	s.position = position{}
	s.maxIssues = math.MaxInt64 - 1
	if job.MaxCycles > 0 {
		s.maxIssues = int64(job.MaxCycles / tileasm.CyclesPerIssue)
	}
	for i := range s.workers {
		w := &s.workers[i]
		w.tile = t
		w.profile = job.Profile
		w.stackTop = job.stackTop(i)
		w.clock = 0
		w.vertex = -1
		w.status = Idle
		w.partialStores = [2]partialStore{}
	}
	return s
}

// use makes the workers those of a tile.
func (s *scheduler) use(t *Tile) {
	s.tile = t
	for i := range s.workers {
		s.workers[i].tile = t
	}
}

// run runs turns until the job ends, an exception stops it, or it is interrupted. It can be called again to go on.
func (s *scheduler) run(interrupter Interrupter) error {
	for s.stop == nil {
		if err := interrupter.Err(); err != nil {
			return err
		}
		if s.running == nil && !s.beginTurn() {
			return nil
		}
		s.stop = s.runTurn()
	}
	return nil
}

// beginTurn chooses the worker that runs next, and starts a vertex if necessary. It reports false if the job has ended.
func (s *scheduler) beginTurn() bool {
	w := s.head
	if w == nil {
		w = s.furthestBehind()
	}
	if w == nil && s.next == len(s.job.Vertices) {
		return false
	}
	s.dropSpentTracker()
	switch {
	case w == nil:
		s.startExclusive()
		w = s.head
	case w.status != Running:
		w.start(s.next)
		s.next++
	}
	w.settle()
	s.running = w
	// Running one issue past the limit shows whether the job ends exactly on the limit or would continue.
	s.deadline = min(w.clock+turnIssues-1, s.maxIssues) + 1
	return true
}

// isExclusive reports whether no other vertex runs at the same time as this one.
func isExclusive(v *Vertex) bool { return v.Multi || v.Supervisor }

// furthestBehind returns the worker with the lowest clock, or nil. Idle workers count only if the next vertex is
// an ordinary one.
func (s *scheduler) furthestBehind() *worker {
	canStart := s.next < len(s.job.Vertices) && !isExclusive(&s.job.Vertices[s.next])
	var first *worker
	for i := range tileasm.Workers {
		if w := &s.workers[i]; (canStart || w.status == Running) && (first == nil || w.clock < first.clock) {
			first = w
		}
	}
	return first
}

// startExclusive starts the next vertex, on all six workers or on the supervisor.
func (s *scheduler) startExclusive() {
	s.synchronise()
	workers := s.workers[:supervisor]
	if s.job.Vertices[s.next].Supervisor {
		workers = s.workers[supervisor:]
	}
	for i := range workers {
		workers[i].start(s.next)
		s.enqueue(&workers[i])
	}
	s.next++
}

// runTurn runs a worker until its vertex ends or faults, or for about turnIssues. In a MultiVertex, the worker that
// ends the turn may be a different one. After an exception, that worker stays in s.running.
func (s *scheduler) runTurn() *exception {
	w := s.running
	quietUntil := s.deadline
	if w.profile != nil {
		quietUntil = 0
	}
	for {
		var needsSlowPath bool
		w, needsSlowPath = runFast(w, quietUntil)
		w.settle()
		s.running = w
		if !needsSlowPath {
			break
		}
		if w.resume.code == watch {
			if exc := s.show(w); exc != nil {
				return exc
			}
			continue
		}
		if s.mustWait(w) {
			break
		}
		returns := w.detail().returns
		if exc := w.runSlow(); exc != nil {
			return exc
		}
		// Like runFast, it ends the turn only after a jump, and so never between a takeTurn op and its access.
		if w.status != Running || s.isWaiting(w) || returns && w.clock >= s.deadline {
			break
		}
	}
	if w.clock > s.maxIssues {
		return raise(CycleLimit, "still running when its cycles were used up")
	}
	s.endTurn(w)
	return nil
}

func (s *scheduler) endTurn(w *worker) {
	s.running = nil
	if s.head == nil {
		return
	}
	s.passTurn(w)
	if s.head == nil {
		s.synchronise()
	}
}

// mustWait reports whether an ordinary vertex has to let other workers catch up before its next op. Stores of parts of
// words run in the chip's order, so that checkPartialStores needs only the latest ones.
func (s *scheduler) mustWait(w *worker) bool {
	return w.detail().storesPart && s.head == nil && s.furthestBehind() != w
}

// synchronise advances every worker to the latest clock.
func (s *scheduler) synchronise() {
	clock := s.latestClock()
	for i := range s.workers {
		s.workers[i].waitUntil(clock)
	}
}

// waitUntil advances the clock of a worker that runs nothing meanwhile.
func (w *worker) waitUntil(clock int64) {
	if clock > w.clock {
		w.scheduler.idleIssues += clock - w.clock
		w.clock = clock
	}
}

func (s *scheduler) latestClock() (clock int64) {
	for i := range s.workers {
		clock = max(clock, s.workers[i].clock)
	}
	return clock
}

// finish leaves the workers' state in the tile, and returns what the run gave. interrupted is the error of run.
func (s *scheduler) finish(interrupted error) (ipuchip.Result, error) {
	err := interrupted
	if s.stop != nil {
		err = s.running.fault(s.stop)
	}
	for i := range s.workers {
		w := &s.workers[i]
		if w.status == Running {
			w.settle()
			w.profile.leave(w.pc)
		}
		if w.vertex >= 0 {
			w.saveState(&s.tile.workers[i])
		}
	}
	if fault := s.tracker.undefinedOutput(); fault != nil && err == nil {
		s.tile.showFault(fault)
		err = fault
	}
	result := ipuchip.Result{
		Cycles: uint64(s.latestClock()) * tileasm.CyclesPerIssue, Issues: s.issues(), Output: s.tile.output,
		ReturnedFalse: s.returnedFalse, Trace: s.tracer.finish(s),
	}
	if err == nil {
		result.Unwritten = s.tracker.unwritten(s.job.Vertices)
		result.CheckedInPart = s.job.isTracked() && s.tracker == nil
	}
	s.tile.output = nil
	s.tile.cycles += result.Cycles
	return result, err
}
