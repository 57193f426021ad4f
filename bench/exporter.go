package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"example.com/gctools/test/hosttree"
)

const soakScrapes = 100_000

func benchExporter(b *bench) {
	b.compareScrapes("16 IPUs", 16, 1001)
	b.compareScrapes("256 IPUs", 256, 101)
	// Go sizes its runtime by this variable just as by the number of cores.
	b.compareScrapes("16 IPUs, as on 64 cores", 16, 1001, "GOMAXPROCS=64")
	b.soak(b.hwmonHost(16, 0))
}

// compareScrapes reports the median time of a scrape that reads the devices again, and the memory after all of them.
func (b *bench) compareScrapes(measure string, ipus, scrapes int, env ...string) {
	const readAgain = "--max-age=0"
	host := b.hwmonHost(ipus, 10_000)
	ours := b.startExporterWith(env, host, readAgain)
	defer ours.stop()
	onRealHost := b.startExporterWith(env, b.realHost(ipus, 10_000), readAgain)
	defer onRealHost.stop()
	// Neither serves metrics about its own process. One thread is node_exporter's default on any host.
	theirs := b.startServer(len(host.IPUs), "node_hwmon_power_watt{", append(env,
		"prometheus-node-exporter", "--path.sysfs="+host.Root+"/sys", "--path.procfs="+host.Root+"/proc",
		"--collector.disable-defaults", "--collector.hwmon", "--web.disable-exporter-metrics", "--runtime.gomaxprocs=1",
	))
	defer theirs.stop()
	var ourTimes, theirTimes, realTimes []time.Duration
	for range scrapes {
		ourTimes = append(ourTimes, ours.scrape(io.Discard))
		theirTimes = append(theirTimes, theirs.scrape(io.Discard))
		realTimes = append(realTimes, onRealHost.scrape(io.Discard))
	}
	b.report("Scrape, "+measure, milliseconds(median(ourTimes))).
		against("node_exporter", milliseconds(median(theirTimes))).atMost(0.4).onRealHost(milliseconds(median(realTimes)))
	b.report("Resident memory", ours.resident()).
		against("node_exporter", theirs.resident()).atMost(1).onRealHost(onRealHost.resident())
}

// soak compares the median memory over the last fifth of many scrapes with that over the second fifth.
func (b *bench) soak(host *hosttree.Host) {
	ours := b.startExporterWith(nil, host, "--max-age=0")
	defer ours.stop()
	var resident []float64
	for n := range soakScrapes {
		ours.scrape(io.Discard)
		if n%1000 == 0 {
			resident = append(resident, ours.resident().value)
		}
	}
	fifth := len(resident) / 5
	b.report("Memory after 100,000 scrapes", figure{median(resident[4*fifth:]), "MiB"}).
		against("30,000", figure{median(resident[fifth : 2*fifth]), "MiB"}).atMost(1.05)
}

// An exporterProcess is a running exporter, ours or the peer.
type exporterProcess struct {
	process
	url    string
	client http.Client
	// beside returns a command line that finds this exporter, and is of the same build.
	beside func(line ...string) []string
}

func (b *bench) startExporter(host *hosttree.Host) *exporterProcess {
	return b.startExporterWith(nil, host)
}

// startExporterWith gives the exporter a state folder of its own, so that several can watch one host.
func (b *bench) startExporterWith(env []string, host *hosttree.Host, args ...string) *exporterProcess {
	stateDir := b.dir()
	beside := func(line ...string) []string { return b.withState(stateDir, host, line...) }
	series := "ipu_board_power_watts{"
	if host.SDK != nil { // Only a held IPU has sensors there.
		series = "ipu_up{"
	}
	e := b.startServer(len(host.IPUs), series, slices.Concat(env, beside("gc-exporter"), args))
	e.beside = beside
	return e
}

var listeningOn = regexp.MustCompile(`"Listening on" address=(\S+)\n`)

// startServer starts an exporter on a free port, and checks that it serves one such series for each IPU.
func (b *bench) startServer(ipus int, series string, command []string) *exporterProcess {
	log, err := os.Create(filepath.Join(b.dir(), "log"))
	check(err)
	defer log.Close()
	e := &exporterProcess{}
	e.cmd = prepare(append(command, "--web.listen-address=127.0.0.1:0"))
	e.cmd.Stderr = log
	check(e.cmd.Start())
	defer func() {
		failure := recover()
		if failure != nil {
			e.stop()
			panic(failure)
		}
	}()

	for deadline := time.Now().Add(10 * time.Second); e.url == ""; time.Sleep(10 * time.Millisecond) {
		logged, err := os.ReadFile(log.Name())
		check(err)
		if match := listeningOn.FindSubmatch(logged); match != nil {
			e.url = "http://" + string(match[1]) + "/metrics"
		} else if time.Now().After(deadline) {
			check(fmt.Errorf("%s does not listen: %s", e.cmd.Path, logged))
		}
	}
	var compressed bytes.Buffer
	e.scrape(&compressed)
	reader, err := gzip.NewReader(&compressed)
	check(err)
	text, err := io.ReadAll(reader)
	check(err)
	if n := bytes.Count(text, []byte(series)); n != ipus {
		check(fmt.Errorf("%s serves %d of %s}, want %d", e.cmd.Path, n, series, ipus))
	}
	return e
}

// scrape returns how long it took to get the whole answer, still compressed, over a connection that stays open.
func (e *exporterProcess) scrape(into io.Writer) time.Duration {
	request, err := http.NewRequest(http.MethodGet, e.url, nil)
	check(err)
	request.Header.Set("Accept-Encoding", "gzip")
	start := time.Now()
	response, err := e.client.Do(request)
	check(err)
	defer response.Body.Close()
	_, err = io.Copy(into, response.Body)
	check(err)
	if response.StatusCode != http.StatusOK {
		check(fmt.Errorf("%s: %s", e.url, response.Status))
	}
	return time.Since(start)
}
