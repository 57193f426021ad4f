package tile

import (
	"fmt"
	"strings"

	"example.com/gctools/tileasm"
)

// These are indexes into worker.r.
const (
	zero    = uint8(tileasm.MZero)
	a0      = uint8(tileasm.A0)
	discard = 32 // receives the writes to registers that ignore writes, such as $mzero
)

// worker is one of a tile's six threads.
type worker struct {
	r       [256]uint32 // the registers; any uint8 is a valid index, which avoids bounds checks
	pc      int         // the index of the next op
	repeat  uint32      // the remaining iterations of the current rpt
	clock   int64       // issues since the job began
	turnEnd int64       // the clock at which its turn ends
	floatUnit

	tile     *Tile
	profile  *Profile
	id       int
	stackTop uint32
	vertex   int // its index in the job, or -1
	status   Status
	kind     FaultKind
}

func (w *worker) start(index int, vertex Vertex) {
	clear(w.r[:discard])
	w.r[tileasm.WorkerBase] = w.stackTop
	w.r[tileasm.VertexBase] = vertex.State
	w.repeat = 0
	w.floatUnit = floatUnit{}
	w.vertex = index
	w.status = Running
	w.kind = ""
	w.pc = w.tile.program.find(vertex.Entry)
	w.profile.enter(w.pc)
}

// run runs until the vertex ends or faults, or until the first jump after the given number of issues.
func (w *worker) run(issues int64) *exception {
	w.turnEnd = w.clock + issues
	for w.status == Running && w.clock < w.turnEnd {
		needsSlowPath := w.runFast()
		if !needsSlowPath {
			return nil
		}
		if exc := w.runSlow(w.tile.program); exc != nil {
			return exc
		}
	}
	return nil
}

// runSlow handles the op at which runFast stopped.
func (w *worker) runSlow(program *Program) *exception {
	o := program.ops[w.pc]
	if o.code >= load8 && o.code <= store64Step {
		// The access is invalid, or its page is not allocated yet. In the second case runFast tries it again.
		return w.prepareAccess(w.address(o), 1<<o.shift, o.code >= store32)
	}
	pc := w.pc
	w.clock += int64(o.issuesAfter - o.issuesBefore)
	if exc := program.details[pc].act(w); exc != nil {
		return exc
	}
	switch {
	case w.status != Running:
		w.profile.leave(pc + 1)
	case program.details[pc].returns:
		return w.jumpTo(w.r[tileasm.LinkRegister])
	default:
		w.pc++
	}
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

// address returns the address that a load or store is about to use.
func (w *worker) address(o *op) uint32 {
	if o.steps {
		return w.r[o.x] + w.r[o.y]
	}
	return w.r[o.x] + w.r[o.y] + (w.r[o.z]+o.imm)<<o.shift
}

// prepareAccess checks the address and alignment of an access, and allocates its page.
func (w *worker) prepareAccess(address, bytes uint32, isStore bool) *exception {
	if memory := w.tile.Memory; address%bytes == 0 && address >= memory.base && address < memory.end {
		memory.ensurePage(address)
		return nil
	}
	access := fmt.Sprintf("a %d-bit load from %#x", 8*bytes, address)
	if isStore {
		access = fmt.Sprintf("a %d-bit store to %#x", 8*bytes, address)
	}
	access = strings.Replace(access, "a 8", "an 8", 1)
	if w.tile.check(address, 1) == nil {
		return raise(BadAddress, "%s, which is not a multiple of %d", access, bytes)
	}
	return raise(BadAddress, "%s, outside tile memory (%#x to %#x)", access, w.tile.base, w.tile.end-1)
}

func (w *worker) pair(low, high uint8) uint64 { return uint64(w.r[low]) | uint64(w.r[high])<<32 }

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

func (w *worker) state(vertex string) WorkerState {
	state := WorkerState{Status: w.status, Kind: w.kind, Vertex: vertex}
	state.M = [16]uint32(w.r[:])
	state.A = [8]uint32(w.r[a0:])
	if in := w.currentInstruction(); in != nil {
		state.PC = in.Address
	}
	return state
}

func (w *worker) fault(exc *exception, vertex string) *Fault {
	if w.status == Running {
		w.profile.leave(w.pc)
	}
	w.status = Faulted
	w.kind = exc.kind
	state := w.state(vertex)
	return &Fault{
		Kind: exc.kind, Detail: exc.detail, Worker: w.id, Vertex: vertex,
		PC: state.PC, At: w.currentInstruction(), Registers: state.Registers,
	}
}
