package gcrun

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/gctools/engine"
)

func TestBlocksOfAnySizeGiveTheSameElements(t *testing.T) {
	// Each element is its own number in row order, and the file is big-endian and in column order.
	var file []byte
	for k := range 2 {
		for j := range 3 {
			for i := range 5 {
				file = append(file, 0, byte(i*6+j*2+k))
			}
		}
	}
	var want []byte
	for number := range 30 {
		want = append(want, byte(number), 0)
	}
	a := array{
		data: io.NewSectionReader(bytes.NewReader(file), 0, 60), elementSize: 2, bigEndian: true, columnShape: []int{5, 3, 2},
	}
	for limit := 2; limit < 70; limit += 2 {
		var got []byte
		for len(got) < len(want) {
			block, err := a.readBlock(nil, int64(len(got)), limit)
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, block...)
		}
		if !bytes.Equal(got, want) {
			t.Errorf("blocks of %d bytes give %v", limit, got)
		}
	}
}

func TestALargeInputIsReadAsTheRunGoes(t *testing.T) {
	const size, transfers = 1_000_000, 20
	s := stream{engine.StreamInfo{Name: "S", Type: engine.Uint8, Shape: []int{size}, Bytes: size}, transfers}
	content := npyHeader(s.Type, s.totalShape())
	for number := range transfers {
		content = append(content, slices.Repeat([]byte{byte(number)}, size)...)
	}
	path := filepath.Join(t.TempDir(), "x.npy")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	transfer := make([]byte, size)
	for _, name := range []string{"-", path} {
		in, err := s.open(name, bytes.NewReader(content))
		if err != nil {
			t.Fatal(err)
		}
		defer in.close()
		for number := range transfers {
			err := in.send(transfer)
			if err != nil || bytes.Count(transfer, []byte{byte(number)}) != size || len(in.block) > blockBytes {
				t.Fatalf("%s: transfer %d starts with %d, from a block of %d: %v", name, number, transfer[0], len(in.block), err)
			}
		}
	}

	in, err := s.open(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer in.close()
	if err := os.Truncate(path, int64(len(content)-1)); err != nil {
		t.Fatal(err)
	}
	err = in.send(transfer)
	if err == nil || !strings.Contains(err.Error(), "x.npy has changed") {
		t.Errorf("from a file that was cut: %v", err)
	}
}
