package poplarexec_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pierrec/lz4/v4"

	"example.com/gctools/internal/chip/poplarexec"
	"example.com/gctools/internal/userfile"
)

// tileELF has 96 bytes of code section and 16 of zeroed memory. With sizes, it states its code, data and stack too.
func tileELF(sizes ...uint32) []byte {
	const names = "\x00info_code_size\x00info_data_size\x00info_stack_size\x00"
	const headerBytes = 52
	sections := []elf.Section32{
		{},
		{Type: uint32(elf.SHT_STRTAB), Off: headerBytes, Size: uint32(len(names))},
		{Type: uint32(elf.SHT_PROGBITS), Flags: uint32(elf.SHF_ALLOC | elf.SHF_EXECINSTR), Size: 96},
		{Type: uint32(elf.SHT_NOBITS), Flags: uint32(elf.SHF_ALLOC | elf.SHF_EXECINSTR), Size: 16},
	}
	for i := range sizes {
		sections = append(sections, elf.Section32{Name: uint32(1 + 15*i), Off: uint32(headerBytes + len(names) + 4*i), Size: 4})
	}
	header := elf.Header32{
		Machine: 248, Shoff: uint32(headerBytes + len(names) + 4*len(sizes)), Shnum: uint16(len(sections)), Shstrndx: 1,
	}
	copy(header.Ident[:], elf.ELFMAG+"\x01\x01\x01")
	file, _ := binary.Append(nil, binary.LittleEndian, header)
	file, _ = binary.Append(append(file, names...), binary.LittleEndian, sizes)
	file, _ = binary.Append(file, binary.LittleEndian, sections)
	return file
}

func member(name string, contents []byte) []byte {
	header := fmt.Sprintf("%-16s%-32s%-10d`\n", name+"/", "0", len(contents))
	return slices.Concat([]byte(header), contents, []byte("\n")[:len(contents)%2])
}

// executable packs an archive as two frames, as the SDK does with a large one.
func executable(members ...[]byte) []byte {
	archive := slices.Concat([]byte("!<arch>\n"), slices.Concat(members...))
	var packed bytes.Buffer
	for part := range slices.Chunk(archive, len(archive)/2+1) {
		w := lz4.NewWriter(&packed)
		_ = w.Apply(lz4.BlockSizeOption(lz4.Block64Kb))
		_, _ = w.Write(part)
		_ = w.Close()
	}
	file, _ := binary.Append([]byte("GC_EXE_3"), binary.LittleEndian, []uint64{uint64(len(archive)), uint64(packed.Len()), 40, 4})
	return slices.Concat(file, packed.Bytes(), []byte("meta"))
}

func sample() []byte {
	return executable(
		member("t_0.elf", tileELF(60, 20, 8)), member("t_3.elf", tileELF()), member("t_1.elf", tileELF(32, 0, 0)),
		member("t_2.elf", tileELF(32, 0, 0)), member("ipu_host_0.elf", []byte("not a tile")),
	)
}

func TestRead(t *testing.T) {
	// The end-to-end tests use this file too. UPDATE=1 writes it afresh.
	const path = "testdata/four-tiles.poplar_exec"
	if os.Getenv("UPDATE") != "" {
		if err := os.WriteFile(path, sample(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	saved, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range [][]byte{sample(), saved} {
		got, err := poplarexec.Read(t.Context(), bytes.NewReader(file), "x")
		want := []poplarexec.Tile{{0, 60, 20, 8, 112}, {1, 32, 0, 0, 112}, {2, 32, 0, 0, 112}, {3, 96, 16, 0, 112}}
		if err != nil || !slices.Equal(got.Tiles, want) {
			t.Errorf("got %+v, %v; want %v", got, err, want)
		}
	}
}

func refusal(t *testing.T, file []byte) string {
	t.Helper()
	_, err := poplarexec.Read(t.Context(), bytes.NewReader(file), "x")
	if _, ok := errors.AsType[*userfile.Error](err); err != nil && !ok {
		t.Errorf("%v does not name the file", err)
	}
	return fmt.Sprint(err)
}

func TestEveryTruncationIsNoticed(t *testing.T) {
	file := sample()
	for length := range len(file) {
		if got := refusal(t, file[:length]); !strings.Contains(got, "truncated") {
			t.Fatalf("the first %d of %d bytes give %s", length, len(file), got)
		}
	}
}

func TestRefusals(t *testing.T) {
	with := func(offset int, value uint64) []byte {
		file := sample()
		binary.LittleEndian.PutUint64(file[offset:], value)
		return file
	}
	for want, file := range map[string][]byte{
		"not a Poplar executable":          with(0, 1),
		"version '4'":                      bytes.Replace(sample(), []byte("EXE_3"), []byte("EXE_4"), 1),
		"would unpack to":                  with(8, 1<<50),
		"does not unpack to the 100 bytes": with(8, 100),
		"does not unpack to the 9999":      with(8, 9999),
		"impossible size":                  with(16, 1<<63),
		"damaged: lz4":                     with(40, 0),
		"member 1 of its archive":          executable(bytes.Repeat([]byte("x"), 100)),
		"tile 7: it is not a 32-bit":       executable(member("t_7.elf", []byte("text"))),
		"section table is missing":         executable(member("t_7.elf", tileELF()[:150])),
		"past the limit of 67108864":       executable(fmt.Appendf(nil, "%-48s%-10d`\n", "t_0.elf/", 1<<30)),
		"no tile programs":                 executable(),
	} {
		if got := refusal(t, file); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// FuzzRead tries the input as a whole file. It also packs it as a tile's program, because random changes to a
// whole file would fail the checksums before they reached the ELF reader.
func FuzzRead(f *testing.F) {
	f.Add(sample())
	f.Add(tileELF(1, 2, 3))
	f.Fuzz(func(t *testing.T, data []byte) {
		refusal(t, data)
		refusal(t, executable(member("t_0.elf", data)))
	})
}
