package gcrun

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/engine"
	"example.com/gctools/internal/chip/poplarfile"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/internal/words"
	"example.com/gctools/tileasm"
	"example.com/gctools/tileasm/inspect"
)

// inspectVersion is the version of the JSON documents.
const inspectVersion = 1

func inspectCommand() *urfave.Command {
	return &urfave.Command{
		Name:  "inspect",
		Usage: "say why a codelet is slow, or what an executable holds",
		UsageText: "gc-run inspect [options] FILE.S|-\n" +
			"gc-run inspect [options] OLD.S NEW.S --diff\n" +
			"gc-run inspect [options] FILE.gcx|FILE.poplar_exec",
		Description: "Reads a listing from popc -S (add -g for C++ lines), or a fragment of one, and needs no device.\n" +
			"The families of remarks are " + familyNames(inspect.Families()) + ".",
		Flags: []urfave.Flag{
			&urfave.StringSliceFlag{
				Name: "remarks", Usage: "show only these `FAMILIES` (or all), including outer loops and functions",
			},
			&urfave.BoolFlag{
				Name: "verbose", Aliases: []string{"v"}, Usage: "show every remark, or every tile of a .poplar_exec",
			},
			&urfave.StringSliceFlag{Name: "fail-on", Usage: "exit with 1 if a remark of these `FAMILIES` (or all) says missed"},
			&urfave.BoolFlag{Name: "annotate", Usage: "print the listing, with the remarks in place"},
			&urfave.BoolFlag{Name: "diff", Usage: "show what changed between two listings"},
			&urfave.BoolFlag{Name: "json", Usage: "print JSON"},
		},
		Action: func(c *urfave.Context) error {
			return runInterruptibly(c.Context, func() error { return runInspect(c) })
		},
	}
}

func runInspect(c *urfave.Context) error {
	files := c.Args().Slice()
	if err := checkInspectUsage(c, files); err != nil {
		return err
	}
	selection, failOn, err := selectRemarks(c)
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := poplarfile.Refuse(file); err != nil {
			return err
		}
		if file == "-" || !engine.IsExecutable(file) {
			continue
		}
		if c.Bool("diff") {
			return cli.ExitUsage.Errorf("--diff is for listings, and %s is an executable", printable(file))
		}
		return inspectExecutable(c, file)
	}
	var text []byte
	reports := make([]*inspect.Report, len(files))
	for i, file := range files {
		text, reports[i], err = analyzeListing(c, file)
		if err != nil {
			return err
		}
		reports[i].Keep(selection)
	}
	report := reports[len(reports)-1]
	w := c.App.Writer
	switch {
	case c.Bool("diff"):
		err = printDiff(w, reports[0], report, c.Bool("json"))
	case c.Bool("annotate"):
		err = printAnnotated(w, string(text), report)
	case c.Bool("json"):
		err = printReportJSON(w, report)
	default:
		err = printReport(w, report)
	}
	if err != nil {
		return err
	}
	if err := checkValid(report, len(failOn) > 0); err != nil {
		return err
	}
	return checkMissed(report, failOn)
}

func checkInspectUsage(c *urfave.Context, files []string) error {
	problem := ""
	diff := c.Bool("diff")
	switch {
	case len(files) == 0:
		problem = "name a listing or an executable, or - for stdin"
	case diff && len(files) != 2:
		problem = "--diff takes two listings, the old and the new"
	case !diff && len(files) > 1:
		problem = "name one file, or two listings with --diff"
	case diff && files[0] == "-" && files[1] == "-":
		problem = "only one of the listings can be stdin"
	case c.Bool("annotate") && (diff || c.Bool("json")):
		problem = "--annotate does not go with --diff or --json"
	default:
		return nil
	}
	return cli.ExitUsage.Errorf("%s; see %s --help", problem, c.Command.HelpName)
}

// selectRemarks reads --remarks, --verbose and --fail-on. The families of --fail-on are always shown, so that the user
// sees why the command failed.
func selectRemarks(c *urfave.Context) (selection inspect.Selection, failOn []inspect.Family, err error) {
	failOn, err = familiesFlag(c, "fail-on")
	if err != nil {
		return selection, nil, err
	}
	selection.Everywhere, err = familiesFlag(c, "remarks")
	if err != nil {
		return selection, nil, err
	}
	switch {
	case c.IsSet("remarks"):
		selection.Inner = failOn
	case c.Bool("verbose"):
		selection.Everywhere = inspect.Families()
	default:
		selection.Inner = inspect.Families()
	}
	return selection, failOn, nil
}

func familiesFlag(c *urfave.Context, flag string) (families []inspect.Family, err error) {
	for _, list := range c.StringSlice(flag) {
		for name := range strings.SplitSeq(list, ",") {
			family := inspect.Family(strings.ToLower(strings.TrimSpace(name)))
			switch {
			case family == "all":
				families = inspect.Families()
			case slices.Contains(inspect.Families(), family):
				families = append(families, family)
			default:
				return nil, cli.ExitUsage.Errorf("--%s: %q is not a family of remarks; use %s or all",
					flag, name, familyNames(inspect.Families()))
			}
		}
	}
	return families, nil
}

func familyNames(families []inspect.Family) string {
	names := make([]string, len(families))
	for i, family := range families {
		names[i] = string(family)
	}
	return strings.Join(names, ", ")
}

func analyzeListing(c *urfave.Context, path string) (text []byte, report *inspect.Report, err error) {
	if hasExtension(path, ".yaml", ".yml") {
		return nil, nil, userfile.Errorf(path, 0,
			"this is a program file; inspect its codelets, or the executable that `gc-run build` makes of it")
	}
	if path == "-" {
		path = "<stdin>"
		text, err = userfile.ReadFrom(c.App.Reader, path, tileasm.MaxListingBytes)
	} else {
		text, err = userfile.Read(path, tileasm.MaxListingBytes)
	}
	if err != nil {
		return nil, nil, err
	}
	listing, err := tileasm.Parse(path, text)
	if err != nil {
		return nil, nil, err
	}
	// Lines that could not be parsed give no remarks, so a listing with such lines must not pass --fail-on.
	hasCode := hasTileCode(listing)
	if !hasCode && !needsPreprocessor(listing) {
		return nil, nil, userfile.Errorf(path, 0,
			"no tile instructions in it; make a listing with: popc -S -O3 -g --target ipu2 FILE.cpp -o FILE.S")
	}
	if len(listing.Problems) > 0 && (!hasCode || c.IsSet("fail-on")) {
		return nil, nil, listing.Problems[0]
	}
	report = inspect.Analyze(listing)
	printDiagnostics(c, report)
	return text, report, nil
}

func printDiagnostics(c *urfave.Context, report *inspect.Report) {
	for _, invalid := range report.Errors {
		fmt.Fprintln(c.App.ErrWriter, printable(invalid.String()))
	}
	const shown = 20
	for _, warning := range report.Warnings[:min(shown, len(report.Warnings))] {
		cli.Note(c, "warning: %s", printable(warning))
	}
	if len(report.Warnings) > shown {
		cli.Note(c, "warning: and %d more, which --json lists", len(report.Warnings)-shown)
	}
}

// hasTileCode reports whether a file has IPU instructions. C++, prose and another machine's assembly have none.
func hasTileCode(listing *tileasm.Listing) bool {
	for _, function := range listing.Functions {
		for i := range function.Code {
			if slices.ContainsFunc(function.Code[i].Operands, tileasm.Operand.IsRegister) {
				return true
			}
		}
	}
	return false
}

// needsPreprocessor reports whether a file may be assembly whose registers are all named by #define.
func needsPreprocessor(listing *tileasm.Listing) bool {
	return hasExtension(listing.Name, ".s") && len(listing.Problems) > 0 &&
		errors.Is(listing.Problems[0], tileasm.ErrPreprocessor)
}

// checkValid fails a listing that cannot be assembled. If strict is set, it also fails one that has warnings.
func checkValid(report *inspect.Report, strict bool) error {
	switch count := len(report.Errors); {
	case count == inspect.MaxDiagnostics:
		return userfile.Errorf(report.File, 0, "it cannot be assembled; only the first %d errors are shown", count)
	case count > 0:
		return userfile.Errorf(report.File, 0, "it cannot be assembled: %s", words.Count(count, "error"))
	case strict && len(report.Warnings) > 0:
		return userfile.Errorf(report.File, 0, "--fail-on passes only a listing that has no warnings")
	}
	return nil
}

func checkMissed(report *inspect.Report, failOn []inspect.Family) error {
	count := 0
	var failed []inspect.Family
	for _, function := range report.Functions {
		for remark := range function.AllRemarks() {
			if remark.Verdict == inspect.Missed && slices.Contains(failOn, remark.Family) {
				count++
				if !slices.Contains(failed, remark.Family) {
					failed = append(failed, remark.Family)
				}
			}
		}
	}
	if count == 0 {
		return nil
	}
	return cli.ExitFailed.Errorf("%s: %d missed (%s)", printable(report.File), count, familyNames(failed))
}
