package diag

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"time"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/tileasm"
)

const (
	// The tests load a few tiles at a time. The memory of a whole simulated IPU would take 900 MB of the host's.
	memoryTiles = 8
	loadTiles   = 64

	loadVertex = "Churn"
	loadRounds = 100
	stateBytes = 8

	replaceRemedy = "run gc-diag --level full again; if the same check fails, replace the card"
)

//go:embed load.S
var loadSource []byte

// testTiles tests IPUs whose tiles can be reached, as the simulator's can. The host's processors do the IPUs' work,
// so the IPUs take turns, which leaves time for watching them.
func (r *fullRun) testTiles(ctx context.Context) {
	turns := make(chan struct{}, runtime.GOMAXPROCS(0))
	r.OnStep("memory: " + describe(r.subjects))
	r.watching(ctx, func() {
		inParallel(r.subjects, func(s *subject) {
			turns <- struct{}{}
			defer func() { <-turns }()
			s.addLoadTest(r.onChip("memory", s, r.Timeout, (*chipTest).testMemory))
		})
	})
	r.underLoad(ctx, "load", r.subjects, func(s *subject) Check {
		return r.onChip("load", s, r.Duration+r.Timeout, func(t *chipTest, ctx context.Context) (string, error) {
			achieved, err := t.runLoad(ctx, r.Duration, turns)
			if err == nil {
				s.speeds[loadRate] = achieved
			}
			return fmt.Sprintf("its tiles computed the right results for %v", r.Duration), err
		})
	})
}

// onChip runs a test, which says what passed or returns what failed.
func (r *fullRun) onChip(
	name string, s *subject, timeout time.Duration, test func(*chipTest, context.Context) (string, error),
) Check {
	if s.halted() != nil {
		return skipped(name, s.halted().Error(), "")
	}
	t, err := newChipTest(s)
	s.noteStart(err)
	if err != nil {
		return skipped(name, err.Error(), "")
	}
	limited, cancel := deadline.WithTimeout(s.ctx, timeout)
	defer cancel()
	message, err := test(t, limited)
	_ = t.chip.Load(t.image) // This frees the tiles' memory. If it fails, the watch says why.
	switch {
	case err == nil:
		return passed(name, "%s", message)
	case errors.Is(err, context.DeadlineExceeded):
		return r.timedOut(name, "the test")
	case errors.Is(err, context.Canceled):
		return skipped(name, fmt.Sprintf("the test was stopped: %v", s.halted()), "")
	}
	return blaming(failed(name, err.Error(), replaceRemedy).onPod(restartMachine))
}

// A chipTest is a chip, and the program that the tests load on it.
type chipTest struct {
	chip   ipuchip.Chip
	target tileasm.Target
	image  ipuchip.Image
	states uint32 // the address of the vertices' states, which follow the workers' stacks
}

func newChipTest(s *subject) (*chipTest, error) {
	chip, err := ipuchip.Of(s.Attachment())
	if err != nil {
		return nil, err
	}
	listing, err := tileasm.Parse("load.S", loadSource)
	if err != nil {
		return nil, err
	}
	target := chip.Spec().Target
	program, err := tileasm.Link([]*tileasm.Listing{listing}, []string{loadVertex}, tileasm.Options{Target: target})
	if err != nil {
		return nil, err
	}
	t := &chipTest{chip: chip, target: target, image: ipuchip.Image{Program: program}, states: program.End()}
	for worker := range t.image.StackTops {
		t.image.StackTops[worker] = t.states + program.StackBytes
		t.states += program.StackBytes + tileasm.ScratchBytes
	}
	return t, nil
}

// testMemory writes random bytes and then their inverse to all of each tile's memory, so that every bit holds both values.
func (t *chipTest) testMemory(ctx context.Context) (string, error) {
	size := int(t.target.MemoryBytes)
	pattern := make([]byte, size+t.target.Tiles)     // Each tile's part starts a byte later, so that no two are alike.
	_, _ = rand.NewChaCha8([32]byte{}).Read(pattern) // It never fails.
	inverse := make([]byte, len(pattern))
	for i, b := range pattern {
		inverse[i] = ^b
	}
	readBack := make([]byte, size)
	for tile := range t.target.Tiles {
		err := ctx.Err()
		if err == nil && tile%memoryTiles == 0 {
			err = t.chip.Load(t.image)
		}
		if err != nil {
			return "", err
		}
		for _, source := range [][]byte{pattern, inverse} {
			err := t.writeAndCompare(tile, source[tile:tile+size], readBack)
			if err != nil {
				return "", err
			}
		}
	}
	return fmt.Sprintf("%d tiles of %d KiB each held two patterns", t.target.Tiles, size>>10), nil
}

func (t *chipTest) writeAndCompare(tile int, written, read []byte) error {
	err := cmp.Or(t.chip.Write(tile, t.target.MemoryBase, written), t.chip.Read(tile, t.target.MemoryBase, read))
	if err != nil || bytes.Equal(written, read) {
		return err
	}
	i := 0
	for written[i] == read[i] {
		i++
	}
	return fmt.Errorf("tile %d read %#02x at address %#x, where %#02x was written",
		tile, read[i], int(t.target.MemoryBase)+i, written[i])
}

// runLoad runs the program on one range of tiles after another, for the duration and at least once. The speed is in
// the chip's own time, so it does not depend on how busy the host is.
func (t *chipTest) runLoad(ctx context.Context, duration time.Duration, turns chan struct{}) (speed, error) {
	end := time.Now().Add(duration)
	for first := 0; ; first = (first + loadTiles) % t.target.Tiles {
		turns <- struct{}{}
		cycles, err := t.runOnce(ctx, first)
		<-turns
		if err != nil {
			return speed{}, err
		}
		if time.Now().After(end) {
			spec := t.chip.Spec()
			perHertz := loadRounds * tileasm.Workers / float64(cycles) / 1e6
			return speed{value: perHertz * spec.Hertz, rated: perHertz * spec.RatedHertz}, nil
		}
	}
}

// runOnce runs a vertex on each worker of some tiles, checks the results, and returns the cycles of the slowest tile.
func (t *chipTest) runOnce(ctx context.Context, first int) (cycles uint64, err error) {
	err = cmp.Or(ctx.Err(), t.chip.Load(t.image))
	if err != nil {
		return 0, err
	}
	var vertices []ipuchip.Vertex
	var states, wanted []byte
	for worker := range uint32(tileasm.Workers) {
		vertices = append(vertices, t.vertexAt(t.states+worker*stateBytes))
		seed := rand.Uint32() | 1
		states = appendState(states, seed)
		wanted = appendState(wanted, churn(seed))
	}
	var tasks []ipuchip.Task
	for tile := first; tile < min(first+loadTiles, t.target.Tiles); tile++ {
		tasks = append(tasks, ipuchip.Task{Tile: tile, Vertices: vertices})
		err = cmp.Or(err, t.chip.Write(tile, t.states, states))
	}
	if err == nil {
		err = t.chip.Prepare(tasks).Execute(ctx, 0)
	}
	results := make([]byte, len(wanted))
	for _, task := range tasks {
		err = cmp.Or(err, t.chip.Read(task.Tile, t.states, results))
		if err == nil && !bytes.Equal(results, wanted) {
			err = fmt.Errorf("tile %d computed a wrong result", task.Tile)
		}
		cycles = max(cycles, task.Cycles)
	}
	return cycles, err
}

func (t *chipTest) vertexAt(state uint32) ipuchip.Vertex {
	region := ipuchip.Region{Span: ipuchip.Span{From: state, To: state + stateBytes}, Name: "its state", Writable: true}
	return ipuchip.Vertex{
		Name: loadVertex, Entry: t.image.Program.Entries[loadVertex], State: state,
		Regions: ipuchip.NewRegions([]ipuchip.Region{region}),
	}
}

func appendState(states []byte, word uint32) []byte {
	states = binary.LittleEndian.AppendUint32(states, word)
	return binary.LittleEndian.AppendUint32(states, loadRounds-1)
}

// churn does on the host what load.S does on a tile.
func churn(word uint32) uint32 {
	for range loadRounds {
		word ^= word << 13
		word ^= word >> 17
		word ^= word << 5
	}
	return word
}
