package cli

import (
	"fmt"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/telemetry"
)

// PrintVendorVersion is the version of a command that shares its name with one of the SDK's. Scripts take all of
// its output for the Poplar version, so where there is an SDK that is all that goes to stdout.
func PrintVendorVersion(c *urfave.Context) error {
	ours := c.App.Name + " " + Version()
	host, err := OpenHost(c)
	if err != nil {
		return err
	}
	defer host.Close()
	if host.SDK == nil {
		_, err := fmt.Fprintln(c.App.Writer, ours)
		return err
	}
	fmt.Fprintln(c.App.ErrWriter, ours)
	ctx, ended := host.WaitForSDK(c, "gc-info")
	defer ended()
	line, err := host.SDK.Version(ctx)
	if err == nil {
		_, err = fmt.Fprintln(c.App.Writer, line)
	}
	return err
}

// NoteHost says on stderr what a format such as the vendor's has no place for: that the host is simulated, and
// the findings of the host as a whole, which mean that the output lacks something.
func NoteHost(c *urfave.Context, snapshot *telemetry.Snapshot) {
	if snapshot.Simulated {
		NoteSimulated(c, snapshot.HostName)
	}
	NoteFindings(c, &snapshot.Host)
}

// NoteFindings is NoteHost for output that says by itself whether the host is simulated.
func NoteFindings(c *urfave.Context, host *devicemgr.Host) { NoteFindingsOf(c, "", host) }

// NoteFindingsOf is NoteFindings with the host's name in front, for a command that may show other hosts.
func NoteFindingsOf(c *urfave.Context, name string, host *devicemgr.Host) {
	for _, finding := range host.Findings {
		Note(c, "%s%s: %s", asPrefix(name), finding.Code, finding.Message)
	}
	NoteSDKWarningOf(c, name, host)
}

// NoteSDKWarning passes on any error text that the SDK printed beside its answer.
func NoteSDKWarning(c *urfave.Context, host *devicemgr.Host) { NoteSDKWarningOf(c, "", host) }

// NoteSDKWarningOf is NoteSDKWarning with the host's name in front.
func NoteSDKWarningOf(c *urfave.Context, name string, host *devicemgr.Host) {
	if sdk := host.Sources.SDK; sdk != nil && sdk.Error == "" && sdk.Warning != "" {
		Note(c, "%sthe SDK's gc-inventory says: %s", asPrefix(name), sdk.Warning)
	}
}

func asPrefix(name string) string {
	if name == "" {
		return ""
	}
	return name + ": "
}
