package holders

import (
	"bytes"
	"errors"

	"golang.org/x/sys/unix"
)

// mappings finds a node that was mapped and then closed, which keeps the device just as well. Only a shared
// mapping counts, as one of registers must be.
func (s *scanner) mappings(pid string) (found []string, err error) {
	maps, err := unix.Openat(s.proc, pid+"/maps", unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(maps)
	consider := func(name string) {
		node, ok := s.known.match(s.proc, pid+"/root"+name, name)
		if ok {
			found = append(found, node)
		}
	}
	if !s.noQuery {
		err = querySharedFiles(maps, s.target[:], consider)
		if err == nil || ended(err) {
			return found, nil
		}
		s.noQuery = errors.Is(err, unix.ENOTTY)
	}
	err = readSharedFiles(maps, s.buffer[:], consider)
	return found, err
}

// readSharedFiles takes them from the text of /proc/PID/maps.
func readSharedFiles(maps int, buffer []byte, each func(name string)) error {
	for kept := 0; ; {
		n, err := unix.Read(maps, buffer[kept:])
		if n <= 0 {
			return err
		}
		text := buffer[:kept+n]
		whole := bytes.LastIndexByte(text, '\n') + 1
		for line := range bytes.Lines(text[:whole]) {
			_, rest, _ := bytes.Cut(line, []byte(" "))
			if len(rest) < len("rw-s") || rest[3] != 's' {
				continue
			}
			_, name, hasName := bytes.Cut(rest, []byte(" /"))
			if hasName {
				each("/" + string(bytes.TrimSpace(name)))
			}
		}
		kept = copy(buffer, text[whole:])
	}
}
