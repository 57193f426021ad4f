package tile

import (
	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/tileasm"
)

const (
	// supervisor is the id of the supervisor, which is run like a seventh worker.
	supervisor = ipuchip.Supervisor
	contexts   = ipuchip.Contexts
)

// worker is one of a tile's threads.
type worker struct {
	r [registerSlots]uint32 // the registers
	progress

	scheduler *scheduler
	tile      *Tile
	profile   *Profile
	id        int
	stackTop  uint32
	windows
}

// progress is all that a run changes in a worker, apart from its registers and windows.
type progress struct {
	// runFast keeps its place in resume and origin. Everything else uses pc and clock; see settle and resumeAtPC.
	resume *op
	origin int64 // the clock, less the issuesBefore of the op that the worker is at
	pc     int   // the index of the next op
	clock  int64 // issues since the job began

	repeat  uint32      // the remaining iterations of the current rpt
	watched registerSet // a watch op stops runFast before an op that touches any of these
	jumps   jumpLog
	queueEntry
	floatUnit

	code   threadedCode
	vertex int // its index in the job, or -1
	status Status
	kind   FaultKind

	actionStart   int64           // the clock before the op that runSlow is running
	partialStores [2]partialStore // the latest ones at the start and at the end of a store
}

// start begins the job's vertex with the given index.
func (w *worker) start(index int) {
	vertex := &w.scheduler.job.Vertices[index]
	w.reset(index)
	if w.id == supervisor {
		w.r[0] = vertex.State
		w.r[tileasm.LinkRegister] = supervisorReturn
		w.r[tileasm.StackPointer] = w.stackTop
	} else {
		w.r[tileasm.VertexBase] = vertex.State
	}
	w.enter(w.tile.program.find(vertex.Entry))
}

// reset drops what the worker holds from earlier vertices.
func (w *worker) reset(vertex int) {
	w.scheduler.tracer.complete(w)
	clear(w.saved()[:])
	if w.id != supervisor {
		w.r[tileasm.WorkerBase] = w.stackTop
	}
	w.floatUnit = floatUnit{}
	w.vertex = vertex
	w.closeWindows()
	w.watched = w.scheduler.alwaysWatched()
	w.scheduler.tracker.reset(w)
}

// enter makes the worker run from an op on.
func (w *worker) enter(pc int) {
	w.repeat = 0
	w.status = Running
	w.kind = ""
	w.pc = pc
	w.jumps.add(noInstruction, int32(pc))
	w.profile.enter(pc)
	w.chooseCode()
}

// chooseCode puts the worker at its pc, in the variant of the code that its vertex and its watchers need.
func (w *worker) chooseCode() {
	var v variant
	if isExclusive(w.currentVertex()) {
		v |= inLockstep
	}
	if w.watched != 0 {
		v |= watchable
	}
	if w.id == supervisor {
		v |= supervising
	}
	w.code = w.tile.program.code[v]()
	w.resumeAtPC()
}

func (w *worker) currentVertex() *Vertex    { return &w.scheduler.job.Vertices[w.vertex] }
func (w *worker) regions() *ipuchip.Regions { return &w.currentVertex().Regions }
func (w *worker) detail() *opDetail         { return &w.tile.program.details[w.pc] }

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
	if o.code == wrongThread {
		return misplaced(w.currentInstruction(), w.id == supervisor)
	}
	if o.code.isAccess() {
		if done, exc := w.moveWindow(o); !done || exc != nil {
			return exc
		}
	}
	detail := w.detail()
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
	if w.endsSupervisorVertex(address) {
		w.profile.leave(w.pc + 1)
		return nil
	}
	target := w.tile.program.find(address)
	if target == noInstruction {
		return badJump(address)
	}
	w.jumps.add(int32(w.pc), int32(target))
	w.profile.leave(w.pc + 1)
	w.profile.enter(target)
	w.pc = target
	return nil
}

func badJump(address uint32) *exception {
	return raise(BadPC, "a jump to %#x, where no instruction starts", address)
}

// currentInstruction returns the instruction at the worker's pc, or nil. Inside a runtime routine it returns the
// call.
func (w *worker) currentInstruction() *tileasm.Placed {
	if w.pc == noInstruction {
		return nil
	}
	linked := w.tile.program.linked
	in := &linked.Code[w.detail().source]
	if in.Op.Class == tileasm.Native {
		for _, back := range []uint32{4, 8} { // the call may be half of a bundle
			if i, ok := linked.Index(w.r[tileasm.LinkRegister] - back); ok && linked.Code[i].Op.Class.IsControl() {
				return &linked.Code[i]
			}
		}
	}
	return in
}

func (w *worker) saveState(state *WorkerState) {
	state.Status = w.status
	state.Kind = w.kind
	state.Vertex = w.currentVertex().Name
	state.M = [16]uint32(w.r[:])
	state.A = [8]uint32(w.r[a0:])
	state.PC = 0
	if in := w.currentInstruction(); in != nil {
		state.PC = in.Address
	}
}

// fault stops the worker.
func (w *worker) fault(exc *exception) *Fault {
	if w.status == Running {
		w.profile.leave(w.pc)
	}
	w.status = Faulted
	w.kind = exc.kind
	return w.describe(exc)
}

// describe returns the fault for an exception at the worker's pc.
func (w *worker) describe(exc *exception) *Fault {
	var state WorkerState
	w.saveState(&state)
	return &Fault{
		Kind: exc.kind, Detail: exc.detail, Origins: exc.origins, Worker: w.id, Vertex: state.Vertex,
		PC: state.PC, At: w.currentInstruction(), Recent: w.recentInstructions(), Registers: state.Registers,
		undefined: w.scheduler.tracker.undefinedAmong(w, namedRegisters),
	}
}
