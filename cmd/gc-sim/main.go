// Command gc-sim is described in docs/gc-sim.md.
package main

import (
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/commands/gcsim"
)

func main() { cli.Main(gcsim.App()) }
