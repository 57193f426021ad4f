package cardlog

import (
	"slices"
	"time"
)

// Code is that of a finding whose onset is a failure.
type Code string

// These are the codes of devicemgr's findings.
const (
	DeviceError  Code = "device-error"
	PCIeFatal    Code = "pcie-fatal"
	Lost         Code = "lost"
	Unresponsive Code = "unresponsive"
)

const (
	// longSilence is how long an IPU is unresponsive before that is a failure.
	longSilence = time.Minute
	// startup is how long after a boot a card may take to come to the bus.
	startup = 3 * time.Minute
	// burst is the time after a failure in which another is part of the same trouble.
	burst = 3 * time.Minute
)

// Sign is evidence that an IPU has a fault, or that it has not. A source that did not answer gives no sign.
type Sign struct {
	Code    Code
	Present bool
	Message string
	// Excuse says why the card may not be to blame.
	Excuse string
	// User, if set, returns the user under whose job the fault came, or "". It is called only for a new fault.
	User func() string
}

// A witness is the signs of one card.
type witness struct {
	key   string
	signs []Sign
}

func (w witness) shows(code Code) bool {
	return slices.ContainsFunc(w.signs, func(s Sign) bool { return s.Code == code && s.Present })
}

// noteSigns records the faults that have begun, lasted or ended. The others are all the cards of the host.
func (d *draft) noteSigns(w witness, all []witness, ownerOf func(Sign) string) {
	d.endSilenceOfLastBoot(w.key)
	for _, sign := range w.signs {
		fault := d.card(w.key).Fault(sign.Code)
		e := Entry{Code: string(sign.Code), Message: sign.Message}
		switch {
		case sign.Present && fault == nil:
			e.Kind = Began
		case sign.Present && sign.Code == Unresponsive && !fault.Lasted && d.now.since(fault.Moment) >= longSilence:
			e.Kind = Lasted
		case !sign.Present && fault != nil:
			e.Kind = Ended
		default:
			continue
		}
		if e.IsFailure() {
			e.Owner = ownerOf(sign)
			e.Excuse = d.excuse(w.key, sign, all)
		}
		d.addFor(w.key, e)
	}
}

// endSilenceOfLastBoot keeps two short silences from adding up to a long one.
func (d *draft) endSilenceOfLastBoot(key string) {
	if fault := d.card(key).Fault(Unresponsive); fault != nil && !fault.Lasted && fault.Boot != d.now.Boot {
		d.addFor(key, Entry{Kind: Ended, Code: string(Unresponsive)})
	}
}

// excuse says why a failure does not count, or returns "".
func (d *draft) excuse(key string, sign Sign, all []witness) string {
	if sign.Excuse != "" {
		return sign.Excuse
	}
	if sign.Code != DeviceError && d.strikesAllBoards(sign.Code, all) {
		return "every card of the host had it"
	}
	failures := d.card(key).Failures
	if len(failures) == 0 {
		return ""
	}
	if last := failures[len(failures)-1]; !last.ResetSince && d.now.isWithin(burst, last.Moment) {
		return "it came within three minutes of the last"
	}
	return ""
}

// strikesAllBoards reports whether the host has several boards, and a fault is on all of their IPUs.
func (d *draft) strikesAllBoards(code Code, all []witness) bool {
	if slices.ContainsFunc(all, func(w witness) bool { return !w.shows(code) }) {
		return false
	}
	first := d.card(all[0].key)
	return slices.ContainsFunc(all[1:], func(w witness) bool {
		return first.Serial == "" || first.SharedSerial || d.card(w.key).Serial != first.Serial
	})
}

// recentFailures counts the device errors under one user's jobs once, since a program can cause them. A failure that
// a wrong clock has put in the future does not count until the clock is right.
func (d *draft) recentFailures(card *Card) []Failure {
	var recent []Failure
	var owners []string
	for _, failure := range card.Failures {
		if !d.now.isWithin(d.policy.FailureWindow, failure.Moment) || slices.Contains(owners, failure.Owner) {
			continue
		}
		recent = append(recent, failure)
		if failure.Owner != "" {
			owners = append(owners, failure.Owner)
		}
	}
	return recent
}
