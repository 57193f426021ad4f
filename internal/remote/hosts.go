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

	"example.com/gctools/internal/userfile"
)

const (
	// MaxHosts is the largest number of hosts that one command watches.
	MaxHosts = 4096

	defaultPort  = "9855"
	maxHostsFile = 1 << 20
	hostForms    = "give NAME, NAME:PORT or https://NAME:PORT"
)

// Host is the address of an exporter.
type Host struct {
	Name string // as the user wrote it, without a scheme
	URL  string // of its snapshot
}

// ParseHost reads a name or an address, with an optional scheme, port and path. The default scheme is http,
// or https if secure is true.
func ParseHost(text string, secure bool) (Host, error) {
	text = strings.TrimSpace(text)
	if strings.Contains(text, "@") { // checked first, so that no error message repeats a password
		return Host{}, errors.New("a host takes no user or password; give those with --user and --password-file")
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

// ReadHosts reads a file with a host on each line, in which # starts a comment.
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
		host, err := ParseHost(line, secure)
		if err != nil {
			return nil, userfile.Errorf(path, i+1, "%w, one on each line", err)
		}
		hosts = append(hosts, host)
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
