// Package linelog appends to and reads files that hold one JSON object on each line. A damaged line does not affect
// the other lines. Each object starts with the keys "version" and "time", so a reader can find it even if the newline
// before it is lost.
package linelog

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
)

// headLength is enough of a line to hold its version, its time and the key that follows them.
const headLength = 80

var (
	opening       = []byte(`{"version"`)
	timeKey       = []byte(`"time"`)
	newline       = []byte("\n")
	byteOrderMark = []byte("\ufeff")
)

// Format describes the lines of one kind of file.
type Format struct {
	// ThirdKey is the key after "time", with its quotes. It distinguishes the start of a line from a nested object
	// that also has a version and a time.
	ThirdKey string
	// MaxLine is the length of the longest line that is read. A longer one counts as damaged.
	MaxLine int
}

// Index returns the offset of the first start of a line in the text, or -1. It does not rely on newlines.
func (f Format) Index(text []byte) int { return f.indexBetween(text, 0, len(text)) }

func (f Format) indexBetween(text []byte, from, to int) int {
	searched := text[:min(to+len(opening)-1, len(text))]
	for from < to {
		i := bytes.Index(searched[from:], opening)
		if i < 0 {
			break
		}
		start := from + i
		head, _, _ := bytes.Cut(text[start:min(start+headLength, len(text))], newline)
		if bytes.Contains(head, []byte(f.ThirdKey)) && bytes.Contains(head, timeKey) {
			return start
		}
		from = start + 1
	}
	return -1
}

// lineLength returns the length of the first line, which ends after a newline or before the start of another line.
// It returns 0 if the text has neither.
func (f Format) lineLength(text []byte) int {
	// Searching a window at a time keeps the time linear when one of the two kinds of ending is absent.
	const window = 4096
	for from := 0; from < len(text); from += window {
		to := min(from+window, len(text))
		i := bytes.IndexByte(text[from:to], '\n')
		if i >= 0 {
			to = from + i + 1
		}
		if start := f.indexBetween(text, max(from, 1), to); start >= 0 {
			return start
		}
		if i >= 0 {
			return to
		}
	}
	return 0
}

// Span is the bytes of a file that hold one line.
type Span struct{ Start, End int64 }

// Reader reads lines in order, and uses little more memory than MaxLine.
type Reader struct {
	format  Format
	scanner *bufio.Scanner
	offset  int64
	damaged int

	overlong   bool // the last token is a part of an over-long line, and not its end
	inOverlong bool // the token before it was too
}

// NewReader reads input, whose first byte is at the given offset of its file.
func (f Format) NewReader(input io.Reader, offset int64) *Reader {
	r := &Reader{format: f, scanner: bufio.NewScanner(input), offset: offset}
	r.scanner.Buffer(make([]byte, 32<<10), f.MaxLine+2*headLength)
	r.scanner.Split(r.split)
	return r
}

func (r *Reader) split(text []byte, atEOF bool) (advance int, token []byte, err error) {
	length := r.format.lineLength(text)
	overlong := false
	switch {
	case length > 0:
	case atEOF && len(text) > 0:
		length = len(text)
	case len(text) > r.format.MaxLine+headLength:
		length = len(text) - headLength // the rest may be the start of the next line
		overlong = true
	default:
		return 0, nil, nil
	}
	r.inOverlong = r.overlong
	r.overlong = overlong
	return length, text[:length], nil
}

// Next calls accept for each line until it returns true, and returns where that line is.
// It returns false at the end. Refused lines count as damaged. The text is valid only during the call of accept.
func (r *Reader) Next(accept func(line []byte) bool) (Span, bool) {
	for r.scanner.Scan() {
		text := r.scanner.Bytes()
		span := Span{r.offset, r.offset + int64(len(text))}
		r.offset = span.End
		line := Trim(text)
		if r.inOverlong || len(line) == 0 {
			continue
		}
		if !r.overlong && accept(line) {
			return span, true
		}
		r.damaged++

		// If the damage begins at the newline, the object before it is whole.
		length := objectLength(text)
		if length > 0 && len(Trim(text[length:])) > 0 && accept(text[:length]) {
			span.End = span.Start + int64(length)
			return span, true
		}
	}
	return Span{}, false
}

// Damaged returns how many lines were skipped so far.
func (r *Reader) Damaged() int { return r.damaged }

// Err returns the read error that stopped the reader early, if there was one.
func (r *Reader) Err() error { return r.scanner.Err() }

// Trim removes the white space and the byte order mark that an editor may put around a line.
func Trim(line []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(line, byteOrderMark)) }

// objectLength returns the length of the JSON object with which the text starts, or 0.
func objectLength(text []byte) int {
	if !bytes.HasPrefix(text, opening) {
		return 0
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	if decoder.Decode(&json.RawMessage{}) != nil {
		return 0
	}
	return int(decoder.InputOffset())
}

// Append adds a line, which ends in a newline, in one write. If the file's last line is unfinished, it is kept and
// ended first. Append returns the size that the file had. The file must be open for reading too, and with O_APPEND
// if it has other writers.
func Append(file *os.File, line []byte) (before int64, err error) {
	before, err = file.Seek(0, io.SeekEnd)
	if err != nil {
		return 0, err
	}
	var last [1]byte
	n, _ := file.ReadAt(last[:], before-1) // this fails for an empty file, which needs no newline
	if n == 1 && last[0] != '\n' {
		line = append([]byte{'\n'}, line...)
	}
	_, err = file.Write(line)
	return before, err
}
