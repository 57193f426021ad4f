package cli

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"
)

// margin is what stands before each line of a section of the help.
const margin = "   "

// printHelp replaces the library's help, which sorts flags by name. Ours keeps the order in which a command lists
// them, so that the everyday ones come first. It fits the text to a terminal.
// The data is an *urfave.App or an *urfave.Command.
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
	width := cmp.Or(terminalWidth(w), math.MaxInt)
	room := width - len(margin)
	_ = PrintTable(w, func(w io.Writer) { // The library has no way to report a failure to print help.
		fmt.Fprintf(w, "NAME:\n%s\n", indent(refill(command.HelpName+" - "+command.Usage, room)))
		fmt.Fprintf(w, "\nUSAGE:\n%s\n", indent(foldUsage(usage, room)))
		if command.Description != "" {
			fmt.Fprintf(w, "\nDESCRIPTION:\n%s\n", indent(refill(command.Description, room)))
		}
		if subcommands := command.VisibleCommands(); len(subcommands) > 0 {
			printCommands(w, subcommands, width)
		}
		printFlags(w, command.VisibleFlags(), width)
	})
}

func printCommands(w io.Writer, commands []*urfave.Command, width int) {
	var rows grid
	for _, command := range commands {
		usage := command.Usage
		if command.Name == "help" { // The library words this one in a style of its own.
			usage = "show this help, or that of one command"
		}
		rows = append(rows, []string{margin + strings.Join(command.Names(), ", "), usage})
	}
	fmt.Fprint(w, "\nCOMMANDS:\n", rows.folded(width))
}

// printFlags prints the flags that have no category, and then each category in the order of its first flag.
func printFlags(w io.Writer, flags []urfave.Flag, width int) {
	// The library spells out that a flag may be repeated, as "-d LIST [ -d LIST ]".
	repetition := regexp.MustCompile(` \[ -.* \]\t`)
	categories := []string{""}
	lines := map[string][]string{}
	for _, flag := range flags {
		category := flag.(urfave.CategorizableFlag).GetCategory()
		if !slices.Contains(categories, category) {
			categories = append(categories, category)
		}
		lines[category] = append(lines[category], margin+repetition.ReplaceAllString(flag.String(), "\t"))
	}
	fmt.Fprint(w, "\nOPTIONS:\n")
	for _, category := range categories {
		if category != "" {
			fmt.Fprintf(w, "\n   %s\n", category)
		}
		if len(lines[category]) > 0 {
			fmt.Fprint(w, gridOf(lines[category]).folded(width))
		}
	}
}

// foldUsage folds each form of a command line, and indents what goes on in a further line.
func foldUsage(usage string, room int) string {
	forms := strings.Split(usage, "\n")
	for i, form := range forms {
		forms[i] = strings.Join(fold(form, room-len(margin)), "\n"+margin)
	}
	return strings.Join(forms, "\n")
}

// refill breaks a paragraph anew if one of its lines is too long. Indented lines are lists and examples, and stay whole.
func refill(text string, room int) string {
	paragraph := regexp.MustCompile(`(?m)^\S.*(\n\S.*)*`)
	return paragraph.ReplaceAllStringFunc(text, func(prose string) string {
		lines := strings.Split(prose, "\n")
		if !slices.ContainsFunc(lines, func(line string) bool { return len(line) > room }) {
			return prose
		}
		return strings.Join(fold(strings.Join(lines, " "), room), "\n")
	})
}

func indent(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = margin + line
		}
	}
	return strings.Join(lines, "\n")
}
