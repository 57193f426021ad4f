package driver

import (
	"errors"
	"fmt"
)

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

// Hint names a way out of an error. A command turns it into advice about its own flags.
type Hint int

const (
	UseSimulator Hint = iota
	NameSDK
	NameDevices
	NameSDKOrUseOtherMethod
	FixSDKOrUseOtherMethod
	UseOtherMethod
	UseSDKMethod
	UsePCIMethod
	UseSDKOrPCIMethod
	Force
	AllowMoreTime
)

// HintError is an error with a way out. Its text is only that of Err.
type HintError struct {
	Err  error
	Hint Hint
}

func (e *HintError) Error() string { return e.Err.Error() }
func (e *HintError) Unwrap() error { return e.Err }

// Errorf is fmt.Errorf for an error with this hint.
func (h Hint) Errorf(format string, args ...any) error {
	return &HintError{Err: fmt.Errorf(format, args...), Hint: h}
}
