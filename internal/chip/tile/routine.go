package tile

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"

	"example.com/gctools/tileasm"
)

// translateRoutine returns what a runtime routine does between its entry and its return.
func translateRoutine(routine *tileasm.Op) part {
	detail := routineBody(routine)
	body := detail.act
	detail.act = func(w *worker) *exception {
		exc := body(w)
		if exc != nil && exc.kind != StackOverflow {
			return &exception{exc.kind, "in " + routine.Name + ", " + exc.detail, exc.origins}
		}
		return exc
	}
	detail.returns = true
	detail.storesPart = routine.AccessBits > 0
	return part{opDetail: detail}
}

// pureRoutine describes a routine that uses nothing but registers.
func pureRoutine(reads, writes registerSet, act action) opDetail {
	return opDetail{act: act, reads: reads, writes: writes, effect: computes}
}

// memoryRoutine describes a routine that uses memory. Nothing that it reads may be undefined.
func memoryRoutine(reads, writes registerSet, act action) opDetail {
	return opDetail{act: act, reads: reads, writes: writes, effect: usesTile}
}

func routineBody(routine *tileasm.Op) opDetail {
	if routine.AccessBits > 0 {
		return memoryRoutine(setOf(0), 0, storeRoutine(routine))
	}
	if routine.FloatBits > 0 {
		return mathRoutine(routine)
	}
	name := routine.Name
	switch name {
	case tileasm.StackOverflow:
		return opDetail{act: func(w *worker) *exception { return stackOverflow(w.tile.program.stackBytes) }}
	case "abort", "__assert_fail", "__cxa_pure_virtual":
		return opDetail{act: func(*worker) *exception { return raise(Trap, "the codelet aborted") }}
	case "memset":
		return memoryRoutine(setOf(0, 2), 0, memset)
	case "memcpy", "memmove":
		return memoryRoutine(setOf(0, 1, 2), 0, memmove)
	case "memcmp":
		return memoryRoutine(setOf(0, 1, 2), setOf(0), memcmp)
	case "__extendsfdf2", "__fixsfdi", "__fixunssfdi":
		// These widen the float32 in $a0 to a double. The __fix routines then convert it as their double versions do.
		convert := longRoutines[strings.Replace(name, "sfdi", "dfdi", 1)]
		return pureRoutine(setOf(a0), setOf(0, 1), func(w *worker) *exception {
			x := math.Float64bits(w.float(a0))
			if convert != nil {
				x = convert(x, 0)
			}
			w.write(firstLong, x)
			return nil
		})
	}
	if detail, ok := pointerRoutines[name]; ok {
		return detail
	}
	if detail, ok := printRoutines[name]; ok {
		return detail
	}
	if divide, ok := divisions[name]; ok {
		return division(divide, strings.HasSuffix(name, "di3"))
	}
	if convert, ok := toSingle[name]; ok {
		return pureRoutine(setOf(0, 1), setOf(a0), func(w *worker) *exception {
			w.r[a0] = uint32(w.round(singleFormat, convert(w.read(firstLong))))
			return w.commitFlags()
		})
	}
	if compute, ok := mixedRoutines[name]; ok {
		return pureRoutine(setOf(0, a0, a0+1, a0+2), setOf(a0), func(w *worker) *exception {
			result := compute(w.float(a0), w.float(a0+1), w.float(a0+2), int(int32(w.r[0])))
			w.r[a0] = uint32(w.round(singleFormat, result))
			return w.commitFlags()
		})
	}
	if round, ok := toLong[name]; ok {
		return pureRoutine(setOf(a0), setOf(0), func(w *worker) *exception {
			w.r[0] = uint32(w.saturate(round(w.float(a0)), math.MinInt32, math.MaxInt32))
			return w.commitFlags()
		})
	}
	if compute, ok := longRoutines[name]; ok {
		return longRoutine(compute)
	}
	panic("the interpreter does not implement the runtime routine " + name)
}

// A 64-bit integer or a double takes two main registers, the low word first.
var (
	firstLong  = tileasm.Operand{Register: 0, Count: 2}
	secondLong = tileasm.Operand{Register: 2, Count: 2}
)

// storeRoutine stores the low bytes of $m1, or of $a0 if its name has an f, at the address in $m0.
func storeRoutine(routine *tileasm.Op) action {
	register := uint8(1)
	size := routine.AccessBits / 8
	alignment := uint32(1)
	if strings.Contains(routine.Name, "f") {
		register = a0
	}
	if size == 2 && !strings.HasSuffix(routine.Name, "misaligned") || strings.HasSuffix(routine.Name, "align2") {
		alignment = 2
	}
	return func(w *worker) *exception {
		if exc := w.checkAddress(w.accessThrough(0, uint32(size), true), alignment); exc != nil {
			return exc
		}
		var word [4]byte
		binary.LittleEndian.PutUint32(word[:], w.r[register])
		return w.storeBytes(0, word[:size], func(i uint32) shadow { return w.shadowOf(register).byteAt(i) })
	}
}

// These are C's mem functions: $m0 and $m1 are their first two arguments, and $m2 the size.

func memset(w *worker) *exception {
	if exc := w.beginBlock(1); exc != nil {
		return exc
	}
	data := bytes.Repeat([]byte{byte(w.r[1])}, int(w.r[2]))
	return w.storeBytes(0, data, func(uint32) shadow { return w.shadowOf(1).byteAt(0) })
}

func memmove(w *worker) *exception {
	if exc := w.beginBlock(2); exc != nil {
		return exc
	}
	from := w.accessThrough(1, w.r[2], false)
	data := make([]byte, from.bytes)
	if exc := w.copyBytes(from, data); exc != nil {
		return exc
	}
	return w.storeBytes(0, data, w.scheduler.tracker.snapshot(w, from))
}

func memcmp(w *worker) *exception {
	if exc := w.beginBlock(2); exc != nil {
		return exc
	}
	var blocks [2][]byte
	for _, register := range []uint8{1, 0} {
		blocks[register] = make([]byte, w.r[2])
		if exc := w.loadBytes(w.accessThrough(register, w.r[2], false), blocks[register]); exc != nil {
			return exc
		}
	}
	w.r[0] = uint32(bytes.Compare(blocks[0], blocks[1]))
	return nil
}

// beginBlock refuses a size that cannot fit in memory, and adds the issues of that many accesses for each word.
func (w *worker) beginBlock(accessesPerWord int64) *exception {
	size := w.r[2]
	if err := w.tile.check(w.r[0], uint64(size)); err != nil {
		return badAddress(err)
	}
	w.addIssues(int64(size+3) / 4 * accessesPerWord)
	return nil
}

var divisions = map[string]func(x, y uint64) uint64{
	"__divsi3":  func(x, y uint64) uint64 { return uint64(int32(x) / int32(y)) },
	"__modsi3":  func(x, y uint64) uint64 { return uint64(int32(x) % int32(y)) },
	"__udivsi3": func(x, y uint64) uint64 { return x / y },
	"__umodsi3": func(x, y uint64) uint64 { return x % y },
	"__divdi3":  func(x, y uint64) uint64 { return uint64(int64(x) / int64(y)) },
	"__moddi3":  func(x, y uint64) uint64 { return uint64(int64(x) % int64(y)) },
	"__udivdi3": func(x, y uint64) uint64 { return x / y },
	"__umoddi3": func(x, y uint64) uint64 { return x % y },
}

func division(divide func(x, y uint64) uint64, long bool) opDetail {
	x := tileasm.Operand{Register: 0, Count: 1}
	y := tileasm.Operand{Register: 1, Count: 1}
	if long {
		x = firstLong
		y = secondLong
	}
	detail := pureRoutine(setOfOperands(x, y), setOfOperands(x), func(w *worker) *exception {
		if w.read(y) == 0 {
			return raise(BadOperand, "an integer division by zero")
		}
		w.write(x, divide(w.read(x), w.read(y)))
		return nil
	})
	detail.needs = setOfOperands(y)
	return detail
}
