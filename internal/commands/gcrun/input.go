package gcrun

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"example.com/gctools/engine"
	"example.com/gctools/engine/profile"
	"example.com/gctools/userfile"
)

// stream is a stream of the executable, and how many transfers this run makes on it.
type stream struct {
	engine.StreamInfo
	transfers int64
}

func (s stream) elements() int { return s.Bytes / s.Type.Size() }

// allShape is the shape of all the run's transfers together.
func (s stream) allShape() []int {
	if s.transfers <= 1 {
		return s.Shape
	}
	return append([]int{int(s.transfers)}, s.Shape...)
}

// takes says whether that many bytes are one transfer, to be used each time, or one for each time.
func (s stream) takes(size int64) bool {
	count := size / int64(s.Bytes)
	return size%int64(s.Bytes) == 0 && (count == 1 || count == s.transfers && count > 0)
}

func (s stream) describeSize() string {
	text := fmt.Sprintf("stream %s takes %s: %d elements, %d bytes",
		s.Name, profile.Elements(s.Type, s.Shape), s.elements(), s.Bytes)
	if s.transfers > 1 {
		text += fmt.Sprintf(", or that for each of its %d transfers", s.transfers)
	}
	return text
}

func (s stream) rawMismatch(size int64) error {
	return fmt.Errorf("it has %d bytes, and %s; a file that is not .npy must hold just the elements, little-endian",
		size, s.describeSize())
}

// fill returns one transfer in which every element is the number.
func (s stream) fill(text string) ([]byte, error) {
	text = strings.TrimSpace(text)
	number, err := strconv.ParseFloat(text, 64)
	if whole, wholeErr := strconv.ParseInt(text, 0, 64); err != nil && wholeErr == nil { // such as 0xff
		number, err = float64(whole), nil
	}
	if err != nil {
		return nil, fmt.Errorf("%.40q is not a number", text)
	}
	value, err := s.Type.Scalar(number)
	return bytes.Repeat(value.Append(nil), s.elements()), err
}

// read returns the transfers in a file, which for "-" is stdin.
func (s stream) read(path string, stdin io.Reader) ([]byte, error) {
	data, err := s.readFile(path, stdin)
	if err == nil {
		data, err = s.decode(path, data)
	}
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, &userfile.Error{Path: path, Err: err}
	}
	return data, nil
}

// readFile reads no more than could be right, so that a wrong file of any size is refused quickly.
func (s stream) readFile(path string, source io.Reader) ([]byte, error) {
	const largestElement = 8 // so that a .npy file of float64 is read, and refused for its type
	limit := int64(min(float64(max(s.transfers, 1))*float64(s.elements())*largestElement+maxNPYHeader, 1<<62))
	var content bytes.Buffer
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.Size() > limit {
			return nil, fmt.Errorf("it has %d bytes, and %s", info.Size(), s.describeSize())
		} else if err == nil {
			content.Grow(int(info.Size()) + bytes.MinRead)
		}
		source = file
	}
	size, err := content.ReadFrom(io.LimitReader(source, limit+1))
	if size > limit {
		return nil, fmt.Errorf("it has over %d bytes, and %s", limit, s.describeSize())
	}
	return content.Bytes(), err
}

func (s stream) decode(path string, file []byte) ([]byte, error) {
	if !bytes.HasPrefix(file, npy.Magic[:]) {
		if hasExtension(path, ".npy") {
			return nil, errors.New("it does not start as a .npy file does; save it with numpy.save")
		}
		if !s.takes(int64(len(file))) {
			return nil, s.rawMismatch(int64(len(file)))
		}
		return file, nil
	}
	content, err := readNPY(file, s.Type)
	if err != nil {
		return nil, err
	}
	// Flat data fits any shape, but a matrix with its sides swapped is a mistake.
	have := squeeze(content.shape)
	fits := len(have) < 2 || len(squeeze(s.allShape())) < 2 ||
		slices.Equal(have, squeeze(s.Shape)) || slices.Equal(have, squeeze(s.allShape()))
	if !fits || !s.takes(int64(len(content.data))) {
		return nil, fmt.Errorf("it holds %s: %d elements, %d bytes; %s",
			profile.Elements(s.Type, content.shape), len(content.data)/s.Type.Size(), len(content.data), s.describeSize())
	}
	return content.data, nil
}

// squeeze leaves out the dimensions of length 1.
func squeeze(shape []int) []int {
	return slices.DeleteFunc(slices.Clone(shape), func(length int) bool { return length == 1 })
}
