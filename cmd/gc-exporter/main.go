// Command gc-exporter is described in docs/gc-exporter.md.
package main

import (
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/commands/gcexporter"
)

func main() { cli.Main(gcexporter.App()) }
