// Gc-card shows what has happened to each of a host's cards, and takes IPUs out of service.
package main

import (
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/commands/gccard"
)

func main() { cli.Main(gccard.App()) }
