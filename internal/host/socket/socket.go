// Package socket is the exporter's Unix socket in the state folder, through which other commands on the host ask it
// questions. Any user may connect. The kernel tells each side who the other is, so neither can be impersonated.
//
// A connection carries one question. The server sends a greeting, the client a request, and the server a reply, each
// as one line. This is not HTTP, because net/http would slow the start of every command that asks.
package socket

import (
	"encoding/json"
	"errors"
	"path/filepath"
)

const (
	// Name is the socket's name in the state folder.
	Name = "exporter.sock"

	greeting = "gctools 1\n"

	maxRequestSize = 64 << 10
	maxReplySize   = 256 << 20
)

var (
	// ErrAbsent means that no exporter listens in the folder.
	ErrAbsent = errors.New("no exporter is listening")
	// ErrStuck means that an exporter listens, and did not answer in time.
	ErrStuck = errors.New("the exporter does not answer")
	// ErrUntrusted means that what listens could be an ordinary user's.
	ErrUntrusted = errors.New("the exporter is not trusted")
	// ErrTaken means that another exporter serves the folder.
	ErrTaken = errors.New("another exporter serves this state folder")
)

// Path returns the socket of a state folder.
func Path(dir string) string { return filepath.Join(dir, Name) }

type request struct {
	Topic    string          `json:"topic"`
	Question json.RawMessage `json:"question"`
}

type reply struct {
	Error  string `json:"error,omitempty"`
	Answer any    `json:"answer,omitempty"`
}
