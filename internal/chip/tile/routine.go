package tile

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"

	"example.com/gctools/tileasm"
)

// routineAction returns what a runtime routine does between its entry and its return.
func routineAction(routine *tileasm.Op) action {
	act := routineBody(routine)
	return func(w *worker) *exception {
		exc := act(w)
		if exc != nil && exc.kind != StackOverflow {
			return raise(exc.kind, "in %s, %s", routine.Name, exc.detail)
		}
		return exc
	}
}

func routineBody(routine *tileasm.Op) action {
	if routine.AccessBits > 0 {
		return storeRoutine(routine)
	}
	if routine.FloatBits > 0 {
		return mathRoutine(routine)
	}
	name := routine.Name
	switch name {
	case tileasm.StackOverflow:
		return func(w *worker) *exception { return stackOverflow(w.tile.program.stackBytes) }
	case "abort", "__assert_fail", "__cxa_pure_virtual":
		return func(*worker) *exception { return raise(Trap, "the codelet aborted") }
	case "memset", "memcpy", "memmove", "memcmp":
		return blockRoutine(name)
	case "__extendsfdf2", "__fixsfdi", "__fixunssfdi":
		// These widen the float32 in $a0 to a double. The __fix routines then convert it as their double versions do.
		convert := longRoutines[strings.Replace(name, "sfdi", "dfdi", 1)]
		return func(w *worker) *exception {
			x := math.Float64bits(w.float(a0))
			if convert != nil {
				x = convert(x, 0)
			}
			w.write(firstLong, x)
			return nil
		}
	}
	if act, ok := pointerRoutines[name]; ok {
		return act
	}
	if act, ok := printRoutines[name]; ok {
		return act
	}
	if divide, ok := divisions[name]; ok {
		return division(divide, strings.HasSuffix(name, "di3"))
	}
	if convert, ok := toSingle[name]; ok {
		return func(w *worker) *exception {
			w.r[a0] = uint32(w.round(singleFormat, convert(w.read(firstLong))))
			return w.commitFlags()
		}
	}
	if compute, ok := mixedRoutines[name]; ok {
		return func(w *worker) *exception {
			result := compute(w.float(a0), w.float(a0+1), w.float(a0+2), int(int32(w.r[0])))
			w.r[a0] = uint32(w.round(singleFormat, result))
			return w.commitFlags()
		}
	}
	if round, ok := toLong[name]; ok {
		return func(w *worker) *exception {
			w.r[0] = uint32(w.saturate(round(w.float(a0)), math.MinInt32, math.MaxInt32))
			return w.commitFlags()
		}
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
		address := w.r[0]
		if exc := w.checkAddress(access{address: address, bytes: uint32(size), isStore: true}, alignment); exc != nil {
			return exc
		}
		var word [4]byte
		binary.LittleEndian.PutUint32(word[:], w.r[register])
		return w.storeBytes(address, word[:size])
	}
}

// blockRoutine is one of C's mem functions: $m0 and $m1 are its first two arguments, and $m2 the size.
func blockRoutine(name string) action {
	return func(w *worker) *exception {
		to := w.r[0]
		from := w.r[1]
		size := w.r[2]
		if err := w.tile.check(to, uint64(size)); err != nil {
			return badAddress(err)
		}
		data := make([]byte, size)
		issues := int64(size+3) / 4
		if name == "memset" {
			for i := range data {
				data[i] = byte(from)
			}
		} else {
			if exc := w.loadBytes(from, data); exc != nil {
				return exc
			}
			issues *= 2 // each word is also loaded
		}
		w.addIssues(issues)
		if name != "memcmp" {
			return w.storeBytes(to, data)
		}
		other := make([]byte, size)
		if exc := w.loadBytes(to, other); exc != nil {
			return exc
		}
		w.r[0] = uint32(bytes.Compare(other, data))
		return nil
	}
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

func division(divide func(x, y uint64) uint64, long bool) action {
	x := tileasm.Operand{Register: 0, Count: 1}
	y := tileasm.Operand{Register: 1, Count: 1}
	if long {
		x = firstLong
		y = secondLong
	}
	return func(w *worker) *exception {
		if w.read(y) == 0 {
			return raise(BadOperand, "an integer division by zero")
		}
		w.write(x, divide(w.read(x), w.read(y)))
		return nil
	}
}
