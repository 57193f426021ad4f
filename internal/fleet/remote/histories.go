package remote

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/gctools/internal/store/history"
	"example.com/gctools/internal/words"
	"example.com/gctools/telemetry"
)

const (
	// maxAsked is how many hosts have a question at once, which limits the memory that their answers take.
	maxAsked = 32
	// maxClockError is the largest difference between a host's clock and ours that is not reported.
	maxClockError = 5 * time.Second
	// maxGaps is the most gaps of one host in one answer.
	maxGaps = 20_000
)

// Histories puts questions to the histories of many hosts. A host that fails is not an error: it is asked no more,
// and Gaps names it.
type Histories struct {
	// Notes tell a person of hosts that were named twice, and of clocks that are wrong.
	Notes []string

	client  *Client
	members []*member
	taking  sync.Mutex // held while a line of any host is taken
}

// A member is one of the hosts.
type member struct {
	Host
	name     string // unique; it replaces the host's name in all that the host sends
	greeting Greeting
	ahead    time.Duration // how far its clock is ahead of ours
	shares   bool          // another of the hosts may record the same jobs

	devices history.Devices // what the list of ChooseDevices names there
	gaps    []telemetry.Gap // of its last answer that had them
	err     error           // why it has not answered in full
}

// OpenHistories greets all hosts at once, so that those which are silent cost one timeout together.
func (c *Client) OpenHistories(ctx context.Context, hosts []Host) *Histories {
	members := make([]*member, len(hosts))
	var greetings sync.WaitGroup
	for i, host := range hosts {
		m := &member{Host: host}
		members[i] = m
		greetings.Go(func() {
			asked := time.Now()
			m.greeting, m.err = c.greet(ctx, host)
			if m.err != nil {
				m.greeting = Greeting{}
			} else if ahead := clockError(m.greeting, asked, time.Now()); ahead.Abs() > maxClockError {
				m.ahead = ahead
			}
		})
	}
	greetings.Wait()
	h := &Histories{client: c}
	h.addDistinct(members)
	h.giveNames()
	h.markSharing()
	for _, m := range h.members {
		if m.ahead != 0 {
			h.Notes = append(h.Notes, fmt.Sprintf("%s: %s; its times are shown as it recorded them", m.name, m.describeClock()))
		}
	}
	return h
}

// addDistinct leaves out a host that has been reached under another name too.
func (h *Histories) addDistinct(members []*member) {
	type identity struct{ id, name string }
	first := map[identity]*member{}
	for _, m := range members {
		self := identity{m.greeting.ID, m.greeting.Host}
		if other := first[self]; other != nil && m.err == nil {
			h.Notes = append(h.Notes, fmt.Sprintf("%s is the same host as %s, and counts once", m.Name, other.Name))
			if m.shortName() == shortName(self.name) { // The other may only claim to be this one.
				*other = *m
			}
			continue
		}
		first[self] = m
		h.members = append(h.members, m)
	}
}

// giveNames lets a host have the name that it gives itself, unless another has that name too, or was asked by it.
// The name then becomes "NAME at ADDRESS", as in a recording.
func (h *Histories) giveNames() {
	claims := map[string]int{}
	askedBy := map[string]int{}
	for _, m := range h.members {
		claims[shortName(m.greeting.Host)]++
		askedBy[m.shortName()]++
	}
	for _, m := range h.members {
		claim := shortName(m.greeting.Host)
		isProven := claim == m.shortName() && askedBy[claim] == 1
		isUncontested := claims[claim] == 1 && askedBy[claim] == 0
		switch {
		case claim == "":
			m.name = m.Name
		case (isProven || isUncontested) && !strings.ContainsAny(m.greeting.Host, " :/"):
			m.name = m.greeting.Host
		default:
			m.name = fmt.Sprintf("%.64s at %s", m.greeting.Host, m.Name)
		}
	}
}

func shortName(name string) string {
	return strings.ToLower(words.ShortHostName(name))
}

func (m *member) shortName() string {
	address, _ := url.Parse(m.URL) // ParseHost has made it.
	return shortName(address.Hostname())
}

func (m *member) describeClock() string {
	if m.ahead < 0 {
		return "its clock is " + words.Duration(-m.ahead) + " behind ours"
	}
	return "its clock is " + words.Duration(m.ahead) + " ahead of ours"
}

// Names returns the names that the hosts have in answers.
func (h *Histories) Names() []string {
	names := make([]string, len(h.members))
	for i, m := range h.members {
		names[i] = m.name
	}
	return names
}

// SimulatedHost returns the name of a host that is simulated, or "".
func (h *Histories) SimulatedHost() string {
	for _, m := range h.members {
		if m.greeting.Simulated {
			return m.name
		}
	}
	return ""
}

// Complete reports whether every host has answered every question in full.
func (h *Histories) Complete() bool {
	for _, m := range h.members {
		if m.err != nil {
			return false
		}
	}
	return true
}

// Gaps returns what the last answers lack of a period, host by host.
func (h *Histories) Gaps(period history.Period) []telemetry.Gap {
	var gaps []telemetry.Gap
	for _, m := range h.members {
		if m.err != nil {
			end := cmp.Or(period.To, time.Now())
			if end.Before(period.From) {
				end = period.From
			}
			gap := telemetry.NewGap(m.name, period.From, end, m.err.Error())
			gap.Unanswered = true
			gaps = append(gaps, gap)
			continue
		}
		gaps = append(gaps, telemetry.GapsWithin(m.gaps, period.From, period.To)...)
	}
	if period.From.IsZero() { // Such a period begins with each history.
		return slices.DeleteFunc(gaps, func(gap telemetry.Gap) bool { return gap.Start().Equal(LongAgo) })
	}
	return gaps
}

// clockGaps returns the edge of a period that the host has dated outside of it.
func (m *member) clockGaps(period history.Period) []telemetry.Gap {
	switch {
	case m.ahead < 0 && !period.From.IsZero():
		end := period.From.Add(-m.ahead)
		if now := time.Now(); now.Before(end) && period.From.Before(now) {
			end = now
		}
		return []telemetry.Gap{telemetry.NewGap(m.name, period.From, end, m.describeClock())}
	case m.ahead > 0 && !period.To.IsZero():
		return []telemetry.Gap{telemetry.NewGap(m.name, period.To.Add(-m.ahead), period.To, m.describeClock())}
	}
	return nil
}

// each calls ask for every host that has not failed, several at once. Its error is that of the context.
func (h *Histories) each(ctx context.Context, ask func(*member) error) error {
	var asking errgroup.Group
	asking.SetLimit(maxAsked)
	for _, m := range h.members {
		if m.err != nil {
			continue
		}
		asking.Go(func() error {
			m.err = ask(m)
			return ctx.Err()
		})
	}
	return asking.Wait()
}

// ask puts a question to one host, and keeps the gaps of its answer. It calls take with the other lines, and never for
// two hosts at once. If the filter has devices, the host gets those that are its own.
func (h *Histories) ask(ctx context.Context, m *member, topic Topic, question Question, take func(*Line) error) error {
	hasGaps := topic != AboutDevices && topic != AboutSlurmJobs
	if hasGaps {
		m.gaps = nil
	}
	if !question.Filter.IsAll() {
		if m.devices.IsAll() {
			return nil
		}
		question.Filter.Devices = m.devices
	}
	if hasGaps {
		m.gaps = m.clockGaps(question.Filter.Period)
	}
	takeLine := func(line *Line) error {
		if line.Gap != nil {
			return m.addGap(*line.Gap, line.Lost)
		}
		h.taking.Lock()
		defer h.taking.Unlock()
		return take(line)
	}
	return h.client.post(ctx, m.Host, topic, question, func(answer io.Reader) error { return readLines(answer, takeLine) })
}

func (m *member) addGap(sent telemetry.Gap, lost bool) error {
	if len(m.gaps) >= maxGaps {
		return errTooLarge
	}
	gap := telemetry.NewGap(m.name, sent.Start(), sent.To, sent.Reason)
	gap.Lost = lost
	m.gaps = append(m.gaps, gap)
	return nil
}
