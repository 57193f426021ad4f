package sim

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/internal/chip/tile"
)

const (
	// parallelCycles is roughly the work, summed over tiles, above which a step is faster on several threads.
	parallelCycles = 50_000
	// batchesPerThread is large enough that threads finish at about the same time when tiles have unequal work.
	batchesPerThread = 64
)

// computeSet implements ipuchip.ComputeSet.
type computeSet struct {
	chip  *chip
	tasks []ipuchip.Task
	plan

	// These belong to the current run.
	ctx       context.Context
	maxCycles uint64
	end       atomic.Int64 // tasks from this one on are not run
	failing   sync.Mutex   // guards firstErr and changes to end
	firstErr  error
}

// runner holds what one goroutine needs to run tiles.
type runner struct {
	profile *tile.Profile
	members []tile.Member
	set     *computeSet
	current int // the task that it is running

	_ [64]byte // keeps the next runner off this one's cache line
}

// errOvertaken stops a task that comes after one that has failed, because it might never end.
var errOvertaken = errors.New("an earlier tile has failed")

// Err implements tile.Interrupter.
func (r *runner) Err() error {
	if int64(r.current) >= r.set.end.Load() {
		return errOvertaken
	}
	return r.set.ctx.Err()
}

func (c *chip) Prepare(tasks []ipuchip.Task) ipuchip.ComputeSet {
	return &computeSet{chip: c, tasks: tasks}
}

// Execute returns the same error as running the tasks in order would.
func (s *computeSet) Execute(ctx context.Context, maxCycles uint64) error {
	c := s.chip
	var previousCycles uint64
	for i := range s.tasks {
		if err := c.checkLoaded(s.tasks[i].Tile); err != nil {
			return err
		}
		previousCycles += s.tasks[i].Cycles
		s.tasks[i].Result = ipuchip.Result{}
	}
	c.executing.Store(true)
	defer c.executing.Store(false)
	c.markUsed()
	s.ctx = ctx
	s.maxCycles = maxCycles
	s.end.Store(int64(len(s.tasks)))
	s.firstErr = nil

	// What is left of the chip's allowance must not depend on the host's threads, so these run one after another.
	first := 0
	for ; first < len(s.tasks) && c.checkAllowance > 0 && s.firstErr == nil; first++ {
		c.runnersFor(1)[0].run(s, group{tasks: []int{first}, trackedIssues: c.trackedIssues(1)})
		c.checkAllowance -= max(s.tasks[first].Issues, checkSetupIssues)
	}
	threads := c.threads
	if previousCycles > 0 && previousCycles < parallelCycles {
		threads = 1
	}
	s.runGroups(s.groupsFrom(first), threads)
	return s.firstErr
}

// runGroups makes sure that the lowest task that has not ended is always running, so that a later one that never ends
// cannot hide its fault. The tasks of a gang are not neighbours, so each gang needs a goroutine of its own for that.
func (s *computeSet) runGroups(all groups, threads int) {
	threads = min(threads, len(all.alone))
	runners := s.chip.runnersFor(threads + len(all.gangs))
	if len(all.gangs) == 0 && threads <= 1 {
		for _, g := range all.alone {
			runners[0].run(s, g)
		}
		return
	}
	var running sync.WaitGroup
	for i, gang := range all.gangs {
		running.Go(func() { runners[threads+i].run(s, gang) })
	}
	var taken atomic.Int64
	for _, r := range runners[:threads] {
		running.Go(func() { r.runShare(s, all.alone, &taken, threads) })
	}
	running.Wait()
}

// runShare takes groups in batches, because updating the shared counter costs as much as a short vertex.
func (r *runner) runShare(s *computeSet, alone []group, taken *atomic.Int64, threads int) {
	batch := max(len(alone)/(batchesPerThread*threads), 1)
	for {
		from := int(taken.Add(int64(batch))) - batch
		if from >= len(alone) {
			return
		}
		for _, g := range alone[from:min(from+batch, len(alone))] {
			r.run(s, g)
		}
	}
}

// runnersFor returns that many runners, and makes any that are missing.
func (c *chip) runnersFor(count int) []*runner {
	for len(c.runners) < count {
		r := &runner{}
		if c.image.Count {
			r.profile = tile.NewProfile(c.program)
		}
		c.runners = append(c.runners, r)
	}
	return c.runners[:count]
}

func (r *runner) run(s *computeSet, g group) {
	c := s.chip
	r.set = s
	r.current = g.tasks[0]
	if int64(r.current) >= s.end.Load() {
		return
	}
	task := &s.tasks[r.current]
	job := tile.Job{
		Vertices: task.Vertices, StackTops: c.image.StackTops, SupervisorStackTop: c.image.SupervisorStackTop,
		MaxCycles: s.maxCycles, Unchecked: c.image.Unchecked, TrackedIssues: g.trackedIssues, Profile: r.profile,
	}
	if len(g.tasks) > 1 {
		r.runTogether(g, job)
		return
	}
	if c.isTraced(task.Tile) {
		job.Trace = c.image.Trace
		job.Trace.Lines -= c.traced
	}
	result, err := c.tile(task.Tile).Run(r, job)
	if result.Trace != nil {
		c.traced += len(result.Trace)
	}
	s.finish(r.current, result, err)
}

func (r *runner) runTogether(g group, job tile.Job) {
	s := r.set
	r.members = r.members[:0]
	for _, i := range g.tasks {
		r.members = append(r.members, tile.Member{Tile: s.chip.tile(s.tasks[i].Tile), Vertices: s.tasks[i].Vertices})
	}
	tile.RunTogether(r, r.members, job, func(member int, result ipuchip.Result, err error) {
		s.finish(g.tasks[member], result, err)
		r.current = g.tasks[min(member+1, len(g.tasks)-1)]
	})
}

// finish records the outcome of a task. An error stops the later tasks. The earlier ones go on, because one of them
// might fail too.
func (s *computeSet) finish(task int, result ipuchip.Result, err error) {
	s.tasks[task].Result = result
	if err == nil {
		return
	}
	s.failing.Lock()
	defer s.failing.Unlock()
	if int64(task) < s.end.Load() {
		s.end.Store(int64(task))
		s.firstErr = chipError(s.tasks[task].Tile, err)
	}
}

func chipError(number int, err error) error {
	fault, ok := errors.AsType[*tile.Fault](err)
	if !ok {
		return err
	}
	return &ipuchip.Fault{
		Tile: number, Cause: fault, Registers: fault.RegisterTable(),
		Origins: fault.Origins, Recent: fault.Recent,
		OutOfStack: fault.Kind == tile.StackOverflow, OutOfCycles: fault.Kind == tile.CycleLimit,
		FailedCheck: fault.Kind == tile.OutOfBounds || fault.Kind == tile.LostUpdate || fault.Kind == tile.UndefinedValue,
	}
}
