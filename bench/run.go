package main

import (
	"os"
	"slices"
)

// benchRun times gc-run as a whole, from the YAML file to the output file.
func benchRun(b *bench) {
	check(os.Setenv("GC_SIM_DIR", b.dir()))
	defer os.Unsetenv("GC_SIM_DIR")
	skeleton := func(elements, steps int, flags ...string) []string {
		return b.command("gc-run", slices.Concat(b.arguments(skeletonProgram("", elements, "", steps)), flags)...)
	}

	report := b.dir()
	usual := skeleton(200_000, 10)
	times := timeCommands(21, usual, skeleton(2_000_000, 10), skeleton(200_000, 10, "--profile", report),
		skeleton(200_000, 10, "--unchecked"), skeleton(200_000, 10, "--check-all"))
	b.report("The skeleton on 1,472 tiles", times[0]).against("`--unchecked`", times[3])
	b.report("Its peak memory", b.peakMemory(usual))
	b.report("Ten times the data", times[1]).against("once", times[0]).atMost(10)
	b.report("The skeleton with `--profile`", times[2]).against("without", times[0])
	b.report("The skeleton with `--check-all`", times[4]).against("without", times[0])

	long := skeleton(2_000_000, 250)
	onCores := func(cores string) []string { return append([]string{"GOMAXPROCS=" + cores}, long...) }
	b.compare("Two billion instructions, two cores", 5, onCores("2"), "one", onCores("1")).atMost(1 / 1.7)

	b.compare("A million steps with `--profile`", 11,
		skeleton(1, 1_000_000, "--profile", report), "without", skeleton(1, 1_000_000))
	b.report("Their profile", folderSize(report))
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
