package tile

import (
	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/tileasm"
)

// These are indexes into worker.r.
const (
	zero    = uint8(tileasm.MZero)
	a0      = uint8(tileasm.A0)
	discard = 32 // receives the writes to registers that ignore writes, such as $mzero
)

// registerSlots makes any uint8, and the register after it, a valid index. That avoids bounds checks.
const registerSlots = 256 + 1

// worker is one of a tile's six threads.
type worker struct {
	r [registerSlots]uint32 // the registers

	// runFast keeps its place in resume and origin. Everything else uses pc and clock; see settle and resumeAtPC.
	resume *op
	origin int64 // the clock, less the issuesBefore of the op that the worker is at
	pc     int   // the index of the next op
	clock  int64 // issues since the job began

	repeat uint32 // the remaining iterations of the current rpt
	queueEntry
	floatUnit

	scheduler *scheduler
	tile      *Tile
	code      threadedCode
	profile   *Profile
	id        int
	stackTop  uint32
	vertex    int // its index in the job, or -1
	regions   *ipuchip.Regions
	status    Status
	kind      FaultKind

	actionStart   int64           // the clock before the op that runSlow is running
	partialStores [2]partialStore // the latest ones at the start and at the end of a store
	windows
}

// start begins the job's vertex with the given index.
func (w *worker) start(index int, code threadedCode) {
	vertex := &w.scheduler.job.Vertices[index]
	clear(w.r[:discard])
	w.r[tileasm.WorkerBase] = w.stackTop
	w.r[tileasm.VertexBase] = vertex.State
	w.repeat = 0
	w.floatUnit = floatUnit{}
	w.code = code
	w.vertex = index
	w.regions = &vertex.Regions
	w.closeWindows()
	w.status = Running
	w.kind = ""
	w.pc = w.tile.program.find(vertex.Entry)
	w.profile.enter(w.pc)
	w.resumeAtPC()
}

// settle sets pc and clock from where runFast left the worker.
func (w *worker) settle() {
	w.pc = int(w.resume.index)
	w.clock = w.origin + int64(w.resume.issuesBefore)
}

// resumeAtPC is the reverse of settle.
func (w *worker) resumeAtPC() {
	w.resume = w.code[w.pc]
	w.origin = w.clock - int64(w.resume.issuesBefore)
}

// runSlow handles the op at which runFast stopped.
func (w *worker) runSlow() *exception {
	o := w.resume
	if o.kind.isAccess() {
		if done, exc := w.moveWindow(o); !done || exc != nil {
			return exc
		}
	}
	detail := &w.tile.program.details[w.pc]
	w.actionStart = w.clock
	w.clock += int64(o.issuesAfter - o.issuesBefore)
	if detail.act != nil {
		if exc := detail.act(w); exc != nil {
			return exc
		}
	}
	switch {
	case w.status != Running:
		w.profile.leave(w.pc + 1)
	case detail.returns:
		if exc := w.jumpTo(w.r[tileasm.LinkRegister]); exc != nil {
			return exc
		}
	default:
		w.pc++
	}
	w.resumeAtPC()
	return nil
}

func (w *worker) jumpTo(address uint32) *exception {
	target := w.tile.program.find(address)
	if target == noInstruction {
		return badJump(address)
	}
	w.profile.leave(w.pc + 1)
	w.profile.enter(target)
	w.pc = target
	return nil
}

func badJump(address uint32) *exception {
	return raise(BadPC, "a jump to %#x, where no instruction starts", address)
}

func (w *worker) pair(low, high uint8) uint64 { return join(w.r[low], w.r[high]) }

func (w *worker) float(register uint8) float64 { return singleFormat.lane(uint64(w.r[register]), 0) }

// read returns the value of a register or a pair.
func (w *worker) read(operand tileasm.Operand) uint64 { return w.pair(sources(operand)) }

func (w *worker) write(operand tileasm.Operand, value uint64) {
	low, high := destinations(operand)
	w.r[low] = uint32(value)
	w.r[high] = uint32(value >> 32)
}

// currentInstruction returns the instruction at the worker's pc, or nil. Inside a runtime routine it returns the
// call.
func (w *worker) currentInstruction() *tileasm.Placed {
	if w.pc == noInstruction {
		return nil
	}
	program := w.tile.program
	code := program.linked.Code
	in := &code[program.details[w.pc].source]
	if in.Op.Class == tileasm.Native {
		for _, back := range []uint32{4, 8} { // the call may be half of a bundle
			if i, ok := program.linked.Index(w.r[tileasm.LinkRegister] - back); ok && code[i].Op.Class.IsControl() {
				return &code[i]
			}
		}
	}
	return in
}

func (w *worker) state() WorkerState {
	vertex := w.scheduler.job.Vertices[w.vertex].Name
	state := WorkerState{Status: w.status, Kind: w.kind, Vertex: vertex}
	state.M = [16]uint32(w.r[:])
	state.A = [8]uint32(w.r[a0:])
	if in := w.currentInstruction(); in != nil {
		state.PC = in.Address
	}
	return state
}

func (w *worker) fault(exc *exception) *Fault {
	if w.status == Running {
		w.profile.leave(w.pc)
	}
	w.status = Faulted
	w.kind = exc.kind
	state := w.state()
	return &Fault{
		Kind: exc.kind, Detail: exc.detail, Worker: w.id, Vertex: state.Vertex,
		PC: state.PC, At: w.currentInstruction(), Registers: state.Registers,
	}
}
