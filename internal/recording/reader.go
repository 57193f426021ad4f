package recording

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"

	"example.com/gctools/telemetry"
)

// memberStart is how a gzip member with no name and no time begins.
var memberStart = []byte("\x1f\x8b\x08\x00\x00\x00\x00\x00")

var (
	errTooLong  = errors.New("the line is too long")
	errOnePiece = errors.New("it was compressed in one piece, in which one cannot seek; gunzip it first")
)

// Reader reads a recording's snapshots in order.
type Reader struct {
	// Damaged counts the lines that were passed over, as being cut off or no snapshots.
	Damaged int
	// Err is the failure to read that ended it early, if one did.
	Err error

	compressed bool
	base       int64
	section    *io.SectionReader
	input      *bufio.Reader
	unzip      gzip.Reader
	text       bytes.Buffer
}

// From returns a reader of the snapshots that start at or after any offset.
func (f *File) From(offset int64) *Reader {
	section := io.NewSectionReader(f.file, offset, max(f.size-offset, 0))
	return &Reader{compressed: f.compressed, base: offset, section: section, input: bufio.NewReaderSize(section, 64<<10)}
}

// Next returns the next snapshot, or false at the end.
func (r *Reader) Next() (Entry, bool) {
	for {
		line, start, ok := r.nextLine()
		if !ok {
			return Entry{}, false
		}
		if snapshot, err := telemetry.Decode(line); err == nil {
			return Entry{snapshot, start, r.offset()}, true
		}
		r.Damaged++
	}
}

// nextLine returns the next line that is not blank. It is valid until the next call.
func (r *Reader) nextLine() (line []byte, start int64, ok bool) {
	for {
		var err error
		if r.compressed {
			err = r.skipToMember()
		}
		if start = r.offset(); err == nil {
			line, err = r.line()
		}
		_, unreadable := errors.AsType[*fs.PathError](err)
		switch {
		case err == nil && len(line) > 0:
			return line, start, true
		case unreadable:
			r.Err = err
			return nil, 0, false
		case errors.Is(err, io.EOF):
			return nil, 0, false
		case err != nil:
			r.Damaged++
			if r.compressed { // the damage may have led the decompressor into the next member
				r.seek(start + 1)
			}
		}
	}
}

// firstLine passes over nothing but a few blank lines, so that a file of another kind is refused quickly.
func (r *Reader) firstLine() (line []byte, err error) {
	for tries := 0; len(line) == 0 && err == nil && tries < 100; tries++ {
		line, err = r.line()
	}
	return line, err
}

func (r *Reader) line() ([]byte, error) {
	read := r.plainLine
	if r.compressed {
		read = r.member
	}
	line, err := read()
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))), err
}

func (r *Reader) plainLine() ([]byte, error) {
	for r.text.Reset(); r.text.Len() <= telemetry.MaxDocument; {
		part, err := r.input.ReadSlice('\n')
		r.text.Write(part)
		if errors.Is(err, io.EOF) && r.text.Len() > 0 {
			return r.text.Bytes(), nil
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return r.text.Bytes(), err
		}
	}
	return nil, errTooLong
}

func (r *Reader) member() ([]byte, error) {
	if err := r.unzip.Reset(r.input); err != nil {
		return nil, err
	}
	r.unzip.Multistream(false)
	r.text.Reset()
	_, err := r.text.ReadFrom(io.LimitReader(&r.unzip, telemetry.MaxDocument+1))
	line, more, _ := bytes.Cut(r.text.Bytes(), []byte("\n"))
	if len(more) > 0 {
		return nil, errOnePiece
	}
	return line, err
}

func (r *Reader) skipToMember() error {
	for r.offset() > 0 { // the first may be gzip's own, with a name
		if _, err := r.input.Peek(len(memberStart)); err != nil {
			return err
		}
		ahead, _ := r.input.Peek(r.input.Buffered())
		if i := bytes.Index(ahead, memberStart); i >= 0 {
			_, err := r.input.Discard(i)
			return err
		}
		_, _ = r.input.Discard(len(ahead) - len(memberStart) + 1) // they are in the buffer
	}
	return nil
}

func (r *Reader) offset() int64 {
	read, _ := r.section.Seek(0, io.SeekCurrent)
	return r.base + read - int64(r.input.Buffered())
}

func (r *Reader) seek(offset int64) {
	_, _ = r.section.Seek(offset-r.base, io.SeekStart) // it only sets a number
	r.input.Reset(r.section)
}
