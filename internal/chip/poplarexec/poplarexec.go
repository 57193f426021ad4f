// Package poplarexec reads the tile programs' sizes from an executable that the Poplar SDK has saved.
//
// The layout is not documented, and is known from a real file of version 3: the magic; four little-endian 64-bit
// sizes (the archive unpacked and packed, then the metadata likewise); and the two packed parts, as LZ4 frames. The
// archive is an ar file with one ELF32 file for each tile. The metadata is not read.
package poplarexec

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pierrec/lz4/v4"

	"example.com/gctools/internal/userfile"
)

// Magic starts such a file. The digit of its version follows.
const Magic = "GC_EXE_"

const (
	knownVersion = '3'

	// The archive is read one tile at a time. The first three limits bound the time, and the last bounds the memory.
	maxTiles        = 1 << 19 // more than 256 IPUs have
	maxMembers      = 2 * maxTiles
	maxArchiveBytes = 256 << 30
	maxTileBytes    = 64 << 20 // a hundred times a tile's memory, which leaves room for debug information
)

// Executable holds the sizes that were read from a Poplar executable.
type Executable struct {
	ArchiveBytes  uint64 `json:"archive_bytes"`  // unpacked
	MetadataBytes uint64 `json:"metadata_bytes"` // unpacked
	Tiles         []Tile `json:"tiles"`          // by number
}

// Tile is one tile's program.
type Tile struct {
	Number     int   `json:"tile"`
	CodeBytes  int64 `json:"code_bytes"`
	DataBytes  int64 `json:"data_bytes"`
	StackBytes int64 `json:"stack_bytes"`
	// ImageBytes is all the memory that the program's sections take, with any gaps within them.
	ImageBytes int64 `json:"image_bytes"`
}

type header struct {
	Magic                    [len(Magic)]byte
	Version                  byte
	Archive, PackedArchive   uint64
	Metadata, PackedMetadata uint64
}

// Read reads an executable to its end. For a bad file it returns a *userfile.Error that uses name as the path.
func Read(ctx context.Context, r io.Reader, name string) (*Executable, error) {
	executable, err := read(ctx, bufio.NewReader(r))
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, userfile.Errorf(name, 0, "this Poplar executable is truncated; copy or save it again")
	case err != nil:
		return nil, &userfile.Error{Path: name, Err: err}
	}
	return executable, nil
}

func read(ctx context.Context, r io.Reader) (*Executable, error) {
	var h header
	err := binary.Read(r, binary.LittleEndian, &h)
	switch {
	case err != nil:
		return nil, err
	case string(h.Magic[:]) != Magic:
		return nil, errors.New("not a Poplar executable, which starts with " + Magic)
	case h.Version != knownVersion:
		return nil, fmt.Errorf("a Poplar executable of version %q; only version %c is known", h.Version, knownVersion)
	case h.Archive > maxArchiveBytes:
		return nil, fmt.Errorf("its archive would unpack to %d bytes, past the limit of %d", h.Archive, int64(maxArchiveBytes))
	case max(h.PackedArchive, h.PackedMetadata) > math.MaxInt64/2:
		return nil, damaged("its header gives an impossible size")
	}
	packed := &io.LimitedReader{R: r, N: int64(h.PackedArchive)}
	// Allowing one extra byte detects an archive that is longer than the header says.
	archive := &io.LimitedReader{R: lz4.NewReader(packed), N: int64(h.Archive) + 1}
	tiles, err := readArchive(ctx, archive)
	if archive.N == 0 || err == nil && archive.N != 1 && packed.N == 0 {
		return nil, damaged("its archive does not unpack to the %d bytes that its header gives", h.Archive)
	}
	if err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, r, packed.N+int64(h.PackedMetadata)); err != nil {
		return nil, err
	}
	if len(tiles) == 0 {
		return nil, errors.New("this Poplar executable holds no tile programs; was it compiled for the IPU Model?")
	}
	slices.SortStableFunc(tiles, func(a, b Tile) int { return a.Number - b.Number })
	return &Executable{ArchiveBytes: h.Archive, MetadataBytes: h.Metadata, Tiles: tiles}, nil
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("this Poplar executable is damaged: "+format, args...)
}

// unpackError reports any error other than the end of the file as damage to the packed data.
func unpackError(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	return damaged("%w", err)
}

// memberHeader is that of a file within an ar archive. Its fields are text, padded with spaces.
type memberHeader struct {
	Name [16]byte
	_    [32]byte // time, owner and mode
	Size [10]byte
	End  [2]byte
}

func readArchive(ctx context.Context, r io.Reader) ([]Tile, error) {
	var magic [8]byte
	if _, err := io.ReadFull(r, magic[:]); err != nil {
		return nil, unpackError(err)
	}
	if string(magic[:]) != "!<arch>\n" {
		return nil, damaged("it holds no ar archive")
	}
	var tiles []Tile
	var contents bytes.Buffer
	for members := 0; ctx.Err() == nil; members++ {
		var h memberHeader
		err := binary.Read(r, binary.LittleEndian, &h)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, unpackError(err)
		}
		size, err := strconv.ParseInt(strings.TrimSpace(string(h.Size[:])), 10, 64)
		if err != nil || size < 0 || string(h.End[:]) != "`\n" {
			return nil, damaged("member %d of its archive has an invalid header", members+1)
		}
		if members == maxMembers || len(tiles) == maxTiles {
			return nil, fmt.Errorf("it is past the limit of %d tiles or %d files", maxTiles, maxMembers)
		}
		number, isTile := tileNumber(string(h.Name[:]))
		into := io.Discard
		contents.Reset()
		if isTile {
			into = &contents
			if size > maxTileBytes {
				return nil, fmt.Errorf("the program of tile %d has %d bytes, past the limit of %d", number, size, maxTileBytes)
			}
		}
		if _, err := io.CopyN(into, r, size); err != nil {
			return nil, unpackError(err)
		}
		// Members start at even offsets, though the last may lack its padding.
		if _, err := io.CopyN(io.Discard, r, size%2); err != nil && !errors.Is(err, io.EOF) {
			return nil, unpackError(err)
		}
		if isTile {
			tile, err := measure(contents.Bytes())
			if err != nil {
				return nil, damaged("the program of tile %d: %w", number, err)
			}
			tile.Number = number
			tiles = append(tiles, tile)
		}
	}
	return tiles, nil
}

// tileNumber reads a member's name, such as "t_12.elf/".
func tileNumber(name string) (int, bool) {
	name, hasPrefix := strings.CutPrefix(strings.TrimRight(name, "/ "), "t_")
	name, hasSuffix := strings.CutSuffix(name, ".elf")
	number, err := strconv.ParseUint(name, 10, 31)
	return int(number), hasPrefix && hasSuffix && err == nil
}
