package gcrun

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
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

func withHeader(version byte, header string) []byte {
	file := binary.LittleEndian.AppendUint32([]byte(npyMagic+string(rune(version))+"\x00"), uint32(len(header)))
	if version == 1 {
		file = file[:len(file)-2]
	}
	return append(file, header...)
}

// feed returns all that a stream is sent from a file on stdin.
func feed(s stream, file []byte) ([]byte, error) {
	in, err := s.open("-", bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	defer in.close()
	sent := make([]byte, s.totalBytes())
	return sent, in.send(sent)
}

func TestHeadersOfOtherWriters(t *testing.T) {
	want := engine.Bytes([]int16{1, 2, 3, 4, 5, 6})
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	space := func() string { return pick("", "", " ", "  ", "\t", "\n") }
	quoted := func(text string) string { return fmt.Sprintf(pick("'%s'", `"%s"`, "u'%s'"), text) }
	entry := func(key, value string) string {
		return space() + quoted(key) + space() + ":" + space() + value + space()
	}
	for range 2000 {
		entries := []string{
			entry("descr", quoted(pick("<i2", "=i2", "|i2", "i2", "int16", "<h", "short"))),
			entry("fortran_order", pick("False", "false", "0")),
			entry("shape", pick("(2, 3)", "(2,3,)", "( 2L, 3L )", "[2, 3]", "(6,)", "(6L,)", "(1, 2, 3, )")),
		}
		random.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
		header := "{" + strings.Join(entries, ",") + pick("", ",", ", ") + "}" + pick("", "\n", "   \n", "\n  ", "\x00\n")
		got, err := feed(matrixStream, append(withHeader(byte(1+random.IntN(3)), header), want...))
		if err != nil || !bytes.Equal(got, want) {
			t.Fatalf("%q: got %v, %v", header, got, err)
		}
	}
}

func TestAScalarHasOneElement(t *testing.T) {
	single := stream{engine.StreamInfo{Name: "S", Type: engine.Uint8, Shape: []int{1}, Bytes: 1}, 3}
	got, err := feed(single, npyFile("|u1", "True", "()", 7))
	if err != nil || !bytes.Equal(got, []byte{7, 7, 7}) {
		t.Errorf("got %v, %v", got, err)
	}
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
		"version 4":   {[]byte("\x93NUMPY\x04\x00\x02\x00\x00\x00{}"), "format 4.0"},
		"too long":    {npyFile("<i2", "False", "(6,)", make([]byte, 13)...), "and it has over 12"},
		"negative":    {npyFile("<i2", "False", "(-2, -3)", plain...), `shape is "(-2, -3)"`},
		"overflowing": {npyFile("<i2", "False", "(6, 4294967296, 4294967296)"), "stream S takes"},
		"no order":    {npyFile("<i2", "None", "(6,)", plain...), "not True or False"},
		"other key":   {npyFile("<i2", "False, 'x': 1", "(6,)", plain...), "its keys must be"},
		"records":     {withHeader(1, "{'descr': [('a', '<i2')], 'fortran_order': False, 'shape': (6,)}"), "records"},
	} {
		data, err := feed(matrixStream, c.file)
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
		if data, err := feed(matrixStream, file); err == nil && len(data) != matrixStream.Bytes {
			t.Errorf("took %d bytes", len(data))
		}
	})
}
