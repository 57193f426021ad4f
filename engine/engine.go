package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"example.com/gctools/driver"
	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/tileasm"
)

// LoadOptions say how an executable is to run.
type LoadOptions struct {
	// MaxCycles limits the total cycles of all runs. The step that exceeds it fails. 0 means no limit.
	MaxCycles int64
	// Profile collects the data that Engine.Record returns.
	Profile bool
	// Unchecked turns the checks off, so that a vertex may use undefined values and all of its tile's memory. They
	// are always off for an executable of format 1.
	Unchecked bool
	// CheckAll looks for undefined values in every run of every vertex, which is much slower.
	CheckAll bool
	// Trace, if not nil, adds the instructions of one tile to what Print gets.
	Trace *Trace
	// Warn, if not nil, is told once of each out field that a vertex has not filled, and of the first
	// run that is too long to be checked to its end.
	Warn func(warning string)
	// Print, if not nil, gets each line that the codelets print, as printable text that starts with the tile and worker.
	// Run calls it after each compute set, in the order of tiles and then workers.
	Print func(line string)
}

// Engine is an executable loaded on chips. Only StepsDone is safe for concurrent use. An Engine does not need to be
// closed, and cannot be used after the attachments are closed.
type Engine struct {
	executable *Executable
	chips      []ipuchip.Chip
	log        logger
	maxCycles  int64
	printer    printer
	findings   findings

	computeSets map[*computeSet][]chipPart // by chip
	streams     map[*stream]func([]byte) error
	divisible   map[*step]bool // the exchanges that have run, and whose copies threads may share
	transfer    []byte         // the buffer for one copy

	cycles    int64
	stepsDone atomic.Int64
	recorder  *recorder // nil unless profiling
}

// chipPart is one chip's part of a compute set.
type chipPart struct {
	ipuchip.ComputeSet
	tasks []ipuchip.Task
}

// Load puts an executable on attached IPUs, one for each that it was compiled for. Its error wraps
// driver.ErrUnsupported where the backend cannot load a program.
func Load(ctx context.Context, executable *Executable, devices []driver.Attachment, options LoadOptions) (*Engine, error) {
	log, err := processLog()
	if err != nil {
		return nil, err
	}
	if len(devices) != executable.ipus {
		return nil, fmt.Errorf("the executable is for %d x %s, but the number of attached IPUs is %d",
			executable.ipus, executable.target.Name, len(devices))
	}
	if options.Trace != nil {
		if err := executable.CheckTrace(*options.Trace); err != nil {
			return nil, err
		}
	}
	end := log.startPhase("load")
	e := &Engine{
		executable: executable, log: log, maxCycles: options.MaxCycles,
		printer: printer{print: options.Print, trace: options.Print}, findings: newFindings(options.Warn),
		computeSets: map[*computeSet][]chipPart{}, streams: map[*stream]func([]byte) error{},
		divisible: map[*step]bool{},
	}
	// Check all the chips before loading any of them.
	for _, device := range devices {
		chip, err := ipuchip.Of(device)
		if err != nil {
			return nil, err
		}
		if target := chip.Spec().Target; target != executable.target {
			return nil, fmt.Errorf("the executable is for %s, and the device is %s", executable.target.Name, target.Name)
		}
		e.chips = append(e.chips, chip)
	}
	for ipu, chip := range e.chips {
		if err := chip.Load(executable.image(ipu, options)); err != nil {
			return nil, err
		}
	}
	for _, set := range executable.computeSets {
		if err := errors.Join(context.Cause(ctx), e.loadVertices(set)); err != nil {
			return nil, err
		}
	}
	phase := end()
	if options.Profile {
		e.recorder = newRecorder(append(slices.Clone(executable.phases), phase))
	}
	return e, nil
}

func (e *Executable) image(ipu int, options LoadOptions) ipuchip.Image {
	image := ipuchip.Image{Program: e.code, Count: options.Profile, Unchecked: options.Unchecked, CheckAll: options.CheckAll}
	if trace := options.Trace; trace != nil && trace.Tile/e.target.Tiles == ipu {
		image.TracedTile = trace.Tile % e.target.Tiles
		image.Trace = ipuchip.Trace{Worker: trace.Worker, Lines: MaxTraceLines}
	}
	if e.graph.version == 1 {
		image.Unchecked = true // the release that built it had no memory checks
	}
	for worker := range image.StackTops {
		image.StackTops[worker] = e.stackTop(worker)
	}
	if e.stacks() > tileasm.Workers {
		image.SupervisorStackTop = e.stackTop(tileasm.Workers)
	}
	return image
}

// loadVertices writes the state of a compute set's vertices, and makes the tasks that run them.
func (e *Engine) loadVertices(set *computeSet) error {
	tasks := make([][]ipuchip.Task, len(e.chips))
	var state []byte
	fieldNames := map[*Vertex][]string{}
	for i := range set.vertices {
		v := &set.vertices[i]
		state = v.encodeState(state, e.executable.target, func(int, int) {})
		if err := e.write(locationAt(v.tile, v.state), state); err != nil {
			return err
		}
		ipu, tile := e.splitTile(v.tile)
		if i == 0 || v.tile != set.vertices[i-1].tile {
			tasks[ipu] = append(tasks[ipu], ipuchip.Task{Tile: tile})
		}
		task := &tasks[ipu][len(tasks[ipu])-1]
		if fieldNames[v.Vertex] == nil {
			fieldNames[v.Vertex] = v.fieldNames()
		}
		task.Vertices = append(task.Vertices, ipuchip.Vertex{
			Name: v.Name, Entry: e.executable.code.Entries[v.Name], State: uint32(v.state),
			Multi: v.Multi, Supervisor: v.Supervisor, Regions: v.regions(fieldNames[v.Vertex]),
		})
	}
	for ipu, chip := range e.chips {
		e.computeSets[set] = append(e.computeSets[set], chipPart{chip.Prepare(tasks[ipu]), tasks[ipu]})
	}
	return nil
}

// splitTile converts a tile number of the graph to an IPU and a tile number on that IPU.
func (e *Engine) splitTile(tile int) (ipu, onIPU int) {
	return tile / e.executable.target.Tiles, tile % e.executable.target.Tiles
}

func (e *Engine) read(from location, data []byte) error {
	ipu, tile := e.splitTile(int(from.tile))
	return e.chips[ipu].Read(tile, from.address, data)
}

func (e *Engine) write(to location, data []byte) error {
	ipu, tile := e.splitTile(int(to.tile))
	return e.chips[ipu].Write(tile, to.address, data)
}

// ConnectStream makes a stream read from or write to memory. Use Bytes to pass a slice of another type. The memory
// holds one or more transfers. Each copy uses the next one, and starts again at the first after the last.
func (e *Engine) ConnectStream(name string, memory []byte) error {
	info, err := e.executable.Stream(name)
	if err != nil {
		return err
	}
	if len(memory) == 0 || len(memory)%info.Bytes != 0 {
		return fmt.Errorf("stream %s carries %d bytes at a time, and the memory for it has %d",
			name, info.Bytes, len(memory))
	}
	next := 0
	return e.ConnectCallback(name, func(transfer []byte) error {
		if info.ToDevice {
			copy(transfer, memory[next:])
		} else {
			copy(memory[next:], transfer)
		}
		next = (next + len(transfer)) % len(memory)
		return nil
	})
}

// ConnectCallback makes a stream call a function for each transfer. The function fills the bytes of an input, or reads
// those of an output. They are valid only during the call. An error ends the run.
func (e *Engine) ConnectCallback(name string, callback func(transfer []byte) error) error {
	s, err := lookUp(e.executable.streams, "stream", name)
	if err != nil {
		return err
	}
	e.streams[s] = callback
	return nil
}

// Executable is what was loaded.
func (e *Engine) Executable() *Executable { return e.executable }

// Cycles is the total device time of all runs so far. Compute cycles are counted, and the rest are estimated.
func (e *Engine) Cycles() int64 { return e.cycles }

// StepsDone counts the steps of all runs so far, as Executable.Work does. Any goroutine may call it.
func (e *Engine) StepsDone() int64 { return e.stepsDone.Load() }
