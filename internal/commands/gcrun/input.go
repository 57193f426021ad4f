package gcrun

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"example.com/gctools/engine"
	"example.com/gctools/engine/profile"
	"example.com/gctools/internal/userfile"
)

// stream is a stream of the executable, and how many transfers this run makes on it.
type stream struct {
	engine.StreamInfo
	transfers int64
}

func (s stream) elements() int { return s.Bytes / s.Type.Size() }

// totalShape is the shape of all the run's transfers together.
func (s stream) totalShape() []int {
	if s.transfers <= 1 {
		return s.Shape
	}
	return append([]int{int(s.transfers)}, s.Shape...)
}

// totalBytes is the size of all the run's transfers together, up to the limit of byteCount.
func (s stream) totalBytes() int64 { return byteCount(s.totalShape(), s.Type) }

// byteCount is the size of an array. It stops at 2^62, so that it cannot overflow.
func byteCount(shape []int, t engine.Type) int64 {
	size := float64(t.Size())
	for _, length := range shape {
		size = min(size*float64(length), 1<<62)
	}
	return int64(size)
}

// acceptsSize reports whether an input may have this size. It must hold either one transfer, which is then sent every
// time, or all the transfers of the run.
func (s stream) acceptsSize(size int64) bool {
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

// input feeds a stream, a block at a time. After the last block it starts again.
type input struct {
	array
	block  []byte
	unsent []byte // the part of block that has not been sent
	offset int64  // of the next block

	// A large file is read directly during the run. Any other input is first copied to spool.
	file        *os.File
	infoAtStart os.FileInfo // of file, to detect changes during the run
	spool       userfile.Spool
}

// fill returns an input in which every element is the number.
func (s stream) fill(text string) (*input, error) {
	number, err := userfile.ParseFloat(text)
	if err != nil {
		return nil, err
	}
	value, err := s.Type.Scalar(number)
	if err != nil {
		return nil, err
	}
	run := bytes.Repeat(value.Append(nil), 4096)
	return &input{array: array{data: io.NewSectionReader(bytes.NewReader(run), 0, int64(len(run)))}}, nil
}

// open checks a file, which for "-" is stdin, and returns the input that feeds the stream from it.
func (s stream) open(path string, stdin io.Reader) (*input, error) {
	in := new(input)
	err := in.open(s, path, stdin)
	if err == nil {
		return in, nil
	}
	in.close()
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		err = pathErr.Err
	}
	return nil, &userfile.Error{Path: path, Err: err}
}

func (in *input) open(s stream, path string, source io.Reader) error {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		source = file
	}
	in.file, _ = source.(*os.File)
	in.elementSize = s.Type.Size()

	buffered := bufio.NewReader(source)
	start, err := buffered.Peek(len(npyMagic))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case string(start) == npyMagic:
		return in.openNPY(s, buffered)
	case hasExtension(path, ".npy"):
		return errors.New("it does not start as a .npy file does; save it with numpy.save")
	}
	size, err := in.useRemainder(buffered, s.totalBytes())
	if err != nil {
		return err
	}
	if !s.acceptsSize(in.data.Size()) {
		return fmt.Errorf("it has %s bytes, and %s; a file that is not .npy must hold just the elements, little-endian",
			size, s.describeSize())
	}
	return nil
}

func (in *input) openNPY(s stream, source *bufio.Reader) error {
	layout, err := readNPYHeader(source)
	if err != nil {
		return err
	}
	if layout.typeName() != string(s.Type) {
		return fmt.Errorf("it holds %.40s, and the stream carries %s; save it with array.astype(%[2]q)",
			layout.typeName(), s.Type)
	}
	// Flat data fits any shape, but a matrix with its sides swapped is a mistake.
	fileShape := squeeze(layout.shape)
	fits := len(fileShape) < 2 || len(squeeze(s.totalShape())) < 2 ||
		slices.Equal(fileShape, squeeze(s.Shape)) || slices.Equal(fileShape, squeeze(s.totalShape()))
	declaredBytes := byteCount(layout.shape, s.Type)
	if !fits || !s.acceptsSize(declaredBytes) {
		return fmt.Errorf("it holds %s: %d elements, %d bytes; %s",
			profile.Elements(s.Type, layout.shape), declaredBytes/int64(s.Type.Size()), declaredBytes, s.describeSize())
	}
	size, err := in.useRemainder(source, declaredBytes)
	if err != nil {
		return err
	}
	if in.data.Size() != declaredBytes {
		return fmt.Errorf("its header promises %d bytes of data, and it has %s", declaredBytes, size)
	}
	in.bigEndian = strings.HasPrefix(layout.descr, ">")
	if layout.fortranOrder && len(fileShape) > 1 {
		in.columnShape = fileShape
	}
	return nil
}

// useRemainder makes the rest of the source the input's data, and returns its size for a message. It reads at most one
// byte more than limit, so that a wrong file of any size is refused quickly.
func (in *input) useRemainder(source *bufio.Reader, limit int64) (size string, err error) {
	info, err := in.file.Stat() // fails if the source is not a file
	if err == nil && info.Mode().IsRegular() {
		position, err := in.file.Seek(0, io.SeekCurrent)
		if err != nil {
			return "", err
		}
		position -= int64(source.Buffered())
		rest := info.Size() - position
		if rest > min(limit, blockBytes) {
			in.infoAtStart = info
			in.data = io.NewSectionReader(in.file, position, rest)
			return fmt.Sprint(rest), nil
		}
		in.spool.Reserve(rest)
	}
	copied, err := io.Copy(&in.spool, io.LimitReader(source, limit+1))
	in.data = in.spool.Reader()
	if copied > limit {
		return fmt.Sprint("over ", limit), err
	}
	return fmt.Sprint(copied), err
}

// send fills in the next transfer.
func (in *input) send(transfer []byte) error {
	for len(transfer) > 0 {
		if len(in.unsent) == 0 {
			if err := in.nextBlock(); err != nil {
				return err
			}
		}
		copied := copy(transfer, in.unsent)
		transfer = transfer[copied:]
		in.unsent = in.unsent[copied:]
	}
	return nil
}

func (in *input) nextBlock() error {
	if int64(len(in.block)) < in.data.Size() {
		block, err := in.readBlock(in.block, in.offset, blockBytes)
		if in.changed() {
			return fmt.Errorf("%s has changed since the run started; run again when it is complete", in.file.Name())
		}
		if err != nil {
			return err
		}
		in.block = block
		in.offset = (in.offset + int64(len(block))) % in.data.Size()
	}
	in.unsent = in.block
	return nil
}

// changed reports whether a file that is read directly has been modified since the run started.
func (in *input) changed() bool {
	if in.infoAtStart == nil {
		return false
	}
	now, err := in.file.Stat()
	return err != nil || now.Size() != in.infoAtStart.Size() || !now.ModTime().Equal(in.infoAtStart.ModTime())
}

func (in *input) close() {
	_ = in.spool.Close()
	if in.file != nil && in.file != os.Stdin {
		_ = in.file.Close()
	}
}

// squeeze leaves out the dimensions of length 1.
func squeeze(shape []int) []int {
	return slices.DeleteFunc(slices.Clone(shape), func(length int) bool { return length == 1 })
}
