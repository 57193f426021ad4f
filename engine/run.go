package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/gctools/driver"
	"example.com/gctools/internal/chip/ipuchip"
)

// Fault is the error of a vertex that stopped a run.
type Fault struct {
	ComputeSet string
	Tile       int // as in the graph, where tile numbers continue from one IPU to the next
	IPU        int // the index of its attachment
	OnChip     *ipuchip.Fault
}

// Error has the tile, worker, vertex and source line, and on further lines how it came about and the registers.
func (f *Fault) Error() string {
	tile := fmt.Sprintf("tile %d", f.Tile)
	if f.IPU > 0 {
		tile += fmt.Sprintf(" (tile %d of the program's IPU %d)", f.OnChip.Tile, f.IPU)
	}
	text := fmt.Sprintf("compute set %s, %s, %v\n", f.ComputeSet, tile, f.OnChip.Cause)
	for _, origin := range f.OnChip.Origins {
		text += driver.Printable(origin) + "\n"
	}
	return text + describeRecent(f.OnChip) + f.OnChip.Registers
}

func (f *Fault) Unwrap() error { return f.OnChip }

// Is reports that a fault caused by LoadOptions.MaxCycles matches ErrCycleLimit.
func (f *Fault) Is(target error) bool { return target == ErrCycleLimit && f.OnChip.OutOfCycles }

// ErrCycleLimit is the error of a run that has reached LoadOptions.MaxCycles.
var ErrCycleLimit = errors.New("cycle limit")

// Run runs a program to its end. If a vertex faults, the error is a *Fault. If the context is cancelled, Run soon
// returns the context's cause. In both cases the tiles keep their state. Nothing runs if a stream that the program
// needs is not connected.
func (e *Engine) Run(ctx context.Context, program string) error {
	work, err := e.executable.Work(program)
	if err != nil {
		return err
	}
	for name := range byName(work.Transfers) {
		if e.streams[e.executable.streams[name]] == nil {
			return fmt.Errorf("program %s copies stream %s, which is not connected", program, name)
		}
	}
	end := e.log.startPhase("run " + program)
	start := e.cycles
	err = e.runSteps(ctx, e.executable.programs[program])
	if err != nil && errors.Is(err, ctx.Err()) {
		err = context.Cause(ctx)
	}
	if err != nil {
		e.log.printf(levelError, "Program %s stopped: %v", program, err)
	}
	e.log.printf(levelDebug, "Program %s took %d cycles", program, e.cycles-start)
	e.recorder.endRun(RunSpan{Program: program, Start: start, Cycles: e.cycles - start, Stopped: err != nil}, end())
	return err
}

func (e *Engine) runSteps(ctx context.Context, steps []*step) error {
	for _, s := range steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		run := e.runStep
		if s.kind == repeatStep {
			run = e.repeat
		}
		if err := run(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) repeat(ctx context.Context, s *step) error {
	folded := false
	for iteration := range s.times {
		if !folded && e.recorder.startFold(iteration) {
			folded = true
			defer e.recorder.endFold()
		}
		if err := e.runSteps(ctx, s.body); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) runStep(ctx context.Context, s *step) (err error) {
	start := e.cycles
	cycles := s.cycles
	switch s.kind {
	case ComputeStep:
		cycles, err = e.compute(ctx, s)
	case ExchangeStep:
		err = e.exchange(ctx, s)
	case StreamStep:
		err = e.copyStream(s.stream)
	}
	e.cycles += s.syncCycles + cycles
	e.recorder.addStep(s, start, cycles)
	if e.log.level >= levelTrace {
		e.log.printf(levelTrace, "At cycle %d: %s %s took %d cycles, after %d of sync",
			start, s.kind, s.name, cycles, s.syncCycles)
	}
	if err == nil && e.maxCycles > 0 && e.cycles > e.maxCycles {
		err = fmt.Errorf("%w: %s %s ended at cycle %d", ErrCycleLimit, s.kind, s.name, e.cycles)
	}
	e.stepsDone.Add(1)
	return err
}

// compute runs a compute set, and returns the cycles of its slowest tile.
func (e *Engine) compute(ctx context.Context, s *step) (int64, error) {
	var allowed, slowest uint64
	if e.maxCycles > 0 {
		allowed = uint64(max(e.maxCycles-e.cycles-s.syncCycles, 1))
	}
	for ipu, part := range e.computeSets[s.set] {
		tasks := part.tasks
		first := ipu * e.executable.target.Tiles
		err := part.Execute(ctx, allowed)
		if fault, ok := errors.AsType[*ipuchip.Fault](err); ok {
			err = &Fault{ComputeSet: s.name, Tile: first + fault.Tile, IPU: ipu, OnChip: fault}
			// Ignore the later tiles, because how far they got depends on the host's threads.
			faulted := slices.IndexFunc(tasks, func(t ipuchip.Task) bool { return t.Tile == fault.Tile })
			tasks = tasks[:faulted+1]
		}
		for i := range tasks {
			task := &tasks[i]
			slowest = max(slowest, task.Cycles)
			e.printer.printTrace(s.name, first+task.Tile, e.cycles+s.syncCycles, task.Trace)
			e.printer.printTile(first+task.Tile, task.Output)
			e.findings.add(s.name, first+task.Tile, &task.Result)
		}
		e.recorder.addTasks(s, ipu, tasks)
		if err != nil {
			return int64(slowest), err
		}
	}
	return int64(slowest), nil
}

func (e *Engine) copyStream(s *stream) error {
	endTransfer := e.recorder.startTransfer(s)
	defer endTransfer()
	data := e.scratch(s.bytes())
	size := s.tensor.Type.Size()
	eachPiece := func(move func(location, []byte) error) error {
		for p := range s.pieces() {
			if err := move(locationAt(p.tile, p.address), data[(p.From-s.From)*size:(p.To-s.From)*size]); err != nil {
				return err
			}
		}
		return nil
	}
	callback := func() error {
		if err := e.streams[s](data); err != nil {
			return fmt.Errorf("stream %s: %w", s.step.name, err)
		}
		return nil
	}
	if s.toDevice {
		if err := callback(); err != nil {
			return err
		}
		return eachPiece(e.write)
	}
	if err := eachPiece(e.read); err != nil {
		return err
	}
	return callback()
}

// scratch returns a buffer of that size. It is valid until the next call.
func (e *Engine) scratch(bytes int) []byte {
	e.transfer = slices.Grow(e.transfer[:0], bytes)
	return e.transfer[:bytes]
}
