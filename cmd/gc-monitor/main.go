// Command gc-monitor is described in docs/gc-monitor.md.
package main

import (
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/commands/gcmonitor"
)

func main() { cli.Main(gcmonitor.App()) }
