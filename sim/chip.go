package sim

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/internal/chip/tile"
	"example.com/gctools/tileasm"
)

// watchPeriod is how often a chip reports its load to the simulated sensors and checks for faults. Doing that at
// each step would cost more than most steps do.
const watchPeriod = 50 * time.Millisecond

// chip implements ipuchip.Chip. Until the first Load it shows the state that the previous attachment saved.
type chip struct {
	device   *Attachment
	spec     ipuchip.ChipSpec
	path     string // of the tile state
	previous *previousTiles

	badMemory bool // it had that fault when it was first used

	image   ipuchip.Image
	program *tile.Program
	tiles   []*tile.Tile // nil for a tile that has not been used
	runners []*runner
	threads int // of the host

	checkAllowance int64 // what is left of it
	traced         int   // the issues that have been traced

	broken          atomic.Pointer[error] // why the device has stopped working, if it has
	executing, used atomic.Bool
	stop, stopped   chan struct{}
}

// Chip returns the device's tiles.
func (a *Attachment) Chip() (ipuchip.Chip, error) {
	if a.chip != nil {
		return a.chip, nil
	}
	target, err := tileasm.LookupTarget(a.unit.Arch)
	if err != nil {
		return nil, err
	}
	s, err := a.backend.load(a.unit, time.Now())
	if err != nil {
		return nil, err
	}
	a.chip = &chip{
		device: a, badMemory: s.has(BadMemory),
		spec: ipuchip.ChipSpec{
			Target: target, Hertz: a.unit.loadedHertz(&s), RatedHertz: a.unit.model.fullHertz,
			IdleWatts: a.unit.watts(0), FullWatts: a.unit.watts(1),
		},
		path: a.backend.file(a.unit, tilesFile), stop: make(chan struct{}), stopped: make(chan struct{}),
	}
	go a.chip.watch()
	return a.chip, nil
}

// watch sets the device's utilisation to 1 while it runs a program. Like the vendor's tools, it measures busy time
// and ignores how many tiles are busy.
func (c *chip) watch() {
	defer close(c.stopped)
	ticker := time.NewTicker(watchPeriod)
	defer ticker.Stop()
	reported := 0.0
	for {
		select {
		case <-c.stop:
			return
		case <-ticker.C:
		}
		load := 0.0
		if c.used.Swap(false) || c.executing.Load() {
			load = 1
		}
		if load != reported {
			if err := c.device.SetLoad(load); err == nil { // after an error, the next tick tries again
				reported = load
			}
		}
		if err := c.checkHealth(); err != nil {
			c.broken.Store(&err)
		}
	}
}

// checkHealth returns an error if the device has a fault that would stop any program.
func (c *chip) checkHealth() error {
	s, err := c.device.backend.load(c.device.unit, time.Now())
	switch address := c.device.unit.Address; {
	case err != nil:
		return err
	case s.has(Lost):
		return fmt.Errorf("%s is %w", address, c.device.unit.silence())
	case s.has(Wedged) || s.has(Dead):
		return fmt.Errorf("%s reports an error; see gc-info -d %[1]s --health", address)
	}
	return nil
}

// close saves the tiles' state for the next attachment. It does nothing for a nil chip.
func (c *chip) close() error {
	if c == nil {
		return nil
	}
	close(c.stop)
	<-c.stopped
	if c.program == nil {
		return c.previous.close()
	}
	return stateError(c.save())
}

func (c *chip) Spec() ipuchip.ChipSpec { return c.spec }

func (c *chip) Load(image ipuchip.Image) error {
	if built := image.Program.Target; built != c.spec.Target {
		return fmt.Errorf("the program is for %s, and the chip is %s", built.Name, c.spec.Target.Name)
	}
	if err := c.checkHealth(); err != nil {
		return err
	}
	if err := c.clearPrevious(); err != nil {
		return err
	}
	c.broken.Store(nil)
	c.image = image
	c.checkAllowance = checkAllowance
	if image.Unchecked {
		c.checkAllowance = 0
	}
	c.traced = 0
	c.program = tile.Prepare(image.Program)
	c.tiles = make([]*tile.Tile, c.spec.Target.Tiles)
	c.runners = nil
	c.threads = runtime.GOMAXPROCS(0)
	return nil
}

func (c *chip) Read(index int, address uint32, data []byte) error {
	if err := c.checkTile(index); err != nil {
		return err
	}
	if c.program == nil {
		return c.readPrevious(index, address, data)
	}
	c.markUsed()
	return c.tile(index).Read(address, data)
}

func (c *chip) Write(index int, address uint32, data []byte) error {
	if err := c.checkLoaded(index); err != nil {
		return err
	}
	c.markUsed()
	if c.badMemory && index == badTile && address <= badAddress && int(badAddress-address) < len(data) {
		data = slices.Clone(data)
		data[badAddress-address] |= badBit
	}
	return c.tile(index).Write(address, data)
}

func (c *chip) View(index int, address, bytes uint32) ([]byte, error) {
	if err := c.checkLoaded(index); err != nil {
		return nil, err
	}
	return c.tile(index).View(address, bytes)
}

// markUsed avoids a store that would change nothing, because an exchange calls it for each copy.
func (c *chip) markUsed() {
	if !c.used.Load() {
		c.used.Store(true)
	}
}

func (c *chip) Workers(index int) (workers [ipuchip.Contexts]ipuchip.Worker, err error) {
	for i := range workers {
		workers[i].Status = ipuchip.WorkerIdle
	}
	if err := c.checkTile(index); err != nil {
		return workers, err
	}
	if c.program == nil {
		return workers, c.previousWorkers(index, &workers)
	}
	for i, worker := range c.usedWorkers(index) {
		workers[i] = worker
	}
	return workers, nil
}

var workerStatuses = map[tile.Status]ipuchip.WorkerStatus{
	tile.Done: ipuchip.WorkerDone, tile.Running: ipuchip.WorkerStopped, tile.Faulted: ipuchip.WorkerFaulted,
}

// usedWorkers returns, by number, the workers of a loaded tile that have run something.
func (c *chip) usedWorkers(index int) map[int]ipuchip.Worker {
	if c.tiles[index] == nil {
		return nil
	}
	workers := map[int]ipuchip.Worker{}
	for i, state := range c.tiles[index].Workers() {
		if state.Status == tile.Idle {
			continue
		}
		worker := ipuchip.Worker{
			Status: workerStatuses[state.Status], Fault: string(state.Kind), Vertex: driver.Printable(state.Vertex),
			PC: state.PC, M: state.M, A: state.A,
		}
		if at, ok := c.image.Program.Index(state.PC); ok {
			worker.Source = driver.Printable(c.image.Program.Code[at].Source())
		}
		workers[i] = worker
	}
	return workers
}

func (c *chip) Counts() []ipuchip.InstructionCount {
	if !c.image.Count {
		return nil
	}
	total := tile.NewProfile(c.program)
	for _, r := range c.runners {
		total.Add(r.profile)
	}
	counts := make([]ipuchip.InstructionCount, len(c.image.Program.Code))
	for i, count := range total.Counts() {
		counts[i] = ipuchip.InstructionCount(count)
	}
	return counts
}

func (c *chip) tile(index int) *tile.Tile {
	if c.tiles[index] == nil {
		c.tiles[index] = tile.New(c.program, index)
	}
	return c.tiles[index]
}

func (c *chip) checkTile(index int) error {
	if target := &c.spec.Target; index < 0 || index >= target.Tiles {
		return fmt.Errorf("there is no tile %d: an %s has tiles 0 to %d", index, target.Name, target.Tiles-1)
	}
	return nil
}

func (c *chip) checkLoaded(index int) error {
	if c.program == nil {
		return errors.New("no program has been loaded")
	}
	if broken := c.broken.Load(); broken != nil {
		return *broken
	}
	return c.checkTile(index)
}
