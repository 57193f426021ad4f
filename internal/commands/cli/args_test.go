package cli

import (
	"strings"
	"testing"

	urfave "github.com/urfave/cli/v2"
)

func TestNormalize(t *testing.T) {
	app := &urfave.App{
		Name: "tool",
		Flags: []urfave.Flag{
			DeviceFlag(""), &urfave.BoolFlag{Name: "parity", Aliases: []string{"p"}}, &urfave.BoolFlag{Name: "m"},
			&urfave.StringFlag{Name: "output"}, &urfave.IntFlag{Name: "count"}, &urfave.Float64Flag{Name: "load"},
		},
		Commands: []*urfave.Command{{Name: "build", Flags: []urfave.Flag{&urfave.StringFlag{Name: "output"}}}},
	}
	for line, want := range map[string]string{
		"-d0":                                 "--device-id=0 --",
		"-d=1 --device-id 2":                  "--device-id=1 --device-id=2 --",
		"-pmd 0":                              "--parity --m --device-id=0 --",
		"file -p - -5":                        "--parity -- file - -5",
		"--output - -- -p":                    "--output=- -- -p",
		"--output build":                      "--output=build --",
		"build a -p --output b":               "--parity build --output=b -- a",
		"build a -h":                          "build --help",
		"a build":                             "-- a build",
		"-parity":                             "--parity --",
		"--count 010 --count=08 --count 0x10": "--count=10 --count=8 --count=16 --",
		"--load 0_10.5 --output 010":          "--load=10.5 --output=010 --",
		"--count 1.5":                         `--count: "1.5" is not a whole number such as 10 or 0xff; see tool --help`,
		"-d":                                  "-d needs a value; see tool --help",
		"-p3":                                 "unknown flag -p3; see tool --help",
		"build -x":                            "unknown flag -x; see tool build --help",
		"--parrity=secret":                    "unknown flag --parrity; did you mean --parity? See tool --help",
	} {
		args, err := normalize(app, strings.Fields(line))
		got := strings.Join(args, " ")
		if err != nil && ExitCode(err) == ExitUsage {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
