// Package lock keeps two resets of one IPU apart, and shows watchers which IPUs are being reset.
//
// A reset puts a marker file for each IPU in the lock folders, and holds a write lock on it. The kernel drops that
// lock when the process ends, so a marker without one means nothing. A watcher can ask about the lock without taking
// anything. Other users cannot open the marker for writing, so they can neither imitate the lock nor get in its way.
// In a folder that every user can write, a marker counts only if its owner may reset the IPU.
//
// Every version of gctools must agree on the markers' names.
package lock

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"example.com/gctools/driver"
)

// Folder is a place for marker files.
type Folder struct {
	Path string
	// Host tells the markers of one host from those of another that shares the folder. It is usually empty.
	Host string
}

// Locker takes and looks at the locks of one host.
type Locker struct {
	// Folders are all looked at. A reset must be able to write in at least one.
	Folders []Folder
	// MayReset reports whether a user, as a member of a group, may reset the IPU.
	MayReset func(address driver.Address, uid, gid int) bool
}

// TakenError means that another reset has the IPU.
type TakenError struct {
	Address driver.Address
}

func (e *TakenError) Error() string { return "another reset has " + string(e.Address) }

// Lock is a reset's hold on some IPUs.
type Lock struct {
	locker  *Locker
	markers []marker
}

// Check says why this user could not lock the IPU. It changes nothing.
func (l *Locker) Check(address driver.Address) error {
	var errs []error
	for _, folder := range l.Folders {
		_, err := l.groupFor(folder, address)
		if err == nil {
			return nil
		}
		errs = append(errs, err)
	}
	return cannotLock(errs)
}

func cannotLock(causes []error) error {
	if len(causes) == 0 {
		return fmt.Errorf("%w: the reset cannot be locked, because neither LockDir nor StateDir is set",
			driver.ErrUnsupported)
	}
	return fmt.Errorf("%w: the reset cannot be locked: %w; use sudo, or join the group gctools",
		driver.ErrNotPermitted, errors.Join(causes...))
}

// Take locks all of the IPUs, or none. It returns a *TakenError if another reset has one of them.
//
// Each reset puts its own markers down, and then looks for others. If two resets see each other, both step back
// and try again after a random pause.
func (l *Locker) Take(addresses []driver.Address) (*Lock, error) {
	const tries, longestPause = 8, 20 * time.Millisecond
	for try := 1; ; try++ {
		markers, err := l.mark(claimed, addresses)
		if err != nil {
			return nil, err
		}
		others := l.list(claimed, markers)
		i := slices.IndexFunc(addresses, others.Has)
		if i < 0 {
			l.removeAbandoned()
			return &Lock{locker: l, markers: markers}, nil
		}
		remove(markers)
		if try == tries {
			return nil, &TakenError{addresses[i]}
		}
		time.Sleep(rand.N(longestPause))
	}
}

// ShowResetting makes watchers show the IPUs as being reset, until end is called.
// After an error, watchers see the IPUs as they are, and end does nothing.
func (l *Lock) ShowResetting(addresses []driver.Address) (end func(), err error) {
	markers, err := l.locker.mark(resetting, addresses)
	return func() { remove(markers) }, err
}

// Release lets other resets have the IPUs.
func (l *Lock) Release() { remove(l.markers) }

// Resetting returns the markers of the IPUs that any process is resetting now.
func (l *Locker) Resetting() Listing { return l.list(resetting, nil) }

// mark makes a marker for each IPU in every folder that can take it. It fails if an IPU gets no marker at all.
func (l *Locker) mark(kind kind, addresses []driver.Address) ([]marker, error) {
	var markers []marker
	for _, address := range addresses {
		var errs []error
		for _, folder := range l.Folders {
			made, err := l.markIn(folder, kind, address)
			if err != nil {
				errs = append(errs, err)
				continue
			}
			markers = append(markers, made)
		}
		if len(errs) == len(l.Folders) {
			remove(markers)
			return nil, cannotLock(errs)
		}
	}
	return markers, nil
}

func (l *Locker) markIn(folder Folder, kind kind, address driver.Address) (marker, error) {
	group, err := l.groupFor(folder, address)
	if err != nil {
		return marker{}, err
	}
	return newMarker(folder.Path, markerPrefix(folder, kind, address), group)
}

// groupFor returns the group that this user's marker must have to count in the folder, or why it cannot have one.
func (l *Locker) groupFor(folder Folder, address driver.Address) (int, error) {
	err := checkWritable(folder.Path)
	if err != nil {
		return 0, err
	}
	if !isPublic(folder.Path) {
		return anyGroup, nil
	}
	groups, _ := os.Getgroups() // If this fails, the main group is still tried.
	for _, group := range append(groups, os.Getegid()) {
		if l.MayReset(address, os.Geteuid(), group) {
			return group, nil
		}
	}
	return 0, fmt.Errorf("a lock in %s counts only if the IPU's node lets its owner in", folder.Path)
}
