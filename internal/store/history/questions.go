package history

import (
	"context"
	"fmt"
	"iter"
	"math"

	"example.com/gctools/internal/host/socket"
	"example.com/gctools/telemetry"
)

// The topics that the exporter answers on its socket.
const (
	// presentTopic makes the exporter look at the host now. The answer is a present.
	presentTopic = "history-present"
	// ownJobsTopic takes an ownJobsQuestion. The answer is a page, which is empty after the last one.
	ownJobsTopic = "history-own-jobs"
	// spansTopic gives the coverage of the jobs, which names nobody.
	spansTopic = "history-spans"
	// addTopic takes an event of the kind Diag, for the exporter to store.
	addTopic = "history-add"
)

// A present is what the exporter knows beyond the files.
type present struct {
	state
	Events []telemetry.Event `json:"events,omitempty"`
	// OwnOnly says that the events, and the jobs of other users, were left out.
	OwnOnly bool `json:"own_only,omitempty"`

	closedSpans int // how many of the first Spans will not change
}

// An ownJobsQuestion asks for the next page of the records that the caller may see.
type ownJobsQuestion struct {
	Filter Filter `json:"filter"`
	Before int    `json:"before"` // the number of the last page that the caller has
}

// askOwnJobs is jobPages for a caller who cannot read the files.
func askOwnJobs(ctx context.Context, stateDir string, filter Filter) iter.Seq2[page, error] {
	return func(yield func(page, error) bool) {
		question := ownJobsQuestion{Filter: filter, Before: math.MaxInt}
		for {
			var next page
			err := socket.Ask(ctx, stateDir, ownJobsTopic, question, &next)
			if err != nil {
				yield(page{}, fmt.Errorf("cannot get your jobs from gc-exporter: %w", err))
				return
			}
			if next.isEmpty() || !yield(next, nil) {
				return
			}
			question.Before = next.Number
		}
	}
}

// askSpans is allSpans for a caller who cannot read the files.
func askSpans(ctx context.Context, stateDir string) (spans []span, err error) {
	err = socket.Ask(ctx, stateDir, spansTopic, struct{}{}, &spans)
	return spans, err
}
