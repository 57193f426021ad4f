package accounting

import "encoding/json"

// OpenRecords are records that a tracker may go on with. Unlike that of a Job, their JSON has the tracker's state.
type OpenRecords []Job

type savedRecord struct {
	Job
	Progress *progress `json:"progress,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (records OpenRecords) MarshalJSON() ([]byte, error) {
	saved := make([]savedRecord, len(records))
	for i, job := range records {
		saved[i] = savedRecord{job, job.progress}
	}
	return json.Marshal(saved)
}

// UnmarshalJSON implements json.Unmarshaler.
func (records *OpenRecords) UnmarshalJSON(text []byte) error {
	var saved []savedRecord
	err := json.Unmarshal(text, &saved)
	*records = make(OpenRecords, len(saved))
	for i, record := range saved {
		(*records)[i] = record.Job
		(*records)[i].progress = record.Progress
	}
	return err
}
