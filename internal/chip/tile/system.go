package tile

import (
	"cmp"

	"example.com/gctools/tileasm"
)

var exitStatuses = map[string]func(int32) bool{
	"exitz":   func(n int32) bool { return n == 0 },
	"exitnz":  func(n int32) bool { return n != 0 },
	"exitneg": func(n int32) bool { return n < 0 },
	"exitpos": func(n int32) bool { return n >= 0 },
}

// translateExit ends the worker whatever its status is, as a chip does. A status of false is only counted.
func translateExit(in *tileasm.Placed) part {
	isTrue := exitStatuses[in.Op.Name]
	register := source(in.Operands[0])
	return part{opDetail: opDetail{reads: setOf(register), effect: exits, act: func(w *worker) *exception {
		if !isTrue(int32(w.r[register])) {
			returned := &w.scheduler.returnedFalse
			returned.Vertex = cmp.Or(returned.Vertex, w.currentVertex().Name)
			returned.Exits++
		}
		w.status = Done
		return nil
	}}}
}

func (p *Program) translateSystem(in *tileasm.Placed) part {
	switch {
	case in.Op.IsSupervisorOnly():
		return part{opDetail: translateSupervisor(in)}
	case in.Op.Name == "put":
		if register, ok := plainCSRs[in.Operands[0].Value]; ok {
			return arithmeticOp(add, register, source(in.Operands[1]), zero, 0)
		}
		return part{opDetail: translatePut(in.Operands[0].Value, source(in.Operands[1]))}
	case in.Op.Name == "get":
		if register, ok := plainCSRs[in.Operands[1].Value]; ok {
			result, _ := destinations(in.Operands[0])
			return arithmeticOp(add, result, register, zero, 0)
		}
		p.readsFlags = p.readsFlags || in.IsAux() && in.Operands[1].Value == tileasm.CSRFloatStatus
		return part{opDetail: translateGet(in)}
	}
	return part{opDetail: opDetail{act: func(*worker) *exception {
		return raise(Trap, "a breakpoint, failed assertion or unreachable code")
	}}}
}

// plainCSRs are the control registers that only hold a value, and so are kept as registers.
var plainCSRs = map[uint32]uint8{tileasm.CSRScale: scaleRegister, tileasm.CSRWeightPointer: weightPointer}

func translatePut(number uint32, register uint8) opDetail {
	detail := opDetail{reads: setOf(register), effect: controls}
	switch number {
	case tileasm.CSRFloatClear:
		detail.writes = setOfRange(firstAccumulator, accumulatorCount)
		detail.reads |= detail.writes
		detail.effect = computes
		detail.act = func(w *worker) *exception {
			w.flags &^= w.r[register]
			if w.r[register]&clearAccumulators != 0 {
				clear(w.r[firstAccumulator:][:accumulatorCount])
			}
			return nil
		}
	default:
		if number == tileasm.CSRInitialFloatControl { // the supervisor has no $FP_CTL, so it keeps this in its place
			number = tileasm.CSRFloatControl
		}
		detail.act = func(w *worker) *exception {
			w.putCSR(number, w.r[register])
			return nil
		}
	}
	return detail
}

func translateGet(in *tileasm.Placed) opDetail {
	number := in.Operands[1].Value
	detail := opDetail{writes: setOfOperands(in.Operands[0]), effect: controls}
	value := func(w *worker) uint32 { return w.mainCSR(number, in.Address) }
	switch {
	case in.IsAux():
		value = func(w *worker) uint32 { return w.floatCSR(number) }
	case number == tileasm.CSRCountLow || number == tileasm.CSRCountHigh:
		detail.effect = usesTile
	}
	detail.act = func(w *worker) *exception {
		w.write(in.Operands[0], uint64(value(w)))
		return nil
	}
	return detail
}

func (w *worker) mainCSR(number, pc uint32) uint32 {
	cycles := w.tile.cycles + uint64(w.clock)*tileasm.CyclesPerIssue
	switch number {
	case tileasm.CSRPC:
		return pc
	case tileasm.CSRWorkerStatus:
		return uint32(w.id)
	case tileasm.CSRVertexBase:
		return w.r[tileasm.VertexBase]
	case tileasm.CSRWorkerBase:
		return w.stackTop
	case tileasm.CSRCountLow:
		return uint32(cycles)
	case tileasm.CSRCountHigh:
		return uint32(cycles >> 32)
	case tileasm.CSRInitialFloatControl:
		return w.control
	}
	return w.repeat
}
