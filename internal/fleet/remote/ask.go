package remote

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"example.com/gctools/telemetry"
)

// questionTimeout leaves an exporter the time to say that it has run out of its own.
const questionTimeout = AnswerTimeout + Timeout

var (
	errNoHistory = errors.New("it does not serve a history; check the port, or upgrade gc-exporter there to a release after 0.2.0")
	errTooLarge  = errors.New("its answer is too large; choose less with --from and --to")
)

// greet asks a host whose history it serves.
func (c *Client) greet(ctx context.Context, host Host) (Greeting, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	var greeting Greeting
	document, err := c.get(ctx, host.page(HistoryPath))
	if _, missing := errors.AsType[noPageError](err); missing {
		return greeting, errNoHistory
	}
	if err != nil {
		return greeting, describe(err, Timeout)
	}
	err = telemetry.DecodeValue(document, &greeting)
	switch {
	case greeting.Version > HistoryVersion:
		return greeting, fmt.Errorf("its history is of version %d, not %d: %w",
			greeting.Version, HistoryVersion, telemetry.ErrVersion)
	case err != nil || greeting.Version != HistoryVersion || greeting.ID == "" || greeting.Time.IsZero():
		return greeting, errNoHistory
	}
	return greeting, nil
}

// post puts a question to a host, and calls read with its answer. The error is printable.
func (c *Client) post(
	ctx context.Context, host Host, topic Topic, question Question, read func(io.Reader) error,
) error {
	ctx, cancel := context.WithTimeout(ctx, questionTimeout)
	defer cancel()
	encoded, err := json.Marshal(question)
	if err != nil {
		return err
	}
	body, err := c.send(ctx, http.MethodPost, host.page(HistoryPath+"/"+string(topic)), bytes.NewReader(encoded))
	if err != nil {
		return describe(err, questionTimeout)
	}
	defer body.Close()
	maxBytes := int64(MaxBytes)
	if question.Filter.Name != "" { // The caller keeps all the records of a name in memory.
		maxBytes = telemetry.MaxDocument
	}
	err = read(http.MaxBytesReader(nil, body, maxBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge || errors.Is(err, bufio.ErrTooLong) {
		return errTooLarge
	}
	if err != nil {
		return describe(err, questionTimeout)
	}
	return nil
}

// readLines calls take with each line of an answer but the last. The text of the lines is safe to show.
func readLines(answer io.Reader, take func(*Line) error) error {
	const maxLines = 2 * MaxItems // There are gaps too.
	lines := bufio.NewScanner(answer)
	lines.Buffer(nil, telemetry.MaxDocument)
	for count := 0; lines.Scan(); count++ {
		var line Line
		err := telemetry.DecodeValue(lines.Bytes(), &line)
		switch {
		case err != nil && !lines.Scan(): // The line was cut off.
			return cmp.Or(lines.Err(), io.ErrUnexpectedEOF)
		case err != nil:
			return fmt.Errorf("its answer cannot be read: %w", err)
		case count == maxLines:
			return errTooLarge
		case line.Error != "":
			return errors.New(line.Error)
		case line.End:
			_, _ = io.CopyN(io.Discard, answer, 1) // The connection is used again only if its end was seen.
			return nil
		}
		if err := take(&line); err != nil {
			return err
		}
	}
	return cmp.Or(lines.Err(), io.ErrUnexpectedEOF)
}

// clockError returns how far a host's clock is ahead of ours, given when its greeting was asked for and when it came.
func clockError(greeting Greeting, asked, answered time.Time) time.Duration {
	if greeting.Time.After(answered) {
		return greeting.Time.Sub(answered)
	}
	return min(greeting.Time.Sub(asked), 0)
}
