package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"example.com/gctools/driver"
)

// The suffixes of a device's files in the state folder. Each name starts with the device's number.
const (
	stateFile  = ".state"  // its last change
	changeFile = ".change" // locked while the state is changed
	attachFile = ".attach" // locked by its holder, and by nobody else
	holderFile = ".holder" // describes the holder, who keeps it locked and touches it every second
	tilesFile  = ".tiles"  // what a program left in its tiles
)

// A state records a device's last change. Readers compute the current values from it and the time, so they never
// write.
type state struct {
	Since  time.Time `json:"since"`
	Load   float64   `json:"load"`
	Rise   float64   `json:"rise"`   // degrees of the die above the air, at Since
	Errors float64   `json:"errors"` // PCIe errors counted up to Since
	Faults []Fault   `json:"faults"`
}

func (s *state) has(fault Fault) bool { return slices.Contains(s.Faults, fault) }

func (b *Backend) file(u *unit, kind string) string {
	return b.dir + string(filepath.Separator) + strconv.Itoa(u.id) + kind
}

// load returns the device's current state. If its holder has died, the load ended at the holder's last heartbeat.
func (b *Backend) load(u *unit, now time.Time) (state, error) {
	path := b.file(u, stateFile)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return state{Faults: slices.Clone(u.initial)}, nil
	}
	var s state
	if err == nil {
		err = json.Unmarshal(content, &s)
	}
	if err != nil {
		return state{}, unreadableState(path, err)
	}
	if s.Load == 0 {
		return s, nil
	}
	if held, _ := b.isHeld(u); !held { // Holders reports the error
		died := now
		if info, err := os.Stat(b.file(u, holderFile)); err == nil {
			died = info.ModTime()
		}
		if died.After(s.Since) {
			u.advance(&s, died)
		}
		s.Load = 0
	}
	return s, nil
}

// change edits a device's state.
func (b *Backend) change(address driver.Address, edit func(*state)) error {
	u, err := b.unit(address)
	if err != nil {
		return err
	}
	if err := b.MakeDir(); err != nil {
		return err
	}
	lock := flock.New(b.file(u, changeFile))
	if err := lock.Lock(); err != nil {
		return stateError(err)
	}
	defer lock.Close()

	now := time.Now()
	s, err := b.load(u, now)
	if err != nil {
		return err
	}
	u.advance(&s, now)
	edit(&s)
	return replaceJSON(b.file(u, stateFile), s)
}

// replaceJSON writes a file so that readers never see a part of it. The caller holds the file's lock.
func replaceJSON[T any](path string, value T) error {
	if err := writeJSON(path+".new", value); err != nil {
		return err
	}
	return stateError(os.Rename(path+".new", path))
}

// writeJSON writes a file that is about to be renamed into place. The writer holds a lock, so a fixed temporary name
// is safe. Nothing is synced, since the state does not matter after a crash of the machine.
func writeJSON[T any](path string, value T) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return stateError(os.WriteFile(path, content, 0o644))
}

// MakeDir makes the folder of the state, unless it exists.
func (b *Backend) MakeDir() error {
	if err := os.MkdirAll(b.dir, 0o700); err != nil {
		return stateError(err)
	}
	return b.checkPrivate()
}

// checkPrivate refuses a default folder that someone else made, since anyone can make one in /tmp.
func (b *Backend) checkPrivate() error {
	if b.private == "" {
		return nil
	}
	info, err := os.Lstat(b.private)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return stateError(err)
	}
	if owner := info.Sys().(*syscall.Stat_t).Uid; !info.IsDir() || int(owner) != os.Getuid() || info.Mode()&0o077 != 0 {
		return fmt.Errorf("%w: %s is not a private folder that you own; set GC_SIM_DIR to another", driver.ErrNotPermitted, b.private)
	}
	return nil
}

func stateError(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		err = fmt.Errorf("%w: %w", driver.ErrNotPermitted, err)
	}
	return fmt.Errorf("%w; GC_SIM_DIR must name a folder that can be written", err)
}

func unreadableState(path string, err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return stateError(err)
	}
	return fmt.Errorf("the simulator's state in %s is unreadable; remove it: %w", path, err)
}
