package tile_test

import (
	"encoding/binary"
	"errors"
	"testing"

	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/internal/chip/tile"
	"example.com/gctools/tileasm"
)

// Where the tests keep things in tile memory.
const (
	stateAddress = 0x90000
	dataAddress  = 0x91000
	stacksBase   = 0xA0000
)

// fixture is one tile with one listing, whose vertex is V.
type fixture struct {
	*tile.Tile
	tb      testing.TB
	program *tile.Program
	job     tile.Job
	result  ipuchip.Result // of the latest run or fault
}

// load links a vertex from the instructions that follow its label.
func load(tb testing.TB, body string) *fixture {
	tb.Helper()
	listing, err := tileasm.Parse("v.S", []byte("__runCodelet_V: "+body))
	if err != nil {
		tb.Fatal(err)
	}
	linked, err := tileasm.Link([]*tileasm.Listing{listing}, []string{"V"}, tileasm.Options{Target: tileasm.IPU2})
	if err != nil {
		tb.Fatal(err)
	}
	return newFixture(tb, linked, "V")
}

func newFixture(tb testing.TB, linked *tileasm.Program, vertex string) *fixture {
	r := &fixture{tb: tb, program: tile.Prepare(linked)}
	r.Tile = tile.New(r.program, 0)
	r.job.Vertices = []tile.Vertex{{Name: vertex, Entry: linked.Entries[vertex], State: stateAddress}}
	r.job.Unchecked = true
	for i := range r.job.StackTops {
		r.job.StackTops[i] = stacksBase + uint32(i+1)*0x1000
	}
	return r
}

func (r *fixture) put(address uint32, words ...uint32) {
	r.tb.Helper()
	data, _ := binary.Append(nil, binary.LittleEndian, words)
	if err := r.Write(address, data); err != nil {
		r.tb.Fatal(err)
	}
}

func (r *fixture) get(address uint32, count int) []uint32 {
	r.tb.Helper()
	data := make([]byte, 4*count)
	words := make([]uint32, count)
	if err := r.Read(address, data); err != nil {
		r.tb.Fatal(err)
	}
	_, _ = binary.Decode(data, binary.LittleEndian, words)
	return words
}

// run expects success, and returns the issues that the job took.
func (r *fixture) run() int {
	r.tb.Helper()
	result, err := r.Run(r.tb.Context(), r.job)
	if err != nil {
		r.tb.Fatal(err)
	}
	r.result = result
	return int(result.Cycles / tileasm.CyclesPerIssue)
}

func (r *fixture) fault() *tile.Fault {
	r.tb.Helper()
	result, err := r.Run(r.tb.Context(), r.job)
	r.result = result
	fault, ok := errors.AsType[*tile.Fault](err)
	if !ok {
		r.tb.Fatalf("got %v, want a fault", err)
	}
	return fault
}
