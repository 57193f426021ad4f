// Package resetlog writes and reads a host's log of resets, a file of JSON lines that docs/formats.md describes.
package resetlog

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/linelog"
)

const (
	// Version is that of the format. Keys may be added within a version.
	Version = 1
	// FileName is the log's name in the state folder.
	FileName = "resets.jsonl"

	// maxLine is the length of the longest line that is written.
	maxLine = 256 << 10
	// maxFindings is more than one device can have.
	maxFindings = 32
)

// format allows for the longest entry that release 0.1.0 could write.
var format = linelog.Format{ThirdKey: `"run"`, MaxLine: 2 << 20}

// Result says how far a reset got.
type Result string

const (
	// Started is written before the device is touched. An outcome follows, unless the writer died.
	Started Result = "started"
	// OK is a device that was reset, and passed the checks afterwards.
	OK Result = "ok"
	// Failed is a reset that did not work, or did not bring the device back.
	Failed Result = "failed"
	// Refused is a device that was not reset, as when it was busy.
	Refused Result = "refused"
)

// Outcomes are the results that end a reset, and are counted.
var Outcomes = []Result{OK, Failed, Refused}

// Entry is one line of the log: the start or the outcome of one device's reset.
type Entry struct {
	Version  int             `json:"version"`
	Time     time.Time       `json:"time"`
	Run      string          `json:"run"` // the same for all that one command did
	Address  driver.Address  `json:"address"`
	ID       int             `json:"id"` // the device's id when it was reset
	Result   Result          `json:"result"`
	Method   string          `json:"method"`
	Parity   bool            `json:"parity,omitempty"`
	Memory   bool            `json:"memory,omitempty"`
	Force    bool            `json:"force,omitempty"`
	User     string          `json:"user"`
	SudoUser string          `json:"sudo_user,omitempty"`
	Killed   []driver.Holder `json:"killed,omitempty"`
	Seconds  float64         `json:"duration_seconds"`
	Message  string          `json:"message,omitempty"`
	// Serial names the card, unless it was unknown or several boards had it. BoardIndex is the IPU on that card.
	Serial     string `json:"serial,omitempty"`
	BoardIndex *int   `json:"board_index,omitempty"`
	// Findings are what was wrong with the device when the reset was asked for, the worst first.
	Findings []Finding `json:"findings,omitempty"`
}

// Finding is the code and the message of a devicemgr.Finding.
type Finding struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Who names the user, as in "root (sudo by ml)".
func (e *Entry) Who() string {
	if e.SudoUser == "" {
		return e.User
	}
	return fmt.Sprintf("%s (sudo by %s)", e.User, e.SudoUser)
}

// Details joins the holders that were killed, the message and the findings that prompted the reset.
func (e *Entry) Details() string {
	var parts []string
	for _, holder := range e.Killed {
		parts = append(parts, "killed "+holder.String())
	}
	if e.Message != "" {
		parts = append(parts, e.Message)
	}
	for _, finding := range e.Findings {
		parts = append(parts, fmt.Sprintf("prompted by %s (%s)", finding.Code, finding.Message))
	}
	return strings.Join(parts, "; ")
}

// parse reads one line. Other users write the log, so none of its text is trusted.
func parse(line []byte) (Entry, bool) {
	var e Entry
	if json.Unmarshal(line, &e) != nil || e.Version < 1 || e.Result == "" || e.Address == "" {
		return Entry{}, false
	}
	return e.printable(), true
}

// printable returns the entry with its text safe to show, and of a bounded length.
func (e Entry) printable() Entry {
	texts := []*string{
		&e.Run, (*string)(&e.Address), &e.Serial, (*string)(&e.Result), &e.Method, &e.User, &e.SudoUser, &e.Message,
	}
	e.Killed = slices.Clone(e.Killed)
	for i := range e.Killed {
		h := &e.Killed[i]
		texts = append(texts, &h.User, &h.Command, &h.SlurmJob, &h.Container, &h.PodUID, &h.PodNamespace, &h.PodName)
	}
	e.Findings = slices.Clone(e.Findings[:min(len(e.Findings), maxFindings)])
	for i := range e.Findings {
		texts = append(texts, &e.Findings[i].Code, &e.Findings[i].Message)
	}
	for _, text := range texts {
		*text = driver.Printable(*text)
	}
	return e
}

// shortened drops killed holders from the entry until its line fits in length bytes. The message then says how many
// there were.
func (e Entry) shortened(length int) Entry {
	short := e
	for len(short.Killed) > 0 && len(short.Line()) > length {
		short.Killed = e.Killed[:len(short.Killed)/2]
		note := fmt.Sprintf("%d of %d killed holders are listed; %s", len(short.Killed), len(e.Killed), e.Message)
		short.Message = driver.Printable(strings.TrimSuffix(note, "; "))
	}
	return short
}

// scan visits each entry of input, whose first byte is at the given offset, with the offset of the entry's end.
func scan(input io.Reader, offset int64, visit func(e Entry, end int64)) (damaged int, err error) {
	var entry Entry
	accept := func(line []byte) (ok bool) {
		entry, ok = parse(line)
		return ok
	}
	reader := format.NewReader(input, offset)
	for {
		span, ok := reader.Next(accept)
		if !ok {
			return reader.Damaged(), reader.Err()
		}
		visit(entry, span.End)
	}
}
