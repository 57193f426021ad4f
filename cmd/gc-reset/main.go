// Command gc-reset is described in docs/gc-reset.md.
package main

import (
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/commands/gcreset"
)

func main() { cli.Main(gcreset.App()) }
