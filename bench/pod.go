package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"example.com/gctools/pcie/sdk"
	"example.com/gctools/test/hosttree"
)

const (
	podPartitions    = 16
	ipusPerPartition = 16

	// burnTime is the processor time of each call of a costly SDK's tools.
	burnTime = 500 * time.Millisecond
	// pacingWindow has three of the longest periods, so that a part of one counts for little.
	pacingWindow = 3 * time.Minute
)

var controller = []string{sdk.ControllerVariable + "=" + hosttree.Controller}

// benchPod measures what a costly SDK takes under an exporter, and how long it takes to see all partitions.
func benchPod(b *bench) {
	b.measurePacing()

	host := b.podHost()
	prefixTools(host, "sleep 1")
	line := []string{"gc-monitor", "--all-partitions"}
	alone := timeCommands(5, slices.Concat(controller, b.on(host, line...)))[0]
	b.report("`gc-monitor --all-partitions`, with tools that sleep 1 s", alone).under(4000)
	exporter := b.startPodExporter(host)
	defer exporter.stop()
	beside := timeCommands(31, slices.Concat(controller, exporter.beside(line...)))[0]
	b.report("The same beside an exporter", beside).under(100)
}

// measurePacing watches both hosts at once, since processor time does not depend on what else runs.
func (b *bench) measurePacing() {
	self, err := os.Executable()
	check(err)
	burning := `echo "${0##*/} $(date +%s.%N) in:$IPUOF_VIPU_API_PARTITION_ID" >>"${0%/*}/times"; '` + self + `' -burn`
	cards := b.idleHost(16)
	prefixTools(cards, burning)
	pod := b.podHost()
	prefixTools(pod, burning)
	ofPod := b.startPodExporter(pod)
	defer ofPod.stop()
	ofCards := b.startExporter(cards)
	defer ofCards.stop()

	cardsShare := ofCards.measureChildren()
	podShare := ofPod.measureChildren()
	time.Sleep(pacingWindow)
	b.report("The SDK's share of a core, 16 idle IPUs on cards", cardsShare()).under(2)
	b.report("The longest time between its calls", longestPeriod(cards))
	b.report("The SDK's share of a core, 256 IPUs in 16 partitions", podShare())
	b.report("The longest time between its calls for a partition", longestPeriod(pod)).under(60)
}

// podHost returns a host of an IPU-POD, on which a job holds every second partition.
func (b *bench) podHost() *hosttree.Host {
	pod := hosttree.NewPod(podPartitions * ipusPerPartition)
	for n := range podPartitions {
		first := n * ipusPerPartition
		pod.Create(fmt.Sprint("slurm_", 100+n), first, ipusPerPartition)
	}
	host := pod.AddHost(b.dir(), "host1")
	host.WaitForSDK() // Sixteen costly calls at once take long on a machine with few cores.
	for n := 0; n < podPartitions; n += 2 {
		var ipus []int
		for id := range ipusPerPartition {
			ipus = append(ipus, n*ipusPerPartition+id)
		}
		pod.Hold("host1", hosttree.Process{PID: 5000 + n}, ipus...)
	}
	return host
}

func (b *bench) startPodExporter(host *hosttree.Host) *exporterProcess {
	stateDir := b.dir()
	beside := func(line ...string) []string { return b.withState(stateDir, host, line...) }
	e := b.startServer(podPartitions*ipusPerPartition, "ipu_up{", slices.Concat(controller, beside("gc-exporter")))
	e.beside = beside
	return e
}

// prefixTools makes each of the SDK's tools run a shell command first.
func prefixTools(host *hosttree.Host, command string) {
	for _, tool := range []string{"gc-inventory", "gc-info", "gc-monitor"} {
		script, err := os.ReadFile(filepath.Join(host.SDK.Dir, tool+".sh"))
		check(err)
		host.SDK.SetTool(tool, command+"\n"+string(script))
	}
}

// longestPeriod returns the longest time between two calls of gc-inventory for the same partition.
func longestPeriod(host *hosttree.Host) figure {
	log, err := os.ReadFile(filepath.Join(host.SDK.Dir, "times"))
	check(err)
	last := map[string]float64{}
	longest := 0.0
	for line := range strings.Lines(string(log)) {
		var tool, partition string
		var seconds float64
		_, err := fmt.Sscan(line, &tool, &seconds, &partition)
		check(err)
		if tool != "gc-inventory" {
			continue
		}
		if before, wasCalled := last[partition]; wasCalled {
			longest = max(longest, seconds-before)
		}
		last[partition] = seconds
	}
	return figure{longest, "s"}
}

// burn keeps a processor busy until this process has used burnTime.
func burn() {
	var used syscall.Rusage
	for time.Duration(used.Utime.Nano()+used.Stime.Nano()) < burnTime {
		check(syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	}
}
