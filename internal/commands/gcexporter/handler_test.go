package gcexporter

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/gctools/devicemgr/resetlog"
	"example.com/gctools/telemetry"
	"example.com/gctools/test/hosttree"
	"example.com/gctools/test/scrape"
)

func TestReadingsAreNoOlderThanMaxAge(t *testing.T) {
	withExporter(t, threeCards, func(t *testing.T, e *exporter) {
		e.maxAge = time.Second
		e.start()
		e.host.IPUs[0].Set(e.host.IPUs[0].Sensor("temp1_input"), "60000")
		const first = `^ipu_(die_temperature_celsius|sample_age).*id="0"`
		pass(900 * time.Millisecond)
		e.scrape().Expect(t, first, 40.5, 0.9)
		pass(100 * time.Millisecond)
		e.scrape().Expect(t, first, 60, 0)
	})
}

func TestConcurrentScrapesShareARead(t *testing.T) {
	withExporter(t, threeCards, func(t *testing.T, e *exporter) {
		e.maxAge = time.Second
		e.start()
		pass(time.Second)
		e.backend.read.Store(int64(100 * time.Millisecond))
		e.backend.reads.Store(0)
		answers := make([][]byte, 20)
		var scrapes sync.WaitGroup
		for i := range answers {
			scrapes.Go(func() { answers[i] = e.get("/metrics", "Accept-Encoding", "gzip").Body.Bytes() })
		}
		scrapes.Wait()
		if reads := e.backend.reads.Load(); reads != 3 {
			t.Errorf("%d reads of 3 devices", reads)
		}
		for _, answer := range answers {
			scrape.Parse(t, gunzip(t, answer)).Expect(t, `^ipu_die_temperature_celsius`, 40.5, 41.5, 42.5)
		}
	})
}

func TestEnergyBetweenScrapesAndNotAcrossAGap(t *testing.T) {
	withExporter(t, hosttree.Options{Board: "C2", IPUs: 2, Hwmon: true}, func(t *testing.T, e *exporter) {
		e.tools = hosttree.WriteSDK(t.TempDir(), e.host.Inventory())
		e.start()
		const counters = `^ipu_board_(energy|measured)` // one of each: the two IPUs are one card
		pass(100 * time.Second)
		e.scrape().Expect(t, counters, 100*hosttree.BoardWatts, 100)

		e.host.IPUs[0].Silence()
		e.host.IPUs[1].Silence()
		pass(100 * time.Second)
		e.host.IPUs[0].Insert()
		e.scrape()
		pass(10 * time.Second)
		e.scrape().Expect(t, counters, 110*hosttree.BoardWatts, 110)
	})
}

func TestResetsAreCounted(t *testing.T) {
	withExporter(t, hosttree.Options{IPUs: 2}, func(t *testing.T, e *exporter) {
		e.start()
		e.scrape().Expect(t, `^ipu_resets_total`, 0, 0, 0, 0, 0, 0)
		for _, result := range []resetlog.Result{resetlog.Started, resetlog.OK, resetlog.OK, resetlog.Failed} {
			check(t, resetlog.Append(e.stateDir, resetlog.Entry{
				Version: resetlog.Version, Time: time.Now(), Address: e.host.IPUs[1].Address, Result: result,
			}))
		}
		e.scrape().Expect(t, `^ipu_resets_total`, 0, 0, 0, 1, 2, 0) // failed, ok, refused

		log := filepath.Join(e.stateDir, resetlog.FileName)
		check(t, os.Remove(log))
		check(t, os.Mkdir(log, 0o755))
		e.scrape().Expect(t, `^ipu_resets_total|^gc_exporter_source_up.*reset-log`, 0)
	})
}

func TestHealthzFailsWhileSamplingIsStuck(t *testing.T) {
	withExporter(t, threeCards, func(t *testing.T, e *exporter) {
		e.start()
		e.backend.list.Store(int64(5 * time.Minute))
		var statuses []int
		for _, wait := range []time.Duration{30 * time.Second, 90 * time.Second, 4 * time.Minute} {
			pass(wait)
			statuses = append(statuses, e.get("/healthz").Code)
			e.backend.list.Store(0)
		}
		if !slices.Equal(statuses, []int{200, 503, 200}) {
			t.Errorf("the statuses are %v", statuses)
		}
	})
}

func TestABusThatCannotBeListed(t *testing.T) {
	withExporter(t, hosttree.Options{}, func(t *testing.T, e *exporter) {
		const devices = "sys/bus/pci/devices"
		check(t, os.Remove(filepath.Join(e.host.Root, devices)))
		e.host.Put(devices, "no folder")
		e.start()
		for _, path := range []string{"/metrics", "/snapshot"} {
			response := e.get(path, "Accept-Encoding", "gzip")
			if response.Code != http.StatusInternalServerError || response.Header().Get("Content-Encoding") != "gzip" ||
				!bytes.Contains(gunzip(t, response.Body.Bytes()), []byte("listing PCI devices")) {
				t.Errorf("%s: status %d, %v", path, response.Code, response.Header())
			}
		}
		check(t, os.Remove(filepath.Join(e.host.Root, devices)))
		series := e.scrape()
		series.Expect(t, `^gc_exporter_source_(failures_total|up).*bus`, 3, 1)
	})
}

func TestPages(t *testing.T) {
	withExporter(t, threeCards, func(t *testing.T, e *exporter) {
		e.start()
		plain := e.get("/snapshot")
		var snapshot telemetry.Snapshot
		check(t, json.Unmarshal(plain.Body.Bytes(), &snapshot))
		if snapshot.HostName != "ipu-host" || len(snapshot.Devices) != 3 ||
			plain.Header().Get("Content-Type") != "application/json" {
			t.Errorf("the snapshot is %v %s", plain.Header(), plain.Body)
		}
		for offer, want := range map[string]bool{
			"gzip": true, "br, GZip;q=0.5": true, "deflate,gzip , zstd": true, "gzip;q=0": false, "zstd": false, "": false,
		} {
			response := e.get("/snapshot", "Accept-Encoding", offer)
			body := response.Body.Bytes()
			if want {
				body = gunzip(t, body)
			}
			if !bytes.Equal(body, plain.Body.Bytes()) || response.Header().Get("Content-Encoding") == "gzip" != want {
				t.Errorf("accepting %q gives %v", offer, response.Header())
			}
		}
		if !strings.Contains(e.get("/").Body.String(), `href="/metrics"`) || e.get("/debug/pprof/").Code != http.StatusNotFound {
			t.Error("the landing page is missing, or served for any path")
		}
	})
}

func TestAChangeIsLoggedOnce(t *testing.T) {
	withExporter(t, threeCards, func(t *testing.T, e *exporter) {
		e.start()
		ctx, cancel := context.WithCancel(t.Context())
		var log bytes.Buffer
		var logging sync.WaitGroup
		logging.Go(func() { logChanges(ctx, e.sampler, &access{showUsers: true}, slog.New(slog.NewTextHandler(&log, nil))) })
		pass(time.Minute)
		e.host.IPUs[1].Silence()
		pass(time.Minute)
		e.host.IPUs[1].Insert()
		pass(time.Minute)
		cancel()
		logging.Wait()

		lines := slices.Collect(strings.Lines(log.String()))
		if len(lines) != 3 || !strings.Contains(lines[0], "ipus=3") || !strings.Contains(lines[2], "health=ok") ||
			!strings.Contains(lines[1], `level=WARN msg=IPU id=1 address=0000:21:00.0 health="failed: it does not answer`) {
			t.Errorf("the log is:\n%s", &log)
		}
	})
}

func gunzip(t *testing.T, compressed []byte) []byte {
	t.Helper()
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	check(t, err)
	text, err := io.ReadAll(reader)
	check(t, err)
	return text
}
