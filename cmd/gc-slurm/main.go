// Command gc-slurm is described in docs/slurm.md.
package main

import (
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/commands/gcslurm"
)

func main() { cli.Main(gcslurm.App()) }
