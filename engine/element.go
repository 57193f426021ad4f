package engine

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/x448/float16"
)

// Type is the type of a tensor's elements. In tile memory and on streams they are little-endian.
type Type string

const (
	Float32 Type = "float32"
	Float16 Type = "float16"
	Int32   Type = "int32"
	Uint32  Type = "uint32"
	Int16   Type = "int16"
	Uint16  Type = "uint16"
	Int8    Type = "int8"
	Uint8   Type = "uint8"
)

var types = []Type{Float32, Float16, Int32, Uint32, Int16, Uint16, Int8, Uint8}

// Element is the Go type of each Type.
type Element interface {
	float32 | float16.Float16 | int32 | uint32 | int16 | uint16 | int8 | uint8
}

// Bytes returns the memory of a slice, not a copy, for Engine.ConnectStream. Every host of an IPU is little-endian.
func Bytes[T Element](elements []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(elements))), len(elements)*int(unsafe.Sizeof(element)))
}

// Size is the number of bytes in one element, or 0 for an unknown type.
func (t Type) Size() int {
	switch t {
	case Float32, Int32, Uint32:
		return 4
	case Float16, Int16, Uint16:
		return 2
	case Int8, Uint8:
		return 1
	}
	return 0
}

// Float says whether the type is floating-point.
func (t Type) Float() bool { return t == Float32 || t == Float16 }

// Signed says whether the type is an integer with a sign.
func (t Type) Signed() bool { return t == Int32 || t == Int16 || t == Int8 }

func (t Type) check() error {
	if slices.Contains(types, t) {
		return nil
	}
	names := make([]string, len(types))
	for i, known := range types {
		names[i] = string(known)
	}
	return fmt.Errorf("unknown type %.60q; the types are %s", string(t), strings.Join(names, ", "))
}

// Scalar is one element.
type Scalar struct {
	Type Type   `json:"type"`
	Bits uint32 `json:"bits"`
}

// Scalar converts a number. It rounds to the nearest float, and refuses what the type cannot hold.
func (t Type) Scalar(number float64) (Scalar, error) {
	scalar := Scalar{Type: t}
	switch t {
	case Float32:
		scalar.Bits = math.Float32bits(float32(number))
	case Float16:
		scalar.Bits = uint32(float16.Fromfloat32(roundToOdd(number)).Bits())
	default:
		lowest := int64(0)
		highest := int64(1)<<(8*t.Size()) - 1
		if t.Signed() {
			lowest = -highest/2 - 1
			highest /= 2
		}
		if number != math.Trunc(number) || number < float64(lowest) || number > float64(highest) {
			return Scalar{}, fmt.Errorf("%s holds whole numbers from %d to %d, not %s",
				t, lowest, highest, strconv.FormatFloat(number, 'f', -1, 64))
		}
		scalar.Bits = uint32(int64(number) & (1<<(8*t.Size()) - 1))
	}
	if math.IsInf(scalar.Number(), 0) && !math.IsInf(number, 0) {
		return Scalar{}, fmt.Errorf("%g is too large for %s", number, t)
	}
	return scalar, nil
}

// roundToOdd converts to float32 in such a way that a further rounding to float16 gives the same result as rounding the
// original number directly.
func roundToOdd(number float64) float32 {
	narrow := float32(number)
	if float64(narrow) != number && math.Float32bits(narrow)&1 == 0 {
		return math.Nextafter32(narrow, float32(math.Copysign(math.Inf(1), number-float64(narrow))))
	}
	return narrow
}

// Decode returns the element at the start of data.
func (t Type) Decode(data []byte) Scalar {
	var word [4]byte
	copy(word[:], data[:t.Size()])
	return Scalar{Type: t, Bits: binary.LittleEndian.Uint32(word[:])}
}

func scalarOf[T Element](value T) Scalar {
	t := Float16
	if _, half := any(value).(float16.Float16); !half {
		t = Type(fmt.Sprintf("%T", value))
	}
	return t.Decode(Bytes([]T{value}))
}

// Append adds the element's bytes to data.
func (s Scalar) Append(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, s.Bits)[:len(data)+s.Type.Size()]
}

// Number is the element's value, exactly.
func (s Scalar) Number() float64 {
	switch {
	case s.Type == Float32:
		return float64(math.Float32frombits(s.Bits))
	case s.Type == Float16:
		return float64(float16.Frombits(uint16(s.Bits)).Float32())
	case s.Type.Signed():
		unused := 32 - 8*s.Type.Size()
		return float64(int32(s.Bits<<unused) >> unused)
	}
	return float64(s.Bits)
}

// String is the shortest text that reads back as the same float32, or the whole number.
func (s Scalar) String() string {
	if !s.Type.Float() {
		return strconv.FormatInt(int64(s.Number()), 10)
	}
	if size := math.Abs(s.Number()); size >= 1e-4 && size < 1e16 {
		return strconv.FormatFloat(s.Number(), 'f', -1, 32)
	}
	return strconv.FormatFloat(s.Number(), 'g', -1, 32)
}
