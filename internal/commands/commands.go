// Package commands lists the commands, for what treats them all alike: man pages, completions and tests.
package commands

import (
	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands/gccard"
	"example.com/gctools/internal/commands/gcdeviceplugin"
	"example.com/gctools/internal/commands/gcdiag"
	"example.com/gctools/internal/commands/gcexporter"
	"example.com/gctools/internal/commands/gcinfo"
	"example.com/gctools/internal/commands/gcjobs"
	"example.com/gctools/internal/commands/gcmonitor"
	"example.com/gctools/internal/commands/gcreset"
	"example.com/gctools/internal/commands/gcrun"
	"example.com/gctools/internal/commands/gcsim"
	"example.com/gctools/internal/commands/gcslurm"
)

// All returns each command's definition.
func All() []*urfave.App {
	return []*urfave.App{
		gcinfo.App(),
		gcmonitor.App(),
		gcexporter.App(),
		gcjobs.App(),
		gcreset.App(),
		gcdiag.App(),
		gccard.App(),
		gcrun.App(),
		gcsim.App(),
		gcslurm.App(),
		gcdeviceplugin.App(),
	}
}
