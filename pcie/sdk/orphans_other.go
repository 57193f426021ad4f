//go:build !linux

package sdk

// Only Linux lets a process adopt the orphans of its children.
func runAndEndOrphans(cmd *Cmd) error { return Run(cmd) }
