package cardlog

import (
	"slices"
	"time"
)

// PastFailure is one of a card's failures, however old.
type PastFailure struct {
	Time    time.Time
	Code    Code
	Message string
	// Ended is zero while the fault lasts, and if the card was removed with it.
	Ended time.Time
	// Excuse says why it is not among the card's recent failures. It is empty for one that is.
	Excuse string
}

// FailuresOf lists the failures among one card's entries, which Log.Entries gives.
func (v *View) FailuresOf(card *Card, entries []Entry) []PastFailure {
	lastResume := -1
	for i := range entries {
		if entries[i].Kind == Resumed {
			lastResume = i
		}
	}
	var failures []PastFailure
	open := map[Code]int{} // the index of each fault that has not ended
	for i, e := range entries {
		code := Code(e.Code)
		switch at, isOpen := open[code]; {
		case e.IsFailure():
			excuse := e.Excuse
			if excuse == "" && i < lastResume {
				excuse = "the card has been resumed since"
			}
			if excuse == "" {
				excuse = v.draft.whyNotRecent(card, e)
			}
			open[code] = len(failures)
			failures = append(failures, PastFailure{Time: e.Time, Code: code, Message: e.Message, Excuse: excuse})
		case e.Kind == Ended && isOpen:
			failures[at].Ended = e.Time
			delete(open, code)
		case e.Kind == Removed:
			clear(open)
		}
	}
	return failures
}

// whyNotRecent explains why recentFailures leaves out a failure that counted when it came, or returns "".
func (d *draft) whyNotRecent(card *Card, e Entry) string {
	isIt := func(f Failure) bool {
		return f.Code == Code(e.Code) && f.Boot == e.Boot && f.Uptime == e.Uptime && (f.Boot != "" || f.Time.Equal(e.Time))
	}
	switch {
	case slices.ContainsFunc(d.recentFailures(card), isIt):
		return ""
	case d.now.since(e.moment()) >= d.policy.FailureWindow:
		return "it is older than failure_days"
	case !d.now.isWithin(d.policy.FailureWindow, e.moment()):
		return "its date is in the future"
	case Code(e.Code) == Lost && !slices.ContainsFunc(card.Failures, isIt):
		return "the card had been moved or taken out, or was only late after a boot"
	}
	return "an earlier failure came under a job of the same user"
}
