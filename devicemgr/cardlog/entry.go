package cardlog

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/linelog"
)

// Version is that of the format. Keys and kinds may be added within a version.
const Version = 1

// Kind says what an entry is about.
type Kind string

// Entries about the host.
const (
	Booted   Kind = "boot"
	ClockSet Kind = "clock"
	// Claimed says whose record this is from now on.
	Claimed Kind = "host"
)

// Entries about where a card is. The first three have all of its Facts.
const (
	Found   Kind = "found"
	Moved   Kind = "moved"
	Changed Kind = "changed"
	Removed Kind = "removed"
)

// Entries about a card's faults, whose Code is that of the finding.
const (
	Began Kind = "onset"
	// Lasted follows the onset of Unresponsive, once that has gone on for long enough to be a failure.
	Lasted Kind = "lasted"
	Ended  Kind = "end"
)

// Entries about what was done to a card.
const (
	// WasReset has the Code "ok" or "failed", and WasTested "pass", "fail" or "skipped".
	WasReset  Kind = "reset"
	WasTested Kind = "test"
	// Drained and Undrained have a Cause as their Code. Resumed ends every drain.
	Drained   Kind = "drain"
	Undrained Kind = "undrain"
	Resumed   Kind = "resume"
	// RepairEnded has the Code "ok" or "failed".
	RepairBegan Kind = "repair"
	RepairEnded Kind = "repair-end"
)

const (
	codeOK     = "ok"
	codeFailed = "failed"
	codePass   = "pass"
	// codeForgotten marks a removal that a person has reported.
	codeForgotten = "forgotten"
	// maxChecks is more than gc-diag has.
	maxChecks = 32
)

// Facts say which IPU a card is, and where. An empty field is unknown.
type Facts struct {
	Serial     string         `json:"serial,omitempty"`
	BoardIndex *int           `json:"board_index,omitempty"`
	Address    driver.Address `json:"address,omitempty"`
	Slot       string         `json:"slot,omitempty"`
	Board      string         `json:"board,omitempty"`
	Firmware   string         `json:"firmware,omitempty"`
	Driver     string         `json:"driver,omitempty"`
	// SharedSerial means that another IPU has had the same serial and index, so that they do not identify this one.
	SharedSerial bool `json:"shared_serial,omitempty"`
	// NoIPU marks a PCI function that was taken for an IPU until an SDK showed that it is none.
	NoIPU bool `json:"no_ipu,omitempty"`
}

// over returns the facts, with the unknown ones taken from older ones. A card at a new address loses its slot, unless
// it was seen there without its serial. The move is then only a guess, which the SDK's next answer may undo.
func (f Facts) over(older Facts) Facts {
	isGuess := f.Serial == "" && older.Serial != ""
	if f.Address != older.Address && !isGuess {
		older.Slot = ""
	}
	return Facts{
		Serial: cmp.Or(f.Serial, older.Serial), BoardIndex: cmp.Or(f.BoardIndex, older.BoardIndex),
		Address: f.Address, Slot: cmp.Or(f.Slot, older.Slot), Board: cmp.Or(f.Board, older.Board),
		Firmware: cmp.Or(f.Firmware, older.Firmware), Driver: cmp.Or(f.Driver, older.Driver),
		SharedSerial: f.SharedSerial || older.SharedSerial, NoIPU: older.NoIPU && f.Serial == "",
	}
}

// hostSlot returns the slot if that names a place. On an IPU-POD it does not, since every machine has the same ones.
func (f Facts) hostSlot() string {
	if f.Address.Remote() {
		return ""
	}
	return f.Slot
}

func (f Facts) equal(other Facts) bool {
	sameIndex := f.BoardIndex == other.BoardIndex ||
		f.BoardIndex != nil && other.BoardIndex != nil && *f.BoardIndex == *other.BoardIndex
	f.BoardIndex = other.BoardIndex
	return sameIndex && f == other
}

// hasSerialOf reports whether both have a serial, and neither it nor their places on the board tell them apart.
func (f Facts) hasSerialOf(other Facts) bool {
	sameIndex := f.BoardIndex == nil || other.BoardIndex == nil || *f.BoardIndex == *other.BoardIndex
	if f.Address.Remote() { // Its number in its machine tells it from the others, even if the SDK gives no index.
		_, own, _ := f.Address.Fabric()
		_, theirs, _ := other.Address.Fabric()
		sameIndex = sameIndex && own == theirs
	}
	return f.Serial != "" && strings.EqualFold(f.Serial, other.Serial) && sameIndex
}

// couldBe reports whether nothing shows these to be two IPUs.
func (f Facts) couldBe(other Facts) bool {
	return f.Serial == "" || other.Serial == "" || f.hasSerialOf(other)
}

func (f Facts) printable() Facts {
	for _, text := range []*string{&f.Serial, (*string)(&f.Address), &f.Slot, &f.Board, &f.Firmware, &f.Driver} {
		*text = driver.Printable(*text)
	}
	return f
}

// Entry is one line of the log.
type Entry struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Kind    Kind      `json:"kind"`
	Boot    string    `json:"boot,omitempty"`
	Uptime  float64   `json:"uptime,omitempty"`

	// Key names the card for as long as the record lasts. It is empty in an entry about the host.
	Key string `json:"ipu,omitempty"`
	Facts

	Code    string `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
	// Excuse says why a failure does not count towards a drain.
	Excuse string `json:"excuse,omitempty"`
	// Owner is the same for the failures under one user's jobs, and does not tell who that is.
	Owner string `json:"owner,omitempty"`
	// Checks are those that a test passed, if it passed, and otherwise those for whose failure the card is to blame.
	Checks []string `json:"checks,omitempty"`
	// OfPlace marks a drain that was meant for whichever card is at the address.
	OfPlace bool `json:"of_place,omitempty"`
	// By is the person who drained, resumed or removed the card. No other field names anyone.
	By string `json:"by,omitempty"`

	Host hostIdentity `json:"host,omitzero"`
}

// format allows for an entry whose every text is as long as driver.Printable lets it be, and escaped.
var format = linelog.Format{ThirdKey: `"kind"`, MaxLine: 256 << 10}

func (e *Entry) moment() Moment { return Moment{e.Time, e.Boot, e.Uptime} }

// IsFailure reports whether a failure begins with the entry, whether or not it counts.
func (e *Entry) IsFailure() bool {
	return e.Kind == Lasted || e.Kind == Began && e.Code != string(Unresponsive)
}

// parse reads one line. Other users write the log, so none of its text is trusted.
func parse(line []byte) (Entry, bool) {
	var e Entry
	if !linelog.IsIntact(line) || json.Unmarshal(line, &e) != nil || e.Version < 1 || e.Key != "" && e.Address == "" {
		return Entry{}, false
	}
	return e.printable(), true
}

func (e Entry) printable() Entry {
	e.Facts = e.Facts.printable()
	texts := []*string{(*string)(&e.Kind), &e.Boot, &e.Key, &e.Code, &e.Message, &e.Excuse, &e.Owner, &e.By, &e.Host.Name}
	e.Checks = slices.Clone(e.Checks[:min(len(e.Checks), maxChecks)])
	for i := range e.Checks {
		texts = append(texts, &e.Checks[i])
	}
	for _, text := range texts {
		*text = driver.Printable(*text)
	}
	return e
}
