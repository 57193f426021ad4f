package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"example.com/gctools/test/hosttree"
)

const (
	scrapeInterval = 15 * time.Second
	watchedScrapes = 32 // eight minutes, since searches of all processes are some minutes apart
	soakScrapes    = 100_000
)

func benchExporter(b *bench) {
	small := b.tree(16, 10_000)
	large := b.tree(256, 10_000)
	uncounted := b.treeWithoutReferenceCount(16, 10_000)
	// Processor time depends little on what else runs, so these three are watched meanwhile.
	var watching sync.WaitGroup
	defer watching.Wait()
	var smallLoad, largeLoad, uncountedLoad figure
	watching.Go(func() { smallLoad = b.exporterLoad(small) })
	watching.Go(func() { largeLoad = b.exporterLoad(large) })
	watching.Go(func() { uncountedLoad = b.exporterLoad(uncounted) })

	b.compareScrapes("16 IPUs", b.tree(16, 0), 1001)
	b.compareScrapes("16 IPUs, 10,000 processes", small, 1001)
	b.compareScrapes("256 IPUs", b.tree(256, 0), 101)
	b.compareScrapes("256 IPUs, 10,000 processes", large, 101)
	// Go sizes its runtime by this variable just as by the number of cores.
	b.compareScrapes("16 IPUs, as on 64 cores", small, 1001, "GOMAXPROCS=64")
	b.compareScrapes("256 IPUs, as on 64 cores", large, 101, "GOMAXPROCS=64")
	b.soak(b.tree(16, 0))

	watching.Wait()
	reportLimit("Processor when scraped every 15 s, 16 IPUs, 10,000 processes", smallLoad, 0.2)
	reportLimit("The same, 256 IPUs", largeLoad, 1)
	// This row has no target: an idle IPU is searched for holders within 15 s, whatever that costs.
	fmt.Printf("| The same, 16 IPUs, with no reference count and no SDK | %s |  |  |  |  |\n", uncountedLoad)
}

// treeWithoutReferenceCount returns a host of its own, on which only a search of all processes reveals a new holder.
func (b *bench) treeWithoutReferenceCount(ipus, processes int) *hosttree.Host {
	unshared := &bench{scratch: b.scratch}
	host := unshared.tree(ipus, processes)
	check(os.Remove(filepath.Join(host.Root, hosttree.ReferenceCount)))
	return host
}

// compareScrapes reports the median time of a scrape that reads the devices again, and the memory after all of them.
func (b *bench) compareScrapes(measure string, host *hosttree.Host, scrapes int, env ...string) {
	ours := b.startWithHistory(host, env, "--max-age=0")
	defer ours.stop()
	// Neither serves metrics about its own process. One thread is node_exporter's default on any host.
	theirs := b.startServer(host, "node_hwmon_power_watt{", env, []string{
		"prometheus-node-exporter", "--path.sysfs=" + host.Root + "/sys", "--path.procfs=" + host.Root + "/proc",
		"--collector.disable-defaults", "--collector.hwmon", "--web.disable-exporter-metrics", "--runtime.gomaxprocs=1",
	})
	defer theirs.stop()
	var ourTimes, theirTimes []time.Duration
	for range scrapes {
		ourTimes = append(ourTimes, ours.scrape(io.Discard))
		theirTimes = append(theirTimes, theirs.scrape(io.Discard))
	}
	if len(env) == 0 {
		reportRatio("Scrape, "+measure, milliseconds(median(ourTimes)), "node_exporter", milliseconds(median(theirTimes)), 0.4)
	}
	reportRatio("Resident memory, "+measure, ours.resident(), "node_exporter", theirs.resident(), 1)
}

// soak compares the median memory over the last fifth of many scrapes with that over the second fifth.
func (b *bench) soak(host *hosttree.Host) {
	ours := b.startWithHistory(host, nil, "--max-age=0")
	defer ours.stop()
	var resident []float64
	for n := range soakScrapes {
		ours.scrape(io.Discard)
		if n%1000 == 0 {
			resident = append(resident, ours.resident().value)
		}
	}
	fifth := len(resident) / 5
	reportRatio("Resident memory after 100,000 scrapes", figure{median(resident[4*fifth:]), "MiB"},
		"after 30,000", figure{median(resident[fifth : 2*fifth]), "MiB"}, 1.05)
}

// exporterLoad returns the share of a core that the running exporter takes with its defaults.
func (b *bench) exporterLoad(host *hosttree.Host) figure {
	ours := b.startWithHistory(host, nil)
	defer ours.stop()
	start := time.Now()
	before := ours.processorSeconds()
	ticker := time.NewTicker(scrapeInterval)
	defer ticker.Stop()
	for range watchedScrapes {
		<-ticker.C
		ours.scrape(io.Discard)
	}
	measured := (ours.processorSeconds() - before) / time.Since(start).Seconds()
	return figure{100 * measured, "% of a core"}
}

// An exporterProcess is a running exporter, ours or the peer.
type exporterProcess struct {
	cmd    *exec.Cmd
	url    string
	client http.Client
}

// startWithHistory gives the exporter a state folder of its own, since only one exporter on each keeps a history.
func (b *bench) startWithHistory(host *hosttree.Host, env []string, args ...string) *exporterProcess {
	return b.startExporter(host, append([]string{"GC_STATE_DIR=" + b.dir()}, env...), args...)
}

func (b *bench) startExporter(host *hosttree.Host, env []string, args ...string) *exporterProcess {
	return b.startServer(host, "ipu_board_power_watts{", env, append(b.command("gc-exporter", "--root", host.Root), args...))
}

var listeningOn = regexp.MustCompile(`"Listening on" address=(\S+)\n`)

// startServer starts an exporter on a free port, and checks that it serves one such series for each IPU.
func (b *bench) startServer(host *hosttree.Host, series string, env, command []string) *exporterProcess {
	log, err := os.Create(filepath.Join(b.dir(), "log"))
	check(err)
	defer log.Close()
	e := &exporterProcess{cmd: exec.Command(command[0], append(command[1:], "--web.listen-address=127.0.0.1:0")...)}
	e.cmd.Env = append(os.Environ(), env...)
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
			check(fmt.Errorf("%s does not listen: %s", command[0], logged))
		}
	}
	var compressed bytes.Buffer
	e.scrape(&compressed)
	reader, err := gzip.NewReader(&compressed)
	check(err)
	text, err := io.ReadAll(reader)
	check(err)
	if n := bytes.Count(text, []byte(series)); n != len(host.IPUs) {
		check(fmt.Errorf("%s serves %d of %s}, want %d", command[0], n, series, len(host.IPUs)))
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

func (e *exporterProcess) resident() figure {
	memory, err := (&process.Process{Pid: int32(e.cmd.Process.Pid)}).MemoryInfo()
	check(err)
	return figure{float64(memory.RSS) / (1 << 20), "MiB"}
}

func (e *exporterProcess) processorSeconds() float64 {
	times, err := (&process.Process{Pid: int32(e.cmd.Process.Pid)}).Times()
	check(err)
	return times.User + times.System
}

func (e *exporterProcess) stop() {
	_ = e.cmd.Process.Signal(syscall.SIGTERM)
	_ = e.cmd.Wait() // node_exporter dies of the signal
}
