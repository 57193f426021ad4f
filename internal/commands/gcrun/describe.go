package gcrun

import (
	"context"
	"io"

	"example.com/gctools/engine"
	"example.com/gctools/engine/profile"
	"example.com/gctools/internal/cli"
)

// describeExecutable prints the programs, streams and memory of a .gcx file, for `gc-run inspect`.
func describeExecutable(ctx context.Context, w io.Writer, path string, asJSON bool) error {
	executable, err := engine.OpenExecutable(ctx, path)
	if err != nil {
		return err
	}
	if !asJSON {
		return profile.WriteDescription(w, executable.Describe())
	}
	return cli.PrintJSON(w, executable.Describe())
}
