// Command gc-device-plugin is described in docs/kubernetes.md.
package main

import (
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/commands/gcdeviceplugin"
)

func main() { cli.Main(gcdeviceplugin.App()) }
