package tile

import (
	"encoding/binary"
	"math"
	"math/bits"

	"example.com/gctools/tileasm"
)

// bitFunctions are the integer and bit instructions that have no case of their own in runFast.
var bitFunctions = map[string]function{
	"xnor":   func(_ *floatUnit, x, y uint64) uint64 { return ^(x ^ y) },
	"not":    func(_ *floatUnit, x, _ uint64) uint64 { return ^x },
	"not64":  func(_ *floatUnit, x, _ uint64) uint64 { return ^x },
	"and64":  func(_ *floatUnit, x, y uint64) uint64 { return x & y },
	"andc64": func(_ *floatUnit, x, y uint64) uint64 { return x &^ y },
	"or64":   func(_ *floatUnit, x, y uint64) uint64 { return x | y },
	"clz":    func(_ *floatUnit, x, _ uint64) uint64 { return uint64(bits.LeadingZeros32(uint32(x))) },
	"cms": func(_ *floatUnit, x, _ uint64) uint64 {
		return uint64(bits.LeadingZeros32(uint32(int32(x)^int32(x)>>31)) - 1)
	},
	"popc": func(_ *floatUnit, x, _ uint64) uint64 { return uint64(bits.OnesCount64(x)) },
	"abs": func(_ *floatUnit, x, _ uint64) uint64 {
		return uint64(max(int32(x), -int32(x)) & math.MaxInt32) // the most negative number gives 0
	},
	"bitrev8": func(_ *floatUnit, x, _ uint64) uint64 { return bits.ReverseBytes64(bits.Reverse64(x)) },

	"sort4x32lo": func(_ *floatUnit, x, y uint64) uint64 { return x&math.MaxUint32 | y<<32 },
	"sort4x32hi": func(_ *floatUnit, x, y uint64) uint64 { return x>>32 | y&^math.MaxUint32 },
	"roll32":     func(_ *floatUnit, x, y uint64) uint64 { return x>>32 | y<<32 },
}

// shuffles lists the source of each byte of the result, lowest first. 0 to 3 are the bytes of x, and 4 to 7 those
// of y.
var shuffles = map[string][4]uint8{
	"swap8": {1, 0, 3, 2}, "swap16": {2, 3, 0, 1}, "sort8": {0, 2, 1, 3},
	"sort4x16lo": {0, 1, 4, 5}, "sort4x16hi": {2, 3, 6, 7}, "roll16": {2, 3, 4, 5},
	"shuf8x8lo": {0, 4, 1, 5}, "shuf8x8hi": {2, 6, 3, 7},
	"sort8x8lo": {0, 2, 4, 6}, "sort8x8hi": {1, 3, 5, 7},
	"roll8r": {1, 2, 3, 4}, "roll8l": {3, 4, 5, 6},
}

func bitFunction(name string) function {
	if f, ok := bitFunctions[name]; ok {
		return f
	}
	picks, ok := shuffles[name]
	if !ok {
		panic("the interpreter does not implement the instruction " + name)
	}
	return func(_ *floatUnit, x, y uint64) uint64 {
		var bytes [8]byte
		binary.LittleEndian.PutUint64(bytes[:], x|y<<32)
		return uint64(bytes[picks[0]&7]) | uint64(bytes[picks[1]&7])<<8 |
			uint64(bytes[picks[2]&7])<<16 | uint64(bytes[picks[3]&7])<<24
	}
}

// broadcastHalf makes f take one half of its first source for both halves, if that operand is written :BL or :BU.
func broadcastHalf(broadcast tileasm.Broadcast, f function) function {
	if broadcast == tileasm.NoBroadcast {
		return f
	}
	shift := 0
	if broadcast == tileasm.BroadcastUpper {
		shift = 16
	}
	return func(unit *floatUnit, x, y uint64) uint64 {
		half := x >> shift & math.MaxUint16
		return f(unit, half|half<<16, y)
	}
}
