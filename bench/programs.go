package main

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// A wholeProgram is a program file, at a size that its edits choose.
type wholeProgram struct {
	name     string
	path     string
	edits    []string // pairs of old and new text
	elements int      // of its input
	in, out  string   // its streams
	fill     string   // for another stream, if it has one
}

var (
	programsOnAllTiles = []wholeProgram{
		skeletonProgram("The skeleton: 2,000,000 elements, 250 steps", 2_000_000, "", 250),
		{
			name: "Heat: 17,666×64 on two IPUs, 50 steps", path: "examples/heat/heat.yaml",
			edits:    []string{"[384, 64], grain: 384", "[17666, 64]", "[1, 383]", "[1, 17665]"},
			elements: 17666 * 64, in: "PLATE", out: "RESULT", fill: "EDGE=100",
		},
		{name: "A reduction: 2,260,992 elements, 100 times", path: "bench/programs/reduce.yaml", elements: 8832 * 256, in: "IN", out: "OUT"},
	}
	programsThatRunAlone = []wholeProgram{
		{name: "A branchy program on all tiles", path: "bench/programs/branchy.yaml", elements: 1_000_000, in: "IN", out: "OUT"},
		skeletonProgram("The skeleton on one tile: 100,000 elements, 1,000 steps", 100_000, ", tile: 0", 1000),
	}
	shortPrograms = []wholeProgram{
		skeletonProgram("A million steps of one element", 1, "", 1_000_000),
		skeletonProgram("The skeleton example as it is", 200_000, "", 10),
		{
			name: "The heat example as it is, on 64 tiles", path: "examples/heat/heat.yaml",
			elements: 384 * 64, in: "PLATE", out: "RESULT", fill: "EDGE=100",
		},
	}
	heatInThreeDimensions = wholeProgram{
		name: "The 3-D heat example, which 0.2.0 cannot run", path: "examples/heat/heat3d.yaml",
		elements: 98 * 98 * 32, in: "BLOCK", out: "RESULT", fill: "FACE=100",
	}
)

func skeletonProgram(name string, elements int, place string, steps int) wholeProgram {
	return wholeProgram{
		name: name, path: "examples/skeleton/skeleton.yaml", elements: elements, in: "TO_IPU", out: "FROM_IPU",
		edits: []string{"[200000]", fmt.Sprintf("[%d]%s", elements, place), "repeat: 10,", fmt.Sprintf("repeat: %d,", steps)},
	}
}

// benchPrograms times gc-run beside the last release, with the default checks.
func benchPrograms(b *bench) {
	check(os.Setenv("GC_SIM_DIR", b.dir()))
	defer os.Unsetenv("GC_SIM_DIR")

	ours := 1.0
	theirs := 1.0
	for _, program := range programsOnAllTiles {
		r := b.compareWithRelease(program)
		ours *= r.ours.value
		theirs *= r.ours.value / r.ratio
	}
	mean := func(product float64) figure {
		return figure{math.Pow(product, 1/float64(len(programsOnAllTiles))), "ms"}
	}
	b.report("Their geometric mean", mean(ours)).against(b.release().name, mean(theirs)).atMost(0.5)
	for _, program := range programsThatRunAlone {
		b.compareWithRelease(program).atMost(1.2)
	}
	for _, program := range shortPrograms {
		b.compareWithRelease(program)
	}
	b.report(heatInThreeDimensions.name, timeCommands(11, b.command("gc-run", b.arguments(heatInThreeDimensions)...))[0])
}

// compareWithRelease times a program with both versions, after checking that they give the same result and cycles.
func (b *bench) compareWithRelease(program wholeProgram) *row {
	release := b.release()
	arguments := b.arguments(program)
	ours := b.command("gc-run", arguments...)
	theirs := release.command("gc-run", arguments...)
	if !bytes.Equal(outcome(ours), outcome(theirs)) {
		check(fmt.Errorf("%s: the result or the cycles differ from those of %s", program.name, release.name))
	}
	return b.compare(program.name, 11, ours, release.name, theirs)
}

// outcome returns what a command line from arguments prints, which ends with its cycles, and its output file.
func outcome(command []string) []byte {
	printed, err := prepare(command).CombinedOutput()
	check(err)
	_, path, _ := strings.Cut(command[len(command)-1], "=")
	result, err := os.ReadFile(path)
	check(err)
	return append(printed, result...)
}

// arguments writes a program's files to a new folder, and returns gc-run's arguments. The last one names the output.
func (b *bench) arguments(program wholeProgram) []string {
	dir := b.dir()
	check(os.CopyFS(dir, os.DirFS(filepath.Dir(program.path))))
	path := filepath.Join(dir, filepath.Base(program.path))
	text, err := os.ReadFile(path)
	check(err)
	check(os.WriteFile(path, []byte(strings.NewReplacer(program.edits...).Replace(string(text))), 0o600))

	random := rand.New(rand.NewPCG(1, 2))
	input := make([]uint32, program.elements)
	for i := range input {
		input[i] = math.Float32bits(1 + 99*random.Float32())
	}
	check(os.WriteFile(filepath.Join(dir, "in.raw"), wordBytes(input), 0o600))

	arguments := []string{"--sim", "c600x8", path, "--in", program.in + "=" + filepath.Join(dir, "in.raw")}
	if program.fill != "" {
		arguments = append(arguments, "--fill", program.fill)
	}
	return append(arguments, "--out", program.out+"="+filepath.Join(dir, "out.npy"))
}
