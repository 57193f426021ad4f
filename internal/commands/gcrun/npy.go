package gcrun

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"example.com/gctools/engine"
)

// maxNPYHeader is far more than NumPy writes, or reads by default.
const maxNPYHeader = 64 << 10

// array is the content of a .npy file, little-endian and with its last index changing fastest.
type array struct {
	shape []int
	data  []byte
}

// numpyCode is how a .npy header names a type, after the sign of its byte order.
func numpyCode(t engine.Type) string { return fmt.Sprintf("%c%d", t[0], t.Size()) }

// readNPY reads a file of elements of one type. It may change the file's bytes, and keep them.
func readNPY(file []byte, want engine.Type) (array, error) {
	header, data, err := readNPYHeader(file)
	if err != nil {
		return array{}, err
	}
	code, shape := strings.Trim(header.Descr.Type, `'"`), header.Descr.Shape
	if strings.TrimLeft(code, "<>|=") != numpyCode(want) {
		return array{}, fmt.Errorf("it holds %s, and the stream carries %s; save it with array.astype(%[2]q)",
			describeCode(code), want)
	}
	size := float64(want.Size()) // which cannot overflow
	for _, length := range shape {
		size *= float64(max(length, 0))
	}
	if size != float64(len(data)) {
		return array{}, fmt.Errorf("its header promises %.0f bytes of data, and it has %d", size, len(data))
	}
	if code[0] == '>' {
		for element := range slices.Chunk(data, want.Size()) {
			slices.Reverse(element)
		}
	}
	if header.Descr.Fortran { // as NumPy saves a transposed array
		data = fromColumnOrder(data, shape, want.Size())
	}
	return array{shape, data}, nil
}

func readNPYHeader(file []byte) (header npy.Header, data []byte, err error) {
	damaged := errors.New("its .npy header is damaged; save it again with numpy.save")
	// The library trusts the header: it allocates the length that a long one states, and panics on a malformed one.
	if len(file) < 12 || file[6] > 1 && binary.LittleEndian.Uint32(file[8:]) > maxNPYHeader {
		return header, nil, damaged
	}
	file[6] = min(file[6], 2) // version 3, which the library refuses, only allows UTF-8 in the header
	defer func() {
		if recover() != nil {
			err = damaged
		}
	}()
	source := bytes.NewReader(file)
	reader, err := npy.NewReader(source)
	if err != nil {
		return header, nil, damaged
	}
	return reader.Header, file[len(file)-source.Len():], nil
}

func describeCode(code string) string {
	var kind rune
	var size int
	if _, err := fmt.Sscanf(strings.TrimLeft(code, "<>|="), "%c%d", &kind, &size); err == nil {
		if name, known := map[rune]string{'f': "float", 'i': "int", 'u': "uint", 'c': "complex"}[kind]; known {
			return fmt.Sprintf("%s%d", name, 8*size)
		}
	}
	return fmt.Sprintf("%.40q", code)
}

func fromColumnOrder(data []byte, shape []int, size int) []byte {
	ordered := make([]byte, len(data))
	for from := 0; from < len(data); from += size {
		to, rest := 0, from/size
		for _, length := range shape {
			to, rest = to*length+rest%length, rest/length
		}
		copy(ordered[to*size:], data[from:from+size])
	}
	return ordered
}

// npyHeader is what precedes the elements in a .npy file. The library writes only whole Go values of a shape that
// is known at compile time, and an output is written a transfer at a time.
func npyHeader(t engine.Type, shape []int) []byte {
	lengths := strings.Trim(strings.ReplaceAll(fmt.Sprint(shape), " ", ", "), "[]")
	if len(shape) == 1 {
		lengths += ","
	}
	text := fmt.Sprintf("{'descr': '<%s', 'fortran_order': False, 'shape': (%s), }", numpyCode(t), lengths)
	start := append(npy.Magic[:], 1, 0)
	text += strings.Repeat(" ", -(len(start)+2+len(text)+1)&63) + "\n" // the data starts at a multiple of 64
	return append(binary.LittleEndian.AppendUint16(start, uint16(len(text))), text...)
}
