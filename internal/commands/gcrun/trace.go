package gcrun

import (
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/engine"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/tileasm"
)

// traceFlag reads --trace TILE[:WORKER]. It returns nil if the flag is not given.
func traceFlag(c *urfave.Context, executable *engine.Executable) (*engine.Trace, error) {
	if !c.IsSet("trace") {
		return nil, nil
	}
	text := c.String("trace")
	tile, worker, hasWorker := strings.Cut(text, ":")
	trace := &engine.Trace{Worker: engine.AllWorkers}
	var err error
	trace.Tile, err = userfile.ParseInt(strings.TrimSpace(tile))
	if err != nil {
		return nil, cli.ExitUsage.Errorf("--trace takes a tile, as in 0, or a tile and a worker, as in 0:3, not %q", text)
	}
	if hasWorker {
		trace.Worker, err = parseWorker(strings.TrimSpace(worker))
		if err != nil {
			return nil, err
		}
	}
	if err := executable.CheckTrace(*trace); err != nil {
		return nil, cli.ExitUsage.Errorf("--trace: %w", err)
	}
	return trace, nil
}

// parseWorker takes a number or "supervisor", and also gc-info's names W0 to W5 and SU.
func parseWorker(text string) (int, error) {
	if strings.EqualFold(text, "supervisor") || strings.EqualFold(text, "SU") {
		return engine.Supervisor, nil
	}
	worker, err := userfile.ParseInt(strings.TrimLeft(text, "Ww"))
	if err != nil || worker < 0 || worker >= tileasm.Workers {
		return 0, cli.ExitUsage.Errorf("--trace: the worker must be from 0 to %d, or supervisor, not %q",
			tileasm.Workers-1, text)
	}
	return worker, nil
}
