// Command generate writes the man pages and shell completions, from the commands' own definitions, below the
// share folder that it is given.
package main

import (
	"log"
	"os"
	"path/filepath"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands"
	"example.com/gctools/internal/commands/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generate SHARE-FOLDER")
	}
	if err := generate(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func generate(share string) error {
	for _, app := range commands.All() {
		cli.Prepare(app)
		for name, content := range map[string]string{
			"man/man1/" + app.Name + ".1":                     manPage(app),
			"bash-completion/completions/" + app.Name:         bashCompletion(app),
			"zsh/site-functions/_" + app.Name:                 zshCompletion(app),
			"fish/vendor_completions.d/" + app.Name + ".fish": fishCompletion(app),
		} {
			path := filepath.Join(share, name)
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				return err
			}
			if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

// An option is a flag as these formats need it.
type option struct {
	spellings []string // with their dashes
	value     string   // the name of its value; "" if it takes none
	usage     string
	fallback  string // its default value
}

func optionsOf(flags []urfave.Flag) []option {
	var options []option
	for _, flag := range append(flags[:len(flags):len(flags)], urfave.HelpFlag) {
		documented := flag.(urfave.DocGenerationFlag)
		o := option{usage: strings.ReplaceAll(documented.GetUsage(), "`", "")}
		if documented.TakesValue() {
			o.value = "VALUE"
			o.fallback = documented.GetDefaultText()
			if parts := strings.Split(documented.GetUsage(), "`"); len(parts) > 2 {
				o.value = parts[1]
			}
		}
		for _, name := range flag.Names() {
			o.spellings = append(o.spellings, "--"[:min(len(name), 2)]+name)
		}
		options = append(options, o)
	}
	return options
}
