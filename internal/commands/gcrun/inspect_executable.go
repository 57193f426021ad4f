package gcrun

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/engine"
	"example.com/gctools/engine/profile"
	"example.com/gctools/internal/chip/poplarexec"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/internal/words"
)

func inspectExecutable(c *urfave.Context, path string) error {
	for _, flag := range []string{"remarks", "fail-on", "annotate"} {
		if c.IsSet(flag) {
			return cli.ExitUsage.Errorf("--%s is for listings, and %s is an executable", flag, printable(path))
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return &userfile.Error{Path: path, Err: errors.Unwrap(err)}
	}
	defer file.Close()
	reader := bufio.NewReader(file)
	magic, _ := reader.Peek(len(poplarexec.Magic)) // The reader below reports a file that is unreadable or short.
	if string(magic) != poplarexec.Magic && !hasExtension(path, ".poplar_exec") {
		return describeExecutable(c.Context, c.App.Writer, path, c.Bool("json"))
	}
	executable, err := poplarexec.Read(c.Context, reader, path)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return cli.PrintJSON(c.App.Writer, struct {
			Version   int    `json:"version"`
			File      string `json:"file"`
			TileCount int    `json:"tile_count"`
			*poplarexec.Executable
		}{inspectVersion, path, len(executable.Tiles), executable})
	}
	return cli.PrintTable(c.App.Writer, func(w io.Writer) {
		fmt.Fprintf(w, "%s: Poplar executable, %s\n\n", printable(path), words.Count(len(executable.Tiles), "tile"))
		writeTiles(w, executable.Tiles, c.Bool("verbose"))
	})
}

// describeExecutable prints the programs, streams and memory of a .gcx file.
func describeExecutable(ctx context.Context, w io.Writer, path string, asJSON bool) error {
	executable, err := engine.OpenExecutable(ctx, path)
	if err != nil {
		return err
	}
	if !asJSON {
		return profile.WriteDescription(w, executable.Describe())
	}
	return cli.PrintJSON(w, executable.Describe())
}

// writeTiles prints the memory of the tiles. Unless verbose is set, neighbouring tiles with equal sizes share a row,
// and only the fullest rows are shown.
func writeTiles(w io.Writer, tiles []poplarexec.Tile, verbose bool) {
	const shown = 20
	type tileRange struct {
		poplarexec.Tile
		last int
	}
	var ranges []tileRange
	var total poplarexec.Tile
	for _, tile := range tiles {
		total.CodeBytes += tile.CodeBytes
		total.DataBytes += tile.DataBytes
		total.StackBytes += tile.StackBytes
		total.ImageBytes += tile.ImageBytes
		if last := len(ranges) - 1; last >= 0 && !verbose && ranges[last].last+1 == tile.Number {
			alike := tile
			alike.Number = ranges[last].Number
			if alike == ranges[last].Tile {
				ranges[last].last++
				continue
			}
		}
		ranges = append(ranges, tileRange{tile, tile.Number})
	}
	shortened := len(ranges) > shown && !verbose
	if shortened {
		slices.SortStableFunc(ranges, func(a, b tileRange) int { return cmp.Compare(b.ImageBytes, a.ImageBytes) })
		ranges = ranges[:shown]
	}
	row := func(name string, tile poplarexec.Tile) {
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%d\n", name, tile.CodeBytes, tile.DataBytes, tile.StackBytes, tile.ImageBytes)
	}
	fmt.Fprintln(w, "TILE\tCODE\tDATA\tSTACK\tIMAGE")
	for _, r := range ranges {
		if r.last == r.Number {
			row(fmt.Sprint(r.Number), r.Tile)
		} else {
			row(fmt.Sprintf("%d-%d", r.Number, r.last), r.Tile)
		}
	}
	row("total", total)
	fmt.Fprintln(w, "\nBytes for each tile. IMAGE is all that is loaded, with its gaps.")
	if shortened {
		fmt.Fprintln(w, "These are the fullest tiles; -v lists every one.")
	}
}
