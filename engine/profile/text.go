package profile

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"example.com/gctools/engine"
)

// WriteDescription prints what an executable holds: its programs, streams and memory.
func WriteDescription(w io.Writer, d engine.Description) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "Executable for %d x %s, %s tiles\n", d.IPUs, d.Target, commas(len(d.Memory)))
	if len(d.Codelets) > 0 {
		fmt.Fprintf(out, "Codelets: %s\n", strings.Join(d.Codelets, ", "))
	}
	if len(d.Run) > 0 {
		fmt.Fprintf(out, "Runs by default: %s\n", strings.Join(d.Run, ", "))
	}

	fmt.Fprintln(out, "\nPrograms")
	for _, program := range d.Programs {
		fmt.Fprintf(out, "  %s\n", program.Name)
		engine.WriteSteps(out, program.Steps, "    ")
	}
	writeHeading(out, len(d.Streams), "Streams\tdirection\telements\tbytes")
	for _, s := range d.Streams {
		direction := s.Tensor + " to host"
		if s.ToDevice {
			direction = "host to " + s.Tensor
		}
		fmt.Fprintf(out, "  %s\t%s\t%s\t%s\n", s.Name, direction, Elements(s.Type, s.Shape), commas(s.Bytes))
	}
	writeHeading(out, len(d.Tensors), "Tensors\telements\tbytes\ttiles")
	for _, t := range d.Tensors {
		fmt.Fprintf(out, "  %s\t%s\t%s\t%s\n", t.Name, Elements(t.Type, t.Shape), commas(t.Bytes), commas(t.Tiles))
	}
	writeHeading(out, len(d.ComputeSets), "Compute sets\ttiles\tvertices")
	for _, set := range d.ComputeSets {
		var vertices []string
		for _, name := range slices.Sorted(maps.Keys(set.Vertices)) {
			vertices = append(vertices, commas(set.Vertices[name])+" x "+name)
		}
		fmt.Fprintf(out, "  %s\t%s\t%s\n", set.Name, commas(set.Tiles), strings.Join(vertices, ", "))
	}
	writeMemoryUse(out, d)
	return out.Flush()
}

func writeMemoryUse(out io.Writer, d engine.Description) {
	fmt.Fprintln(out, "\nBytes per tile\tleast\tmean\tmost")
	for _, use := range []memoryUse{codeMemory, stackMemory, tensorMemory, bufferMemory, stateMemory, totalMemory} {
		least := d.TileBytes
		most := 0
		sum := 0
		for _, tile := range d.Memory {
			bytes := use.of(tile)
			least = min(least, bytes)
			most = max(most, bytes)
			sum += bytes
		}
		fmt.Fprintf(out, "  %s\t%s\t%s\t%s\n", use.name, commas(least), commas(sum/len(d.Memory)), commas(most))
	}
	fmt.Fprintln(out)
	writeFullestTile(out, d)
}

// memoryUse is one of the figures of a tile's memory.
type memoryUse struct {
	name string
	of   func(engine.TileMemory) int
}

var (
	codeMemory   = memoryUse{"code", func(m engine.TileMemory) int { return m.Code }}
	stackMemory  = memoryUse{"stacks", func(m engine.TileMemory) int { return m.Stacks }}
	tensorMemory = memoryUse{"tensors", func(m engine.TileMemory) int { return m.Tensors }}
	bufferMemory = memoryUse{"buffers", func(m engine.TileMemory) int { return m.Buffers }}
	stateMemory  = memoryUse{"vertex state", func(m engine.TileMemory) int { return m.State }}
	totalMemory  = memoryUse{"total", engine.TileMemory.Total}
)

func writeFullestTile(out io.Writer, d engine.Description) {
	fullest := d.FullestTile
	fmt.Fprintf(out, "Fullest tile: %d, with %s of %s bytes (%s)\n",
		fullest.Tile, commas(fullest.Bytes), commas(d.TileBytes), percent(fullest.Bytes, d.TileBytes))
	for _, a := range fullest.Largest {
		fmt.Fprintf(out, "  %7s  %s\n", commas(a.Bytes), a.What)
	}
}

func writeHeading(out io.Writer, rows int, columns string) {
	if rows > 0 {
		fmt.Fprintln(out, "\n"+columns)
	}
}

// Elements writes a type and a shape as float32[64, 128].
func Elements(t engine.Type, shape []int) string {
	return string(t) + strings.ReplaceAll(fmt.Sprint(shape), " ", ", ")
}

// commas writes a count with commas between its thousands.
func commas[T int | int64](count T) string {
	text := strconv.FormatInt(int64(count), 10)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func percent[T int | int64](part, whole T) string {
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(whole, 1)))
}
