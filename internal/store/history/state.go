package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"example.com/gctools/driver"
	"example.com/gctools/internal/linelog"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// A state is what the exporter knows and has not yet put in the other files. It is saved in running.json, and is the
// answer to a question on the socket.
type state struct {
	Version          int  `json:"version"`
	telemetry.Moment      // of the last snapshot
	Stopped          bool `json:"stopped,omitempty"` // the exporter saved it as it stopped

	// Partition is set if the exporter watched only that one of an IPU-POD.
	Partition string `json:"partition,omitempty"`

	Cards []telemetry.Card `json:"cards"` // for their energy counters
	// Serials has the last card that was known at each address.
	Serials map[driver.Address]string `json:"serials,omitempty"`

	// Running are the tracker's open records, and Finished those that could not be written yet. None of them is in the
	// files of jobs before JobsEnd. Any of them may be there after it.
	Running  accounting.OpenRecords `json:"running"`
	Finished []accounting.Job       `json:"finished,omitempty"`
	JobsEnd  position               `json:"jobs_end"`
	// EventsEnd shows whether the newest file of events has been cut or removed.
	EventsEnd position `json:"events_end,omitzero"`
	// Spans are those that are open, or could not be written yet.
	Spans []span `json:"spans,omitempty"`

	// damage says what was wrong with running.json. Unless lost is set, the state is from a copy that was whole.
	damage error
	lost   bool
}

func (s *state) endOf(of Subject) position {
	if of == OfJobs {
		return s.JobsEnd
	}
	return s.EventsEnd
}

// A position is a place in a series of files.
type position struct {
	Number int   `json:"file"`
	Offset int64 `json:"offset"`
}

// decodeState returns what it can read of a saved state, and whether that is all of it.
func decodeState(content []byte) (saved state, whole bool) {
	if json.Unmarshal(content, &saved) != nil || saved.Version != version {
		return state{}, false
	}
	return saved, !linelog.IsAltered(content)
}

// readState returns the saved state, which is empty if there is none. If running.json is damaged, it returns the copy
// from a few seconds before. If that is damaged too, it returns what it can read.
func (f folder) readState() (state, error) {
	var salvaged state
	var damage error
	for _, name := range []string{stateName, spareName} {
		content, err := f.read(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return state{}, err
		}
		saved, whole := decodeState(content)
		if whole && damage != nil {
			saved.damage = fmt.Errorf("%w, so the copy from a few seconds earlier is used", damage)
		}
		if whole {
			return saved, nil
		}
		damage = cmp.Or(damage, fmt.Errorf("%s is damaged", filepath.Join(f.Name(), name)))
		if salvaged.Time.IsZero() {
			salvaged = saved
		}
	}
	if damage != nil {
		salvaged.damage = fmt.Errorf("%w, so the jobs that were running may lack their earlier time", damage)
		salvaged.lost = true
	}
	return salvaged, nil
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
		_, err := scan(f, file, from, parseJob, func(job accounting.Job, _ int64) bool {
			written[job.ID] = true
			return true
		})
		if err != nil {
			return err
		}
	}
	isWritten := func(job accounting.Job) bool { return written[job.ID] }
	s.Running = slices.DeleteFunc(s.Running, isWritten)
	s.Finished = slices.DeleteFunc(s.Finished, isWritten)
	return nil
}
