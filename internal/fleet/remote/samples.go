package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"example.com/gctools/internal/store/history"
	"example.com/gctools/internal/store/recording"
)

// Samples copies the first host's samples of a period into a temporary file, from lead before its start. It returns
// nil if there are none. Gaps then tells what the host did not observe.
func (h *Histories) Samples(ctx context.Context, period history.Period, lead time.Duration) (*recording.File, error) {
	file, err := os.CreateTemp("", ".gctools-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name()) // The recording stays open.
	defer file.Close()
	m := h.members[0]
	question := Question{Filter: history.Filter{Period: period}}
	if m.err == nil {
		m.err = h.ask(ctx, m, AboutGaps, question, func(*Line) error { return nil })
	}
	if m.err == nil {
		question.Filter.From = period.From.Add(-lead)
		m.err = h.client.post(ctx, m.Host, AboutSamples, question, func(answer io.Reader) error {
			_, err := io.Copy(file, answer)
			return err
		})
	}
	if m.err != nil {
		return nil, cmp.Or(ctx.Err(), errors.New(m.name+": "+m.err.Error()))
	}
	samples, err := recording.OpenSeries([]string{file.Name()})
	if errors.Is(err, recording.ErrNoSnapshots) {
		return nil, nil
	}
	return samples, err
}
