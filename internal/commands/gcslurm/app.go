// Package gcslurm is the gc-slurm command. Package slurm has the rules; this reads settings, opens the host and logs.
package gcslurm

import (
	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/schedulers/slurm"
)

// App returns the command.
func App() *urfave.App {
	return &urfave.App{
		Name:      "gc-slurm",
		Usage:     "give IPUs to Slurm's jobs, reset them afterwards, and drain an unhealthy node",
		UsageText: "gc-slurm gres | prolog | task-prolog | epilog | health-check [options]",
		Description: `Run gres once, to configure a node. Slurm runs the others, through the scripts in share/gctools/slurm,
which set the variables. The prologs and the epilog exit with 0 whatever they find, since Slurm would
otherwise hold the job and drain the node.

Examples:
  gc-slurm gres --sim c2x8
  gc-slurm gres > /etc/slurm/gres.conf
  gc-slurm health-check --dry-run`,
		Flags: cli.HostFlags(),
		Commands: []*urfave.Command{
			{
				Name: "gres", Usage: "print gres.conf, and what slurm.conf needs", Action: printGres,
				Flags: []urfave.Flag{
					gresFlag(),
					&urfave.StringFlag{Name: "nodes", Usage: "start each line with NodeName=`NODES`, for a shared gres.conf"},
				},
			},
			{
				Name: "prolog", Usage: "note a job's IPUs, and requeue it if they are not fit for it (Prolog)",
				Action: jobScript(prolog),
				Flags: append(resetFlags(),
					setting("holder-wait", "HOLDER_WAIT", defaultHolderWait.String(), "wait this `DURATION` for a holder outside Slurm to go")),
			},
			{
				Name: "task-prolog", Usage: "export GC_IPUS, and with monitor_jobs GCDA_MONITOR=1, to a task (TaskProlog)",
				Action: jobScript(taskProlog), Flags: append(slurmFlags(), jobsDirFlag()),
			},
			{
				Name: "epilog", Usage: "reset a job's IPUs, and log what it used (Epilog)", Action: jobScript(epilog),
				Flags: resetFlags(),
			},
			{
				Name: "health-check", Usage: "drain or resume this node (HealthCheckProgram)", Action: healthCheck,
				Flags: append(drainFlags(),
					setting("resume-after", "RESUME_AFTER", "10m", "resume after `DURATION` of healthy checks, or never"),
					&urfave.BoolFlag{Name: "dry-run", Usage: "print why the node would be drained, and ask Slurm nothing"},
				),
			},
		},
		Action: func(c *urfave.Context) error {
			if err := cli.NoOperands(c); err != nil {
				return err
			}
			return cli.ExitUsage.Errorf("give gres, prolog, task-prolog, epilog or health-check; see gc-slurm --help")
		},
	}
}

// setting returns a flag that the scripts set by a variable.
func setting(name, variable, value, usage string) urfave.Flag {
	return &urfave.StringFlag{Name: name, EnvVars: []string{variable}, Value: value, Usage: usage}
}

func gresFlag() urfave.Flag {
	return setting("gres", "GRES", "ipu", "the resource has this `NAME` in gres.conf")
}

func jobsDirFlag() urfave.Flag {
	return setting("jobs-dir", "JOBS_DIR", slurm.DefaultNotesDir, "keep the running jobs' IPUs in `DIR`")
}

// slurmFlags say how to learn what Slurm knows.
func slurmFlags() []urfave.Flag {
	return []urfave.Flag{
		setting("scontrol", "SCONTROL", "scontrol", "ask Slurm with this `PROGRAM`"),
		setting("scontrol-timeout", "SCONTROL_TIMEOUT", "10s", "give it `DURATION` to answer"),
		gresFlag(),
		setting("gres-conf", "GRES_CONF", "", "read `FILE`, not the gres.conf beside slurm.conf"),
	}
}

func drainFlags() []urfave.Flag {
	return append(slurmFlags(),
		setting("drain-on", "DRAIN_ON", "", "also drain for these `FINDINGS`, such as \"hot link-degraded\""),
		setting("ignore", "IGNORE", "", "never drain for these `FINDINGS`"))
}

func resetFlags() []urfave.Flag {
	return append(drainFlags(),
		jobsDirFlag(),
		setting("reset-flags", "RESET_FLAGS", "--wait 30s", "give gc-reset these `FLAGS`"),
		setting("bin", "GCTOOLS_BIN", "", "find gc-reset in `DIR`, not beside this command"))
}
