package driver

import "errors"

// A backend's errors wrap one of these where it applies; test with errors.Is.
var (
	// ErrBusy means that someone else has the device.
	ErrBusy = errors.New("busy")
	// ErrLost means that the device has left the bus or does not answer.
	ErrLost = errors.New("lost")
	// ErrUnsupported means that this backend, host or device cannot do what was asked.
	ErrUnsupported = errors.New("unsupported")
	// ErrNotPermitted means that this user may not do what was asked.
	ErrNotPermitted = errors.New("not permitted")
	// ErrEmptyList means that the SDK ran without complaint, and listed no IPU.
	ErrEmptyList = errors.New("the SDK lists no IPU")
)

// Hint names a way out of an error. The commands turn each into advice about their flags.
type Hint int

const (
	NoHint Hint = iota
	// HintSimulator means that the simulator can do it.
	HintSimulator
)

// WithHint attaches a hint to an error. The error's text stays the same.
func WithHint(hint Hint, err error) error { return hintedError{err, hint} }

// HintOf returns the hint that an error has, or NoHint.
func HintOf(err error) Hint {
	hinted, _ := errors.AsType[hintedError](err)
	return hinted.hint
}

type hintedError struct {
	error
	hint Hint
}

func (e hintedError) Unwrap() error { return e.error }
