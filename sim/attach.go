package sim

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"example.com/gctools/driver"
)

// heartbeat is how often a holder touches its file. If it is killed, readers learn from that when its load ended.
const heartbeat = time.Second

// Attachment is the exclusive use of a simulated device.
type Attachment struct {
	backend *Backend
	unit    *unit
	lock    *flock.Flock
	holder  *flock.Flock
	stop    chan struct{}
	closing sync.Once
	chip    *chip // nil until it is first used
}

// Attach takes a device. The result is an *Attachment.
func (b *Backend) Attach(_ context.Context, address driver.Address) (driver.Attachment, error) {
	u, err := b.unit(address)
	if err != nil {
		return nil, err
	}
	s, err := b.load(u, time.Now())
	if err != nil {
		return nil, err
	}
	if s.has(Lost) {
		return nil, u.silence()
	}
	if err := b.checkInPartition(u); err != nil {
		return nil, err
	}
	if u.job != nil {
		return nil, fmt.Errorf("%w: a made-up job has it", driver.ErrBusy)
	}
	if err := b.MakeDir(); err != nil {
		return nil, err
	}
	a := &Attachment{backend: b, unit: u, lock: flock.New(b.file(u, attachFile)), stop: make(chan struct{})}
	locked, err := a.lock.TryLock()
	if err != nil {
		return nil, stateError(err)
	}
	if !locked {
		return nil, fmt.Errorf("%w: another process has it", driver.ErrBusy)
	}
	if err := a.writeHolderFile(); err != nil {
		return nil, errors.Join(err, a.lock.Close())
	}
	go a.runHeartbeat()
	return a, nil
}

// checkInPartition refuses an IPU of an IPU-POD that is outside the chosen partition, which may have been deleted.
func (b *Backend) checkInPartition(u *unit) error {
	if !b.IsPod() {
		return nil
	}
	partition, err := b.chosenSpan()
	if err != nil {
		return fmt.Errorf("%w: %w", driver.ErrLost, err)
	}
	if !slices.Contains(b.unitsOf(partition), u) {
		return fmt.Errorf("%w: it is not in the partition %s", driver.ErrLost, partition.Name)
	}
	return nil
}

// AttachFrom makes later attachments seem those of a process on another host of the IPU-POD.
func (b *Backend) AttachFrom(host string) error {
	if !b.IsPod() {
		return ErrNotPod
	}
	b.attachesFrom = host
	return nil
}

// writeHolderFile writes and locks the holder file, and only then renames it into place.
func (a *Attachment) writeHolderFile() error {
	// If the last holder was killed, this records the end of its load before its file is replaced.
	if err := a.SetLoad(0); err != nil {
		return err
	}
	path := a.backend.file(a.unit, holderFile)
	if err := writeJSON(path+".new", holderRecord{thisProcess(), a.backend.attachesFrom}); err != nil {
		return err
	}
	a.holder = flock.New(path + ".new")
	err := a.holder.Lock()
	if err == nil {
		err = os.Rename(path+".new", path)
	}
	if err != nil {
		return errors.Join(stateError(err), a.holder.Close())
	}
	return nil
}

func (a *Attachment) runHeartbeat() {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case now := <-ticker.C:
			_ = os.Chtimes(a.backend.file(a.unit, holderFile), now, now) // only a cooling curve depends on it
		case <-a.stop:
			return
		}
	}
}

// SetLoad sets the device's utilisation, from 0 to 1. Power follows at once, and temperature with a lag.
func (a *Attachment) SetLoad(load float64) error {
	if !(load >= 0 && load <= 1) {
		return fmt.Errorf("a load of %g is not from 0 to 1", load)
	}
	return a.backend.change(a.unit.Address, func(s *state) { s.Load = load })
}

// Close detaches.
func (a *Attachment) Close() (err error) {
	a.closing.Do(func() {
		close(a.stop)
		err = a.chip.close()
		_ = a.SetLoad(0) // if this cannot be stored, readers treat it like a killed holder
		err = errors.Join(err, a.holder.Close(), a.lock.Close())
	})
	return err
}
