package gcmonitor

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/fleet"
	"example.com/gctools/internal/view/fields"
	"example.com/gctools/internal/words"
)

// summaryDocument is the JSON of --summary.
type summaryDocument struct {
	Version int         `json:"version"`
	Hosts   []fleet.Row `json:"hosts"`
}

// printSummary prints the rows of --summary. It fails if a host is unreachable, since the answer is then incomplete.
func printSummary(c *urfave.Context, hosts []fleet.Host, rows []fleet.Row) error {
	var err error
	switch {
	case c.Bool("json"):
		err = cli.PrintJSON(c.App.Writer, summaryDocument{fleetVersion, rows})
	case c.Bool("csv"):
		err = printSummaryCSV(c, rows)
	default:
		err = cli.PrintFitted(c, []string{"POWER", "BUSY", "MODEL"}, func(w io.Writer) {
			cli.PrintHeader(c, w, "HOST\tMODEL\tIPUS\tAVAILABLE\tBUSY\tUNHEALTHY\tPOWER\tDRIVER\tFIRMWARE\tWORST FINDING\tNOTES")
			for i := range rows {
				writeSummaryRow(w, &rows[i], describeHost(c, hosts[i], &rows[i]))
			}
		})
	}
	noteHosts(c, hosts, "unreachable", isUnreachable)
	if slices.ContainsFunc(hosts, isUnreachable) {
		return cmp.Or[error](err, cli.ExitFailed)
	}
	return err
}

func writeSummaryRow(w io.Writer, r *fleet.Row, notes []string) {
	marked := func(cell string, property fleet.Property) string {
		if r.Differs(property) {
			return cell + "*"
		}
		return cell
	}
	cells := []string{
		r.Host,
		joinOrMissing(r.Models, ","),
		marked(valueOr(r.IPUs, fields.Missing), fleet.Count),
		valueOr(r.Available, fields.Missing),
		valueOr(r.Busy, fields.Missing),
		valueOr(r.Unhealthy, fields.Missing),
		describePower(r),
		marked(joinOrMissing(r.Driver, ","), fleet.Driver),
		marked(joinOrMissing(r.Firmware, ","), fleet.Firmware),
		describeWorst(r),
		cmp.Or(strings.Join(notes, "; "), "-"),
	}
	fmt.Fprintln(w, strings.Join(cells, "\t"))
}

func describePower(r *fleet.Row) string {
	switch {
	case r.Watts == nil:
		return fields.Missing
	case *r.UnmeasuredCards > 0:
		return fmt.Sprintf("≥%.0f W", *r.Watts)
	}
	return fmt.Sprintf("%.0f W", *r.Watts)
}

// describeWorst returns text such as "lost (IPU 3) +2", where 2 is the number of other findings.
func describeWorst(r *fleet.Row) string {
	if r.Worst == nil {
		return "-"
	}
	text := string(r.Worst.Code)
	if r.Worst.ID != nil && r.Worst.Address.Remote() { // Its id may be in each partition.
		text += fmt.Sprintf(" (IPU %s)", *r.Worst.Address)
	} else if r.Worst.ID != nil {
		text += fmt.Sprintf(" (IPU %d)", *r.Worst.ID)
	}
	if r.Findings > 1 {
		text += fmt.Sprintf(" +%d", r.Findings-1)
	}
	return text
}

// describeHost returns what the table's other columns do not say.
func describeHost(c *urfave.Context, host fleet.Host, r *fleet.Row) []string {
	if host.Err != nil {
		return []string{host.Err.Error()}
	}
	var notes []string
	if name := host.OtherName(); name != "" {
		notes = append(notes, "hostname "+name)
	}
	if r.Simulated {
		notes = append(notes, "simulated")
	}
	if c.IsSet("replay") || c.IsSet("from") {
		notes = append(notes, "at "+words.LocalTime(*r.Time))
	}
	if r.CountedElsewhere > 0 {
		notes = append(notes, "also sees "+words.Count(r.CountedElsewhere, "IPU")+" counted under "+fleet.FirstFew(r.CountedBy))
	}
	for _, drain := range r.PartialDrains {
		notes = append(notes, drain.String())
	}
	if *r.Unknown > 0 {
		notes = append(notes, "use of "+words.Count(*r.Unknown, "IPU")+" unknown")
	}
	for _, difference := range fleet.MergeCards(r.Differences) {
		notes = append(notes, difference.String())
	}
	return notes
}

// printSummaryCSV names its columns as the keys of the JSON are named.
func printSummaryCSV(c *urfave.Context, rows []fleet.Row) error {
	table := cli.NewRows(c,
		"host", "hostname", "reachable", "simulated", "time", "models",
		"ipus", "available", "busy", "unknown", "unhealthy", "watts", "unmeasured_cards",
		"driver", "firmware", "findings", "worst_finding", "differences")
	for i := range rows {
		r := &rows[i]
		worst := ""
		if r.Worst != nil {
			worst = string(r.Worst.Code)
		}
		var differences []string
		for _, difference := range r.Differences {
			differences = append(differences, difference.String())
		}
		table.Add(
			r.Host, r.HostName, r.Reachable, r.Simulated, r.Time, joinOrMissing(r.Models, " "),
			r.IPUs, r.Available, r.Busy, r.Unknown, r.Unhealthy, r.Watts, r.UnmeasuredCards,
			joinOrMissing(r.Driver, " "), joinOrMissing(r.Firmware, " "), r.Findings, worst, strings.Join(differences, "; "))
	}
	return table.Close()
}

func valueOr[T any](value *T, missing string) string {
	if value == nil {
		return missing
	}
	return fmt.Sprint(*value)
}

func joinOrMissing(values []string, separator string) string {
	return cmp.Or(strings.Join(values, separator), fields.Missing)
}
