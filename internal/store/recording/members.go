package recording

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"

	"example.com/gctools/internal/linelog"
	"example.com/gctools/telemetry"
)

// memberStart is how a gzip member with no name and no time begins.
var memberStart = []byte("\x1f\x8b\x08\x00\x00\x00\x00\x00")

var errTooLong = errors.New("the line is too long")

// A memberReader reads the lines of a compressed recording. After damage it continues at the next memberStart.
type memberReader struct {
	section *io.SectionReader // of the whole file
	input   *bufio.Reader
	unzip   gzip.Reader
	text    bytes.Buffer
	damaged int
	err     error
}

func newMemberReader(file io.ReaderAt, offset, size int64) *memberReader {
	r := &memberReader{section: io.NewSectionReader(file, 0, size)}
	r.input = bufio.NewReaderSize(r.section, 32<<10)
	r.seek(offset)
	return r
}

func (r *memberReader) Damaged() int { return r.damaged }
func (r *memberReader) Err() error   { return r.err }

func (r *memberReader) Next(accept func(line []byte) bool) (linelog.Span, bool) {
	for r.err == nil && r.offset() < r.section.Size() {
		start := r.offset()
		text, err := r.member()
		if isReadError(err) {
			r.err = err
			break
		}
		if err != nil {
			r.damaged++
			r.seek(start + 1) // the damage may have led the decompressor into the next member
			if !r.skipToMember() {
				break
			}
			continue
		}
		line := linelog.Trim(text)
		if len(line) == 0 {
			continue
		}
		if accept(line) {
			return linelog.Span{Start: start, End: r.offset()}, true
		}
		r.damaged++
	}
	return linelog.Span{}, false
}

func isReadError(err error) bool {
	_, ok := errors.AsType[*fs.PathError](err)
	return ok
}

// member returns the text of the next member. With an error, it returns the text as far as it could be read.
func (r *memberReader) member() ([]byte, error) {
	if err := r.unzip.Reset(r.input); err != nil {
		return nil, err
	}
	r.unzip.Multistream(false)
	r.text.Reset()
	const longest = telemetry.MaxDocument + len("\r\n")
	n, err := r.text.ReadFrom(io.LimitReader(&r.unzip, int64(longest)+1))
	if n > int64(longest) {
		err = errTooLong
	}
	return r.text.Bytes(), err
}

// skipToMember goes to the next memberStart. If there is none, it goes to the end and returns false.
func (r *memberReader) skipToMember() bool {
	for {
		_, err := r.input.Peek(len(memberStart))
		if isReadError(err) {
			r.err = err
		}
		if err != nil {
			r.seek(r.section.Size())
			return false
		}
		ahead, _ := r.input.Peek(r.input.Buffered())
		if i := bytes.Index(ahead, memberStart); i >= 0 {
			_, _ = r.input.Discard(i) // the bytes are in the buffer
			return true
		}
		_, _ = r.input.Discard(len(ahead) - len(memberStart) + 1)
	}
}

// nextHead returns the start of the next member and the start of its text, which is not checked. That is many times
// faster than reading the whole member.
func (r *memberReader) nextHead() (start int64, head []byte, ok bool) {
	const (
		compressedHead = 256 // the code tables take about 100 bytes
		textHead       = 512
	)
	if !r.skipToMember() {
		return 0, nil, false
	}
	start = r.offset()
	compressed, _ := r.input.Peek(compressedHead)
	r.text.Reset()
	if r.unzip.Reset(bytes.NewReader(compressed)) == nil {
		r.unzip.Multistream(false)
		_, _ = r.text.ReadFrom(io.LimitReader(&r.unzip, textHead)) // the input is cut short on purpose
	}
	_, _ = r.input.Discard(1)
	return start, r.text.Bytes(), true
}

func (r *memberReader) offset() int64 {
	read, _ := r.section.Seek(0, io.SeekCurrent)
	return read - int64(r.input.Buffered())
}

func (r *memberReader) seek(offset int64) {
	_, _ = r.section.Seek(offset, io.SeekStart) // this cannot fail, since it does no I/O
	r.input.Reset(r.section)
}
