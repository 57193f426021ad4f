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
