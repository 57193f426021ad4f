package gccard

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/lazyregexp"
	"example.com/gctools/internal/view/fields"
	"example.com/gctools/internal/words"
)

// The IPUs of a board share these lines of its page.
const (
	lifeLines   = 30
	kernelLines = 12
)

func showCommand() *urfave.Command {
	return &urfave.Command{
		Name: "show", ArgsUsage: "CARD", Usage: "print a page about a card, for a ticket to the vendor",
		Description: `CARD is a serial, an address or an id. It may be a card that has gone. The page names no user.

Example:
  sudo gc-card show 0063.0063.822391 >ticket.txt`,
		Flags: []urfave.Flag{
			cli.DeviceFlag("in place of CARD"),
			&urfave.BoolFlag{Name: "all", Usage: "print the card's whole life, and all of the kernel's messages about it"},
		},
		Action: withCards(show),
	}
}

// A page is what show prints about one board. Its times are in UTC, since it is sent to others.
type page struct {
	*record
	w      io.Writer
	ipus   []*ipu // those of the board
	all    bool
	people *regexp.Regexp // matches the names that are known to be users'; nil if there are none
}

func show(c *urfave.Context, r *record, names string) error {
	ipus, err := r.find(names)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(ipus[1:], func(u *ipu) bool { return !u.hasOwnSerial() || u.Serial != ipus[0].Serial }) {
		return cli.ExitUsage.Errorf("a page is about one card; name one of %s", join(ipus))
	}
	damaged, err := r.readEntries(ipus...)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(ipus, (*ipu).wasDrainedByPerson) {
		cli.Note(c, "the page quotes the reasons that people gave for drains; read them before you send it")
	}
	return cli.PrintTable(c.App.Writer, func(w io.Writer) {
		p := page{record: r, w: w, ipus: ipus, all: c.Bool("all"), people: r.people()}
		p.print(damaged)
	})
}

func (u *ipu) wasDrainedByPerson() bool {
	return slices.ContainsFunc(u.entries, func(e cardlog.Entry) bool { return e.Code == string(cardlog.ByPerson) })
}

// people matches the users of whom the record or the host tells. It spares "root", which is also a kind of PCIe port.
func (r *record) people() *regexp.Regexp {
	names := map[string]bool{}
	for _, u := range r.ipus {
		for _, e := range u.entries {
			names[e.By] = true
		}
	}
	for _, d := range r.snapshot.Devices {
		for _, holder := range d.Holders {
			names[holder.User] = true
		}
	}
	var patterns []string
	for name := range names {
		if strings.Trim(name, "0123456789") != "" && name != "root" {
			patterns = append(patterns, regexp.QuoteMeta(name))
		}
	}
	if len(patterns) == 0 {
		return nil
	}
	slices.SortFunc(patterns, func(a, b string) int { return len(b) - len(a) })
	return regexp.MustCompile(`(?i)\b(` + strings.Join(patterns, "|") + `)\b`)
}

// quote takes users' names out of the words of a person, the SDK or the kernel.
func (p *page) quote(text string) string {
	if p.people == nil {
		return text
	}
	return p.people.ReplaceAllLiteralString(text, "(a user)")
}

func (p *page) print(damaged int) {
	host := p.host.Name
	if p.host.Simulated {
		host += " (simulated)"
	}
	p.fact("Host", host)
	p.fact("Model", p.ipus[0].Board)
	p.fact("Serial", p.ipus[0].Serial)
	p.fact("Printed", fmt.Sprintf("%s by gctools %s; all times are UTC", utc(p.snapshot.Time), cli.Version()))
	for _, lack := range p.lacks(damaged) {
		p.fact("Record", lack)
	}
	for _, u := range p.ipus {
		fmt.Fprintln(p.w)
		p.printFacts(u)
		p.printLife(u)
		if !u.isRemote() {
			p.printKernel(u)
		}
	}
}

func (p *page) fact(name, value string) {
	fmt.Fprintf(p.w, "%-11s%s\n", name+":", cmp.Or(value, fields.Missing))
}

func (p *page) printFacts(u *ipu) {
	place := string(u.Address)
	if u.device != nil {
		place += fmt.Sprintf(", id %d", u.device.ID)
	}
	if u.BoardIndex != nil {
		place += fmt.Sprintf(", index %d on its board", *u.BoardIndex)
	}
	p.fact("IPU", place)
	if !u.isRemote() {
		p.fact("Slot", u.Slot)
	}
	p.fact("Firmware", u.Firmware)
	p.fact("Driver", u.Driver)

	status := u.status()
	state := status.state
	if !status.since.IsZero() {
		state += " since " + utc(status.since)
	}
	p.fact("State", withDetail(state, p.quote(status.reason)))
	if u.isRemote() && len(u.Drains) > 0 {
		p.fact("Note", "the drain is known only on this host")
	}
	if withheld := p.withheld(u); withheld != "" {
		p.fact("Note", "would have been drained: "+withheld)
	}
	if u.device != nil {
		p.fact("Health", healthOf(u.device))
	}
	p.fact("Failures", fmt.Sprintf("%d in all; %d recent, towards a drain",
		len(p.view.FailuresOf(u.Card, u.entries)), p.view.StandingOf(u.Card).RecentFailures))
	p.fact("Last test", p.quote(lastTest(u.entries)))
}

// healthOf gives only the findings' codes, since their messages may name a holder or the person who drained it.
func healthOf(d *devicemgr.Device) string {
	var codes []string
	for _, finding := range d.Findings {
		codes = append(codes, string(finding.Code))
	}
	return withDetail(string(d.Health), strings.Join(codes, ", "))
}

func lastTest(entries []cardlog.Entry) string {
	for _, e := range slices.Backward(entries) {
		if e.Kind == cardlog.WasTested {
			return utc(e.Time) + ", " + describeTest(e)
		}
	}
	return "none; gc-diag --level full runs one"
}

func (p *page) printLife(u *ipu) {
	fmt.Fprint(p.w, "\nLife:\n")
	life := lifeOf(u.entries)
	shown := life
	if !p.all {
		shown = shorten(life, lifeLines/len(p.ipus))
	}
	for _, e := range shown {
		fmt.Fprintf(p.w, "  %s  %s\n", utc(e.time), p.quote(e.text))
	}
	if len(life) == 0 {
		fmt.Fprintln(p.w, "  nothing has been recorded")
	}
	p.printLeftOut(len(life)-len(shown), "earlier or routine event")
}

func (p *page) printKernel(u *ipu) {
	fmt.Fprintf(p.w, "\nKernel messages about %s since the boot:\n", u.Address)
	messages, err := p.kernelMessages(u)
	if err != nil {
		fmt.Fprintf(p.w, "  not read: %v\n", err)
		return
	}
	if len(messages) == 0 {
		fmt.Fprintln(p.w, "  none")
	}
	shown := messages
	if !p.all {
		shown = messages[max(len(messages)-kernelLines/len(p.ipus), 0):]
	}
	for _, message := range shown {
		fmt.Fprintf(p.w, "  %s\n", p.quote(message))
	}
	p.printLeftOut(len(messages)-len(shown), "earlier message")
}

func (p *page) printLeftOut(count int, noun string) {
	if count > 0 {
		fmt.Fprintf(p.w, "  (and %s, which --all prints)\n", words.Count(count, noun))
	}
}

func utc(t time.Time) string { return t.UTC().Format(time.DateTime) }

func withDetail(text, detail string) string {
	if detail == "" {
		return text
	}
	return text + ": " + detail
}

var personal = lazyregexp.New(`(?i)\b([a-z]?[ug]id|t?g?pid|comm|user(name)?|process|task|exe|audit)\b|/home/|\S+\[\d+\]`)

// unlessPersonal withholds words of the kernel or the SDK that speak of a process or a user.
func unlessPersonal(text string) string {
	if personal().MatchString(text) {
		return "(a message that names a process or a user is left out)"
	}
	return text
}
