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

// runner holds what one host thread needs to run tiles.
type runner struct {
	profile  *tile.Profile
	vertices []tile.Vertex
	current  atomic.Int64 // the task that it has taken
	cancel   context.CancelFunc

	_ [64]byte // keeps the next runner off this one's cache line
}

func (c *chip) Execute(ctx context.Context, tasks []ipuchip.Task, maxCycles uint64) error {
	var previousCycles uint64
	for i := range tasks {
		if err := c.checkLoaded(tasks[i].Tile); err != nil {
			return err
		}
		previousCycles += tasks[i].Cycles
		tasks[i].Output = nil
	}
	c.executing.Store(true)
	defer c.executing.Store(false)
	c.used.Store(true)

	runners := c.runners[:min(len(c.runners), len(tasks))]
	if len(runners) > 1 && (previousCycles == 0 || previousCycles >= parallelCycles) {
		return c.executeInParallel(ctx, runners, tasks, maxCycles)
	}
	for i := range tasks {
		if err := c.run(ctx, runners[0], &tasks[i], maxCycles); err != nil {
			return err
		}
	}
	return nil
}

// executeInParallel returns the same error as running the tasks in order would. A fault cancels the later tasks,
// which might never end. It waits for the earlier tasks, because one of them might fault too.
func (c *chip) executeInParallel(ctx context.Context, runners []*runner, tasks []ipuchip.Task, maxCycles uint64) error {
	var (
		next     atomic.Int64 // the first task that no thread has taken
		end      atomic.Int64 // tasks from this one on are not run
		failing  sync.Mutex   // guards firstErr and changes to end
		firstErr error
		running  sync.WaitGroup
	)
	end.Store(int64(len(tasks)))
	fail := func(task int64, err error) {
		failing.Lock()
		defer failing.Unlock()
		if task >= end.Load() {
			return
		}
		firstErr = err
		end.Store(task)
		for _, r := range runners {
			if r.current.Load() > task {
				r.cancel()
			}
		}
	}
	contexts := make([]context.Context, len(runners))
	for i, r := range runners {
		contexts[i], r.cancel = context.WithCancel(ctx)
		defer r.cancel()
		r.current.Store(-1)
	}
	// Threads take tasks in batches, because updating the shared counter costs as much as a short vertex.
	batch := int64(max(len(tasks)/(batchesPerThread*len(runners)), 1))
	work := func(i int) {
		r := runners[i]
		for {
			batchEnd := next.Add(batch)
			for task := batchEnd - batch; task < batchEnd; task++ {
				r.current.Store(task)
				if task >= end.Load() {
					return
				}
				if err := c.run(contexts[i], r, &tasks[task], maxCycles); err != nil {
					fail(task, err)
				}
			}
		}
	}
	for i := 1; i < len(runners); i++ {
		running.Go(func() { work(i) })
	}
	work(0)
	running.Wait()
	return firstErr
}

func (c *chip) run(ctx context.Context, r *runner, task *ipuchip.Task, maxCycles uint64) (err error) {
	r.vertices = r.vertices[:0]
	for _, vertex := range task.Vertices {
		r.vertices = append(r.vertices, tile.Vertex(vertex))
	}
	job := tile.Job{
		Vertices: r.vertices, StackTops: c.image.StackTops, MaxCycles: maxCycles,
		Unchecked: c.image.Unchecked, Profile: r.profile,
	}
	t := c.tile(task.Tile)
	task.Cycles, err = t.Run(ctx, job)
	task.Output = t.TakeOutput()
	if fault, ok := errors.AsType[*tile.Fault](err); ok {
		return &ipuchip.Fault{
			Tile: task.Tile, Cause: fault, Registers: fault.Registers.String(),
			OutOfStack: fault.Kind == tile.StackOverflow, OutOfCycles: fault.Kind == tile.CycleLimit,
			FailedCheck: fault.Kind == tile.OutOfBounds || fault.Kind == tile.LostUpdate,
		}
	}
	return err
}
