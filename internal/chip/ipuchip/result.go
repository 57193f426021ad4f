package ipuchip

import (
	"fmt"

	"example.com/gctools/tileasm"
)

// Result is what one run of a task gave.
type Result struct {
	Cycles uint64  // of its slowest worker
	Issues int64   // that its workers ran, together
	Output *Output // what it printed, or nil

	ReturnedFalse ReturnedFalse
	Unwritten     []Unwritten // found only in a run that is checked for undefined values
	CheckedInPart bool        // the check of undefined values reached its limit before the end
	Trace         []TracedIssue
}

// ReturnedFalse counts the workers that ended with a status of false.
type ReturnedFalse struct {
	Exits  int
	Vertex string // the first one's
}

// Unwritten is an out field that its vertex has not filled.
type Unwritten struct {
	Vertex, Field string
	// Elements is the size of the vertex's share of the field. It did not write Missing of them, from First on.
	Elements, Missing, First int
}

// Trace says which instructions of a tile are listed. The zero value lists none.
type Trace struct {
	Worker int // or AllWorkers or Supervisor
	Lines  int // the most issues to list
}

// These stand in place of a worker's number.
const (
	AllWorkers = -1
	Supervisor = tileasm.Workers
)

// Contexts is the number of a tile's threads: its workers, and then the supervisor.
const Contexts = tileasm.Workers + 1

// WorkerName returns "worker 3" or "supervisor".
func WorkerName(worker int) string {
	if worker == Supervisor {
		return "supervisor"
	}
	return fmt.Sprintf("worker %d", worker)
}

// TracedIssue is one instruction or bundle that a worker has run.
type TracedIssue struct {
	Worker       int
	Cycle        uint64 // since the compute set began
	Instructions []tileasm.Placed
	Changes      []string // such as "$m1 = 7"
}
