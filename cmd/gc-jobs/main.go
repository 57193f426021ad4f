// Gc-jobs lists the jobs that have used a host's IPUs, and reports what each used.
package main

import (
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/commands/gcjobs"
)

func main() { cli.Main(gcjobs.App()) }
