package history

import (
	"iter"
	"os"

	"example.com/gctools/telemetry"
)

// StoredSamples is Reader.Samples for a caller that cannot wait. It asks the exporter nothing.
func StoredSamples(stateDir string, period Period) iter.Seq2[*telemetry.Snapshot, error] {
	return func(yield func(*telemetry.Snapshot, error) bool) {
		root, err := os.OpenRoot(Dir(stateDir))
		if err != nil {
			yield(nil, err)
			return
		}
		defer root.Close()
		r := &Reader{stateDir: stateDir, folder: folder{root}}
		r.Samples(period)(yield)
	}
}
