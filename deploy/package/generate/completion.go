package main

import (
	"fmt"
	"strings"

	urfave "github.com/urfave/cli/v2"
)

// Completions are static, so that pressing Tab never runs a command. What is not a flag completes as a file.

const presets = "demo c600x8 c2x8 pod4 pod16 pod64"

func bashCompletion(app *urfave.App) string {
	spellings := func(flags []urfave.Flag) string {
		var all []string
		for _, o := range optionsOf(flags) {
			all = append(all, o.spellings...)
		}
		return strings.Join(all, " ")
	}
	var cases, names strings.Builder
	for _, command := range app.Commands {
		fmt.Fprintf(&cases, "\t\t%s) flags+=' %s' words= ;;\n", command.Name, spellings(command.Flags))
		fmt.Fprint(&names, command.Name, " ")
	}
	return fmt.Sprintf(`%[1]s() {
	local current=${COMP_WORDS[COMP_CWORD]} flags='%[3]s' words='%[4]s' word
	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		case $word in
%[5]s		esac
	done
	if [[ ${COMP_WORDS[COMP_CWORD-1]} == --sim ]]; then
		words='%[6]s'
	elif [[ $current == -* ]]; then
		words=$flags
	elif [[ ${COMP_WORDS[COMP_CWORD-1]} == -* ]]; then
		words=
	fi
	local IFS=$'\n'
	COMPREPLY=($(IFS=' ' compgen -W "$words" -- "$current"; [[ -z $words ]] || compgen -f -- "$current"))
}
complete -o default -o filenames -F %[1]s %[2]s
`, "_"+strings.ReplaceAll(app.Name, "-", "_"), app.Name, spellings(app.Flags), names.String(), cases.String(), presets)
}

var zshEscapes = strings.NewReplacer("'", `'\''`, "[", `\[`, "]", `\]`, ":", `\:`)

func zshCompletion(app *urfave.App) string {
	specs := func(flags []urfave.Flag) string {
		var lines strings.Builder
		for _, o := range optionsOf(flags) {
			value := ""
			if o.spellings[0] == "--sim" {
				value = `:HOST:{_alternative "presets:preset:(` + presets + `)" "files:file:_files"}`
			} else if o.value != "" {
				value = ":" + zshEscapes.Replace(o.value) + ":_files"
			}
			for _, spelling := range o.spellings {
				fmt.Fprintf(&lines, "\t'*%s[%s]%s'\n", spelling, zshEscapes.Replace(o.usage), value)
			}
		}
		return lines.String()
	}
	var script, names strings.Builder
	fmt.Fprintf(&script, "#compdef %s\nlocal -a flags=(\n%s)\n", app.Name, specs(app.Flags))
	for _, command := range app.Commands {
		fmt.Fprintf(&script, "(( ${words[(I)%s]} )) && flags+=(\n%s)\n", command.Name, specs(command.Flags))
		fmt.Fprint(&names, command.Name, " ")
	}
	if len(app.Commands) > 0 {
		fmt.Fprintf(&script, "flags+=('1: :{_alternative \"commands:command:(%s)\" \"files:file:_files\"}')\n", names.String())
	}
	return script.String() + "_arguments $flags '*:file:_files'\n"
}

var fishEscapes = strings.NewReplacer(`\`, `\\`, "'", `\'`)

func fishCompletion(app *urfave.App) string {
	var script strings.Builder
	add := func(condition string, flags []urfave.Flag) {
		for _, o := range optionsOf(flags) {
			fmt.Fprintf(&script, "complete -c %s%s", app.Name, condition)
			for _, spelling := range o.spellings {
				if name, isLong := strings.CutPrefix(spelling, "--"); isLong {
					fmt.Fprint(&script, " -l ", name)
				} else {
					fmt.Fprint(&script, " -s ", spelling[1:])
				}
			}
			if o.spellings[0] == "--sim" {
				fmt.Fprintf(&script, " -a '%s'", presets)
			}
			if o.value != "" {
				script.WriteString(" -r")
			}
			fmt.Fprintf(&script, " -d '%s'\n", fishEscapes.Replace(o.usage))
		}
	}
	add("", app.Flags)
	for _, command := range app.Commands {
		fmt.Fprintf(&script, "complete -c %s -n __fish_use_subcommand -a %s -d '%s'\n",
			app.Name, command.Name, fishEscapes.Replace(command.Usage))
		add(" -n '__fish_seen_subcommand_from "+command.Name+"'", command.Flags)
	}
	return script.String()
}
