// Package turn is the queue of gc-run exec. It lists the waiters, and the commands that they have started.
//
// The queue is made of locks on a folder that every user can read. It needs no daemon and has no files, so it shows
// no owners, and nothing of it outlives a process or a boot. The waiters draw numbers as in Lamport's bakery algorithm,
// so their order does not depend on a clock.
package turn

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"example.com/gctools/internal/filelock"
	"example.com/gctools/internal/hostproc"
)

const (
	heartbeat = time.Second
	// suspendedAfter is how many seconds after its last heartbeat a waiter is passed over.
	suspendedAfter = 10
)

// Mark stands for a process or an IPU without naming it. The zero Mark stands for none.
type Mark uint32

// Request is what a waiter asks for.
type Request struct {
	IPUs  int
	Owner Mark // the waiter's process
	// Within is the Owner of the running command that started this waiter, if one did.
	Within Mark
}

// Entry is another waiter, or its command.
type Entry struct {
	Request
	Running bool
	Command Mark   // the command's process
	Held    []Mark // the IPUs that the command was last seen to hold

	id      uint32
	number  uint32 // 0 while it is being drawn
	awakeAt uint32
}

func compareEntries(a, b Entry) int {
	return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.id, b.id))
}

// Queue is one host's queue.
type Queue struct {
	Dir string // every waiter must be able to read it
}

// Running returns the commands that are running.
func (q Queue) Running() ([]Entry, error) {
	folder, err := os.Open(q.Dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	entries, err := readEntries(board{folder})
	return slices.DeleteFunc(entries, func(e Entry) bool { return !e.Running }), err
}

// Ticket is a place in a queue, and then a claim on the IPUs that were asked for.
type Ticket struct {
	board  board
	id     uint32
	number uint32

	mu     sync.Mutex // guards what follows, and the closing of the board
	stated map[kind][]uint32
	left   bool
}

// Join takes a place at the end of the queue.
func (q Queue) Join(request Request) (*Ticket, error) {
	folder, err := os.Open(q.Dir)
	if err != nil {
		return nil, err
	}
	t := &Ticket{board: board{folder}, id: rand.Uint32N(maxTickets), stated: map[kind][]uint32{}}
	err = cmp.Or(
		t.set(hasOwner, uint32(request.Owner)),
		t.set(isWithin, uint32(request.Within)),
		t.set(wasAwakeAt, secondsSinceBoot()),
		t.set(wantsIPUs, uint32(request.IPUs)), // last, since it makes the entry count
		t.drawNumber())
	if err != nil {
		t.Leave()
		return nil, err
	}
	go t.stayAwake()
	return t, nil
}

// drawNumber also waits for those who are drawing at the same moment, since they may get a lower place.
func (t *Ticket) drawNumber() error {
	const tries, pause = 200, 5 * time.Millisecond
	others, err := readEntries(t.board)
	if err != nil {
		return err
	}
	t.number = 1
	for _, other := range others {
		t.number = max(t.number, other.number+1)
	}
	if err := t.set(hasNumber, t.number); err != nil {
		return err
	}
	for range tries {
		others, err = readEntries(t.board)
		if !slices.ContainsFunc(others, func(e Entry) bool { return e.number == 0 }) {
			break
		}
		time.Sleep(pause)
	}
	return err
}

func (t *Ticket) stayAwake() {
	for t.set(wasAwakeAt, secondsSinceBoot()) == nil {
		time.Sleep(heartbeat)
	}
}

// Ahead returns the commands that are running and the waiters that came earlier, in the order in which they came.
func (t *Ticket) Ahead() ([]Entry, error) {
	// A waiter that was suspended must count again before it acts on the answer.
	if err := t.set(wasAwakeAt, secondsSinceBoot()); err != nil {
		return nil, err
	}
	entries, err := readEntries(t.board)
	own := Entry{id: t.id, number: t.number}
	isBehind := func(e Entry) bool { return !e.Running && (e.number == 0 || compareEntries(e, own) > 0) }
	return slices.DeleteFunc(entries, isBehind), err
}

// SetRunning turns the place into a claim, or back. A claim counts for every waiter, even while it is suspended.
func (t *Ticket) SetRunning(running bool) error {
	if running {
		return t.set(isRunning, 1)
	}
	return t.set(isRunning)
}

// SetCommand tells the others which process was started.
func (t *Ticket) SetCommand(command Mark) error { return t.set(hasCommand, uint32(command)) }

// SetHeld tells the others which IPUs the command holds now.
func (t *Ticket) SetHeld(ipus []Mark) error {
	values := make([]uint32, len(ipus))
	for i, ipu := range ipus {
		values[i] = uint32(ipu)
	}
	return t.set(holdsIPU, values...)
}

// Leave gives up the place or the claim. It may be called more than once, and on a nil ticket.
func (t *Ticket) Leave() {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.left {
		return
	}
	t.left = true
	filelock.Close(t.board.folder)
}

// set replaces the ticket's facts of one kind. The new ones come first, so that a reader never finds neither.
func (t *Ticket) set(k kind, values ...uint32) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.left {
		return os.ErrClosed
	}
	var errs []error
	for _, value := range values {
		if !slices.Contains(t.stated[k], value) {
			errs = append(errs, t.board.state(fact{t.id, k, value}))
		}
	}
	for _, old := range t.stated[k] {
		if !slices.Contains(values, old) {
			errs = append(errs, t.board.withdraw(fact{t.id, k, old}))
		}
	}
	t.stated[k] = values
	return errors.Join(errs...)
}

// readEntries returns the others' entries in the order in which they came, without the waiters that are suspended.
func readEntries(b board) ([]Entry, error) {
	now := secondsSinceBoot()
	facts, err := b.read(0, boardSize)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, f := range facts { // they are sorted by ticket
		if len(entries) == 0 || entries[len(entries)-1].id != f.ticket {
			entries = append(entries, Entry{id: f.ticket})
		}
		entries[len(entries)-1].add(f)
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool {
		return e.IPUs == 0 || !e.Running && e.awakeAt+suspendedAfter <= now
	})
	slices.SortFunc(entries, compareEntries)
	return entries, nil
}

func (e *Entry) add(f fact) {
	switch f.kind {
	case wantsIPUs:
		e.IPUs = int(f.value)
	case hasNumber:
		e.number = f.value
	case wasAwakeAt:
		e.awakeAt = f.value
	case isRunning:
		e.Running = true
	case holdsIPU:
		e.Held = append(e.Held, Mark(f.value))
	case hasOwner:
		e.Owner = Mark(f.value)
	case hasCommand:
		e.Command = Mark(f.value)
	case isWithin:
		e.Within = Mark(f.value)
	}
}

func secondsSinceBoot() uint32 { return uint32(hostproc.Uptime() / time.Second) }
