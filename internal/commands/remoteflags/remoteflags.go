// Package remoteflags has the flags that name other hosts, for gc-monitor and gc-jobs. It is apart from cli so that the
// other commands do not link net/http, which would slow their start.
package remoteflags

import (
	"io"
	"log"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/fleet/remote"
	"example.com/gctools/internal/userfile"
)

// Flags returns the flags. --login may have other names.
func Flags(loginAliases ...string) []urfave.Flag {
	const category = "Other hosts:"
	file := func(name, usage string) urfave.Flag {
		return &urfave.StringFlag{Name: name, Usage: usage, Category: category, TakesFile: true}
	}
	return []urfave.Flag{
		&urfave.StringSliceFlag{
			Name: "host", Category: category,
			Usage: "ask the gc-exporter on `HOSTS`: NAME, NAME:PORT, https://NAME:PORT or a range such as ipu-[01-40]",
		},
		file("hosts-file", "ask the hosts in `FILE`, one on each line"),
		file("ca-file", "use https, and trust the CA certificates in `FILE`"),
		&urfave.StringFlag{Name: "login", Aliases: loginAliases, Category: category, Usage: "use https, and log in as `NAME`"},
		file("password-file", "read the password of --login from `FILE`"),
	}
}

// Given reports whether the command line names other hosts.
func Given(c *urfave.Context) bool { return c.IsSet("host") || c.IsSet("hosts-file") }

// Check refuses flags that would be ignored.
func Check(c *urfave.Context) error {
	local := []string{"replay", "sim", "root", "sdk-bin", "expect"}
	for _, flag := range []string{"host", "hosts-file"} {
		if i := slices.IndexFunc(local, c.IsSet); i >= 0 && c.IsSet(flag) {
			return cli.ExitUsage.Errorf("--%s and --%s do not go together; give one", flag, local[i])
		}
	}
	for _, flag := range []string{"ca-file", "login"} {
		if c.IsSet(flag) && !Given(c) {
			return cli.ExitUsage.Errorf("--%s needs --host", flag)
		}
	}
	if c.IsSet("login") && !c.IsSet("password-file") {
		return cli.ExitUsage.Errorf("--login needs --password-file")
	}
	if c.IsSet("password-file") && !c.IsSet("login") {
		return cli.ExitUsage.Errorf("--password-file needs --login")
	}
	for _, flag := range []string{"hosts-file", "ca-file", "login", "password-file"} {
		if c.IsSet(flag) && c.String(flag) == "" {
			return cli.ExitUsage.Errorf("--%s is empty; give it a value, or leave it out", flag)
		}
	}
	return nil
}

// Open returns the hosts that the flags name, and a client for them.
func Open(c *urfave.Context) (*remote.Client, []remote.Host, error) {
	log.SetOutput(io.Discard) // net/http logs a host's misbehaviour, which would land in the dashboard
	options := remote.Options{CAFile: c.String("ca-file"), User: c.String("login")}
	secure := options != remote.Options{} // plain HTTP is then used only for a host given with http://
	hosts, err := readHosts(c, secure)
	if err != nil {
		return nil, nil, err
	}
	if c.IsSet("password-file") {
		const maxPassword = 4096
		text, err := userfile.Read(c.String("password-file"), maxPassword)
		if err != nil {
			return nil, nil, err
		}
		options.Password = strings.TrimRight(string(text), "\r\n")
	}
	client, err := remote.NewClient(options)
	return client, hosts, err
}

func readHosts(c *urfave.Context, secure bool) (hosts []remote.Host, err error) {
	if c.IsSet("hosts-file") {
		hosts, err = remote.ReadHosts(c.String("hosts-file"), secure)
		if err != nil {
			return nil, err
		}
	}
	for _, list := range c.StringSlice("host") {
		more, err := remote.ParseHosts(list, secure)
		if err != nil {
			return nil, cli.ExitUsage.Errorf("--host: %w", err)
		}
		hosts = append(hosts, more...)
	}
	hosts = remote.Distinct(hosts)
	if len(hosts) > remote.MaxHosts {
		return nil, cli.ExitUsage.Errorf("%d hosts are more than the limit of %d", len(hosts), remote.MaxHosts)
	}
	return hosts, nil
}

// OpenHistories contacts the hosts that the flags name, and says what a person should know of them.
func OpenHistories(c *urfave.Context) (*remote.Histories, error) {
	client, hosts, err := Open(c)
	if err != nil {
		return nil, err
	}
	histories := client.OpenHistories(c.Context, hosts)
	if err := c.Err(); err != nil {
		return nil, err
	}
	for _, note := range histories.Notes {
		cli.Note(c, "%s", note)
	}
	return histories, nil
}
