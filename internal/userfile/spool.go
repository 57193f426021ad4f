package userfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
)

// SpoolMemory is the most bytes that a Spool keeps in memory.
const SpoolMemory = 16 << 20

// Spool buffers any number of bytes. Above SpoolMemory it moves them to an unlinked temporary file, so nothing is left
// behind however the process ends. The zero Spool is ready to use. Call Close when done with it.
type Spool struct {
	// Dir is the folder of that file. The default is the temporary folder.
	Dir string

	memory bytes.Buffer
	file   *os.File
	size   int64
}

// Reserve makes room in an empty Spool for that many bytes, which saves copying them as it grows.
func (s *Spool) Reserve(size int64) {
	s.memory = *bytes.NewBuffer(make([]byte, 0, min(max(size, 0), SpoolMemory)))
}

// Write adds bytes at the end.
func (s *Spool) Write(data []byte) (int, error) {
	if s.file == nil && s.size+int64(len(data)) > SpoolMemory {
		if err := s.moveToFile(); err != nil {
			return 0, s.describeError(err)
		}
	}
	var store io.Writer = &s.memory
	if s.file != nil {
		store = s.file
	}
	written, err := store.Write(data)
	s.size += int64(written)
	return written, s.describeError(err)
}

func (s *Spool) moveToFile() error {
	file, err := os.CreateTemp(s.Dir, ".gctools-")
	if err != nil {
		return err
	}
	s.file = file
	if err := os.Remove(file.Name()); err != nil {
		return err
	}
	_, err = s.memory.WriteTo(file)
	s.memory = bytes.Buffer{}
	return err
}

// describeError names the folder instead of the temporary file, whose name means nothing to the user.
func (s *Spool) describeError(err error) error {
	if err == nil {
		return nil
	}
	cause := cmp.Or(errors.Unwrap(err), err)
	if s.Dir != "" {
		return fmt.Errorf("cannot write in %s: %w", s.Dir, cause)
	}
	return fmt.Errorf("cannot keep the data in %s: %w; set TMPDIR to a folder with room for it", os.TempDir(), cause)
}

// Reader reads what has been written so far.
func (s *Spool) Reader() *io.SectionReader {
	if s.file != nil {
		return io.NewSectionReader(s.file, 0, s.size)
	}
	return io.NewSectionReader(bytes.NewReader(s.memory.Bytes()), 0, s.size)
}

// Close frees the file, if there is one.
func (s *Spool) Close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}
