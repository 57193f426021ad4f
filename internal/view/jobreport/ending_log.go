package jobreport

import (
	"fmt"
	"strings"

	"example.com/gctools/internal/care/joblog"
)

// Cause is what a job's log says, set beside its record.
type Cause struct {
	*joblog.Cause
	// Disagreement is nil unless the record of the job points elsewhere.
	Disagreement *string `json:"disagreement"`
}

// CauseOf compares a log with a job's ending, which is nil if there is no job.
func CauseOf(log *joblog.Cause, ending *Ending) *Cause {
	cause := &Cause{Cause: log}
	if ending == nil {
		return cause
	}
	if sentence := disagreement(log.Blame, ending.Outcome); sentence != "" {
		cause.Disagreement = &sentence
	}
	return cause
}

func disagreement(blame joblog.Blame, outcome Outcome) string {
	switch {
	case outcome == WasReset && blame == joblog.Unknown:
		return "The log does not say why the job ended, but our record shows a reset. Go by the record."
	case outcome == WasReset:
		return "The log and our record disagree: the record shows a reset, which may itself have caused this error."
	case outcome == CardFailed && blame == joblog.Unknown:
		return "The log does not say why the job ended, but our record shows that a card failed. Go by the record."
	case outcome == CardFailed && blame != joblog.Hardware:
		return "The log and our record disagree: the log does not blame the hardware, but a card failed. " +
			"Run the job on other IPUs before you change it."
	case outcome == HardwareFine && blame == joblog.Hardware:
		return "The log and our record disagree: the log blames the hardware, but we saw no fault. " +
			"Check that it is this job's log, and test the IPUs with gc-diag. A log never drains a card."
	}
	return ""
}

var verdicts = map[joblog.Blame]string{
	joblog.Program:  "The log blames the program",
	joblog.Hardware: "The log blames the hardware",
	joblog.Setup:    "The log blames the setup",
	joblog.Busy:     "The log says that the IPUs were busy",
	joblog.Unknown:  "The cause in the log is unknown",
}

// Report returns the part of a report that is about the log.
func (c *Cause) Report() string {
	var page strings.Builder
	row := func(label, value string) { fmt.Fprintf(&page, "  %-12s %s\n", label, value) }

	if c.Line == nil {
		fmt.Fprintf(&page, "%s: %s.\n", verdicts[c.Blame], c.Message)
	} else {
		fmt.Fprintf(&page, "%s: %s.\n", verdicts[c.Blame], c.Meaning)
		row(fmt.Sprint("Line ", *c.Line), c.Message)
	}
	row("What to do", c.Remedy)
	if c.MayHaveGoneOn {
		row("Caution", "the job tried again or printed much more, so it may have got past this error")
	}
	for _, other := range c.Others {
		row("Also", fmt.Sprintf("line %d (%s): %s", *other.Line, other.Blame, other.Meaning))
	}
	if c.Last != nil {
		row("Last error", fmt.Sprintf("line %d: %s", *c.Last.Line, c.Last.Message))
	}
	if c.Disagreement != nil {
		fmt.Fprintln(&page, *c.Disagreement)
	}
	return page.String()
}
