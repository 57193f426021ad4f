// Command bench measures the built commands beside their peers, in one run, and prints the tables of
// docs/benchmarks.md. Run it with make bench; make bench ONLY=info runs one section.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"example.com/gctools/test/hosttree"
)

var sections = []struct {
	name string
	run  func(*bench)
}{
	{"info", benchInfo},
	{"instant", benchInstant},
	{"release", benchRelease},
	{"cards", benchCards},
	{"reset", benchReset},
	{"slurm", benchSlurm},
	{"monitor", benchMonitor},
	{"fleet", benchFleet},
	{"csv", benchRecordingToCSV},
	{"exporter", benchExporter},
	{"load", benchLoad},
	{"pod", benchPod},
	{"plugin", benchPlugin},
	{"history", benchHistory},
	{"joblog", benchJobLog},
	{"fleetjobs", benchFleetJobs},
	{"tile", benchTile},
	{"programs", benchPrograms},
	{"run", benchRun},
	{"inspect", benchInspect},
}

func main() {
	log.SetFlags(0)
	bin := flag.String("bin", "bin", "the folder with the built commands")
	release := flag.String("release", "", "the folder with the built commands of the last release")
	isStandIn := flag.Bool("burn", false, "only use some processor time, as a stand-in for the SDK")
	flag.Parse()
	if *isStandIn {
		burn()
		return
	}

	scratch, err := os.MkdirTemp("", "gctools-bench-")
	check(err)
	defer os.RemoveAll(scratch)
	b := &bench{lastRelease: *release, scratch: scratch, hosts: map[hosttree.Options]*hosttree.Host{}}
	b.bin, err = filepath.Abs(*bin)
	check(err)
	// The user's environment must not choose the host.
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "GC_") || strings.HasPrefix(name, "GCDA_") {
			check(os.Unsetenv(name))
		}
	}

	fmt.Printf("%s/%s, %d cores, %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	for _, section := range sections {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), section.name) {
			b.runSection(section.name, section.run)
		}
	}
}

// runSection prints the rows that were measured, even if a later one fails.
func (b *bench) runSection(name string, run func(*bench)) {
	b.rows = nil
	fmt.Printf("\n### %s\n\n", name)
	defer func() { printTable(b.rows) }()
	run(b)
}

// check panics, rather than exits, so that deferred calls stop servers and remove files.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
