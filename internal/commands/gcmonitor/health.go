package gcmonitor

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/fleet"
	"example.com/gctools/internal/words"
)

// healthDocument is the JSON of --health.
type healthDocument struct {
	Version  int             `json:"version"`
	Hosts    int             `json:"hosts"`
	IPUs     int             `json:"ipus"`
	Findings []fleet.Finding `json:"findings"`
}

// printHealth is --health. It fails if there is any finding.
func printHealth(c *urfave.Context, hosts []fleet.Host) error {
	document := healthDocument{
		Version: fleetVersion, Hosts: len(hosts), IPUs: fleet.CountIPUs(hosts), Findings: []fleet.Finding{},
	}
	findings := fleet.Findings(hosts)
	for _, ofHost := range findings {
		document.Findings = append(document.Findings, ofHost...)
	}
	noteHosts(c, hosts, "simulated", func(host fleet.Host) bool { return host.Snapshot != nil && host.Snapshot.Simulated })

	var err error
	switch {
	case c.Bool("json"):
		err = cli.PrintJSON(c.App.Writer, document)
	case c.Bool("csv"):
		err = cli.PrintFindings(c, document.Findings)
	case len(document.Findings) > 0:
		err = printFindings(c, hosts, findings)
	default:
		where := words.Count(len(hosts), "host")
		if len(hosts) == 1 {
			where = hosts[0].Label()
		}
		_, err = fmt.Fprintf(c.App.Writer, "ok: no findings on %s of %s\n", words.Count(document.IPUs, "IPU"), where)
	}
	if len(document.Findings) > 0 {
		return cmp.Or[error](err, cli.ExitFailed)
	}
	return err
}

func printFindings(c *urfave.Context, hosts []fleet.Host, findings [][]fleet.Finding) error {
	out := bufio.NewWriter(c.App.Writer)
	for i, host := range hosts {
		for _, finding := range findings[i] {
			fmt.Fprintf(out, "%s: %s\n", host.Label(), strings.TrimPrefix(finding.String(), "host: "))
		}
	}
	return out.Flush()
}
