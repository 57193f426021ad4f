package gccard

import (
	"slices"
	"strings"
	"time"

	"example.com/gctools/devicemgr/cardlog"
)

// This file puts a card's entries into words. It never uses Entry.By.

// An event is one line of a card's life.
type event struct {
	time time.Time
	text string
	// routine means that it tells of no trouble, and is the first to be left out of a full page.
	routine bool
}

const unended = " (no end was recorded)"

func lifeOf(entries []cardlog.Entry) []event {
	var life []event
	var facts cardlog.Facts
	openRepair := -1  // the event of a repair that has not ended
	troubled := false // the entry before tells of trouble, so that a reset or a test is the answer to it
	for _, e := range entries {
		isGood := e.Kind == cardlog.WasReset && e.Code == "ok" || e.Kind == cardlog.WasTested && e.Code != "fail"
		life = append(life, event{time: e.Time, text: describe(e, facts), routine: isGood && !troubled})
		troubled = !isGood
		switch e.Kind {
		case cardlog.RepairBegan:
			openRepair = len(life) - 1
			life[openRepair].text += unended
		case cardlog.RepairEnded:
			if openRepair >= 0 {
				life[openRepair].text = strings.TrimSuffix(life[openRepair].text, unended)
			}
		}
		if e.Kind == cardlog.Found || e.Kind == cardlog.Moved || e.Kind == cardlog.Changed {
			facts = e.Facts
			troubled = false
		}
	}
	return life
}

// shorten leaves out routine events and then others, the oldest first. It keeps the first, with which the life began.
func shorten(life []event, limit int) []event {
	excess := len(life) - limit
	var kept []event
	for _, e := range life {
		if e.routine && excess > 0 {
			excess--
		} else {
			kept = append(kept, e)
		}
	}
	if excess > 0 {
		kept = slices.Delete(kept, 1, 1+excess)
	}
	return kept
}

func describe(e cardlog.Entry, before cardlog.Facts) string {
	switch e.Kind {
	case cardlog.Found:
		return withDetail("found at "+string(e.Address), describeChanges(cardlog.Facts{}, e.Facts))
	case cardlog.Moved:
		return withDetail("moved to "+string(e.Address)+" "+e.Message, describeChanges(before, e.Facts))
	case cardlog.Changed:
		return withDetail("changed", describeChanges(before, e.Facts))
	case cardlog.Began, cardlog.Lasted:
		return describeFault(e)
	case cardlog.Ended:
		return e.Code + " ended"
	case cardlog.WasReset:
		return "reset " + e.Message + ": " + e.Code
	case cardlog.WasTested:
		return "tested, " + describeTest(e)
	case cardlog.Drained:
		if e.Code == string(cardlog.ByPerson) {
			return withDetail("drained by a person", e.Message)
		}
		return withDetail("drained automatically", e.Message)
	case cardlog.Undrained:
		return withDetail("a drain ended", e.Message)
	case cardlog.Resumed:
		return "resumed by a person"
	case cardlog.RepairBegan:
		return withDetail("repair began", e.Message)
	case cardlog.RepairEnded:
		return withDetail("repair ended, "+e.Code, e.Message)
	}
	return withDetail(string(e.Kind), e.Message)
}

func describeFault(e cardlog.Entry) string {
	if !e.IsFailure() {
		return withDetail(e.Code+" began", e.Message)
	}
	text := withDetail("FAILURE "+e.Code, unlessPersonal(e.Message))
	if e.Excuse != "" {
		text += " (not counted: " + e.Excuse + ")"
	}
	return text
}

func describeTest(e cardlog.Entry) string {
	result := e.Code
	detail := strings.TrimPrefix(e.Message, "failed: ")
	if len(e.Checks) > 0 {
		checks := strings.Join(e.Checks, ", ")
		result += " (" + checks + ")"
		// The message starts with the checks that failed, which are usually the same.
		if failed, rest, _ := strings.Cut(detail, "; "); failed == checks {
			detail = strings.TrimPrefix(rest, checks+": ")
		}
	}
	return withDetail(result, detail)
}

func describeChanges(before, after cardlog.Facts) string {
	var changes []string
	compare := func(name, was, is string) {
		switch {
		case is == was || is == "":
		case was == "":
			changes = append(changes, name+" "+is)
		default:
			changes = append(changes, name+" "+is+" (was "+was+")")
		}
	}
	compare("serial", before.Serial, after.Serial)
	if !after.Address.Remote() {
		compare("slot", before.Slot, after.Slot)
	}
	compare("firmware", before.Firmware, after.Firmware)
	compare("driver", before.Driver, after.Driver)
	if after.SharedSerial && !before.SharedSerial {
		changes = append(changes, "another card has the same serial")
	}
	return strings.Join(changes, ", ")
}
