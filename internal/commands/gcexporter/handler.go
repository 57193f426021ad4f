package gcexporter

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/exporter-toolkit/web"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/host"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/metrics"
)

type handlerOptions struct {
	maxAge         time.Duration
	runtimeMetrics bool
	access         *access
	host           func() *host.Host // with the newest settings
	log            *slog.Logger
}

// newHandler serves every page. Several requests share one read of the devices, so the read runs under ctx and not
// under the context of one request.
func newHandler(ctx context.Context, sampler source, options handlerOptions) (http.Handler, error) {
	snapshot := func() (*telemetry.Snapshot, error) { return sampler.Snapshot(ctx, options.maxAge) }
	anonymous := func() (*telemetry.Snapshot, error) {
		current, err := snapshot()
		if err != nil {
			return nil, err
		}
		return host.WithoutHolders(current), nil
	}
	landing, err := web.NewLandingPage(web.LandingConfig{
		Name: "gc-exporter", Description: "Prometheus metrics of this host's Graphcore IPUs", Version: cli.Version(),
		Profiling: "false",
		Links: []web.LandingLinks{
			{Address: "/metrics", Text: "Metrics"},
			{Address: "/snapshot", Text: "Snapshot", Description: "everything, as JSON"},
			{Address: "/healthz", Text: "Health", Description: "of the exporter, not of the IPUs"},
		},
	})
	if err != nil {
		return nil, err
	}
	// promhttp's own gzip has a fixed level, at which it takes longer than all the rest of a scrape.
	// zstd is off because its encoder needs much more memory.
	compress, err := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed), gzhttp.MinSize(0), gzhttp.EnableZstd(false))
	if err != nil {
		return nil, err
	}
	metricsPage := options.access.choose(metricsHandler(snapshot, options), metricsHandler(anonymous, options))
	snapshotPage := options.access.choose(snapshotHandler(snapshot), snapshotHandler(anonymous))
	mux := http.NewServeMux()
	mux.Handle("GET /", landing)
	mux.Handle("GET /metrics", compress(metricsPage))
	mux.Handle("GET /snapshot", compress(snapshotPage))
	mux.Handle("GET /healthz", healthHandler(sampler))
	newHistoryPages(options.access, options.host).addTo(mux)
	return mux, nil
}

func metricsHandler(snapshot func() (*telemetry.Snapshot, error), options handlerOptions) http.Handler {
	var gatherer prometheus.TransactionalGatherer = &metrics.Gatherer{Snapshot: snapshot, Version: cli.Version()}
	if options.runtimeMetrics {
		own := prometheus.NewRegistry()
		own.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
		gatherer = prometheus.NewMultiTRegistry(gatherer, prometheus.ToTransactionalGatherer(own))
	}
	return promhttp.HandlerForTransactional(gatherer, promhttp.HandlerOpts{
		DisableCompression: true, ErrorLog: slog.NewLogLogger(options.log.Handler(), slog.LevelDebug),
	})
}

func snapshotHandler(snapshot func() (*telemetry.Snapshot, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		current, err := snapshot()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(current) // fails when the client has gone
	}
}

func healthHandler(sampler source) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if sampler.Stuck() {
			http.Error(w, "sampling is stuck", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	}
}
