// Package turn is the queue in which the waiters of gc-run exec take turns. It needs no daemon, and works across users.
//
// Each waiter has a ticket, which is an empty file whose name holds its number. The numbers are drawn as in Lamport's
// bakery algorithm, so the order does not depend on a clock. A ticket counts only while its owner holds a lock on it
// and keeps touching it. A waiter that is killed or suspended therefore holds nobody up.
package turn

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	heartbeat = time.Second
	// staleAfter is how long a ticket counts after its last touch.
	staleAfter = 10 * time.Second
	// drawing is the number of a ticket whose owner is still choosing one. It is ahead of all others.
	drawing = 0
)

// Queue is one host's queue.
type Queue struct {
	Dir  string // every waiter must be able to make files in it
	Host string // tells this queue from others in the folder; letters and digits only
}

// Ticket is a place in a queue.
type Ticket struct {
	place
	queue   Queue
	file    *os.File
	left    chan struct{}
	leaving sync.Once
}

// A place is what the name of a ticket's file says.
type place struct {
	number uint64
	ipus   uint16
	id     string
}

func (q Queue) prefix() string { return "gctools-turn-" + q.Host + "-" }

func (q Queue) path(p place) string {
	return filepath.Join(q.Dir, fmt.Sprintf("%s%d-%d-%s", q.prefix(), p.number, p.ipus, p.id))
}

// Join takes a place at the end of the queue, for a waiter that wants some IPUs.
func (q Queue) Join(ipus int) (*Ticket, error) {
	t := &Ticket{queue: q, left: make(chan struct{})}
	t.place = place{number: drawing, ipus: uint16(min(ipus, 1<<16-1)), id: rand.Text()}
	var err error
	t.file, err = os.CreateTemp(q.Dir, ".gctools-turn-")
	if err != nil {
		return nil, err
	}
	// The file gets a ticket's name only once it is locked, so that nobody takes it for an abandoned one.
	err = errors.Join(t.file.Chmod(0o644), syscall.Flock(int(t.file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB))
	if err == nil {
		err = os.Rename(t.file.Name(), q.path(t.place))
	}
	if err == nil {
		err = t.drawNumber()
	}
	if err != nil {
		_ = os.Remove(t.file.Name())
		t.Leave()
		return nil, err
	}
	go t.keepAlive()
	return t, nil
}

func (t *Ticket) drawNumber() error {
	drawn := t.place
	drawn.number = 1
	for _, other := range t.others() {
		drawn.number = max(drawn.number, other.number+1)
	}
	if err := os.Rename(t.queue.path(t.place), t.queue.path(drawn)); err != nil {
		return err
	}
	t.place = drawn
	return nil
}

func (t *Ticket) keepAlive() {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case now := <-ticker.C:
			_ = os.Chtimes(t.queue.path(t.place), now, now) // if this fails, the others stop waiting for us
		case <-t.left:
			return
		}
	}
}

// Ahead returns how many waiters are ahead of this one, and how many IPUs they want. With none, it is this one's turn.
func (t *Ticket) Ahead() (waiters, ipus int) {
	for _, other := range t.others() {
		if cmp.Or(cmp.Compare(other.number, t.number), cmp.Compare(other.id, t.id)) < 0 {
			waiters++
			ipus += int(other.ipus)
		}
	}
	return waiters, ipus
}

// Leave gives up the place. It may be called more than once, and on a nil ticket.
func (t *Ticket) Leave() {
	if t == nil {
		return
	}
	t.leaving.Do(func() {
		close(t.left)
		_ = os.Remove(t.queue.path(t.place)) // a ticket without its lock counts for nothing
		_ = t.file.Close()
	})
}

// others returns the other tickets that count.
func (t *Ticket) others() []place {
	entries, _ := os.ReadDir(t.queue.Dir) // a folder that cannot be listed shows no waiters
	var places []place
	for _, entry := range entries {
		name, isTicket := strings.CutPrefix(entry.Name(), t.queue.prefix())
		if !isTicket || !entry.Type().IsRegular() {
			continue
		}
		var p place
		_, err := fmt.Sscanf(name, "%d-%d-%s", &p.number, &p.ipus, &p.id)
		if err == nil && p.id != t.id && p.number < 1<<63 && counts(t.queue.path(p), p.number == drawing) {
			places = append(places, p)
		}
	}
	return places
}

// counts reports whether a ticket's owner is alive and running. It removes an abandoned ticket if it may.
func counts(path string, isDrawing bool) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return isDrawing && errors.Is(err, os.ErrNotExist) // it has just been renamed to its number
	}
	defer file.Close()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB); err == nil {
		_ = os.Remove(path)
		return false
	}
	info, err := file.Stat()
	return err == nil && time.Since(info.ModTime()).Abs() < staleAfter
}
