package gcjobs

import (
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/internal/view/fields"
	"example.com/gctools/internal/view/jobreport"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

// usageDocument is the JSON of --by. It has one of the four lists.
type usageDocument struct {
	Version    int             `json:"version"`
	From       *time.Time      `json:"from"`
	To         *time.Time      `json:"to"`
	Users      []usageRow      `json:"users,omitzero"`
	Accounts   []usageRow      `json:"accounts,omitzero"`
	Namespaces []usageRow      `json:"namespaces,omitzero"`
	Hosts      []usageRow      `json:"hosts,omitzero"`
	Gaps       []telemetry.Gap `json:"gaps"`
}

// A usageRow has one of the four names.
type usageRow struct {
	User      *accounting.Text `json:"user,omitempty"`
	Account   *accounting.Text `json:"account,omitempty"`
	Namespace *accounting.Text `json:"namespace,omitempty"`
	Host      *accounting.Text `json:"host,omitempty"`

	Jobs         int      `json:"jobs"`
	IPUHours     float64  `json:"ipu_hours"`
	IPUSeconds   float64  `json:"ipu_seconds"`
	EnergyJoules *float64 `json:"energy_joules"`
	// MeasuredIPUSeconds is the part of IPUSeconds that the energy covers.
	MeasuredIPUSeconds  float64  `json:"measured_ipu_seconds"`
	AllocatedIPUSeconds *float64 `json:"allocated_ipu_seconds"`
	BusyIPUSeconds      *float64 `json:"busy_ipu_seconds"`
}

func addUp(from store, filter history.Filter, by history.By) ([]history.Usage, error) {
	tally, err := from.Tally(filter, by)
	if err != nil {
		return nil, err
	}
	return tally.Result(), nil
}

func printUsage(c *urfave.Context, by history.By, usage []history.Usage, period history.Period, gaps []telemetry.Gap) error {
	if len(usage) == 0 {
		cli.Note(c, "no jobs%s, so there is nothing to add up", narrowedBy(c))
	}
	switch {
	case c.Bool("json"):
		document := newUsageDocument(by, usage)
		document.From = cli.OrMissing(period.From.Round(time.Millisecond))
		document.To = cli.OrMissing(period.To.Round(time.Millisecond))
		document.Gaps = append([]telemetry.Gap{}, gaps...)
		return cli.PrintJSON(c.App.Writer, document)
	case c.Bool("csv"):
		rows := cli.NewRows(c, string(by), "jobs", "ipu_hours", "ipu_seconds", "energy_joules", "measured_ipu_seconds",
			"allocated_ipu_seconds", "busy_ipu_seconds")
		for _, u := range usage {
			row := rounded(&u)
			rows.Add(cli.OrMissing(u.Name), row.Jobs, row.IPUHours, row.IPUSeconds, row.EnergyJoules, row.MeasuredIPUSeconds,
				row.AllocatedIPUSeconds, row.BusyIPUSeconds)
		}
		return rows.Close()
	}
	return cli.PrintTable(c.App.Writer, func(w io.Writer) {
		cli.PrintHeader(c, w, strings.ToUpper(string(by))+"\tJOBS\tIPU-HOURS\tENERGY\tMEASURED\tALLOCATED\tBUSY")
		for _, u := range usage {
			measured := fields.Missing
			if u.IPUSeconds > 0 {
				measured = jobreport.Percent(u.MeasuredIPUSeconds / u.IPUSeconds)
			}
			fmt.Fprintf(w, "%s\t%d\t%s\t%s\t%s\t%s\t%s\n", orDash(u.Name), u.Jobs, jobreport.Hours(&u.IPUSeconds),
				jobreport.Energy(u.EnergyJoules), measured, jobreport.Hours(u.AllocatedIPUSeconds), jobreport.Hours(u.BusyIPUSeconds))
		}
	})
}

func newUsageDocument(by history.By, usage []history.Usage) usageDocument {
	rows := make([]usageRow, len(usage))
	for i := range usage {
		rows[i] = rounded(&usage[i])
		*rows[i].name(by) = new(accounting.Text(usage[i].Name))
	}
	document := usageDocument{Version: accounting.JobsVersion}
	*document.list(by) = rows
	return document
}

func (d *usageDocument) list(by history.By) *[]usageRow {
	return map[history.By]*[]usageRow{
		history.ByUser: &d.Users, history.ByAccount: &d.Accounts, history.ByNamespace: &d.Namespaces, history.ByHost: &d.Hosts,
	}[by]
}

func (r *usageRow) name(by history.By) **accounting.Text {
	return map[history.By]**accounting.Text{
		history.ByUser: &r.User, history.ByAccount: &r.Account, history.ByNamespace: &r.Namespace, history.ByHost: &r.Host,
	}[by]
}

func rounded(u *history.Usage) usageRow {
	round := func(value *float64) *float64 {
		if value == nil {
			return nil
		}
		return new(math.Round(*value*1e3) / 1e3)
	}
	return usageRow{
		Jobs: u.Jobs, IPUHours: math.Round(u.IPUSeconds/3600*1e6) / 1e6, IPUSeconds: *round(&u.IPUSeconds),
		EnergyJoules: round(u.EnergyJoules), MeasuredIPUSeconds: *round(&u.MeasuredIPUSeconds),
		AllocatedIPUSeconds: round(u.AllocatedIPUSeconds), BusyIPUSeconds: round(u.BusyIPUSeconds),
	}
}
