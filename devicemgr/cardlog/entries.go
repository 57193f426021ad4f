package cardlog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"example.com/gctools/internal/linelog"
	"example.com/gctools/internal/statedir"
)

// Entries reads the whole log, oldest first, and counts the damaged entries. An entry that was written under a wrong
// clock has its right date, if the clock was set later in that boot.
func (l *Log) Entries() (entries []Entry, damaged int, err error) { return l.readEntries(nil) }

// Outline is Entries without the resets and tests, except those of the cards with these keys. They are nearly all of
// an old log, so it is much quicker.
func (l *Log) Outline(inFull ...string) (entries []Entry, damaged int, err error) {
	reset := []byte(`"kind":"` + WasReset + `"`)
	test := []byte(`"kind":"` + WasTested + `"`)
	return l.readEntries(func(line []byte) bool {
		isAbout := func(key string) bool { return bytes.Contains(line, []byte(key)) }
		return (bytes.Contains(line, reset) || bytes.Contains(line, test)) && !slices.ContainsFunc(inFull, isAbout)
	})
}

func (l *Log) readEntries(skip func(line []byte) bool) (entries []Entry, damaged int, err error) {
	log, err := statedir.Open(filepath.Join(l.dir, FileName), os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, nil
	}
	if err != nil {
		return nil, 0, err
	}
	defer log.Close()
	lastOfBoot := map[string]Moment{}
	damaged, err = scan(log, 0, skip, func(e Entry, _ linelog.Span) {
		lastOfBoot[e.Boot] = e.moment()
		entries = append(entries, e)
	})
	now := l.now()
	lastOfBoot[now.Boot] = now
	for i := range entries {
		moment := entries[i].moment()
		moment.redate(lastOfBoot[moment.Boot])
		entries[i].Time = moment.Time
	}
	return entries, damaged, err
}

// scan visits each entry of input, whose first byte is at the given offset of the log. If there is a skip, the lines
// that it accepts are only checked for damage.
func scan(input io.Reader, offset int64, skip func([]byte) bool, visit func(Entry, linelog.Span)) (damaged int, err error) {
	var entry Entry
	var skipped bool
	accept := func(line []byte) (ok bool) {
		skipped = skip != nil && skip(line)
		if skipped {
			return linelog.IsIntact(line)
		}
		entry, ok = parse(line)
		return ok
	}
	lines := format.NewReader(input, offset)
	for {
		span, ok := lines.Next(accept)
		switch {
		case !ok:
			return lines.Damaged(), lines.Err()
		case skipped:
		case entry.Version > Version:
			return lines.Damaged(), fmt.Errorf("%s has entries of version %d; upgrade gctools", FileName, entry.Version)
		default:
			visit(entry, span)
		}
	}
}
