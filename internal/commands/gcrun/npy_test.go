package gcrun

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npy"

	"example.com/gctools/engine"
)

func npyFile(code, fortran, shape string, data ...byte) []byte {
	header := "{'descr': '" + code + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n"
	return slices.Concat([]byte("\x93NUMPY\x01\x00"), []byte{byte(len(header)), 0}, []byte(header), data)
}

var matrixStream = stream{engine.StreamInfo{Name: "S", Type: engine.Int16, Shape: []int{2, 3}, Bytes: 12}, 1}

func TestArraysAsNumPySavesThem(t *testing.T) {
	plain := engine.Bytes([]int16{1, 2, 3, 4, 5, 6})
	for name, c := range map[string]struct {
		file    []byte
		refusal string
	}{
		"plain":        {file: npyFile("<i2", "False", "(2, 3)", plain...)},
		"flat":         {file: npyFile("<i2", "False", "(6,)", plain...)},
		"batch of one": {file: npyFile("<i2", "False", "(1, 2, 3)", plain...)},
		"by columns":   {file: npyFile("<i2", "True", "(2, 3)", 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6, 0)},
		"big-endian":   {file: npyFile(">i2", "False", "(2, 3)", 0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6)},
		"version 3": {file: slices.Concat([]byte("\x93NUMPY\x03\x00\x3c\x00\x00\x00"),
			npyFile("<i2", "False", "(2, 3)", plain...)[10:])},
		"transposed": {npyFile("<i2", "False", "(3, 2)", plain...),
			"int16[3, 2]: 6 elements, 12 bytes; stream S takes int16[2, 3]"},
		"too few": {npyFile("<i2", "False", "(2,)", 1, 0, 2, 0),
			"2 elements, 4 bytes; stream S takes int16[2, 3]: 6 elements, 12"},
		"cut short":   {npyFile("<i2", "False", "(2, 3)", 1, 0), "promises 12 bytes of data, and it has 2"},
		"other type":  {npyFile("<f8", "False", "(2, 3)"), "holds float64"},
		"huge header": {[]byte("\x93NUMPY\x02\x00\xff\xff\xff\xff{"), "header is damaged"},
		"no line end": {[]byte("\x93NUMPY\x01\x00\x02\x00{}"), "header is damaged"},
	} {
		data, err := matrixStream.decode("x.npy", c.file)
		if c.refusal == "" && (err != nil || !bytes.Equal(data, plain)) ||
			c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%s: got %v, %v", name, data, err)
		}
	}
}

func TestTheLibraryReadsWhatWeWrite(t *testing.T) {
	want := []float32{1, 2, 3, 4, 5, -6}
	for _, shape := range [][]int{{6}, {2, 1, 3}} {
		header := npyHeader(engine.Float32, shape)
		reader, err := npy.NewReader(bytes.NewReader(slices.Concat(header, engine.Bytes(want))))
		if err != nil {
			t.Fatal(err)
		}
		var got []float32
		if err := reader.Read(&got); err != nil || !slices.Equal(got, want) ||
			!slices.Equal(reader.Header.Descr.Shape, shape) || len(header)%64 != 0 {
			t.Errorf("%q reads as %v of shape %v, %v", header, got, reader.Header.Descr.Shape, err)
		}
	}
}

func FuzzNPY(f *testing.F) {
	f.Add(npyFile("<i2", "True", "(2, 3)", make([]byte, 12)...))
	f.Fuzz(func(t *testing.T, file []byte) {
		if data, err := matrixStream.decode("x.npy", file); err == nil && len(data) != matrixStream.Bytes {
			t.Errorf("took %d bytes", len(data))
		}
	})
}
