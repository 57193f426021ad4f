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
	"example.com/gctools/internal/cli"
	"example.com/gctools/internal/fields"
	"example.com/gctools/internal/poplarexec"
	"example.com/gctools/internal/userfile"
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
	if magic, _ := reader.Peek(len(poplarexec.Magic)); string(magic) != poplarexec.Magic &&
		!hasExtension(path, ".poplar_exec") {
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
		fmt.Fprintf(w, "%s: Poplar executable, %s\n\n", printable(path), fields.Count(len(executable.Tiles), "tile"))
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

// writeTiles shows neighbouring tiles of the same sizes as one row, and of many rows only the fullest.
func writeTiles(w io.Writer, tiles []poplarexec.Tile, every bool) {
	const shown = 20
	type run struct {
		poplarexec.Tile
		last int
	}
	var runs []run
	var total poplarexec.Tile
	for _, tile := range tiles {
		total.CodeBytes = total.CodeBytes + tile.CodeBytes
		total.DataBytes = total.DataBytes + tile.DataBytes
		total.StackBytes = total.StackBytes + tile.StackBytes
		total.ImageBytes = total.ImageBytes + tile.ImageBytes
		if last := len(runs) - 1; last >= 0 && !every && runs[last].last+1 == tile.Number {
			alike := tile
			alike.Number = runs[last].Number
			if alike == runs[last].Tile {
				runs[last].last++
				continue
			}
		}
		runs = append(runs, run{tile, tile.Number})
	}
	abridged := len(runs) > shown && !every
	if abridged {
		slices.SortStableFunc(runs, func(a, b run) int { return cmp.Compare(b.ImageBytes, a.ImageBytes) })
		runs = runs[:shown]
	}
	row := func(name string, tile poplarexec.Tile) {
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%d\n", name, tile.CodeBytes, tile.DataBytes, tile.StackBytes, tile.ImageBytes)
	}
	fmt.Fprintln(w, "TILE\tCODE\tDATA\tSTACK\tIMAGE")
	for _, r := range runs {
		if r.last == r.Number {
			row(fmt.Sprint(r.Number), r.Tile)
		} else {
			row(fmt.Sprintf("%d-%d", r.Number, r.last), r.Tile)
		}
	}
	row("total", total)
	fmt.Fprintln(w, "\nBytes for each tile. IMAGE is all that is loaded, with its gaps.")
	if abridged {
		fmt.Fprintln(w, "These are the fullest tiles; -v lists every one.")
	}
}
