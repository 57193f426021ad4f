// Command gc-info is described in docs/gc-info.md.
package main

import (
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/commands/gcinfo"
)

func main() { cli.Main(gcinfo.App()) }
