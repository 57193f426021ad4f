// Package remote asks the gc-exporter of other hosts for snapshots and about the past. It treats what they send as
// untrusted.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/telemetry"
)

// maxAnswer is lower than the limit of a recorded snapshot, because thousands of hosts may answer at once.
const maxAnswer = 4 << 20

const (
	// Timeout is how long a host has for its whole answer. An exporter with a hung device needs a second or two.
	Timeout = 5 * time.Second

	maxCAFile = 4 << 20
)

// Options say how to reach exporters that are protected.
type Options struct {
	CAFile         string // trusted in place of the system's authorities
	User, Password string // for basic authentication
}

// Client is safe for concurrent use.
type Client struct {
	options Options
	// transport uses no proxy and follows no redirect, since that could send the password to another host.
	transport *http.Transport
}

// NewClient returns a client that has not connected yet.
func NewClient(options Options) (*Client, error) {
	config := &tls.Config{}
	if options.CAFile != "" {
		text, err := userfile.Read(options.CAFile, maxCAFile)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, userfile.Errorf(options.CAFile, 0, "it holds no certificate; --ca-file takes them in PEM form")
		}
	}
	return &Client{options, &http.Transport{
		DialContext:            (&net.Dialer{Timeout: Timeout}).DialContext,
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    Timeout,
		MaxResponseHeaderBytes: 64 << 10,
	}}, nil
}

// Snapshot asks a host. The error is printable, and does not name the host.
func (c *Client) Snapshot(ctx context.Context, host Host) (*telemetry.Snapshot, error) {
	limited, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	document, err := c.get(limited, host.URL)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, describe(err, Timeout)
	}
	return telemetry.Decode(document)
}

func (c *Client) get(ctx context.Context, address string) ([]byte, error) {
	body, err := c.send(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	// The transport has already decompressed the body, so this limits the decompressed size.
	document, err := io.ReadAll(io.LimitReader(body, maxAnswer+1))
	if len(document) > maxAnswer {
		return nil, fmt.Errorf("its answer is larger than %d MiB", maxAnswer>>20)
	}
	return document, err
}

// send makes a request, and returns the body of a successful answer.
func (c *Client) send(ctx context.Context, method, address string, content io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, content)
	if err != nil {
		return nil, err
	}
	if c.options.User != "" {
		request.SetBasicAuth(c.options.User, c.options.Password)
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	const maxMessage = 4 << 10
	message, _ := io.ReadAll(io.LimitReader(response.Body, maxMessage)) // The status is the error.
	return nil, c.statusError(request.URL, response.StatusCode, message)
}

// A noPageError is the path of a page that a host does not have.
type noPageError string

func (e noPageError) Error() string {
	return fmt.Sprintf("it has no %s; is that the port of gc-exporter?", string(e))
}

func (c *Client) statusError(address *url.URL, status int, body []byte) error {
	firstLine, _, _ := bytes.Cut(body, []byte("\n"))
	switch {
	case status == http.StatusUnauthorized && c.options.User == "":
		return errors.New("it needs a password; give --login and --password-file")
	case status == http.StatusUnauthorized:
		return fmt.Errorf("it does not accept the password of user %s", c.options.User)
	case status == http.StatusBadRequest && bytes.Contains(body, []byte("HTTPS")):
		return fmt.Errorf("it requires TLS; give it as https://%s", address.Host)
	case status == http.StatusNotFound:
		return noPageError(address.Path)
	case status/100 == 3:
		return errors.New("it redirects, which is not followed; give the exporter's own address")
	}
	return fmt.Errorf("it answers %d: %.200s", status, cmp.Or(strings.TrimSpace(string(firstLine)), http.StatusText(status)))
}

// describe makes the failure of a request printable, given the time that the request had.
func describe(err error, timeout time.Duration) error {
	return errors.New(driver.Printable(explain(err, timeout)))
}

// explain describes a common failure and its fix, briefly enough for a line of a table.
func explain(err error, timeout time.Duration) string {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return "cannot look up the name: " + lookup.Err
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return "its certificate is signed by an unknown authority; name that with --ca-file"
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return "it does not use TLS; give it with http:// in front"
	}
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() {
		return fmt.Sprintf("no answer within %v", timeout)
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		return "connection refused; is gc-exporter running there?"
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return "it closed the connection before its answer was complete"
	}
	return err.Error()
}
