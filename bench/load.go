package main

import (
	"io"
	"time"

	"example.com/gctools/test/hosttree"
)

const (
	scrapeInterval = 15 * time.Second
	watchedScrapes = 32 // eight minutes, since searches of all processes are some minutes apart
)

// benchLoad watches our services and those of the last release on real hosts, all at the same time.
func benchLoad(b *bench) {
	release := b.release()
	hosts := []struct {
		measure string
		*hosttree.Host
	}{
		{"Exporter, 1 IPU, 300 processes", b.realHost(1, 300)},
		{"16 IPUs, 300 processes", b.realHost(16, 300)},
		{"16 IPUs, 10,000 processes", b.realHost(16, 10_000)},
		{"The same, no reference count", b.uncountedHost()},
		{"256 IPUs, 10,000 processes", b.realHost(256, 10_000)},
	}
	type comparison struct {
		measure      string
		ours, theirs func() load
	}
	var comparisons []comparison
	var exporters []*exporterProcess
	startExporter := func(build *bench, host *hosttree.Host) *exporterProcess {
		exporters = append(exporters, build.startExporter(host))
		return exporters[len(exporters)-1]
	}
	defer func() {
		for _, exporter := range exporters {
			exporter.stop()
		}
	}()
	for _, host := range hosts {
		ours := startExporter(b, host.Host)
		theirs := startExporter(release, host.Host)
		comparisons = append(comparisons, comparison{host.measure, ours.measureLoad(host.Host), theirs.measureLoad(host.Host)})
	}

	node := b.realHost(16, 10_000)
	ourExporter := startExporter(b, node)
	ourPlugin := b.startPlugin(ourExporter)
	defer ourPlugin.stop()
	theirExporter := startExporter(release, node)
	theirPlugin := b.startPlugin(theirExporter)
	defer theirPlugin.stop()
	comparisons = append(comparisons,
		comparison{"Device plugin, 16 IPUs, 10,000 processes", ourPlugin.measureLoad(node), theirPlugin.measureLoad(node)},
		comparison{"The exporter beside it", ourExporter.measureLoad(node), theirExporter.measureLoad(node)})

	ticker := time.NewTicker(scrapeInterval)
	defer ticker.Stop()
	for range watchedScrapes {
		<-ticker.C
		for _, exporter := range exporters {
			exporter.scrape(io.Discard)
		}
	}
	for _, c := range comparisons {
		ours := c.ours()
		b.report(c.measure, ours.own).against(release.name, c.theirs().own).withSDK(ours.sdk)
	}
}
