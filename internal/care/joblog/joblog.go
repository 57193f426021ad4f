// Package joblog finds Poplar's error in a job's own output, and says whose fault it is and what to do. It only reads:
// anyone can write anything in a log, so nothing in one may count against a card.
package joblog

// Blame says whose fault an error is. Scripts match on it.
type Blame string

// The values of Blame.
const (
	Program  Blame = "program"
	Hardware Blame = "hardware"
	Setup    Blame = "setup"
	Busy     Blame = "busy"
	Unknown  Blame = "unknown"
)

// Error is an error in a log, explained.
type Error struct {
	Blame   Blame  `json:"blame"`
	Message string `json:"message"` // the log's own words, on one line and safe to show
	Meaning string `json:"meaning"`
	Remedy  string `json:"remedy"`
	Line    *int   `json:"line"` // nil if the log has no error
}

// Cause is the error that ended a job, as far as its log shows.
type Cause struct {
	Error
	// MayHaveGoneOn means that the job tried again, or printed much more.
	MayHaveGoneOn bool `json:"may_have_gone_on"`
	// Others has the first of each other kind of Poplar's errors in the log.
	Others []Error `json:"others"`
	// Last is the log's last error, if that is a later one and not Poplar's.
	Last *Error `json:"last_error"`
}

var noError = Error{
	Blame:   Unknown,
	Message: "no known error ends the log",
	Meaning: "the job ended well, was killed, or failed in a way that gc-jobs does not know",
	Remedy:  "read the end of the log, and check that it has the job's stderr",
}
