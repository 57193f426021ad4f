// Package heat holds no Go program: its test checks heat.yaml against the same calculation in plain Go.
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

func TestHeatMatchesPlainGo(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	plate := make([]float32, rows*columns)
	edge := slices.Repeat([]float32{100}, columns)
	for i := range plate {
		plate[i] = 10 + 20*random.Float32()
	}
	want := slices.Concat(edge, plate[columns:])
	for range steps {
		want = diffuse(want)
	}

	for preset, target := range map[string]tileasm.Target{"c600x2": tileasm.IPU21, "c2x1": tileasm.IPU1} {
		graph, err := engine.ReadGraph("heat.yaml")
		check(err)
		executable, err := engine.Compile(t.Context(), graph, engine.Options{Target: target})
		check(err)
		host, err := sim.LoadHost(preset)
		check(err)
		backend, err := sim.Open(host, t.TempDir())
		check(err)
		lease, err := devicemgr.New(backend, devicemgr.Options{}).Attach(t.Context(), devicemgr.Request{IPUs: 2})
		check(err)
		e, err := engine.Load(t.Context(), executable, lease.Attachments, engine.LoadOptions{Profile: true})
		check(err)

		got := make([]float32, len(plate))
		check(errors.Join(e.ConnectStream("PLATE", engine.Bytes(plate)), e.ConnectStream("EDGE", engine.Bytes(edge)),
			e.ConnectStream("RESULT", engine.Bytes(got))))
		for _, program := range executable.DefaultRun() {
			check(e.Run(t.Context(), program))
		}
		record, err := e.Record()
		check(errors.Join(err, lease.Close()))
		if !slices.Equal(got, want) {
			t.Errorf("%s: the plate differs from plain Go's", preset)
		}

		// The halo is a row each way at each of the 63 borders between bands, one of which is between IPUs. The rows of
		// the output do not start at a multiple of 8 bytes, so each is copied from a buffer on its own tile.
		const halo, output = 63 * 2 * columns * 4, (rows - 2) * (columns - 2) * 4
		step := record.Totals[slices.IndexFunc(record.Totals, func(t engine.Total) bool { return t.Name == "diffuse" })]
		if step.Bytes != steps*(halo+output) || step.Tiles[31].Tile != 31 || step.Tiles[32].Tile != target.Tiles {
			t.Errorf("%s: moved %d bytes, on tiles %v", preset, step.Bytes, step.Tiles)
		}
	}
}
