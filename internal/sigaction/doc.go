// Package sigaction sets what a signal does by Linux's own call. Package os/signal cannot touch some signals, and cannot
// return most of the others to their default action.
package sigaction
