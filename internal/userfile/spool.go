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

// Spool holds any number of bytes until they can be used. What outgrows SpoolMemory goes to a file that has no name,
// so nothing is left behind however the process ends. The zero Spool is ready; call Close when done with it.
type Spool struct {
	// Dir is the folder of that file. The default is the temporary folder.
	Dir string

	memory bytes.Buffer
	file   *os.File
	size   int64
}

// Write adds bytes at the end.
func (s *Spool) Write(data []byte) (int, error) {
	if s.file == nil && s.size+int64(len(data)) > SpoolMemory {
		if err := s.moveToFile(); err != nil {
			return 0, s.explain(err)
		}
	}
	var store io.Writer = &s.memory
	if s.file != nil {
		store = s.file
	}
	written, err := store.Write(data)
	s.size += int64(written)
	return written, s.explain(err)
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

// explain names the folder in place of the file, whose name means nothing to the user.
func (s *Spool) explain(err error) error {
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
