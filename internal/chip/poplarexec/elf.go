package poplarexec

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
)

// readSections returns the section table of an ELF file, and the offset of the sections' names. It does not use
// elf.NewFile, which would decompress and copy the names without any limit on their size.
func readSections(file []byte) (sections []elf.Section32, namesOffset uint32, err error) {
	var h elf.Header32
	_, err = binary.Decode(file, binary.LittleEndian, &h)
	if err != nil || !bytes.HasPrefix(file, []byte(elf.ELFMAG)) ||
		elf.Class(h.Ident[elf.EI_CLASS]) != elf.ELFCLASS32 || elf.Data(h.Ident[elf.EI_DATA]) != elf.ELFDATA2LSB {
		return nil, 0, errors.New("it is not a 32-bit little-endian ELF file")
	}
	sections = make([]elf.Section32, min(int(h.Shnum), len(file)/binary.Size(elf.Section32{})))
	_, err = binary.Decode(bytesFrom(file, h.Shoff), binary.LittleEndian, sections)
	if err != nil || len(sections) < int(h.Shnum) || h.Shstrndx >= h.Shnum {
		return nil, 0, errors.New("its section table is missing")
	}
	return sections, sections[h.Shstrndx].Off, nil
}

func bytesFrom(file []byte, offset uint32) []byte { return file[min(int(offset), len(file)):] }

// measure reads the sizes from one tile's ELF file.
func measure(file []byte) (Tile, error) {
	sections, namesOffset, err := readSections(file)
	if err != nil {
		return Tile{}, err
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
	// The SDK merges code and data into one section, and records their separate sizes in these extra sections.
	stated := map[string]*int64{
		"info_code_size\x00": &tile.CodeBytes, "info_data_size\x00": &tile.DataBytes, "info_stack_size\x00": &tile.StackBytes,
	}
	for _, s := range sections {
		name := bytesFrom(file, namesOffset+s.Name)
		value := bytesFrom(file, s.Off)
		for wanted, size := range stated {
			if s.Size == 4 && len(value) >= 4 && bytes.HasPrefix(name, []byte(wanted)) {
				*size = int64(binary.LittleEndian.Uint32(value))
			}
		}
	}
	return tile, nil
}
