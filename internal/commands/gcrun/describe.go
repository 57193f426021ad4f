package gcrun

import (
	"context"
	"encoding/json"
	"io"

	"example.com/gctools/engine"
	"example.com/gctools/engine/profile"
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
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(executable.Describe())
}
