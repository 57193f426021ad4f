package remote

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	fastjson "github.com/segmentio/encoding/json"

	"example.com/gctools/internal/store/history"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/telemetry"
)

// Events holds the events of many hosts. If they are many, they are in a temporary file.
type Events struct {
	spool  userfile.Spool // their JSON
	places []eventPlace
	err    error // of the spool
}

type eventPlace struct {
	// order is the latest time of its host's events so far. That keeps their true order if the clock was set back.
	order        int64
	host         *member
	offset, size int64
}

// Events asks for the events of the filter's period and devices. The caller closes the result.
func (h *Histories) Events(ctx context.Context, filter history.Filter) (*Events, error) {
	events := &Events{}
	err := h.each(ctx, func(m *member) error {
		place := eventPlace{host: m}
		return h.ask(ctx, m, AboutEvents, Question{Filter: filter}, func(line *Line) error {
			if line.Event == nil || line.Event.Time.IsZero() {
				return errors.New("it sent an event without a time")
			}
			line.Event.Host = m.name
			place.order = max(place.order, line.Event.Time.UnixNano())
			return events.add(line.Event, place)
		})
	})
	if err := cmp.Or(err, events.err); err != nil {
		return nil, errors.Join(err, events.Close())
	}
	slices.SortStableFunc(events.places, func(a, b eventPlace) int {
		return cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.host.name, b.host.name))
	})
	return events, nil
}

func (e *Events) add(event *telemetry.Event, place eventPlace) error {
	text, err := fastjson.Marshal(event)
	if err != nil {
		return err
	}
	place.offset = e.spool.Reader().Size()
	place.size = int64(len(text))
	e.places = append(e.places, place)
	_, err = e.spool.Write(text)
	e.err = cmp.Or(e.err, err)
	return err
}

// All returns the events in the order of their times. An error is the last item.
func (e *Events) All() iter.Seq2[telemetry.Event, error] {
	return func(yield func(telemetry.Event, error) bool) {
		for _, place := range e.places {
			var event telemetry.Event
			text := make([]byte, place.size)
			_, err := e.spool.Reader().ReadAt(text, place.offset)
			if err == nil {
				err = fastjson.Unmarshal(text, &event)
			}
			if !yield(event, err) || err != nil {
				return
			}
		}
	}
}

// Close frees the temporary file.
func (e *Events) Close() error { return e.spool.Close() }
