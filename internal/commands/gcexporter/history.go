package gcexporter

import (
	"errors"
	"io"
	"log/slog"
	"time"

	"github.com/klauspost/compress/gzip"

	"example.com/gctools/internal/host"
	"example.com/gctools/internal/store/history"
)

// newRecorder returns the recorder of the host's history, or nil if the settings turn that off or the host is a capture.
func newRecorder(h *host.Host, log *slog.Logger) *history.Recorder {
	maxAge, maxSize := h.Settings.HistoryLimits()
	if maxAge == 0 || maxSize == 0 || h.Captured {
		log.Info("Keeping no history")
		return nil
	}
	options := history.Options{
		StateDir: h.StateDir, Private: h.Simulated, Root: h.Root, MaxAge: maxAge, MaxSize: maxSize,
		Compressor: newSmallCompressor(),
		Warn:       func(err error) { log.Warn("Trouble with the history", "err", err) },
	}
	return history.NewRecorder(h.Observer(), h.Sampler, options, logHistory(history.Dir(h.StateDir), log))
}

// A smallCompressor keeps no tables between samples. That saves a megabyte of memory, and makes a sample an eighth larger.
type smallCompressor struct{ *gzip.Writer }

func newSmallCompressor() smallCompressor {
	zip, _ := gzip.NewWriterLevel(nil, gzip.StatelessCompression) // the level is valid
	return smallCompressor{zip}
}

// Reset starts a member with no time in its header, which is how a reader finds the members of a recording.
func (c smallCompressor) Reset(w io.Writer) {
	c.Writer.Reset(w)
	c.ModTime = time.Unix(0, 0)
}

// logHistory returns a function that logs whether the history is being written.
func logHistory(dir string, log *slog.Logger) func(error) {
	return func(err error) {
		switch {
		case err == nil:
			log.Info("Keeping history", "dir", dir)
		case errors.Is(err, history.ErrTaken):
			log.Warn("Another exporter keeps the history. This one takes over when that one stops.", "dir", dir)
		default:
			log.Warn("Cannot write the history, and will keep trying. The metrics are not affected. "+
				"Make the folder writable, or set history_days: 0.", "dir", dir, "err", err)
		}
	}
}
