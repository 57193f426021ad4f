package sim

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"example.com/gctools/driver"
)

func TestVersion1HostFilesOpen(t *testing.T) {
	b := open(t, "testdata/host-v1.yaml", t.TempDir())
	usage, err := b.Holders(t.Context(), driver.Afresh)
	check(t, err)
	holder := usage[b.units[1].Address].Holders[0]
	faults, err := b.Faults(b.units[5].Address)
	check(t, err)
	if b.host.Name != "lab" || len(b.units) != 6 || b.units[3].Board != "C2" || b.units[4].Board != "C600" ||
		holder.User != "vision" || holder.SlurmJob != "7001" || !holder.Foreign || len(faults) != 1 || faults[0] != Narrow {
		t.Errorf("got %+v, holder %+v, faults %v", b.host, holder, faults)
	}
}

func TestBrokenHostFilesNameTheLine(t *testing.T) {
	const cards = "cards: [{board: c600, count: 2}]\n"
	const pod = "machines: 1\npartitions:\n- {name: a, ipus: 2}\n"
	path := filepath.Join(t.TempDir(), "h.yaml")
	for content, want := range map[string]string{
		"":                                              ": the host has no cards",
		"version: 2\n" + cards:                          ": version 2 is not one that this gctools reads",
		"cards:\n- board: C2\n- board: A100":            `:3: unknown board "A100"; the boards are C2 and C600`,
		"cards:\n- {board: C2, count: 513}":             ":2: cannot have 513 cards",
		"cards:\n- {board: C2, size: 1}":                `:2: unknown key "size"; the keys here are board, count`,
		cards + "jobs:\n- devices: [2]":                 ":3: IPU 2 does not exist",
		cards + "jobs:\n- devices: [0]\n- devices: [0]": ":4: IPU 0 does not exist, or already has a job",
		cards + "jobs:\n- {devices: [0], load: .nan}":   ":3: a load of NaN",
		cards + "faults:\n- {device: 0, kind: fire}":    `:3: unknown fault "fire"; the faults are hang, lost,`,
		cards + "faults:\n- {kind: hot}":                ":3: the fault needs a device",

		"machines: 65":                                  ": machines is 65",
		"partitions: []":                                ": machines is 0",
		"machines: 1\n" + cards:                         ":2: a host has either cards, or",
		pod + "- {name: b, ipus: 3}":                    ":4: a partition cannot have 3 IPUs",
		pod + "- {name: b, ipus: 4}":                    ":4: no room for 4 more IPUs",
		pod + "- {name: a, ipus: 1}":                    ":4: a partition has this name already",
		pod + "jobs:\n- devices: [2]":                   ":5: IPU 2 does not exist",
		pod + "jobs:\n- {devices: [0], partition: b}":   `:5: no such partition: "b"`,
		cards + "jobs:\n- {devices: [0], partition: a}": ":3: only an IPU-POD has partitions",
		cards + "jobs:\n- {devices: [0], host: far}":    ":3: only an IPU-POD has jobs of another host",
	} {
		check(t, os.WriteFile(path, []byte(content), 0o600))
		if _, err := LoadHost(path); err == nil || !strings.Contains(err.Error(), "h.yaml"+want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestTheDefaultFolderIsPrivate(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	one := open(t, "c2x1", "")
	other := open(t, "C600X1", "")
	if one.Dir() == other.Dir() {
		t.Errorf("two hosts share %s", one.Dir())
	}
	check(t, one.SetFault(one.units[0].Address, Hot))
	check(t, os.Chmod(filepath.Join(os.TempDir(), "gctools-sim-"+strconv.Itoa(os.Getuid())), 0o777))
	if _, err := Open(one.host, ""); !errors.Is(err, driver.ErrNotPermitted) {
		t.Errorf("in a folder that anyone can write: %v", err)
	}
}
