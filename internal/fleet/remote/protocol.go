package remote

import (
	"time"

	"example.com/gctools/internal/store/history"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// This file has what an exporter and its clients say to each other about the history.
//
// A GET of HistoryPath gives a Greeting. A POST of a Question to a Topic below that path gives lines of JSON, each a
// Line, of which the last has End set.

const (
	HistoryPath = "/history"
	// HistoryVersion is the version of the protocol. Keys may be added within a version.
	HistoryVersion = 1

	// AnswerTimeout is how long an exporter spends on a question, with the time in which it waits for its turn.
	AnswerTimeout = 30 * time.Second
	// MaxItems is the most jobs or events in one answer.
	MaxItems = 500_000
	// MaxBytes is the size of the largest answer.
	MaxBytes = 512 << 20
	// MaxSlurmJobs is the most that a Question may name.
	MaxSlurmJobs = 4000
)

// LongAgo is the start of the gaps of a question by name that has no start, since the job that it finds may be older
// than another host's history.
var LongAgo = time.Unix(0, 0)

// A Topic is a kind of question.
type Topic string

const (
	// AboutDevices resolves the question's DeviceList. The answer has a Resolved for each of its items, in order.
	AboutDevices Topic = "devices"
	// AboutJobs gives the records that the filter chooses, and then the gaps.
	AboutJobs Topic = "jobs"
	// AboutSlurmJobs gives every record of the question's SlurmJobs.
	AboutSlurmJobs Topic = "slurm-jobs"
	// AboutTotals gives a tally of the records that the filter chooses, and then the gaps.
	AboutTotals Topic = "totals"
	// AboutEvents gives the events of the filter's period and devices, and then the gaps.
	AboutEvents Topic = "events"
	// AboutGaps gives only the gaps of AboutEvents.
	AboutGaps Topic = "gaps"
	// AboutSamples gives the samples of the filter's period. Its answer is a compressed recording, and not lines.
	AboutSamples Topic = "samples"
)

// A Greeting says whose history an exporter serves.
type Greeting struct {
	Version int    `json:"version"`
	Host    string `json:"host"`
	// ID is the same by whatever address the host is reached, and differs between hosts that have one name.
	ID        string    `json:"id"`
	Time      time.Time `json:"time"`
	Simulated bool      `json:"simulated,omitempty"`
	// MayShareIPUs means that the host is not known to have only cards, so other hosts may record the same jobs.
	MayShareIPUs bool `json:"may_share_ipus,omitempty"`
}

// A Question has the parts that its topic needs.
type Question struct {
	Filter     history.Filter `json:"filter"`
	By         history.By     `json:"by,omitempty"`
	DeviceList []string       `json:"device_list,omitempty"`
	SlurmJobs  []string       `json:"slurm_jobs,omitempty"`
}

// A Line is one item of an answer.
type Line struct {
	Job      *accounting.Job  `json:"job,omitempty"`
	Tally    *history.Tally   `json:"tally,omitempty"`
	Event    *telemetry.Event `json:"event,omitempty"`
	Resolved *Resolved        `json:"resolved,omitempty"`

	Gap  *telemetry.Gap `json:"gap,omitempty"`
	Lost bool           `json:"lost,omitempty"` // that of the gap, whose own JSON lacks it

	End   bool   `json:"end,omitempty"`
	Error string `json:"error,omitempty"` // why the answer ends early
}

// Resolved is what one item of a list of devices means on a host.
type Resolved struct {
	Devices history.Devices `json:"devices"`
	Error   string          `json:"error,omitempty"`   // why it names nothing there
	Invalid bool            `json:"invalid,omitempty"` // the error is a devicemgr.ErrSelection
}
