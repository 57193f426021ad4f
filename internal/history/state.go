package history

import (
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"time"

	"example.com/gctools/telemetry"
)

// A state is what the exporter knows and has not yet put in the other files. It is saved in running.json, and is the
// answer to a question on the socket.
type state struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`              // of the last snapshot
	Stopped bool      `json:"stopped,omitempty"` // the exporter saved it as it stopped

	Cards []telemetry.Card `json:"cards"` // for their energy counters

	// Running are the tracker's open records, and Finished those that could not be written yet. None of them is in the
	// files of jobs before JobsEnd. Any of them may be there after it.
	Running  []telemetry.Job `json:"running"`
	Finished []telemetry.Job `json:"finished,omitempty"`
	JobsEnd  position        `json:"jobs_end"`
}

// A position is a place in a series of files.
type position struct {
	Number int   `json:"file"`
	Offset int64 `json:"offset"`
}

// readState returns the saved state, which is empty if the file is missing or damaged.
func (f folder) readState() (state, error) {
	content, err := f.read(stateName)
	if errors.Is(err, fs.ErrNotExist) {
		return state{}, nil
	}
	if err != nil {
		return state{}, err
	}
	var saved state
	damaged := json.Unmarshal(content, &saved) != nil
	if damaged || saved.Version != version {
		return state{}, nil
	}
	return saved, nil
}

// dropWritten removes the records that have been written to the files of jobs since the state was taken. That is
// what keeps a crash between the two writes from doubling a job.
func (s *state) dropWritten(f folder, jobs []segment) error {
	if len(s.Running)+len(s.Finished) == 0 {
		return nil
	}
	written := map[string]bool{}
	for _, file := range jobs {
		if file.number < s.JobsEnd.Number {
			continue
		}
		var from int64
		if file.number == s.JobsEnd.Number {
			from = s.JobsEnd.Offset
		}
		err := scan(f, file, from, jobFormat, parseJob, func(job telemetry.Job, _ int64) bool {
			written[job.ID] = true
			return true
		})
		if err != nil {
			return err
		}
	}
	isWritten := func(job telemetry.Job) bool { return written[job.ID] }
	s.Running = slices.DeleteFunc(s.Running, isWritten)
	s.Finished = slices.DeleteFunc(s.Finished, isWritten)
	return nil
}
