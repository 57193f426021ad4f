package remote

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"example.com/gctools/internal/hostlist"
	"example.com/gctools/internal/lazyregexp"
	"example.com/gctools/internal/userfile"
)

const (
	// MaxHosts is the largest number of hosts that one command watches.
	MaxHosts = 4096

	defaultPort    = "9855"
	maxHostsFile   = 1 << 20
	maxWithRepeats = 16 * MaxHosts
	hostForms      = "give NAME, NAME:PORT, https://NAME:PORT or a range such as ipu-[01-40]"
)

var (
	errPassword = errors.New("a host takes no user or password; give those with --login and --password-file")

	bracketedIPv6 = lazyregexp.New(`\[([^][]*:[^][]*)\]`)
	hiddenIPv6    = strings.NewReplacer("\x01", "[", "\x02", "]")
)

// Host is the address of an exporter.
type Host struct {
	Name string // as the user wrote it, without a scheme
	URL  string // of its snapshot
}

// page returns the URL of another of the exporter's pages.
func (h Host) page(path string) string { return strings.TrimSuffix(h.URL, "/snapshot") + path }

// ParseHosts reads hosts with commas between them, which may have Slurm's ranges, such as "ipu-[01-08,12]:9000,login".
func ParseHosts(list string, secure bool) ([]Host, error) {
	if strings.Contains(list, "@") {
		return nil, errPassword
	}
	// The brackets of an IPv6 address are hidden while the ranges are expanded.
	names, err := hostlist.Expand(bracketedIPv6().ReplaceAllString(list, "\x01${1}\x02"))
	switch {
	case err != nil:
		return nil, errors.New(strings.NewReplacer(`\x01`, "[", `\x02`, "]").Replace(err.Error()))
	case len(names) == 0:
		return nil, fmt.Errorf("%.80q is not a host; %s", list, hostForms)
	}
	hosts := make([]Host, len(names))
	for i, name := range names {
		hosts[i], err = ParseHost(hiddenIPv6.Replace(name), secure)
		if err != nil {
			return nil, err
		}
	}
	return hosts, nil
}

// ParseHost reads a name or an address, with an optional scheme, port and path. The default scheme is http,
// or https if secure is true.
func ParseHost(text string, secure bool) (Host, error) {
	text = strings.TrimSpace(text)
	if strings.Contains(text, "@") { // checked first, so that no error message repeats a password
		return Host{}, errPassword
	}
	scheme, name, hasScheme := strings.Cut(text, "://")
	if !hasScheme {
		scheme = "http"
		name = text
		if secure {
			scheme = "https"
		}
	}
	if address, err := netip.ParseAddr(name); err == nil && address.Is6() {
		name = "[" + strings.Replace(name, "%", "%25", 1) + "]"
	}
	u, err := url.Parse(scheme + "://" + name)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.RawQuery+u.Fragment != "" || !isHostName(u.Hostname()) {
		return Host{}, fmt.Errorf("%.80q is not a host; %s", text, hostForms)
	}
	port := cmp.Or(u.Port(), defaultPort)
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return Host{}, fmt.Errorf("%.80q has a port that is not from 1 to 65535", text)
	}

	// People paste URLs that end in /snapshot or /metrics. The path before that is the prefix of a reverse proxy.
	prefix := strings.TrimRight(u.EscapedPath(), "/")
	prefix = strings.TrimSuffix(strings.TrimSuffix(prefix, "/snapshot"), "/metrics")
	base := url.URL{Scheme: u.Scheme, Host: net.JoinHostPort(strings.ToLower(u.Hostname()), port)}
	return Host{Name: u.Host + prefix, URL: base.String() + prefix + "/snapshot"}, nil
}

func isHostName(name string) bool {
	if _, err := netip.ParseAddr(name); err == nil {
		return true
	}
	const letters = "abcdefghijklmnopqrstuvwxyz0123456789"
	name = strings.ToLower(name)
	return len(name) <= 253 && strings.IndexAny(name, letters) == 0 && strings.Trim(name, letters+".-_") == ""
}

// ReadHosts reads a file with a host or a list of hosts on each line, in which # starts a comment.
func ReadHosts(path string, secure bool) ([]Host, error) {
	text, err := userfile.Read(path, maxHostsFile)
	if err != nil {
		return nil, err
	}
	var hosts []Host
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
	for i, line := range strings.Split(lines, "\n") {
		line, _, _ = strings.Cut(line, "#")
		if strings.TrimSpace(line) == "" {
			continue
		}
		more, err := ParseHosts(strings.TrimSpace(line), secure)
		if err != nil {
			return nil, userfile.Errorf(path, i+1, "%w", err)
		}
		hosts = append(hosts, more...)
		if len(hosts) > maxWithRepeats {
			return nil, userfile.Errorf(path, i+1, "it names more than the limit of %d hosts", MaxHosts)
		}
	}
	if len(hosts) == 0 {
		return nil, userfile.Errorf(path, 0, "it names no host; %s, one on each line", hostForms)
	}
	return hosts, nil
}

// Distinct drops repeated hosts, whose IPUs would count twice, and makes the names of the rest unique.
func Distinct(hosts []Host) []Host {
	var distinct []Host
	urls := map[string]bool{}
	names := map[string]bool{}
	for _, host := range hosts {
		if urls[host.URL] {
			continue
		}
		if names[host.Name] {
			host.Name = host.URL
		}
		urls[host.URL] = true
		names[host.Name] = true
		distinct = append(distinct, host)
	}
	return distinct
}
