package history

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"example.com/gctools/internal/linelog"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

const maxLine = 4 << 20

// A jobLine is one line of a file of jobs.
type jobLine struct {
	Version int            `json:"version"`
	Time    time.Time      `json:"time"` // when the job ended
	Job     accounting.Job `json:"job"`
}

// An eventLine is one line of a file of events.
type eventLine struct {
	Version int `json:"version"`
	telemetry.Event
}

func parseJob(line []byte) (accounting.Job, bool) {
	var parsed jobLine
	err := json.Unmarshal(line, &parsed)
	return parsed.Job, err == nil && parsed.Version == version && parsed.Job.ID != ""
}

func parseEvent(line []byte) (telemetry.Event, bool) {
	var parsed eventLine
	err := json.Unmarshal(line, &parsed)
	return parsed.Event, err == nil && parsed.Version == version && parsed.Kind != ""
}

// scan calls visit for each line of a segment from an offset on, until visit returns false. It skips the lines that
// parse refuses, and reports whether it met any, or any that was altered. A file that has been pruned meanwhile has no lines.
func scan[T any](
	f folder, s segment, from int64, parse func([]byte) (T, bool), visit func(T, int64) bool,
) (damaged bool, err error) {
	file, err := f.open(s.name(), os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer file.Close()
	var value T
	accept := func(line []byte) (ok bool) {
		damaged = damaged || linelog.IsAltered(line)
		value, ok = parse(line)
		return ok
	}
	format := linelog.Format{ThirdKey: s.kind.thirdKey, MaxLine: maxLine}
	lines := format.NewReader(io.NewSectionReader(file, from, max(s.size-from, 0)), from)
	for {
		span, ok := lines.Next(accept)
		if !ok || !visit(value, span.Start) {
			return damaged || lines.Damaged() > 0, lines.Err()
		}
	}
}
