package cli

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"
)

// printHelp replaces the library's help, which sorts flags by name. Ours keeps the order in which a command lists
// them, so that the everyday ones come first. The data is an *urfave.App or an *urfave.Command.
func printHelp(w io.Writer, _ string, data any) {
	var command *urfave.Command
	switch data := data.(type) {
	case *urfave.Command:
		command = data
	case *urfave.App:
		command = &urfave.Command{
			HelpName: data.HelpName, Usage: data.Usage, UsageText: data.UsageText, Description: data.Description,
			Subcommands: data.Commands, Flags: data.Flags,
		}
	}
	usage := command.UsageText
	if usage == "" {
		usage = strings.TrimSpace(command.HelpName + " [options] " + command.ArgsUsage)
	}
	_ = PrintTable(w, func(w io.Writer) { // The library has no way to report a failure to print help.
		fmt.Fprintf(w, "NAME:\n   %s - %s\n\nUSAGE:\n%s\n", command.HelpName, command.Usage, indent(usage))
		if command.Description != "" {
			fmt.Fprintf(w, "\nDESCRIPTION:\n%s\n", indent(command.Description))
		}
		if subcommands := command.VisibleCommands(); len(subcommands) > 0 {
			fmt.Fprint(w, "\nCOMMANDS:\n")
			for _, subcommand := range subcommands {
				fmt.Fprintf(w, "   %s\t%s\n", strings.Join(subcommand.Names(), ", "), subcommand.Usage)
			}
		}
		printFlags(w, command.VisibleFlags())
	})
}

// printFlags prints the flags that have no category, and then each category in the order of its first flag.
func printFlags(w io.Writer, flags []urfave.Flag) {
	// The library spells out that a flag may be repeated, as "-d LIST [ -d LIST ]".
	repetition := regexp.MustCompile(` \[ -.* \]\t`)
	categories := []string{""}
	lines := map[string][]string{}
	for _, flag := range flags {
		category := flag.(urfave.CategorizableFlag).GetCategory()
		if !slices.Contains(categories, category) {
			categories = append(categories, category)
		}
		lines[category] = append(lines[category], repetition.ReplaceAllString(flag.String(), "\t"))
	}
	fmt.Fprint(w, "\nOPTIONS:\n")
	for _, category := range categories {
		if category != "" {
			fmt.Fprintf(w, "\n   %s\n", category)
		}
		fmt.Fprintln(w, indent(strings.Join(lines[category], "\n")))
	}
}

func indent(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = "   " + line
		}
	}
	return strings.Join(lines, "\n")
}
