package engine_test

import (
	"bytes"
	"math"
	"testing"

	"github.com/x448/float16"

	"example.com/gctools/engine"
)

func TestScalars(t *testing.T) {
	for _, c := range []struct {
		field  engine.Field
		number float64
		bytes  []byte
		text   string
	}{
		{engine.Value(float32(0.1)), 0.1, []byte{0xcd, 0xcc, 0xcc, 0x3d}, "0.1"},
		{engine.Value(float32(2e6)), 2e6, []byte{0x00, 0x24, 0xf4, 0x49}, "2000000"},
		{engine.Value(float16.Fromfloat32(-2)), -2, []byte{0x00, 0xc0}, "-2"},
		{engine.Value(float16.Frombits(0x3c01)), 1 + 0x1p-11 + 0x1p-40, []byte{0x01, 0x3c}, "1.0009766"},
		{engine.Value(float16.Frombits(0x7bff)), 65519.999, []byte{0xff, 0x7b}, "65504"},
		{engine.Value(float16.Inf(1)), math.Inf(1), []byte{0x00, 0x7c}, "+Inf"},
		{engine.Value(int32(math.MinInt32)), math.MinInt32, []byte{0, 0, 0, 0x80}, "-2147483648"},
		{engine.Value(uint32(math.MaxUint32)), math.MaxUint32, []byte{0xff, 0xff, 0xff, 0xff}, "4294967295"},
		{engine.Value(int16(-2)), -2, []byte{0xfe, 0xff}, "-2"},
		{engine.Value(uint16(65535)), 65535, []byte{0xff, 0xff}, "65535"},
		{engine.Value(int8(-128)), -128, []byte{0x80}, "-128"},
		{engine.Value(uint8(200)), 200, []byte{200}, "200"},
	} {
		value := *c.field.Value
		converted, err := value.Type.Scalar(c.number)
		if err != nil || converted != value || value.Type.Decode(c.bytes) != value ||
			!bytes.Equal(value.Append(nil), c.bytes) || value.String() != c.text {
			t.Errorf("%#v is %s in bytes % x, and %g converts to %#v, %v",
				value, value, value.Append(nil), c.number, converted, err)
		}
	}
}
