package gcjobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/care/joblog"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/deadline"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/internal/view/jobreport"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

func logFlag() urfave.Flag {
	return &urfave.StringFlag{
		Name: "log", TakesFile: true,
		Usage: "find Poplar's error in the job's own output, in `FILE` or - for stdin, and say whose fault it is",
	}
}

// reportDocument is the JSON of one job, of its log, or of both.
type reportDocument struct {
	jobreport.Document
	Ending *jobreport.Ending `json:"ending,omitempty"`
	Cause  *jobreport.Cause  `json:"cause,omitempty"`
}

// explainLog is gc-jobs --log without a job. It looks at no host.
func explainLog(c *urfave.Context) error {
	forJobs := []string{"user", "device-id", "from", "to", "by", "replay", "host", "hosts-file"}
	if i := slices.IndexFunc(forJobs, c.IsSet); i >= 0 {
		return cli.ExitUsage.Errorf("--log without a job reads only the log; name the job, or leave out --%s", forJobs[i])
	}
	return printReport(c, nil, nil)
}

// printReport prints as text or JSON how a job ended, what it used, and what the log of --log says. The job is nil if
// none was named or found.
func printReport(c *urfave.Context, job *accounting.Job, gaps []telemetry.Gap) error {
	document := reportDocument{Document: jobreport.NewDocument(nil, gaps...)}
	var page string
	if job != nil {
		document.Jobs = []accounting.Job{*job}
		document.Ending = new(jobreport.EndingOf(job, gaps))
		page = jobreport.Report(job, gaps...)
	}
	if c.IsSet("log") {
		log, err := readLog(c.Context, c.String("log"))
		if err != nil {
			return err
		}
		document.Cause = jobreport.CauseOf(log, document.Ending)
		if page != "" {
			page += "\n"
		}
		page += document.Cause.Report()
	}
	if c.Bool("json") {
		return cli.PrintJSON(c.App.Writer, document)
	}
	_, err := fmt.Fprint(c.App.Writer, page)
	return err
}

// printLogAlone explains the log of a job that was not found, as one that could not attach may not be.
func printLogAlone(c *urfave.Context, gaps []telemetry.Gap, notFound error) error {
	if !c.IsSet("log") {
		return notFound
	}
	return cmp.Or(printReport(c, nil, gaps), notFound)
}

func checkLogFlag(c *urfave.Context) error {
	switch {
	case !c.IsSet("log"):
	case c.String("log") == "":
		return cli.ExitUsage.Errorf("--log is empty; give the file that has the job's output, or - for stdin")
	case c.Bool("csv"):
		return cli.ExitUsage.Errorf("--log has no CSV; use --json")
	}
	return nil
}

// readLog returns at an interrupt, even from a pipe or a terminal that has fallen silent.
func readLog(ctx context.Context, path string) (*joblog.Cause, error) {
	cause, err := deadline.Call(ctx, 0, func() (*joblog.Cause, error) { return readLogFile(path) })
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // Its text would repeat the path.
	}
	if err != nil && ctx.Err() == nil {
		return nil, &userfile.Error{Path: path, Err: err}
	}
	return cause, err
}

func readLogFile(path string) (*joblog.Cause, error) {
	if path == "-" {
		return joblog.Read(os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return joblog.Read(file)
}
