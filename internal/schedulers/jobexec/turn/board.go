package turn

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"example.com/gctools/internal/filelock"
)

// A fact is one thing that a ticket tells the others.
type fact struct {
	ticket uint32 // below maxTickets
	kind   kind
	value  uint32
}

type kind uint8

const (
	wantsIPUs kind = iota
	hasNumber
	wasAwakeAt
	isRunning
	holdsIPU
	hasOwner
	hasCommand
	isWithin
)

// A fact is stated by locking one byte, whose offset is made of the fact's fields. The lowest bit stays 0, because the
// kernel would merge the locks on two neighbouring bytes.
const (
	valueShift  = 1
	kindShift   = valueShift + 32
	ticketShift = kindShift + 3
	maxTickets  = 1 << 26
	boardSize   = maxTickets << ticketShift
)

func (f fact) offset() int64 {
	return int64(f.ticket)<<ticketShift | int64(f.kind)<<kindShift | int64(f.value)<<valueShift
}

func factAt(offset int64) fact {
	return fact{ticket: uint32(offset >> ticketShift), kind: kind(offset >> kindShift & 7), value: uint32(offset >> valueShift)}
}

// A board is an open folder, on which facts are stated as read locks. The kernel tells nobody whose they are, and
// drops them when the folder is closed.
type board struct{ folder *os.File }

func (b board) state(f fact) error    { return b.lock(f, unix.F_RDLCK) }
func (b board) withdraw(f fact) error { return b.lock(f, unix.F_UNLCK) }

func (b board) lock(f fact, how int16) error {
	return filelock.Set(b.folder, unix.Flock_t{Type: how, Start: f.offset(), Len: 1})
}

// read returns the facts that others have stated between two offsets. The kernel names any one lock in a range, so
// the parts on both sides of that one are read next.
func (b board) read(from, to int64) ([]fact, error) {
	if from >= to {
		return nil, nil
	}
	found, err := filelock.Find(b.folder, unix.Flock_t{Type: unix.F_WRLCK, Start: from, Len: to - from})
	if err != nil || found.Type == unix.F_UNLCK {
		return nil, err
	}
	if found.Len != 1 {
		return nil, errors.New("another program has locked " + b.folder.Name())
	}
	before, err := b.read(from, found.Start)
	if err != nil {
		return nil, err
	}
	after, err := b.read(found.Start+1, to)
	return append(append(before, factAt(found.Start)), after...), err
}
