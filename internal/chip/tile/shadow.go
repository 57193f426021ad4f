package tile

import (
	"cmp"
	"fmt"
	"math"
	"sync"

	"example.com/gctools/tileasm"
)

// A shadow is what a tracker knows about a register or a word of memory. The zero value is a plain, defined number.
type shadow struct {
	undefined uint32 // the bits that would hold leftovers on a chip
	// base is the Base of the region that it points into, 0 if it is no pointer, or unknownBase.
	base    uint32
	origins *origin
}

// unknownBase marks a value that was computed from pointers, in a way that does not tell which one it belongs to.
const unknownBase = math.MaxUint32

func isKnown(base uint32) bool { return base != 0 && base != unknownBase }

// An origin is a place where an undefined value began. It heads a list of the value's origins, which is never changed.
type origin struct {
	at      *tileasm.Placed // the instruction that read it, or nil if none has yet
	what    func() string   // what was read, such as "$m5, which nothing had set"
	earlier *origin
}

// maxOrigins is how many origins of a value are kept.
const maxOrigins = 3

// with returns the list with more origins, but no instruction twice. Either list may be nil.
func (o *origin) with(more *origin) *origin {
	if o == nil || more == nil || o == more {
		return cmp.Or(o, more)
	}
	merged := o.with(more.earlier)
	count := 0
	for known := merged; known != nil; known = known.earlier {
		count++
		if known.at == more.at || count == maxOrigins {
			return merged
		}
	}
	return &origin{at: more.at, what: more.what, earlier: merged}
}

// readBy notes the first instruction that has read an unset register.
func (o *origin) readBy(in *tileasm.Placed) *origin {
	if o == nil {
		return nil
	}
	earlier := o.earlier.readBy(in)
	if o.at != nil && earlier == o.earlier {
		return o
	}
	return &origin{at: cmp.Or(o.at, in), what: o.what, earlier: earlier}
}

// sentences says where the value came from. readBy must have been called.
func (o *origin) sentences() []string {
	if o == nil {
		return nil
	}
	return append(o.earlier.sentences(), fmt.Sprintf("The value comes from %s: it reads %s.", o.at.Source(), o.what()))
}

// only keeps the undefined bits that are in a mask.
func (s shadow) only(mask uint32) shadow {
	if s.undefined&mask == 0 {
		return shadow{}
	}
	return shadow{undefined: s.undefined & mask, origins: s.origins}
}

// or returns the shadow of a value that has the undefined bits of both.
func (s shadow) or(other shadow) shadow {
	return shadow{undefined: s.undefined | other.undefined, origins: s.origins.with(other.origins)}
}

// byteAt returns the shadow of one byte, in its low bits.
func (s shadow) byteAt(i uint32) shadow {
	s.undefined >>= 8 * i
	return s.only(0xff)
}

// unsetRegisters returns the shadow that each register has when a vertex starts.
var unsetRegisters = sync.OnceValue(func() *[registerCount]shadow {
	shadows := new([registerCount]shadow)
	for register := range shadows {
		what := func() string {
			if register >= firstAccumulator {
				return "the accumulators, which nothing had cleared"
			}
			return registerName(uint8(register)) + ", which nothing had set"
		}
		shadows[register] = shadow{undefined: math.MaxUint32, origins: &origin{what: what}}
	}
	return shadows
})
