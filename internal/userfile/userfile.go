// Package userfile reads the text files that people write for these tools, however their editor saved them,
// and reports what is wrong with one by file and line.
package userfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Error is a mistake in a file that the user supplied. Commands exit with 2 for it.
type Error struct {
	Path string
	Line int // 0 if the error is about the whole file
	Err  error
}

// Errorf returns an *Error.
func Errorf(path string, line int, format string, args ...any) error {
	return &Error{Path: path, Line: line, Err: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.Path, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.Path, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Read returns a file's text as UTF-8 without a byte-order mark, and refuses more than limit bytes of it.
func Read(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, readError(path, err)
	}
	defer file.Close()
	return ReadFrom(file, path, limit)
}

// ReadFrom is Read for a stream, such as standard input. Errors use name as the path.
func ReadFrom(r io.Reader, name string, limit int64) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), limit+1))
	if err != nil {
		return nil, readError(name, err)
	}
	if int64(len(text)) > limit {
		return nil, Errorf(name, 0, "larger than the limit of %d bytes; is this the right file?", limit)
	}
	return text, nil
}

func readError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // its text would repeat the path
	}
	return &Error{Path: path, Err: err}
}
