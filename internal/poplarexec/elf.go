package poplarexec

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
)

// measure reads the sizes from one tile's ELF file. It decodes the section table itself, because elf.NewFile would
// inflate a compressed table of names, and copy each name, without bound.
func measure(file []byte) (Tile, error) {
	var h elf.Header32
	if _, err := binary.Decode(file, binary.LittleEndian, &h); err != nil || !bytes.HasPrefix(file, []byte(elf.ELFMAG)) ||
		elf.Class(h.Ident[elf.EI_CLASS]) != elf.ELFCLASS32 || elf.Data(h.Ident[elf.EI_DATA]) != elf.ELFDATA2LSB {
		return Tile{}, errors.New("it is not a 32-bit little-endian ELF file")
	}
	from := func(offset uint32) []byte { return file[min(int(offset), len(file)):] }
	sections := make([]elf.Section32, min(int(h.Shnum), len(file)/binary.Size(elf.Section32{})))
	if _, err := binary.Decode(from(h.Shoff), binary.LittleEndian, sections); err != nil ||
		len(sections) < int(h.Shnum) || h.Shstrndx >= h.Shnum {
		return Tile{}, errors.New("its section table is missing")
	}

	var tile Tile
	for _, s := range sections {
		switch flags := elf.SectionFlag(s.Flags); {
		case flags&elf.SHF_ALLOC == 0:
			continue
		case flags&elf.SHF_EXECINSTR != 0 && elf.SectionType(s.Type) != elf.SHT_NOBITS:
			tile.CodeBytes += int64(s.Size)
		default:
			tile.DataBytes += int64(s.Size)
		}
		tile.ImageBytes += int64(s.Size)
	}
	// The SDK merges code and data into one section, and says in sections of their own how much there is of each.
	stated := map[string]*int64{
		"info_code_size\x00": &tile.CodeBytes, "info_data_size\x00": &tile.DataBytes, "info_stack_size\x00": &tile.StackBytes,
	}
	for _, s := range sections {
		name := from(sections[h.Shstrndx].Off + s.Name)
		value := from(s.Off)
		for wanted, size := range stated {
			if s.Size == 4 && len(value) >= 4 && bytes.HasPrefix(name, []byte(wanted)) {
				*size = int64(binary.LittleEndian.Uint32(value))
			}
		}
	}
	return tile, nil
}
