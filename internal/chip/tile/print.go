package tile

import (
	"encoding/binary"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/tileasm"
)

// printRoutines are the functions of stdio.h. The compiler turns the simplest calls of printf into the other two.
var printRoutines = map[string]opDetail{
	"printf": memoryRoutine(setOf(uint8(tileasm.StackPointer)), setOf(0), printf),
	"puts": memoryRoutine(setOf(0), setOf(0), func(w *worker) *exception {
		text, exc := w.loadString(w.r[0], noLimit)
		if exc != nil {
			return exc
		}
		w.r[0] = w.print(text + "\n")
		return nil
	}),
	"putchar": memoryRoutine(setOf(0), setOf(0), func(w *worker) *exception {
		character := byte(w.r[0])
		w.print(string([]byte{character}))
		w.r[0] = uint32(character)
		return nil
	}),
}

// print adds text to the tile's output, and returns its length.
func (w *worker) print(text string) uint32 {
	if w.tile.output == nil {
		w.tile.output = new(ipuchip.Output)
	}
	w.tile.output.Add(w.id, text)
	w.addIssues(issuesPerCharacter * int64(len(text)))
	return uint32(len(text))
}

// arguments reads the arguments of a variadic function. All of them, even the named ones, are on the stack from $sp
// upward. Each takes one word, or two for a double or a long long, with no padding. After a fault, reads give zeros.
type arguments struct {
	worker *worker
	next   uint32
	fault  *exception
}

func (w *worker) variadicArguments() *arguments {
	return &arguments{worker: w, next: w.r[tileasm.StackPointer]}
}

func (a *arguments) word() uint32 {
	var data [4]byte
	if a.fault == nil {
		a.fault = a.worker.loadAligned(a.next, data[:])
	}
	a.next += 4
	return binary.LittleEndian.Uint32(data[:])
}

func (a *arguments) long() uint64 {
	low := a.word()
	high := a.word()
	return join(low, high)
}

// text returns at most limit bytes of the string that the next argument points to.
func (a *arguments) text(limit int) (text string) {
	address := a.word()
	if a.fault == nil {
		text, a.fault = a.worker.loadString(address, limit)
	}
	return text
}
