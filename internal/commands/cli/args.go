package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/userfile"
)

// CommandOperands is the ArgsUsage of a subcommand that runs another command. Flags after that command's name are its
// own, even without "--".
const CommandOperands = "[--] COMMAND [ARG...]"

// normalize rewrites a command line as people type it into the one form that urfave/cli reads: the app's flags,
// the subcommand, its flags, then the operands. It splits -d0 and -pm, and names the flag that it does not know.
func normalize(app *urfave.App, args []string) ([]string, error) {
	line := commandLine{app: app}
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		switch {
		case arg == "--":
			line.operands = append(line.operands, args...)
			args = nil
		case isFlag(arg):
			var err error
			args, err = line.addFlag(arg, args)
			if err != nil {
				return nil, err
			}
		case line.command == nil && len(line.operands) == 0 && app.Command(arg) != nil:
			line.command = app.Command(arg)
		case line.command != nil && line.command.ArgsUsage == CommandOperands:
			line.operands = append([]string{arg}, args...)
			args = nil
		default:
			line.operands = append(line.operands, arg)
		}
	}
	result := line.appFlags
	if line.command != nil {
		result = slices.Concat(result, []string{line.command.Name}, line.commandFlags)
	}
	if slices.Contains(result, "--help") { // the library would take an operand for a topic
		return result, nil
	}
	return slices.Concat(result, []string{"--"}, line.operands), nil
}

type commandLine struct {
	app                              *urfave.App
	command                          *urfave.Command
	appFlags, commandFlags, operands []string
}

// isFlag leaves "-" and negative numbers as operands.
func isFlag(arg string) bool { return len(arg) > 1 && arg[0] == '-' && (arg[1] < '0' || arg[1] > '9') }

// addFlag takes arg, and from rest its value if it needs one. It returns what is left.
func (l *commandLine) addFlag(arg string, rest []string) ([]string, error) {
	name, value, hasValue := strings.Cut(strings.TrimPrefix(arg[1:], "-"), "=")
	flag, into := l.find(name)
	if flag == nil && arg[1] != '-' { // -d0, or -pm
		name = arg[1:2]
		value = arg[2:]
		hasValue = true
		flag, into = l.find(name)
		if flag != nil && !takesValue(flag) {
			rest = append([]string{"-" + value}, rest...)
			hasValue = false
			if !isFlag(rest[0]) || value[0] == '-' {
				flag = nil
			}
		}
	}
	if flag == nil {
		return nil, l.unknown(arg)
	}
	if takesValue(flag) && !hasValue {
		if len(rest) == 0 {
			return nil, ExitUsage.Errorf("%s needs a value; see %s --help", arg, l.name())
		}
		value = rest[0]
		hasValue = true
		rest = rest[1:]
	}
	// Always its first name, since the library refuses two spellings of one flag.
	normal := "--" + flag.Names()[0]
	if hasValue {
		plain, err := plainValue(flag, value)
		if err != nil {
			return nil, ExitUsage.Errorf("%s: %w; see %s --help", normal, err, l.name())
		}
		normal += "=" + plain
	}
	*into = append(*into, normal)
	return rest, nil
}

// plainValue reads the value of a numeric flag as the YAML files do, and writes it in decimal. The library would
// take 010 for octal, and refuse 08. It would also take the next flag for a path that was left out.
func plainValue(flag urfave.Flag, value string) (string, error) {
	switch flag := flag.(type) {
	case *urfave.StringFlag:
		if flag.TakesFile && isFlag(value) {
			return "", fmt.Errorf("it needs a path, and %s looks like a flag; if it is the path, write ./%[1]s", value)
		}
	case *urfave.IntFlag, *urfave.Int64Flag, *urfave.UintFlag, *urfave.Uint64Flag:
		number, err := userfile.ParseInt(value)
		return strconv.Itoa(number), err
	case *urfave.Float64Flag:
		number, err := userfile.ParseFloat(value)
		return strconv.FormatFloat(number, 'g', -1, 64), err
	}
	return value, nil
}

// find returns the flag of that name, and the part of the line that it belongs in.
func (l *commandLine) find(name string) (urfave.Flag, *[]string) {
	help := []urfave.Flag{urfave.HelpFlag}
	if l.command != nil {
		if flag := flagNamed(slices.Concat(l.command.Flags, help), name); flag != nil {
			return flag, &l.commandFlags
		}
	}
	return flagNamed(slices.Concat(l.app.Flags, help), name), &l.appFlags
}

func (l *commandLine) name() string {
	if l.command == nil {
		return l.app.Name
	}
	return l.app.Name + " " + l.command.Name
}

func (l *commandLine) unknown(arg string) error {
	flags := l.app.Flags
	if l.command != nil {
		flags = slices.Concat(l.command.Flags, flags)
	}
	arg, _, _ = strings.Cut(arg, "=")
	if name := strings.TrimLeft(arg, "-"); len(name) > 2 {
		if near := urfave.SuggestFlag(flags, name, true); strings.HasPrefix(near, "--"+name[:2]) {
			return ExitUsage.Errorf("unknown flag %s; did you mean %s? See %s --help", arg, near, l.name())
		}
	}
	return ExitUsage.Errorf("unknown flag %s; see %s --help", arg, l.name())
}

func flagNamed(flags []urfave.Flag, name string) urfave.Flag {
	for _, flag := range flags {
		if slices.Contains(flag.Names(), name) {
			return flag
		}
	}
	return nil
}

func takesValue(flag urfave.Flag) bool {
	documented, ok := flag.(urfave.DocGenerationFlag)
	return ok && documented.TakesValue()
}
