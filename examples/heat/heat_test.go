// Package heat holds no Go program: its tests check the program files against the same calculations in plain Go.
package heat

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/gctools/devicemgr"
	"example.com/gctools/engine"
	"example.com/gctools/sim"
	"example.com/gctools/tileasm"
)

const (
	rows    = 384
	columns = 64
	steps   = 50
	rate    = 0.2
)

// diffuse adds in the same order as heat.S. Its conversions stop Go from using fused multiply-add, so the results are
// exactly equal.
func diffuse(plate []float32) []float32 {
	next := slices.Clone(plate)
	for i := columns; i < len(plate)-columns; i++ {
		if x := i % columns; x > 0 && x < columns-1 {
			change := plate[i-columns] + plate[i+columns] + plate[i-1] + plate[i+1] - float32(4*plate[i])
			next[i] = plate[i] + float32(rate*change)
		}
	}
	return next
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func temperatures(n int) []float32 {
	random := rand.New(rand.NewPCG(1, 2))
	values := make([]float32, n)
	for i := range values {
		values[i] = 10 + 20*random.Float32()
	}
	return values
}

// run runs a program file on a simulated host, and returns the totals of its compute set.
func run(t *testing.T, path, preset string, options engine.Options, streams map[string][]float32) engine.Total {
	t.Helper()
	graph, err := engine.ReadGraph(path)
	check(t, err)
	executable, err := engine.Compile(t.Context(), graph, options)
	check(t, err)
	host, err := sim.LoadHost(preset)
	check(t, err)
	backend, err := sim.Open(host, t.TempDir())
	check(t, err)
	request := devicemgr.Request{IPUs: executable.IPUs()}
	lease, err := devicemgr.New(backend, devicemgr.Options{}).Attach(t.Context(), request)
	check(t, err)
	e, err := engine.Load(t.Context(), executable, lease.Attachments, engine.LoadOptions{Profile: true})
	check(t, err)
	for name, values := range streams {
		check(t, e.ConnectStream(name, engine.Bytes(values)))
	}
	for _, program := range executable.DefaultRun() {
		check(t, e.Run(t.Context(), program))
	}
	record, err := e.Record()
	check(t, errors.Join(err, lease.Close()))
	return record.Totals[slices.IndexFunc(record.Totals, func(t engine.Total) bool { return t.Name == "diffuse" })]
}

func TestHeatMatchesPlainGo(t *testing.T) {
	plate := temperatures(rows * columns)
	edge := slices.Repeat([]float32{100}, columns)
	want := slices.Concat(edge, plate[columns:])
	for range steps {
		want = diffuse(want)
	}

	for preset, target := range map[string]tileasm.Target{"c600x2": tileasm.IPU21, "c2x1": tileasm.IPU1} {
		got := make([]float32, len(plate))
		streams := map[string][]float32{"PLATE": plate, "EDGE": edge, "RESULT": got}
		step := run(t, "heat.yaml", preset, engine.Options{Target: target}, streams)
		if !slices.Equal(got, want) {
			t.Errorf("%s: the plate differs from plain Go's", preset)
		}

		// The halo is a row each way at each of the 63 borders between bands, one of which is between IPUs. The rows of
		// the output do not start at a multiple of 8 bytes, so each is copied from a buffer on its own tile.
		const halo, output = 63 * 2 * columns * 4, (rows - 2) * (columns - 2) * 4
		if step.Bytes != steps*(halo+output) || step.Tiles[31].Tile != 31 || step.Tiles[32].Tile != target.Tiles {
			t.Errorf("%s: moved %d bytes, on tiles %v", preset, step.Bytes, step.Tiles)
		}
	}
}
