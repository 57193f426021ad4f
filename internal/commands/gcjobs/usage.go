package gcjobs

import (
	"fmt"
	"io"
	"math"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/internal/view/fields"
	"example.com/gctools/internal/view/jobreport"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// usageDocument is the JSON of --by user.
type usageDocument struct {
	Version int             `json:"version"`
	From    *time.Time      `json:"from"`
	To      *time.Time      `json:"to"`
	Users   []userUsage     `json:"users"`
	Gaps    []telemetry.Gap `json:"gaps"`
}

type userUsage struct {
	User         accounting.Text `json:"user"`
	Jobs         int             `json:"jobs"`
	IPUHours     float64         `json:"ipu_hours"`
	IPUSeconds   float64         `json:"ipu_seconds"`
	EnergyJoules *float64        `json:"energy_joules"`
	// MeasuredIPUSeconds is the part of IPUSeconds that the energy covers.
	MeasuredIPUSeconds float64 `json:"measured_ipu_seconds"`
}

func printUsage(c *urfave.Context, usage []history.Usage, period history.Period, gaps []telemetry.Gap) error {
	if len(usage) == 0 {
		cli.Note(c, "no jobs%s, so there is nothing to add up", narrowedBy(c))
	}
	switch {
	case c.Bool("json"):
		document := usageDocument{
			Version: accounting.JobsVersion, Users: rounded(usage), Gaps: append([]telemetry.Gap{}, gaps...),
			From: cli.OrMissing(period.From.Round(time.Millisecond)), To: cli.OrMissing(period.To.Round(time.Millisecond)),
		}
		return cli.PrintJSON(c.App.Writer, document)
	case c.Bool("csv"):
		rows := cli.NewRows(c, "user", "jobs", "ipu_hours", "ipu_seconds", "energy_joules", "measured_ipu_seconds")
		for _, u := range rounded(usage) {
			rows.Add(cli.OrMissing(u.User), u.Jobs, u.IPUHours, u.IPUSeconds, u.EnergyJoules, u.MeasuredIPUSeconds)
		}
		return rows.Close()
	}
	return cli.PrintTable(c.App.Writer, func(w io.Writer) {
		cli.PrintHeader(c, w, "USER\tJOBS\tIPU-HOURS\tENERGY\tMEASURED")
		for _, u := range usage {
			measured := fields.Missing
			if u.IPUSeconds > 0 {
				measured = jobreport.Percent(u.MeasuredIPUSeconds / u.IPUSeconds)
			}
			fmt.Fprintf(w, "%s\t%d\t%.2f\t%s\t%s\n",
				orDash(u.User), u.Jobs, u.IPUSeconds/3600, jobreport.Energy(u.EnergyJoules), measured)
		}
	})
}

func rounded(usage []history.Usage) []userUsage {
	round := func(value, steps float64) float64 { return math.Round(value*steps) / steps }
	users := make([]userUsage, len(usage))
	for i, u := range usage {
		users[i] = userUsage{
			User: accounting.Text(u.User), Jobs: u.Jobs, IPUHours: round(u.IPUSeconds/3600, 1e6),
			IPUSeconds: round(u.IPUSeconds, 1e3), MeasuredIPUSeconds: round(u.MeasuredIPUSeconds, 1e3),
		}
		if u.EnergyJoules != nil {
			users[i].EnergyJoules = new(round(*u.EnergyJoules, 1e3))
		}
	}
	return users
}
