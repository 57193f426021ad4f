// Package gcexporter is the gc-exporter command, which serves a host's IPUs as Prometheus metrics.
//
// serve starts the sampler and the web server. A scrape arrives at metricsHandler, which calls metrics.Gatherer.
// That asks the sampler for a snapshot and turns it into series. promhttp encodes them, and gzhttp compresses them.
package gcexporter

import (
	"slices"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands/cli"
)

const (
	// defaultAddress is loopback, since the metrics name users and their jobs.
	defaultAddress = "127.0.0.1:9855"
	serveCategory  = "Serving:"
)

// App returns the command.
func App() *urfave.App {
	return &urfave.App{
		Name:      "gc-exporter",
		Usage:     "serve the IPUs' health, sensors and holders to Prometheus",
		UsageText: "gc-exporter [--web.listen-address ADDRESS] [--max-age DURATION]\ngc-exporter --textfile PATH",
		Description: `It serves /metrics, /snapshot (the JSON of gc-info --json) and /healthz. It opens no device, so it
does not disturb running jobs. It also keeps the host's samples, events and jobs in the state folder, for
gc-jobs and gc-monitor. The settings history_days and history_size limit those, and 0 turns them off.

Examples:
  gc-exporter --sim demo
  gc-exporter --web.listen-address :9855 --web.config.file /etc/gctools/web.yaml
  gc-exporter --textfile /var/lib/prometheus/node-exporter/ipu.prom`,
		Flags:  slices.Concat(serveFlags(), []urfave.Flag{showUsersFlag(), textfileFlag()}, cli.HostFlags()),
		Action: run,
	}
}

func showUsersFlag() urfave.Flag {
	return &urfave.BoolFlag{
		Name: "web.show-users", Category: serveCategory,
		Usage: "say who holds each IPU without a password, even where /proc hides processes (hidepid)",
	}
}

func textfileFlag() urfave.Flag {
	return &urfave.StringFlag{
		Name: "textfile", TakesFile: true,
		Usage: "write the metrics once to `PATH` (- for stdout), for node_exporter's textfile collector",
	}
}

func serveFlags() []urfave.Flag {
	maxAge := cli.DurationFlag("max-age", time.Second, "reuse readings up to `DURATION` old; 0 reads for every scrape")
	maxAge.Category = serveCategory
	return []urfave.Flag{
		maxAge,
		&urfave.StringSliceFlag{
			Name: "web.listen-address", Category: serveCategory, Value: urfave.NewStringSlice(defaultAddress),
			Usage: "listen on `ADDRESS`, such as :9855 for every interface",
		},
		&urfave.StringFlag{
			Name: "web.config.file", Category: serveCategory, TakesFile: true,
			Usage: "read TLS and basic authentication settings from `FILE`, in the format of all Prometheus exporters",
		},
		&urfave.BoolFlag{
			Name: "web.history", Category: serveCategory,
			Usage: "serve past jobs, events and samples without a password, for --host of gc-jobs and gc-monitor",
		},
		&urfave.BoolFlag{
			Name: "web.systemd-socket", Category: serveCategory, Usage: "listen on the sockets that systemd passes",
		},
		&urfave.BoolFlag{
			Name: "web.runtime-metrics", Category: serveCategory,
			Usage: "also serve the exporter's own go_* and process_* metrics",
		},
		&urfave.StringFlag{
			Name: "log.level", Category: serveCategory, Value: "info",
			Usage: "log messages of `LEVEL` and above: debug, info, warn or error",
		},
		&urfave.StringFlag{
			Name: "log.format", Category: serveCategory, Value: "logfmt", Usage: "log as `FORMAT`: logfmt or json",
		},
	}
}

func run(c *urfave.Context) error {
	if err := cli.NoOperands(c); err != nil {
		return err
	}
	if !c.IsSet("textfile") {
		return serve(c)
	}
	for _, flag := range serveFlags() {
		if name := flag.Names()[0]; c.IsSet(name) {
			return cli.ExitUsage.Errorf("--textfile writes once and serves nothing; leave out --%s", name)
		}
	}
	return writeTextfile(c)
}
