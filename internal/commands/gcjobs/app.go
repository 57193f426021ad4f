// Package gcjobs is the gc-jobs command.
package gcjobs

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/commands/remoteflags"
	"example.com/gctools/internal/holders"
	"example.com/gctools/internal/store/history"
	"example.com/gctools/internal/view/jobreport"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
	"example.com/gctools/telemetry/accounting"
)

const (
	// maxListed limits a list, which is merged and sorted in memory.
	maxListed = 100_000
	// listMemory makes the collector work harder for a long list, where the heap would grow to twice what is in use.
	listMemory = 128 << 20
	// directoryTimeout is how long the user directory may take to name all the users that records lack a name for.
	directoryTimeout = 5 * time.Second
)

// App returns the command.
func App() *urfave.App {
	const which = "Which jobs:"
	return &urfave.App{
		Name:      "gc-jobs",
		Usage:     "list the jobs that have used the IPUs of this host or of others, and report what one used",
		UsageText: "gc-jobs [options]\ngc-jobs [options] JOB\ngc-jobs --log FILE [options] [JOB]",
		Description: "A job is a Slurm job, a Kubernetes pod, a container or a lone process. JOB is a Slurm job's id or name, a\n" +
			"pod's name or UID, a container's id or a pid. Finished jobs come from the history that gc-exporter keeps.\n" +
			"--from and --to choose the jobs that ran at any moment between them.\n\n" +
			"  gc-jobs --user ada --from -2h\n" +
			"  gc-jobs 42427\n" +
			"  gc-jobs --hosts-file cluster 42420_7\n" +
			"  gc-jobs --log slurm-42427.out 42427\n" +
			"  gc-jobs --by account --from 2027-01-01 --to 2027-02-01 --csv",
		Flags: slices.Concat([]urfave.Flag{
			&urfave.StringSliceFlag{Name: "user", Aliases: []string{"u"}, Category: which, Usage: "only the jobs of these `USERS`"},
			cli.DeviceFlag("only the jobs that held any of these"),
			cli.FromFlag(which),
			cli.ToFlag(which),
			&urfave.StringFlag{
				Name: "by", Usage: "add up IPU-hours and energy in the period, by `WHAT`: user, account, namespace or host",
			},
			logFlag(),
			cli.JSONFlag(),
			cli.CSVFlag(),
			cli.NoHeadersFlag(),
			&urfave.StringFlag{Name: "replay", TakesFile: true, Usage: "read the recording `FILE`, not this host's history"},
		}, remoteflags.Flags(), cli.HostFlags()),
		Action: run,
	}
}

func run(c *urfave.Context) error {
	if err := checkCommandLine(c); err != nil {
		return err
	}
	if c.IsSet("log") && c.NArg() == 0 {
		return explainLog(c)
	}
	times, err := cli.ParseTimeRange(c)
	if err != nil {
		return err
	}
	open := openHost
	if c.IsSet("replay") {
		open = openRecording
	}
	if remoteflags.Given(c) {
		open = openFleet
	}
	from, err := open(c)
	if err != nil {
		return err
	}
	defer from.close()
	return cmp.Or(answer(c, from, times), failIfUnanswered(from))
}

// answer prints the report, the total or the list that the command line asks for.
func answer(c *urfave.Context, from source, times cli.TimeRange) error {
	filter, err := readFilter(c, times, from)
	if err != nil {
		return err
	}
	filter.UnnamedUIDs, err = unnamedUIDs(c, from, filter)
	if err != nil {
		return err
	}
	if filter.Name != "" {
		return report(c, from, filter)
	}
	if _, err := from.catchUp(); err != nil {
		return err
	}
	by := cmp.Or(history.By(c.String("by")), history.ByUser)
	usage, err := addUp(from, filter, by)
	if err != nil {
		return err
	}
	if c.IsSet("by") {
		gaps, err := noteGaps(c, from, filter.Period)
		if err != nil {
			return err
		}
		return printUsage(c, by, usage, filter.Period, gaps)
	}
	return list(c, from, filter, usage)
}

func checkCommandLine(c *urfave.Context) error {
	switch {
	case c.NArg() > 1:
		return cli.ExitUsage.Errorf("name one job, not %q; see gc-jobs --help", c.Args().Slice())
	case c.NArg() == 1 && c.Args().First() == "":
		return cli.ExitUsage.Errorf("the job's name is empty; give one, or leave it out to list all jobs")
	case c.IsSet("by") && !history.By(c.String("by")).IsValid():
		return cli.ExitUsage.Errorf("--by takes user, account, namespace or host, not %q", c.String("by"))
	case c.IsSet("by") && c.NArg() == 1:
		return cli.ExitUsage.Errorf("--by adds up many jobs; leave out either it or the job's name")
	case c.IsSet("replay") && c.String("replay") == "":
		return cli.ExitUsage.Errorf("--replay is empty; give a recording")
	}
	return cmp.Or(checkLogFlag(c), remoteflags.Check(c))
}

func readFilter(c *urfave.Context, times cli.TimeRange, from source) (filter history.Filter, err error) {
	filter.Name = c.Args().First()
	filter.From, filter.To, err = times.At(from.now())
	if err != nil {
		return filter, err
	}
	for _, users := range c.StringSlice("user") {
		filter.Users = append(filter.Users, strings.Split(users, ",")...)
	}
	if slices.Contains(filter.Users, "") {
		return filter, cli.ExitUsage.Errorf("--user is empty; give a name, or leave the flag out")
	}
	devices, err := cli.Devices(c)
	if err != nil || devices == "" {
		return filter, err
	}
	err = from.chooseDevices(devices, &filter)
	return filter, err
}

// unnamedUIDs returns the uids under which the filter's users had jobs before they had a name. The name comes from
// later records, as for --by user, or else from the user directory.
func unnamedUIDs(c *urfave.Context, from source, filter history.Filter) ([]string, error) {
	wanted := filter.Users
	if len(wanted) == 0 {
		return nil, nil
	}
	filter.Users = nil
	filter.Name = ""
	everyone, err := addUp(from, filter, history.ByUser)
	ctx, cancel := context.WithTimeout(c.Context, directoryTimeout)
	defer cancel()
	var uids []string
	for _, user := range everyone {
		name := user.Name
		if host, isHost := from.(*hostSource); isHost && slices.Contains(user.UnnamedUIDs, name) {
			name = holders.UserName(ctx, host.host.Root, name)
		}
		if slices.Contains(wanted, name) {
			uids = append(uids, user.UnnamedUIDs...)
		}
	}
	return uids, err
}

func list(c *urfave.Context, from source, filter history.Filter, usage []history.Usage) error {
	count := 0
	for _, user := range usage {
		count += user.Jobs
	}
	if count > maxListed {
		return cli.ExitUsage.Errorf("%d jobs match, and at most %d are listed; choose fewer with --from, --to or --user, "+
			"or add them up with --by user", count, maxListed)
	}
	debug.SetMemoryLimit(listMemory)
	jobs, err := jobreport.Collect(from, filter)
	if err != nil {
		return err
	}
	defer jobs.Close()
	addAskedHosts(jobs, from)
	gaps, err := noteGaps(c, from, filter.Period)
	if err != nil {
		return err
	}
	return printJobs(c, jobs, gaps)
}

// noteGaps says on stderr what the source lacks of a period, and returns that. Call it after reading the records.
func noteGaps(c *urfave.Context, from source, period history.Period) ([]telemetry.Gap, error) {
	gaps, err := from.gaps(period)
	for _, note := range telemetry.DescribeGaps(gaps, hasSeveralHosts(from)) {
		cli.Note(c, "%s", note)
	}
	host, unplaced := from.unplaced()
	if note := unplaced.Note("job"); note != "" {
		cli.Note(c, "%s", note)
	}
	return append(gaps, unplaced.Gaps(host, "job")...), err
}

// periodOf returns the time in which a gap can have cost a job something.
func periodOf(job *accounting.Job) history.Period {
	period := history.Period{From: job.Started}
	if job.Ended != nil {
		period.To = *job.Ended
	}
	if job.EndUnobserved { // The gap that hid the end begins there.
		period.To = period.To.Add(devicemgr.MaxAge)
	}
	return period
}

func report(c *urfave.Context, from source, filter history.Filter) error {
	jobs, err := jobreport.Find(from, filter)
	// A finished job needs no look at the host, which can take seconds.
	if err == nil && (len(jobs) == 0 || jobs[0].Ended == nil) {
		var changed bool
		changed, err = from.catchUp()
		if changed {
			jobs, err = jobreport.Find(from, filter)
		}
	}
	if err != nil {
		return err
	}
	period := filter.Period
	if len(jobs) > 0 {
		period = periodOf(&jobs[0])
	}
	gaps, err := noteGaps(c, from, period)
	if err != nil {
		return err
	}
	if len(jobs) == 0 {
		err := fmt.Errorf("no job %q is in the records that could be read%s; gc-jobs without a name lists those that are",
			filter.Name, narrowedBy(c))
		if c.Bool("json") && failIfUnanswered(from) != nil { // The job may be on a host that the gaps name.
			return cmp.Or(printReport(c, nil, gaps), err)
		}
		return printLogAlone(c, gaps, err)
	}
	defer noteOthers(c, jobs[1:])
	if !c.Bool("csv") {
		return printReport(c, &jobs[0], gaps)
	}
	first, err := jobreport.Collect(records(jobs[:1]), history.Filter{})
	if err != nil {
		return err
	}
	defer first.Close()
	return printJobs(c, first, gaps)
}

func narrowedBy(c *urfave.Context) string {
	if slices.ContainsFunc([]string{"user", "device-id", "from", "to"}, c.IsSet) {
		return " within these filters"
	}
	return ""
}

// noteOthers names the other jobs that have the same name, such as processes that had the same pid.
func noteOthers(c *urfave.Context, others []accounting.Job) {
	const maxNamed = 5
	for _, job := range others[:min(len(others), maxNamed)] {
		cli.Note(c, "%s, from %s, matches too; see gc-jobs %s",
			jobreport.Title(&job), words.LocalTime(job.Started), job.ID)
	}
	if len(others) > maxNamed {
		cli.Note(c, "at least %d more match; choose with --from and --to", len(others)-maxNamed)
	}
}
