package tile

import (
	"encoding/binary"
	"math"
)

// pointerRoutines are the C functions that read a string or return a value through a pointer.
var pointerRoutines = map[string]opDetail{
	"strlen": memoryRoutine(setOf(0), setOf(0), func(w *worker) *exception {
		text, exc := w.loadString(w.r[0], noLimit)
		if exc != nil {
			return exc
		}
		w.r[0] = uint32(len(text))
		return nil
	}),
	"sincosf": memoryRoutine(setOf(0, 1, a0), 0, func(w *worker) *exception {
		sin := w.round(singleFormat, math.Sin(w.float(a0)))
		cos := w.round(singleFormat, math.Cos(w.float(a0)))
		if exc := w.storeWord(0, uint32(sin)); exc != nil {
			return exc
		}
		return w.storeWord(1, uint32(cos))
	}),
	"frexpf": memoryRoutine(setOf(0, a0), setOf(a0), func(w *worker) *exception {
		fraction, exponent := math.Frexp(w.float(a0))
		return w.returnFraction(fraction, uint32(exponent))
	}),
	"modff": memoryRoutine(setOf(0, a0), setOf(a0), func(w *worker) *exception {
		x := w.float(a0)
		whole, fraction := math.Modf(x)
		if math.IsInf(x, 0) { // Go gives a NaN
			fraction = math.Copysign(0, x)
		}
		return w.returnFraction(fraction, uint32(w.round(singleFormat, whole)))
	}),
}

// returnFraction returns a fraction in $a0, and stores the rest of the number at the address in $m0.
func (w *worker) returnFraction(fraction float64, rest uint32) *exception {
	if exc := w.storeWord(0, rest); exc != nil {
		return exc
	}
	w.r[a0] = uint32(w.round(singleFormat, fraction))
	return nil
}

// loadAligned fills data, whose size is a power of two, with the checks of a load instruction.
func (w *worker) loadAligned(address uint32, data []byte) *exception {
	a := access{address: address, bytes: uint32(len(data)), pointer: address}
	if exc := w.checkAddress(a, a.bytes); exc != nil {
		return exc
	}
	return w.loadBytes(a, data)
}

// storeWord stores at the address in a register, with the checks of a store instruction.
func (w *worker) storeWord(register uint8, value uint32) *exception {
	if exc := w.checkAddress(w.accessThrough(register, 4, true), 4); exc != nil {
		return exc
	}
	return w.storeBytes(register, binary.LittleEndian.AppendUint32(nil, value), func(uint32) shadow { return shadow{} })
}

// issuesPerCharacter is an estimate for a loop that loads a byte and tests it.
const issuesPerCharacter = 2

// noLimit makes loadString read up to the string's end.
const noLimit = math.MaxInt

// loadString returns the C string at an address, or its first limit bytes.
func (w *worker) loadString(address uint32, limit int) (string, *exception) {
	var text []byte
	var next [1]byte
	for len(text) < limit {
		if exc := w.loadAligned(address+uint32(len(text)), next[:]); exc != nil {
			return "", exc
		}
		if next[0] == 0 {
			break
		}
		text = append(text, next[0])
	}
	w.addIssues(issuesPerCharacter * int64(len(text)))
	return string(text), nil
}

// addIssues adds the part of a routine's cost that depends on its arguments.
func (w *worker) addIssues(issues int64) {
	w.clock += issues
	if w.profile != nil {
		w.profile.extraIssues[w.pc] += issues
	}
}
