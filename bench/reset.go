package main

import (
	"bufio"
	"os"
	"path/filepath"
	"time"

	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/test/hosttree"
)

func benchReset(b *bench) {
	defer os.Unsetenv("GC_SIM_DIR")
	defer os.Unsetenv("GC_STATE_DIR")
	check(os.Setenv("GC_STATE_DIR", b.dir())) // the shared trees must stay as they are

	check(os.Setenv("GC_SIM_DIR", b.dir()))
	times := timeCommands(9, b.command("gc-reset", "--sim", "c2x8"), b.command("gc-reset", "--sim", "c2x8", "-d", "0"))
	reportRatio("`gc-reset`, 16 simulated IPUs", milliseconds(times[0]), "one IPU", milliseconds(times[1]), 1.5)

	check(os.Setenv("GC_SIM_DIR", b.dir()))
	b.compareRefusal("A refusal, simulated", 101, "-d2", "--sim", "demo")
	b.compareRefusal("A refusal, 16 IPUs", 101, "-d0", "--root", b.tree(16, 0).Root)
	b.compareRefusal("A refusal, 10,000 processes", 15, "-d0", "--root", b.tree(16, 10_000).Root)

	short := hosttree.Write(b.dir(), hosttree.Options{Simple: true, IPUs: 16})
	long := hosttree.Write(b.dir(), hosttree.Options{IPUs: 16})
	writeResetLog(short, 100)
	writeResetLog(long, 200_000)
	check(os.Unsetenv("GC_STATE_DIR"))
	times = timeCommands(51,
		b.command("gc-info", "--root", long.Root, "--json"), b.command("gc-info", "--root", short.Root, "--json"))
	reportRatio("`gc-info --json`, 200,000 resets logged", milliseconds(times[0]), "100 resets", milliseconds(times[1]), 1.5)
}

// compareRefusal times gc-reset on a busy IPU. Each refusal is logged, so both commands see the log grow.
func (b *bench) compareRefusal(measure string, runs int, device string, host ...string) {
	const busy = 4
	var refusals, listings []time.Duration
	for range runs {
		refusals = append(refusals, timeCommand(append(b.command("gc-reset", device, "--method=pci"), host...), busy))
		listings = append(listings, timeCommand(append(b.command("gc-monitor", "-j"), host...), 0))
	}
	reportRatio(measure, milliseconds(median(refusals)), "`gc-monitor -j`", milliseconds(median(listings)), 1)
}

// writeResetLog leaves a host's state folder as that many runs of gc-reset would.
func writeResetLog(host *hosttree.Host, resets int) {
	dir := filepath.Join(host.Root, "var/lib/gctools")
	check(os.MkdirAll(dir, 0o755))
	file, err := os.Create(filepath.Join(dir, resetlog.FileName))
	check(err)
	log := bufio.NewWriter(file)
	for i := range resets {
		ipu := host.IPUs[i%len(host.IPUs)]
		entry := resetlog.Entry{Time: time.Now(), Run: "bench", Address: ipu.Address, ID: ipu.ID, Method: "sdk", User: "root"}
		for _, entry.Result = range []resetlog.Result{resetlog.Started, resetlog.OK} {
			_, _ = log.Write(entry.Line()) // Flush reports the error
		}
	}
	check(log.Flush())
	check(file.Close())
	refusal := resetlog.Entry{Time: time.Now(), Address: host.IPUs[0].Address, Result: resetlog.Refused}
	check(resetlog.Append(dir, refusal)) // This saves the summary.
}
