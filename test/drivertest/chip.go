package drivertest

import (
	"bytes"
	"errors"
	"testing"

	"example.com/gctools/driver"
	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/tileasm"
)

// failing stores 7 in its state, and then faults.
const failing = `
	.data
start:	.long 0x11223344
	.text
__runCodelet_Fail:
	setzi $m1, start
	setzi $m0, 7
	st32 $m0, $m13, $m15, 0
	trap 1
`

// testChip accepts a backend that says it has no chip. One that has must run code, and keep what that leaves.
func testChip(t *testing.T, f fixture) {
	attach := func() (driver.Attachment, ipuchip.Chip, error) {
		attachment, err := f.open(t).Attach(t.Context(), f.first)
		succeeds(t, "Attach", err)
		chip, err := ipuchip.Of(attachment)
		return attachment, chip, err
	}
	attachment, chip, err := attach()
	if err != nil {
		failsWith(t, "Chip", err, driver.ErrUnsupported)
		succeeds(t, "detaching", attachment.Close())
		return
	}
	target := chip.Spec().Target
	listing, err := tileasm.Parse("fail.S", []byte(failing))
	succeeds(t, "Parse", err)
	program, err := tileasm.Link([]*tileasm.Listing{listing}, []string{"Fail"}, tileasm.Options{Target: target})
	succeeds(t, "Link", err)

	// The bytes are many and mixed with zeros, since a backend may keep only those that are not.
	const tile = 5
	state := target.MemoryEnd() - 20_000
	stored := bytes.Repeat(append(make([]byte, 3000), bytes.Repeat([]byte{9}, 7000)...), 2)
	succeeds(t, "Load", chip.Load(ipuchip.Image{Program: program}))
	succeeds(t, "Write", chip.Write(tile, state, stored))
	field := ipuchip.Region{Span: ipuchip.Span{From: state, To: state + 4}, Name: "field 1", Writable: true}
	vertex := ipuchip.Vertex{Name: "Fail", Entry: program.Entries["Fail"], State: state}
	vertex.Regions = ipuchip.NewRegions([]ipuchip.Region{field})
	tasks := []ipuchip.Task{{Tile: tile, Vertices: []ipuchip.Vertex{vertex}}}
	fault, ok := errors.AsType[*ipuchip.Fault](chip.Prepare(tasks).Execute(t.Context(), 0))
	if !ok || fault.Tile != tile || tasks[0].Cycles != 24 {
		t.Errorf("Execute gave the fault %v after %d cycles", fault, tasks[0].Cycles)
	}
	stored[0] = 7

	expect := func(when string, memory []byte, status ipuchip.WorkerStatus, source string) {
		t.Helper()
		got := make([]byte, len(memory))
		data := make([]byte, 4)
		succeeds(t, "Read", errors.Join(chip.Read(tile, state, got), chip.Read(tile+1, program.DataAddress, data)))
		workers, err := chip.Workers(tile)
		succeeds(t, "Workers", err)
		if !bytes.Equal(got, memory) || !bytes.Equal(data, []byte{0x44, 0x33, 0x22, 0x11}) {
			t.Errorf("%s: the memory differs", when)
		}
		if workers[0].Status != status || workers[0].Source != source || workers[1].Status != ipuchip.WorkerIdle {
			t.Errorf("%s: the workers are %+v", when, workers)
		}
		if chip.Read(target.Tiles, state, data) == nil || chip.Read(tile, target.MemoryEnd()-3, data) == nil {
			t.Errorf("%s: a read outside the chip succeeded", when)
		}
	}
	expect("after the run", stored, ipuchip.WorkerFaulted, "fail.S:9")
	for _, when := range []string{"after detaching", "after a look at it"} {
		succeeds(t, "detaching", attachment.Close())
		attachment, chip, err = attach()
		succeeds(t, "Chip", err)
		expect(when, stored, ipuchip.WorkerFaulted, "fail.S:9")
	}
	succeeds(t, "Load", chip.Load(ipuchip.Image{Program: program}))
	expect("after the next load", make([]byte, len(stored)), ipuchip.WorkerIdle, "")
	succeeds(t, "detaching", attachment.Close())
}
