package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands"
	"example.com/gctools/internal/commands/cli"
)

var (
	shellBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```$")
	anyBlock   = regexp.MustCompile("(?ms)^```.*?^```$")
	shownLine  = regexp.MustCompile(`(?m)^(?:\$ |  )(?:sudo )?(gc-[a-z-]+) ([^|>#;&\n]*)`)
	link       = regexp.MustCompile(`\]\(([^):]*?)(#[^)]*)?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug  = regexp.MustCompile(`[^a-z0-9 _-]`)
)

// pages returns the manual's text by path.
func pages(t *testing.T) map[string]string {
	paths, err := filepath.Glob(checkout + "/docs/*.md")
	if err != nil || len(paths) == 0 {
		t.Fatal("no pages", err)
	}
	texts := map[string]string{}
	for _, path := range append(paths, checkout+"/README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[path] = string(text)
	}
	return texts
}

// A page's sh blocks run in order, as one script, on a simulated host of their own.
func TestDocsRun(t *testing.T) {
	for path, text := range pages(t) {
		var script strings.Builder
		for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
			script.WriteString(block[1])
		}
		if script.Len() == 0 {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			if err := os.CopyFS(dir+"/examples", os.DirFS(checkout+"/examples")); err != nil {
				t.Fatal(err)
			}
			cmd := exec.CommandContext(t.Context(), "bash", "-exc", `trap 'kill $(jobs -p) 2>/dev/null || true' EXIT`+"\n"+script.String())
			cmd.Dir = dir
			cmd.Env = append(os.Environ(), "TMPDIR="+dir, "GC_SIM_DIR=", "GC_SIM=", "GC_ROOT=")
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v:\n%s", err, output[max(len(output)-3000, 0):])
			}
		})
	}
}

// The command lines that cannot run here, and the examples in each --help, must at least be understood.
func TestShownCommandsUseRealFlags(t *testing.T) {
	texts := pages(t)
	for _, app := range commands.All() {
		texts[app.Name+" --help"] = app.Description
		for _, command := range app.Commands {
			texts[app.Name+" --help"] += "\n" + command.Description
		}
		if !shownLine.MatchString(app.Description) {
			t.Errorf("%s --help has no example", app.Name)
		}
	}
	for where, text := range texts {
		for _, line := range shownLine.FindAllStringSubmatch(text, -1) {
			own, _, _ := strings.Cut(line[2], " -- ") // the rest is another command's
			args := strings.Fields(strings.TrimSuffix(own, `\`))
			if output, err := exec.Command(line[1], append(args, "--help")...).CombinedOutput(); err != nil {
				t.Errorf("%s: %s: %s", where, line[0], output)
			}
		}
	}
}

func TestEveryFlagIsInTheManual(t *testing.T) {
	manual := ""
	for _, text := range pages(t) {
		manual += text
	}
	for _, app := range commands.All() {
		cli.Prepare(app)
		flags := app.Flags
		for _, command := range app.Commands {
			flags = append(flags, command.Flags...)
		}
		for _, flag := range flags {
			if !mentions(manual, flag) {
				t.Errorf("%s --%s is not in the manual", app.Name, flag.Names()[0])
			}
		}
	}
}

func mentions(manual string, flag urfave.Flag) bool {
	return regexp.MustCompile("[` ]--?(" + strings.Join(flag.Names(), "|") + ")[` =]").MatchString(manual)
}

func TestLinksLeadSomewhere(t *testing.T) {
	texts := pages(t)
	for path, text := range texts {
		for _, match := range link.FindAllStringSubmatch(anyBlock.ReplaceAllString(text, ""), -1) {
			target := path
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			found := match[2] == ""
			for _, title := range heading.FindAllStringSubmatch(texts[target], -1) {
				found = found || match[2] == "#"+strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-")
			}
			if _, err := os.Stat(target); err != nil || !found {
				t.Errorf("%s: %s leads nowhere", path, match[0])
			}
		}
	}
}
