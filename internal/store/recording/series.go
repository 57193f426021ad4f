package recording

import (
	"errors"
	"io"
	"io/fs"
)

// ErrNoSnapshots means that none of the files of a series has a whole snapshot.
var ErrNoSnapshots = errors.New("no snapshot is recorded")

// OpenSeries opens several compressed recordings as one, in the order given. It leaves out a file that has gone, has
// no whole snapshot or is of another kind.
func OpenSeries(paths []string) (*File, error) {
	var files series
	for _, path := range paths {
		f, err := Open(path)
		switch {
		case errors.Is(err, fs.ErrPermission):
			return nil, errors.Join(err, files.Close())
		case err != nil:
		case f.compressed:
			files = append(files, f)
		default:
			f.Close()
		}
	}
	if len(files) == 0 {
		return nil, ErrNoSnapshots
	}
	whole := &File{First: files[0].First, file: files, compressed: true}
	for _, f := range files {
		whole.Last = Entry{f.Last.Snapshot, whole.size + f.Last.Start, whole.size + f.Last.End}
		whole.size += f.size
	}
	return whole, nil
}

// A series is the bytes of several files, one after the other.
type series []*File

func (s series) ReadAt(buffer []byte, offset int64) (n int, err error) {
	for _, f := range s {
		if offset >= f.size {
			offset -= f.size
			continue
		}
		length := int(min(int64(len(buffer)-n), f.size-offset))
		read, err := f.file.ReadAt(buffer[n:n+length], offset)
		n += read
		if errors.Is(err, io.EOF) { // the file has been cut since it was opened
			clear(buffer[n : n+length-read])
			n += length - read
		} else if err != nil {
			return n, err
		}
		if n == len(buffer) {
			return n, nil
		}
		offset = 0
	}
	return n, io.EOF
}

func (s series) Close() error {
	var err error
	for _, f := range s {
		err = errors.Join(err, f.Close())
	}
	return err
}
