// Package ipuchip says how a program reaches the tiles of an attached IPU. Only the simulator offers that.
package ipuchip

import (
	"context"
	"fmt"

	"example.com/gctools/driver"
	"example.com/gctools/tileasm"
)

// Provider is an attachment whose tiles can be reached.
type Provider interface {
	// Chip returns the device's tiles, the same each time.
	Chip() (Chip, error)
}

// Of returns the tiles of an attached IPU. For a real card, the error wraps driver.ErrUnsupported.
func Of(attachment driver.Attachment) (Chip, error) {
	provider, ok := attachment.(Provider)
	if !ok {
		return nil, driver.UseSimulator.Errorf(
			"%w: gctools does not load a real IPU, because that cannot be checked without a card", driver.ErrUnsupported)
	}
	return provider.Chip()
}

// Chip is the tiles of an attached IPU. One goroutine uses it at a time, and not after its attachment is closed.
// What a program leaves in the tiles stays there, for any later attachment to see, until a reset or the next Load.
type Chip interface {
	Spec() ChipSpec

	// Load clears every tile and puts the image on it.
	Load(Image) error

	// Read and Write move bytes at any alignment. Write needs a Load by this attachment.
	Read(tile int, address uint32, data []byte) error
	Write(tile int, address uint32, data []byte) error
	// View returns bytes of a loaded tile without copying them. They are valid until that tile is next changed. Several
	// goroutines may call View and Write at once for bytes that an earlier call has used, if none writes another's.
	View(tile int, address, bytes uint32) ([]byte, error)

	// Prepare makes a compute set of tasks, which must be sorted by tile. It keeps the slice, and lasts until the next Load.
	Prepare(tasks []Task) ComputeSet

	// Workers returns the state in which a tile's workers and its supervisor were left.
	Workers(tile int) ([Contexts]Worker, error)

	// Counts returns the runs and cycles of each instruction, if Image.Count was set.
	Counts() []InstructionCount
}

// ComputeSet is tasks that run in one step.
type ComputeSet interface {
	// Execute runs the tasks, and sets the Result of each. A tile faults if it would take more than maxCycles, where 0
	// means no limit. The error is the context's error, or the *Fault of the lowest tile that faulted. Later tiles may not
	// have run.
	Execute(ctx context.Context, maxCycles uint64) error
}

// ChipSpec holds the figures of a chip that are needed to estimate time and energy.
type ChipSpec struct {
	Target     tileasm.Target
	Hertz      float64 // the clock rate while a program runs
	RatedHertz float64 // what Hertz is on a sound chip of its model
	IdleWatts  float64 // its share of its board's power with no tile busy
	FullWatts  float64 // its share with all tiles busy
}

// Image is the code and stack layout that are loaded on every tile.
type Image struct {
	Program   *tileasm.Program
	StackTops [tileasm.Workers]uint32
	// SupervisorStackTop is 0 if no vertex needs the supervisor.
	SupervisorStackTop uint32

	Count     bool // keep an InstructionCount for each instruction
	Unchecked bool // let every vertex use all of its tile's memory, and undefined values
	CheckAll  bool // look for undefined values in every run of every vertex, however long that takes

	TracedTile int
	Trace      Trace // for all runs together
}

// Task is one tile's part of a compute set.
type Task struct {
	Tile     int
	Vertices []Vertex // they start in this order, each on the worker that is free first
	Result            // of its last run
}

// Vertex is one call of a codelet.
type Vertex struct {
	Name  string
	Entry uint32 // the address of its code
	State uint32 // the address of its fields
	Multi bool   // all workers run it

	Supervisor bool // the supervisor runs it, and may start workers

	Regions Regions // the memory that it may use, unless Image.Unchecked is set
}

// InstructionCount is what one instruction did, over all tiles and workers.
type InstructionCount struct {
	Runs   uint64
	Cycles uint64 // the cycles of a bundle count towards its first instruction
}

// WorkerStatus is what a worker was last doing.
type WorkerStatus string

const (
	WorkerIdle    WorkerStatus = "idle"    // it has run nothing since the last load or reset
	WorkerDone    WorkerStatus = "done"    // its last vertex ran to its end
	WorkerStopped WorkerStatus = "stopped" // it was part of the way through a vertex when the run ended
	WorkerFaulted WorkerStatus = "faulted"
	WorkerUnknown WorkerStatus = "unknown" // the run was killed before it could save its state
)

// Worker is one of a tile's threads, as a run left it.
type Worker struct {
	Status WorkerStatus `json:"status"`
	Fault  string       `json:"fault,omitempty"`
	Vertex string       `json:"vertex"`
	Source string       `json:"source"` // the file and line at PC
	PC     uint32       `json:"pc"`
	M      [16]uint32   `json:"m"`
	A      [8]uint32    `json:"a"`
}

// Fault is the error of a vertex that could not continue.
type Fault struct {
	Tile      int
	Cause     error  // one line, with the worker, the vertex and the source line
	Registers string // a table of several lines

	Origins []string          // a sentence for each place that an undefined value came from
	Recent  []*tileasm.Placed // the worker's last few instructions before the fault, oldest first

	OutOfStack, OutOfCycles bool // the two faults that the user can fix by raising a limit
	FailedCheck             bool // the fault would not happen with Image.Unchecked
}

func (f *Fault) Error() string { return fmt.Sprintf("tile %d, %v", f.Tile, f.Cause) }

func (f *Fault) Unwrap() error { return f.Cause }
