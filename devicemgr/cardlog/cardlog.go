// Package cardlog keeps a record of each IPU that a host has had: where it sat, how it failed, what was done to it, and
// whether it is out of service. The record is a log that only grows, and docs/formats.md describes its files. The
// device manager shows it what it sees, and takes its verdict into each device's findings.
package cardlog

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"example.com/gctools/internal/deadline"
	"example.com/gctools/internal/hostproc"
	"example.com/gctools/internal/statedir"
)

const day = 24 * time.Hour

// Policy says when an IPU is taken out of service without a person.
type Policy struct {
	// DrainAfter is how many failures within FailureWindow drain an IPU. With 0, nothing drains one but a person.
	DrainAfter    int
	FailureWindow time.Duration
	// RepairsPerDay is how many repairs that do not help an IPU gets within a day.
	RepairsPerDay int
}

// DefaultPolicy follows what the operators of large GPU clusters have found to work.
var DefaultPolicy = Policy{DrainAfter: 3, FailureWindow: 7 * day, RepairsPerDay: 3}

// Options describe the host. The zero value is this machine, with the default policy.
type Options struct {
	Policy *Policy
	// Root is the folder that holds the host's /etc, /proc and /sys, if not /.
	Root string
	// Clock replaces time.Now as the host's wall clock. Durations within one boot do not come from it.
	Clock func() time.Time
	// Captured means that the host is a copy of another, whose record is read and never written.
	Captured bool
	// MakeDir makes the state folder, if that takes more than making it readable by all.
	MakeDir func() error
}

// ErrUnknownCard means that no card of the record has a key.
var ErrUnknownCard = errors.New("the record has no such card")

// Log is the record in one state folder. It is safe for concurrent use, and any number of processes may share it.
type Log struct {
	dir       string
	options   Options
	policy    Policy
	clock     func() hostproc.Clock
	contained func() bool

	mu      deadline.Lock
	reader  reader
	host    hostIdentity
	retryAt time.Time // a write has failed, so observations are not written until then
	lastErr error     // why
}

// Open returns the record in a state folder. It reads nothing yet, and writes only when there is news.
func Open(dir string, options Options) *Log {
	if options.Clock == nil {
		options.Clock = time.Now
	}
	if options.MakeDir == nil {
		options.MakeDir = func() error { return statedir.Make(dir) }
	}
	return &Log{
		dir: dir, options: options, policy: *cmp.Or(options.Policy, &DefaultPolicy),
		clock:     sync.OnceValue(func() hostproc.Clock { return hostproc.NewClock(options.Root, options.Clock) }),
		contained: sync.OnceValue(func() bool { return inContainer(options.Root) }),
		reader:    newReader(dir),
		mu:        deadline.NewLock(),
	}
}

// Policy returns the policy in force.
func (l *Log) Policy() Policy { return l.policy }

// Refresh reads what other processes have added. Call it before asking a source: Observe sets aside any answer that
// was asked for before the news of its card came in.
func (l *Log) Refresh() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refresh(l.now())
}

func (l *Log) refresh(now Moment) { l.reader.catchUp(now.Time.Add(-l.policy.reach())) }

// reach is how far into the past the policy looks.
func (p Policy) reach() time.Duration { return max(p.FailureWindow, day) }

func (l *Log) now() Moment {
	now, boot, uptime := l.clock().Now()
	if boot == "" {
		return Moment{Time: now.UTC().Truncate(time.Millisecond)}
	}
	return Moment{Time: now.UTC().Truncate(time.Millisecond), Boot: boot, Uptime: uptime}
}

// A draft is the record as it would be with some more entries.
type draft struct {
	*state
	policy  Policy
	now     Moment
	entries []Entry
	// inHost are the keys of the cards that are present or missing. It is empty unless a sighting has been placed.
	inHost []string
}

// newDraft starts from the record as it is now on disk.
func (l *Log) newDraft() *draft {
	now := l.now()
	l.refresh(now)
	return &draft{state: l.reader.state, policy: l.policy, now: now}
}

func (d *draft) add(e Entry) {
	if len(d.entries) == 0 { // Views share the state that was read.
		d.state = d.clone()
	}
	e.Version = Version
	e.Time = d.now.Time
	e.Boot = d.now.Boot
	e.Uptime = d.now.Uptime
	e = e.printable()
	d.entries = append(d.entries, e)
	before := d.card(e.Key)
	d.apply(e)
	if before != nil {
		d.takeBackDrain(before)
	}
}

// addFor adds an entry about a card. Each entry names the card in full, so that it needs no other to be understood.
func (d *draft) addFor(key string, e Entry) {
	card := d.card(key)
	e.Key = key
	e.Facts = Facts{Serial: card.Serial, BoardIndex: card.BoardIndex, Address: card.Address}
	d.add(e)
}

// noteBoot records a new boot, or a step of the clock. The last that is said of a boot dates all of its entries.
func (d *draft) noteBoot() {
	switch {
	case d.now.Boot == "":
	case d.now.Boot != d.Latest.Boot:
		d.add(Entry{Kind: Booted})
	case d.now.clockStepSince(d.Latest) != 0:
		d.add(Entry{Kind: ClockSet})
	}
}
