package main

import (
	"fmt"
	"time"

	"example.com/gctools/test/hosttree"
)

var execOnOneIPU = []string{"gc-run", "exec", "--ipus", "1", "--", "true"}

// benchInstant times the commands beside an exporter, on a real host whose SDK takes 3 s.
func benchInstant(b *bench) {
	host := b.newHost(hosttree.Options{IPUs: 16, Processes: 10_000})
	setInventoryDelay(host, "sleep 3;")
	exporter := b.startExporter(host)
	defer exporter.stop()

	times := timeCommands(31, exporter.beside("gc-info"), exporter.beside("gc-monitor", "-j"), exporter.beside(execOnOneIPU...))
	b.report("`gc-info`", times[0])
	b.report("`gc-monitor -j`", times[1])
	b.report("`gc-run exec --ipus 1 -- true`", times[2])
	calls := sdkCalls(host, func(pid string) bool { return !exporter.is(pid) })
	b.report("SDK calls by those commands", figure{float64(calls), "calls"})
}

// benchRelease runs the commands of the last release in turn with ours, on real hosts.
func benchRelease(b *bench) {
	release := b.release()
	for _, ipus := range []int{1, 16, 256} {
		host := b.realHost(ipus, 0)
		b.compare(fmt.Sprintf("`gc-info`, IPUs: %d", ipus), 51, b.on(host, "gc-info"), release.name, release.on(host, "gc-info"))
		b.compareBesideExporters("The same beside an exporter", host, 51, 0, "gc-info")
	}

	// A search of all processes is still good for the next command if that comes at once.
	const pause = 2 * time.Second // before each of the two commands, so twice that for each exporter
	crowded := b.realHost(16, 10_000)
	b.compareBesideExporters("16 IPUs, 10,000 processes, back to back", crowded, 51, 0, "gc-info")
	b.compareBesideExporters("The same, 4 s apart", crowded, 5, pause, "gc-info")
	uncounted := b.uncountedHost()
	b.compareBesideExporters("No reference count, back to back", uncounted, 51, 0, "gc-info")
	b.compareBesideExporters("The same, 4 s apart", uncounted, 5, pause, "gc-info")
	b.compareBesideExporters("`gc-run exec` beside an exporter, 10,000 processes", crowded, 11, 0, execOnOneIPU...)
	benchEventSearch(b, release)
}

func (b *bench) compareBesideExporters(measure string, host *hosttree.Host, runs int, pause time.Duration, line ...string) {
	release := b.release()
	ours := b.startExporter(host)
	defer ours.stop()
	theirs := release.startExporter(host)
	defer theirs.stop()
	times := timeWithPauses(runs, pause, ours.beside(line...), theirs.beside(line...))
	b.report(measure, times[0]).against(release.name, times[1])
}
