package main

import (
	"strings"
	"time"

	"example.com/gctools/test/hosttree"
)

func benchInfo(b *bench) {
	small := b.hwmonHost(16, 0)
	crowded := b.hwmonHost(16, 10_000)
	lspci := []string{"lspci", "-A", "linux-sysfs", "-O", "sysfs.path=" + small.Root + "/sys/bus/pci", "-d", "1d95:"}

	b.compare("`gc-info -l`", 201, b.on(small, "gc-info", "-l"), "lspci", lspci).atMost(0.4).
		timeOnRealHost(b.realHost(16, 0), b.on(b.realHost(16, 0), "gc-info", "-l"))
	benchTableBesideExporter(b, lspci)
	b.compare("`gc-monitor -j`, 10,000 processes", 21, b.on(crowded, "gc-monitor", "-j"), "find", findHolders(crowded)).
		atMost(0.5).timeOnRealHost(b.realHost(16, 10_000), b.on(b.realHost(16, 10_000), "gc-monitor", "-j"))

	for _, line := range [][]string{{"gc-info", "-l"}, {"gc-info", "--json"}, {"gc-monitor", "-j"}} {
		b.compare("`"+strings.Join(line, " ")+"`, 256 IPUs", 21, b.on(b.hwmonHost(256, 0), line...), "16", b.on(small, line...)).
			atMost(16).timeOnRealHost(b.realHost(256, 0), b.on(b.realHost(256, 0), line...))
	}
	benchHangs(b)
}

func benchTableBesideExporter(b *bench, lspci []string) {
	withHwmon := b.startExporter(b.hwmonHost(16, 0))
	defer withHwmon.stop()
	withSDK := b.startExporter(b.realHost(16, 0))
	defer withSDK.stop()
	times := timeCommands(201, withHwmon.beside("gc-info"), lspci, withSDK.beside("gc-info"))
	b.report("`gc-info` beside an exporter", times[0]).against("lspci", times[1]).atMost(0.5).onRealHost(times[2])
}

func benchHangs(b *bench) {
	hung := b.newHost(hosttree.Options{IPUs: 16})
	defer hung.IPUs[3].Hang("config")()
	b.report("`gc-info`, one IPU hung", timeCommands(3, b.on(hung, "gc-info"))[0])
	setInventoryDelay(hung, "exec sleep 60;")
	hung.Put("etc/gctools/config.yaml", "sdk_timeout: 2s")
	b.report("The SDK hung too, `sdk_timeout: 2s`", timeCommands(3, b.on(hung, "gc-info"))[0])
}

// timeOnRealHost adds the time of a command on a host that has no exporter, and the SDK's processor time in that.
func (r *row) timeOnRealHost(host *hosttree.Host, command []string) {
	const runs = 21
	anyone := func(string) bool { return true }
	before := sdkCalls(host, anyone)
	r.onRealHost(timeCommands(runs, command)[0])
	callsPerRun := (sdkCalls(host, anyone) - before) / (warmUpRuns + runs)
	r.withSDK(milliseconds(time.Duration(callsPerRun) * sdkCallTime(host)))
}
