package diag

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/gctools/devicemgr/cardlog"
)

// This file adds the results of the full level to the cards' record, which drains an IPU or ends its drain.

// DrainNews is what a test did about an IPU's drain.
type DrainNews struct {
	Change Change `json:"change"`
	// Message follows the IPU's name in a sentence.
	Message string `json:"message"`
}

// Change is the kind of a DrainNews.
type Change string

const (
	Drained      Change = "drained"
	StillDrained Change = "still-drained"
	Returned     Change = "returned"
	// WouldDrain means that automatic drains are turned off.
	WouldDrain Change = "would-drain"
	// NotRecorded means that the record could not be written, so nothing has changed.
	NotRecorded Change = "not-recorded"
)

// ownWords are the checks whose messages quote neither a tool nor the SDK, and so name no user or process.
var ownWords = []string{"memory", "load", temperatureCheck, stableLinkCheck, "clock", "speed"}

func (r *fullRun) record(ctx context.Context) {
	tested := slices.DeleteFunc(slices.Clone(r.subjects), func(s *subject) bool { return !s.wasTested() })
	for _, s := range tested {
		s.result.Blamed = blamedChecks(s, tested)
		if ctx.Err() != nil { // Stopping a load halfway may upset the link.
			s.result.Blamed = slices.DeleteFunc(s.result.Blamed, isWatched)
		}
		s.result.Drain = r.addTest(s, cardlog.Test{
			Result: string(s.result.Result), Message: s.result.PublicMessage(),
			Passed: namesOf(s.result.Checks, Pass), Blamed: s.result.Blamed,
		})
	}
}

func isWatched(check string) bool { return check == stableLinkCheck || check == newErrorsCheck }

// PublicMessage sums up the result in words that every user may read.
func (d *Device) PublicMessage() string {
	if d.Result == Skipped {
		return "it did not finish, or no load test passed"
	}
	message := d.Message
	for _, check := range d.Checks {
		if check.Result == Fail && slices.Contains(ownWords, check.Name) {
			message += fmt.Sprintf("; %s: %s", check.Name, check.Message)
		}
	}
	return message
}

// LeftUnsound reports whether the IPU was seen to fail during the tests, or at the reset after them.
func (d *Device) LeftUnsound() bool {
	return slices.ContainsFunc(namesOf(d.Checks, Fail), func(name string) bool { return isWatched(name) || name == "reset" })
}

func blamedChecks(s *subject, tested []*subject) []string {
	var names []string
	for _, check := range s.result.Checks {
		if check.blamesCard && !failsOnAll(check.Name, tested) {
			names = append(names, check.Name)
		}
	}
	return names
}

// failsOnAll reports whether a check ran on several IPUs and failed on each, so that the host or the check is the
// likelier cause. Every IPU is watched, even if that gave too little evidence for a pass.
func failsOnAll(name string, tested []*subject) bool {
	var failures, passes int
	for _, s := range tested {
		switch {
		case slices.Contains(namesOf(s.result.Checks, Fail), name):
			failures++
		case slices.Contains(namesOf(s.result.Checks, Pass), name), isWatched(name):
			passes++
		}
	}
	return failures > 1 && passes == 0
}

// addTest records one IPU's test. It returns nil if the IPU was in service, and nothing speaks against that.
func (r *fullRun) addTest(s *subject, test cardlog.Test) *DrainNews {
	manager := r.host.Manager
	before := manager.CardsOf(r.view).At(s.Device.Address)
	if before == nil {
		return notRecorded(test, cardlog.ErrUnknownCard)
	}
	if err := manager.Cards().AddTest(before.Key, test); err != nil {
		return notRecorded(test, err)
	}
	after := manager.CardsOf(r.view).At(s.Device.Address)
	if after == nil { // Someone has had it forgotten just now.
		return nil
	}
	return describeChange(before, after, test)
}

func notRecorded(test cardlog.Test, err error) *DrainNews {
	consequence := "keeps any drain that it has"
	if len(test.Blamed) > 0 {
		consequence = "should be drained, and is not"
	}
	return &DrainNews{NotRecorded, fmt.Sprintf("%s, since the cards' record could not be written: %v", consequence, err)}
}

func describeChange(before, after *cardlog.Card, test cardlog.Test) *DrainNews {
	blamed := strings.Join(test.Blamed, " and ")
	switch {
	case blamed != "" && after.HasDrain(cardlog.ByTest):
		return &DrainNews{Drained, "is drained, since it failed " + blamed + "; a pass of the full level ends that"}
	case blamed != "":
		return &DrainNews{WouldDrain, "would be drained, since it failed " + blamed + ", but drain_after_failures is 0"}
	case after.NeedsPerson():
		return &DrainNews{StillDrained, "stays drained until gc-card resume: " + after.Drains[0].Reason}
	case after.HasDrain(cardlog.ByTest) && after.FailedTest != nil:
		checks := strings.Join(after.FailedTest.Checks, " and ")
		return &DrainNews{StillDrained, "stays drained until it passes a full test that includes " + checks}
	case after.HasDrain(cardlog.ForRepair):
		return &DrainNews{StillDrained, "stays drained until gc-card repair has finished with it"}
	case len(before.Drains) > 0 && len(after.Drains) == 0:
		return &DrainNews{Returned, "is back in service"}
	}
	return nil
}
