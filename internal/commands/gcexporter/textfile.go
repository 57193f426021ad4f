package gcexporter

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/prometheus/common/expfmt"
	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/host"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/metrics"
)

func writeTextfile(c *urfave.Context) error {
	path := c.String("textfile")
	if path == "" {
		return cli.ExitUsage.Errorf("--textfile is empty; name a file that ends in .prom, or - for stdout")
	}
	opened, err := cli.OpenWholeHost(c)
	if err != nil {
		return err
	}
	defer opened.Close()
	snapshot, err := opened.Snapshot(c.Context)
	if err != nil {
		return err
	}
	if newAccess(c, opened.Host).hidesUsers() { // node_exporter serves the file to anyone.
		snapshot = host.WithoutHolders(snapshot)
	}
	snapshot = snapshot.WithoutEnergy() // After a single sample the counters are zero, which would look like no power use.
	write := func(w io.Writer) error { return writeMetrics(w, snapshot) }
	if path != "-" {
		return writeReadable(path, write)
	}
	stdout := bufio.NewWriter(c.App.Writer)
	if err := write(stdout); err != nil {
		return err
	}
	return stdout.Flush()
}

// writeReadable lets node_exporter's user read a new file, whatever the umask. An existing file keeps its mode.
func writeReadable(path string, write func(io.Writer) error) error {
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return userfile.WritePublic(path, write)
	}
	return userfile.Write(path, write)
}

func writeMetrics(w io.Writer, snapshot *telemetry.Snapshot) error {
	gatherer := metrics.Gatherer{
		Version: cli.Version(), Snapshot: func() (*telemetry.Snapshot, error) { return snapshot, nil },
	}
	families, done, err := gatherer.Gather()
	defer done()
	if err != nil {
		return err
	}
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
			return err
		}
	}
	return nil
}
