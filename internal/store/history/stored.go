package history

import (
	"iter"
	"os"

	"example.com/gctools/telemetry"
)

// StoredSamples is Reader.Samples for a caller that cannot wait. It asks the exporter nothing, and returns no samples
// where there is no history or it cannot be read.
func StoredSamples(stateDir string, period Period) iter.Seq[*telemetry.Snapshot] {
	return func(yield func(*telemetry.Snapshot) bool) {
		root, err := os.OpenRoot(Dir(stateDir))
		if err != nil {
			return
		}
		defer root.Close()
		r := &Reader{stateDir: stateDir, folder: folder{root}}
		for s, err := range r.Samples(period) {
			if err != nil || !yield(s) {
				return
			}
		}
	}
}
