package gcexporter

import (
	"log/slog"

	"example.com/gctools/internal/host/socket"
)

// logSocket returns a function that logs whether other commands can ask this exporter.
func logSocket(stateDir string, log *slog.Logger) func(error) {
	return func(err error) {
		if err != nil {
			log.Warn("Other commands cannot ask this exporter", "socket", socket.Path(stateDir), "err", err)
			return
		}
		log.Info("Answering other commands", "socket", socket.Path(stateDir))
	}
}
