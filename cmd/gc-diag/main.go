// Gc-diag tests new, repaired or suspect IPUs.
package main

import (
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/commands/gcdiag"
)

func main() { cli.Main(gcdiag.App()) }
