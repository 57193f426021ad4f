//go:build !linux

package jobexec

// Only Linux lets a process adopt its orphaned descendants.
func adoptOrphans()                    {}
func reapOrphans(int, <-chan struct{}) {}
