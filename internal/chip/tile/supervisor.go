package tile

import "example.com/gctools/tileasm"

// The supervisor runs in the queue of lockstep.go, at a worker's pace. It leaves the queue while it waits for workers.

// supervisorReturn is the return address that a supervisor vertex is given. No tile has memory there.
const supervisorReturn = 0x100

// endsSupervisorVertex ends the vertex, and reports true, if a jump to the address is the supervisor's return.
func (w *worker) endsSupervisorVertex(address uint32) bool {
	if w.id != supervisor || address != supervisorReturn {
		return false
	}
	w.status = Done
	return true
}

// misplaced returns the fault of an instruction that only the other kind of thread has, or nil. The assembler can refuse
// it only if its code is marked .worker or .supervisor.
func misplaced(in *tileasm.Placed, isSupervisor bool) *exception {
	if !isSupervisor {
		if in.Op.IsSupervisorOnly() || in.Supervisor && (in.Op.Name == "get" || in.Op.Name == "put") {
			return raise(InvalidInstruction, "only the supervisor has this %s; its vertices need `supervisor: true`", in.Op.Name)
		}
		return nil
	}
	lacks := in.SupervisorLacks()
	if in.Op.Name == "get" && !in.Supervisor {
		lacks = "worker's control registers"
	}
	if lacks != "" {
		return raise(InvalidInstruction, "the supervisor has no %s; is `supervisor: true` right for this vertex?", lacks)
	}
	return nil
}

// translateSupervisor handles run, runall and sync.
func translateSupervisor(in *tileasm.Placed) opDetail {
	act := waitForWorkers
	switch in.Op.Name {
	case "run":
		act = runOne(in.Operands)
	case "runall":
		act = runAll(in.Operands)
	}
	return opDetail{reads: setOfOperands(in.Operands...), effect: controls, act: func(w *worker) *exception {
		w.scheduler.wantedWorkers = 1 // the supervisor has no slot while six workers run
		return act(w)
	}}
}

// waitForWorkers takes any sync as that of the local zone, because the numbers of the zones are not public.
func waitForWorkers(w *worker) *exception {
	w.scheduler.wantedWorkers = tileasm.Workers
	return nil
}

func runOne(operands []tileasm.Operand) action {
	return func(w *worker) *exception {
		entry := w.r[source(operands[0])]
		state := w.tile.base + w.r[source(operands[1])] + 4*operands[2].Value
		if exc := w.checkLaunch(entry, state); exc != nil {
			return exc
		}
		free := 0
		for w.scheduler.workers[free].status == Running {
			free++
		}
		w.launch(free, entry, state)
		return nil
	}
}

func runAll(operands []tileasm.Operand) action {
	return func(w *worker) *exception {
		entry := w.r[source(operands[0])]
		state := w.r[source(operands[1])]
		if exc := w.checkLaunch(entry, state); exc != nil {
			return exc
		}
		if w.scheduler.freeWorkers() < tileasm.Workers {
			return raise(InvalidInstruction, "runall while a worker is still running; put a sync before it")
		}
		for id := range tileasm.Workers {
			w.launch(id, entry, state+4*operands[2].Value*uint32(id))
		}
		return nil
	}
}

func (w *worker) checkLaunch(entry, state uint32) *exception {
	if w.tile.program.find(entry) == noInstruction {
		return raise(BadPC, "it starts a worker at %#x, where no instruction starts", entry)
	}
	if state%4 != 0 {
		return raise(BadOperand, "it gives a worker the state address %#x, which is not a multiple of 4", state)
	}
	return nil
}

// launch starts a worker for the supervisor. Within one vertex, a worker keeps its registers and its scratch memory from
// one launch to the next.
func (w *worker) launch(id int, entry, state uint32) {
	started := &w.scheduler.workers[id]
	if started.vertex != w.vertex {
		started.reset(w.vertex)
	}
	started.r[tileasm.VertexBase] = state
	started.control = w.control
	started.flags = 0
	started.waitUntil(w.clock)
	started.enter(w.tile.program.find(entry))
	w.scheduler.head = w
	w.scheduler.enqueue(started)
}

func (s *scheduler) freeWorkers() (free int) {
	for i := range tileasm.Workers {
		if s.workers[i].status != Running {
			free++
		}
	}
	return free
}

// isWaiting reports whether w is the supervisor, and too few workers are free for it to continue.
func (s *scheduler) isWaiting(w *worker) bool {
	if w.id != supervisor {
		return false
	}
	if s.freeWorkers() >= s.wantedWorkers {
		s.wantedWorkers = 0
	}
	return s.wantedWorkers > 0
}

// wakeSupervisor puts a supervisor that was waiting back into the queue, if the worker that has ended was enough.
func (s *scheduler) wakeSupervisor(ended *worker) {
	sleeper := &s.workers[supervisor]
	if s.wantedWorkers == 0 || s.isWaiting(sleeper) {
		return
	}
	sleeper.waitUntil(ended.clock)
	sleeper.resumeAtPC()
	s.enqueue(sleeper)
}
