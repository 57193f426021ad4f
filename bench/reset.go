package main

import (
	"bufio"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/test/hosttree"
)

func benchReset(b *bench) {
	reset := append([]string{"GC_SIM_DIR=" + b.dir()}, b.command("gc-reset", "--sim", "c2x8")...)
	b.compare("`gc-reset`, 16 simulated IPUs", 9, reset, "one", append(slices.Clip(reset), "-d", "0")).atMost(1.5)

	b.report("A refusal, real host", b.timeRefusal(b.realHost(16, 0)))
	b.report("A refusal among 10,000 processes", b.timeRefusal(b.realHost(16, 10_000)))

	host := b.hwmonHost(16, 0)
	withResets := func(resets int) []string {
		dir := b.dir()
		writeResetLog(dir, host, resets)
		return b.withState(dir, host, "gc-info", "--json")
	}
	b.compare("`gc-info --json`, 200,000 resets logged", 51, withResets(200_000), "100", withResets(100)).atMost(1.5)
}

// timeRefusal times gc-reset on a busy IPU.
func (b *bench) timeRefusal(host *hosttree.Host) figure {
	const busy = 4
	command := b.on(host, "gc-reset", "-d0")
	var times []time.Duration
	for range 21 {
		times = append(times, timeCommand(command, busy))
	}
	return milliseconds(median(times))
}

// writeResetLog leaves a state folder as that many runs of gc-reset would.
func writeResetLog(dir string, host *hosttree.Host, resets int) {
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
