package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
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
	reportLimit("The skeleton, from YAML to result on 1,472 tiles", milliseconds(times[0]), 250)
	reportLimit("Its peak memory", skeleton.peakMemory(), 64)
	reportRatio("Ten times the data", milliseconds(times[1]), "the skeleton", milliseconds(times[0]), 10)
	reportRatio("The skeleton with `--profile`", milliseconds(times[2]), "without", milliseconds(times[0]), 1.3)

	long := b.skeleton(2_000_000, 250)
	onCores := func(cores string) []string { return append([]string{"env", "GOMAXPROCS=" + cores}, long.command()...) }
	times = timeCommands(3, onCores("2"), onCores("1"), long.command("--profile", report), long.command())
	reportRatio("Two billion instructions on two cores", milliseconds(times[0]), "one core", milliseconds(times[1]), 1/1.7)
	reportRatio("The same with `--profile`", milliseconds(times[2]), "without", milliseconds(times[3]), 1.3)

	steps := b.skeleton(1, 1_000_000)
	times = timeCommands(11, steps.command("--profile", report), steps.command())
	reportRatio("A million steps with `--profile`", milliseconds(times[0]), "without", milliseconds(times[1]), 1.3)
	reportLimit("Their profile, all five files", folderSize(report), 5)

	times = timeCommands(11, b.stencilCommand())
	reportLimit("A stencil on two IPUs, 17,664 rows of 30 for six steps, from YAML to result", milliseconds(times[0]), 500)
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

// peakMemory reads the peak from /proc while the command has finished its work and is blocked printing the result.
// The figure that wait returns would be wrong, because it starts from the parent's peak.
func (s skeletonRun) peakMemory() figure {
	line := s.command("--out", "FROM_IPU=-")
	cmd := exec.Command(line[0], line[1:]...)
	stdout, err := cmd.StdoutPipe()
	check(err)
	check(cmd.Start())
	first := make([]byte, len("11.5\n"))
	_, err = io.ReadFull(stdout, first)
	check(err)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	check(err)
	_, err = io.Copy(io.Discard, stdout)
	check(err)
	check(cmd.Wait())
	if string(first) != "11.5\n" {
		check(fmt.Errorf("the skeleton made %q of 1.5", first))
	}
	var kibibytes float64
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(peak, &kibibytes)
	check(err)
	return figure{kibibytes / 1024, "MiB"}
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
