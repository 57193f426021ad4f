package history

import (
	"context"
	"errors"
	"fmt"

	"example.com/gctools/internal/host/socket"
	"example.com/gctools/telemetry"
)

// Diag is the kind of event that holds gc-diag's result for one IPU, or for the host.
const Diag telemetry.EventKind = "diag"

// AddResults stores events of the kind Diag. The history has one writer at a time, so a running exporter is asked to
// store them.
func AddResults(ctx context.Context, options Options, events []telemetry.Event) error {
	store, err := OpenStore(options)
	if err != nil {
		askErr := askToAdd(ctx, options.StateDir, events)
		if askErr == nil || errors.Is(err, ErrTaken) {
			return askErr
		}
		return err
	}
	defer store.Close()
	for len(events) > 0 {
		count, err := store.addEvents(events)
		if err != nil {
			return err
		}
		events = events[count:]
	}
	return nil
}

func askToAdd(ctx context.Context, stateDir string, events []telemetry.Event) error {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	for _, event := range events {
		err := socket.Ask(ctx, stateDir, addTopic, event, &struct{}{})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Recorder) answerAdd(_ context.Context, peer socket.Peer, event telemetry.Event) (struct{}, error) {
	var err error
	switch {
	case !peer.SeesAll():
		err = fmt.Errorf("only root and the group %s may add to the history", socket.OperatorGroup)
	case !r.recording.Load():
		err = errNotRecording
	case event.Kind != Diag:
		err = fmt.Errorf("only events of the kind %s can be added", Diag)
	default:
		telemetry.Clean(&event)
		r.journal.addEvent(event)
	}
	return struct{}{}, err
}
