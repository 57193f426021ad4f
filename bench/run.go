package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// benchRun times gc-run as a whole, from the YAML file to the output file.
func benchRun(b *bench) {
	check(os.Setenv("GC_SIM_DIR", b.dir()))
	defer os.Unsetenv("GC_SIM_DIR")

	skeleton := b.skeleton(200_000, 10)
	tenfold := b.skeleton(2_000_000, 10)
	report := b.dir()
	times := timeCommands(21, skeleton.command(), tenfold.command(), skeleton.command("--profile", report))
	b.report("The skeleton on 1,472 tiles", times[0])
	b.report("Its peak memory", b.peakMemory(skeleton.command()))
	b.report("Ten times the data", times[1]).against("once", times[0]).atMost(10)
	b.report("The skeleton with `--profile`", times[2]).against("without", times[0])

	long := b.skeleton(2_000_000, 250)
	onCores := func(cores string) []string { return append([]string{"GOMAXPROCS=" + cores}, long.command()...) }
	b.compare("Two billion instructions, two cores", 3, onCores("2"), "one", onCores("1")).atMost(1 / 1.7)

	steps := b.skeleton(1, 1_000_000)
	b.compare("A million steps with `--profile`", 11, steps.command("--profile", report), "without", steps.command())
	b.report("Their profile", folderSize(report))
	b.report("A stencil of 17,664×30 on two IPUs, six steps", timeCommands(11, b.stencilCommand())[0])
}

// stencilCommand runs the heat example, resized so that each worker of two IPUs has a row.
func (b *bench) stencilCommand() []string {
	dir := b.resizedExample("heat", strings.NewReplacer(
		"[384, 64], grain: 384", "[17666, 32]",
		"[[1, 383], [1, 63]]", "[[1, 17665], [1, 31]]",
		"{int32: 62}", "{int32: 30}",
		"repeat: 50", "repeat: 6"))
	return b.command("gc-run", "--sim", "c600x8", filepath.Join(dir, "heat.yaml"),
		"--fill", "PLATE=20", "--fill", "EDGE=100", "--out", "RESULT="+filepath.Join(dir, "plate.npy"))
}

// resizedExample copies an example to a new folder, and edits its program file.
func (b *bench) resizedExample(name string, resize *strings.Replacer) (dir string) {
	dir = b.dir()
	check(os.CopyFS(dir, os.DirFS(filepath.Join("examples", name))))
	path := filepath.Join(dir, name+".yaml")
	text, err := os.ReadFile(path)
	check(err)
	check(os.WriteFile(path, []byte(resize.Replace(string(text))), 0o600))
	return dir
}

// A skeletonRun is the skeleton example at some size, with a file for its input.
type skeletonRun struct {
	bench *bench
	dir   string
}

func (b *bench) skeleton(elements, repeats int) skeletonRun {
	dir := b.resizedExample("skeleton", strings.NewReplacer(
		"[200000]", fmt.Sprintf("[%d]", elements),
		"repeat: 10,", fmt.Sprintf("repeat: %d,", repeats)))
	check(os.WriteFile(filepath.Join(dir, "x.raw"), bytes.Repeat([]byte{0, 0, 0xc0, 0x3f}, elements), 0o600)) // 1.5
	return skeletonRun{b, dir}
}

func (s skeletonRun) command(more ...string) []string {
	return append(s.bench.command("gc-run", "--sim", "c600x8", filepath.Join(s.dir, "skeleton.yaml"),
		"--in", "TO_IPU="+filepath.Join(s.dir, "x.raw"), "--out", "FROM_IPU="+filepath.Join(s.dir, "y.npy")), more...)
}

func folderSize(dir string) figure {
	entries, err := os.ReadDir(dir)
	check(err)
	var size int64
	for _, entry := range entries {
		info, err := entry.Info()
		check(err)
		size += info.Size()
	}
	return figure{float64(size) / 1e6, "MB"}
}
