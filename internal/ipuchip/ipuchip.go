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

	// Execute runs one compute set, whose tasks are in the order of their tiles, and sets their Cycles. A tile that
	// would take more than maxCycles, unless that is 0, faults. The error is the *Fault of the lowest tile that has
	// one, or the context's; tiles after that one may not have run.
	Execute(ctx context.Context, tasks []Task, maxCycles uint64) error

	// Workers returns the state in which a tile's workers were left.
	Workers(tile int) ([tileasm.Workers]Worker, error)

	// Counts says what each instruction of the image's code has done, if the image asked for that.
	Counts() []InstructionCount
}

// ChipSpec is what estimates of time and energy need to know of a chip.
type ChipSpec struct {
	Target    tileasm.Target
	Hertz     float64 // while it runs
	IdleWatts float64 // its share of its board's power with no tile busy
	FullWatts float64 // and with all of them
}

// Image is what is the same on every tile.
type Image struct {
	Program   *tileasm.Program
	StackTops [tileasm.Workers]uint32
	Count     bool // keep an InstructionCount for each instruction
}

// Task is one tile's part of a compute set.
type Task struct {
	Tile     int
	Vertices []Vertex // they start in this order, each on the worker that is free first
	Cycles   uint64   // that it took the last time
}

// Vertex is one call of a codelet.
type Vertex struct {
	Name  string
	Entry uint32 // the address of its code
	State uint32 // the address of its fields
	Multi bool   // all workers run it
}

// InstructionCount is what one instruction did, over all tiles and workers.
type InstructionCount struct {
	Runs   uint64
	Cycles uint64 // a bundle's go to its first instruction
}

// WorkerStatus is what a worker was last doing.
type WorkerStatus string

const (
	WorkerIdle    WorkerStatus = "idle"    // it has run nothing since the last load or reset
	WorkerDone    WorkerStatus = "done"    // its last vertex ended well
	WorkerStopped WorkerStatus = "stopped" // it was part of the way through a vertex when the run ended
	WorkerFaulted WorkerStatus = "faulted"
	WorkerUnknown WorkerStatus = "unknown" // the run was killed before it could leave its state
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

// Fault is a vertex that could not go on.
type Fault struct {
	Tile      int
	Cause     error  // one line, with the worker, the vertex and the source line
	Registers string // a table of several lines

	OutOfStack, OutOfCycles bool // the two faults that a setting can cure
}

func (f *Fault) Error() string { return fmt.Sprintf("tile %d, %v", f.Tile, f.Cause) }

func (f *Fault) Unwrap() error { return f.Cause }
