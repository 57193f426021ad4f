// Gc-run builds programs for IPUs, runs them, and says where their time and memory go.
package main

import (
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/commands/gcrun"
)

func main() { cli.Main(gcrun.App()) }
