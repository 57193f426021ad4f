package gcexporter

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.com/gctools/devicemgr"
	"example.com/gctools/driver"
	"example.com/gctools/pcie"
	"example.com/gctools/pcie/sdk"
	"example.com/gctools/telemetry"
	"example.com/gctools/test/hosttree"
	"example.com/gctools/test/scrape"
)

// This package's tests run the real backend on a made-up host, on synctest's clock: sleeps and durations are exact,
// and take no time. Package test/exporter runs the real process.

// A delayedBackend makes a call slow on the test's clock, which a real file that blocks would stop.
type delayedBackend struct {
	driver.Backend
	slow                         driver.Address
	read, list, sdk, holderDelay atomic.Int64 // durations
	reads                        atomic.Int64
}

func (b *delayedBackend) Read(ctx context.Context, address driver.Address) (driver.Reading, error) {
	b.reads.Add(1)
	if address == b.slow {
		time.Sleep(time.Duration(b.read.Load()))
	}
	return b.Backend.Read(ctx, address)
}

func (b *delayedBackend) List(ctx context.Context) ([]driver.Device, error) {
	time.Sleep(time.Duration(b.list.Load()))
	return b.Backend.List(ctx)
}

func (b *delayedBackend) Holders(ctx context.Context, search driver.Search) (map[driver.Address]driver.Usage, error) {
	time.Sleep(time.Duration(b.holderDelay.Load()))
	return b.Backend.Holders(ctx, search)
}

func (b *delayedBackend) Inventory(ctx context.Context) ([]driver.Report, error) {
	select {
	case <-time.After(time.Duration(b.sdk.Load())):
		return b.Backend.Inventory(ctx)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

type exporter struct {
	t        *testing.T
	host     *hosttree.Host
	tools    *hosttree.SDK // if set before start
	options  devicemgr.Options
	maxAge   time.Duration
	backend  delayedBackend
	sampler  *telemetry.Sampler
	handler  http.Handler
	stateDir string
}

// withExporter runs a test with a host whose exporter is still to be started. The IPU with id 1 is the slow one.
func withExporter(t *testing.T, options hosttree.Options, test func(*testing.T, *exporter)) {
	synctest.Test(t, func(t *testing.T) {
		test(t, &exporter{t: t, host: hosttree.Write(t.TempDir(), options), stateDir: t.TempDir()})
	})
}

func (e *exporter) start() {
	backendOptions := pcie.Options{Root: e.host.Root}
	if e.tools != nil {
		backendOptions.SDK = sdk.New(e.tools.Dir, nil)
	}
	if len(e.host.IPUs) > 1 {
		e.backend.slow = e.host.IPUs[1].Address
	}
	e.backend.Backend = pcie.New(backendOptions)
	e.options.StateDir = e.stateDir
	e.sampler = telemetry.NewSampler(devicemgr.New(&e.backend, e.options), telemetry.Options{HostName: "ipu-host"})
	var err error
	e.handler, err = newHandler(e.t.Context(), e.sampler, handlerOptions{
		maxAge: e.maxAge, access: &access{showUsers: true}, log: slog.New(slog.DiscardHandler),
	})
	check(e.t, err)
	stop := e.sampler.Start(e.t.Context())
	e.t.Cleanup(func() {
		stop()
		time.Sleep(time.Hour) // for the delayed calls to end
		check(e.t, e.backend.Close())
	})
	synctest.Wait()
}

// pass advances the clock, and waits for the background work that is due.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (e *exporter) get(path string, header ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodGet, path, nil)
	response := httptest.NewRecorder()
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	e.handler.ServeHTTP(response, request)
	return response
}

func (e *exporter) scrape() scrape.Series { return e.scrapeWithin(0) }

// scrapeWithin fails if the scrape waits for longer than this.
func (e *exporter) scrapeWithin(limit time.Duration) scrape.Series {
	e.t.Helper()
	start := time.Now()
	response := e.get("/metrics")
	if waited := time.Since(start); response.Code != http.StatusOK || waited > limit {
		e.t.Fatalf("status %d after %v: %s", response.Code, waited, response.Body)
	}
	return scrape.Parse(e.t, response.Body.Bytes())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
