package gcexporter

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/exporter-toolkit/web"
	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/host"
	"example.com/gctools/internal/host/socket"
)

const (
	requestTimeout = 10 * time.Second // for a client to send its request
	replyTimeout   = time.Minute      // for a client to read the answer
	idleTimeout    = 5 * time.Minute  // longer than any scrape interval, so that Prometheus keeps its connection
	stopTimeout    = 2 * time.Second  // for running scrapes to finish after SIGTERM
)

func serve(c *urfave.Context) error {
	log, err := newLogger(c)
	if err != nil {
		return err
	}
	listen, err := listenFlags(c)
	if err != nil {
		return err
	}
	limitMemoryUse()
	opened, err := cli.OpenHostWith(c, host.Options{Fresh: true, Scope: host.AllIfNoneChosen})
	if err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(c.Context)
	defer cancel()
	current := newCurrentSampler()
	access := newAccess(c, opened.Host)
	handler, err := newHandler(ctx, current, handlerOptions{
		maxAge: cli.Duration(c, "max-age"), runtimeMetrics: c.Bool("web.runtime-metrics"), access: access, log: log,
		host: current.Host,
	})
	if err != nil {
		return errors.Join(err, opened.Close())
	}
	server := &http.Server{
		Handler: handler, ReadTimeout: requestTimeout, WriteTimeout: replyTimeout, IdleTimeout: idleTimeout,
	}

	log.Info("Starting gc-exporter", "version", cli.Version(), "host", opened.Name, "backend", opened.Description.Name)
	if !c.IsSet("web.listen-address") && !*listen.WebSystemdSocket {
		log.Info("Only this host can connect, since the metrics name users. " +
			"To allow other hosts, add --web.listen-address=:9855, and --web.config.file for TLS and passwords.")
	}
	if access.hidesUsers() {
		log.Info("/proc hides processes, so the pages say who holds an IPU only to clients with a password or " +
			"a certificate (--web.config.file). To tell everyone, add --web.show-users.")
	}
	// The web server outlasts each change of the settings, so its sockets stay open, also those that systemd passed.
	served := make(chan error, 1)
	go func() {
		served <- serveUntilDone(ctx, server, listen, log)
		cancel()
	}()
	err = opened.FollowSettings(ctx, log, func(ctx context.Context, h *host.Host) error {
		watch(ctx, h, current, access, log)
		return nil
	})
	return errors.Join(err, <-served)
}

// watch samples the host, keeps its history and answers other commands, until ctx ends.
func watch(ctx context.Context, h *host.Host, current *currentSampler, access *access, log *slog.Logger) {
	local := socket.NewServer(h.StateDir)
	h.AnswerOn(local)
	recorder := newRecorder(h, log) // before the first sample, since it sets the energy counters
	stopSampling := h.Sampler.Start(ctx)
	defer stopSampling()
	if recorder != nil {
		recorder.Answer(local)
		stopRecording := recorder.Start(ctx)
		defer stopRecording()
	}
	stopAnswering := local.Start(ctx, logSocket(h.StateDir, log))
	defer stopAnswering()
	current.offer(h)
	defer current.withdraw()
	go protectResetLog(ctx, h, log)
	logChanges(ctx, h.Sampler, access, log)
}

// serveUntilDone runs the server until it fails or ctx ends.
func serveUntilDone(ctx context.Context, server *http.Server, listen *web.FlagConfig, log *slog.Logger) error {
	failed := make(chan error, 1)
	go func() { failed <- web.ListenAndServe(server, listen, log) }()
	select {
	case err := <-failed:
		return explainListenError(err)
	case <-ctx.Done():
	}
	log.Info("Stopping")
	grace, cancelGrace := context.WithTimeout(context.Background(), stopTimeout)
	defer cancelGrace()
	if err := server.Shutdown(grace); err != nil {
		log.Warn("Dropped a client that was too slow")
	}
	return nil
}

// limitMemoryUse gives up some speed to save memory. The Go runtime uses more memory on a host with many cores, as
// IPU hosts are, and by default it lets half of the heap be garbage.
func limitMemoryUse() {
	runtime.GOMAXPROCS(1)
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
}

func listenFlags(c *urfave.Context) (*web.FlagConfig, error) {
	addresses := c.StringSlice("web.listen-address")
	fromSystemd := c.Bool("web.systemd-socket")
	config := c.String("web.config.file")
	if fromSystemd && c.IsSet("web.listen-address") {
		return nil, cli.ExitUsage.Errorf("--web.systemd-socket and --web.listen-address do not go together; give one")
	}
	if fromSystemd && os.Getenv("LISTEN_FDS") == "" {
		return nil, cli.ExitUsage.Errorf("--web.systemd-socket: systemd passed no socket; start gc-exporter.socket")
	}
	for _, address := range addresses {
		// An empty address, as from an unset variable, would open a random port on every interface.
		_, port, _ := net.SplitHostPort(address)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil && !strings.HasPrefix(address, "vsock://") {
			return nil, cli.ExitUsage.Errorf("--web.listen-address takes HOST:PORT or :PORT, such as :9855, not %q", address)
		}
	}
	if c.IsSet("web.config.file") && config == "" { // an unset variable must not turn the passwords off
		return nil, cli.ExitUsage.Errorf("--web.config.file is empty; name a file, or leave the flag out")
	}
	if err := web.Validate(config); err != nil {
		return nil, cli.ExitUsage.Errorf("--web.config.file %s: %w", config, err)
	}
	return &web.FlagConfig{WebListenAddresses: &addresses, WebSystemdSocket: &fromSystemd, WebConfigFile: &config}, nil
}

func explainListenError(err error) error {
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%w; stop the program that has the port, or choose another with --web.listen-address", err)
	}
	return err
}

func newLogger(c *urfave.Context) (*slog.Logger, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(c.String("log.level"))); err != nil {
		return nil, cli.ExitUsage.Errorf("--log.level takes debug, info, warn or error, not %q", c.String("log.level"))
	}
	options := &slog.HandlerOptions{Level: level}
	switch strings.ToLower(c.String("log.format")) {
	case "logfmt":
		return slog.New(slog.NewTextHandler(c.App.ErrWriter, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(c.App.ErrWriter, options)), nil
	}
	return nil, cli.ExitUsage.Errorf("--log.format takes logfmt or json, not %q", c.String("log.format"))
}
