package gccard

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/view/fields"
	"example.com/gctools/internal/words"
)

// A listing is the document of --json.
type listing struct {
	Version   int    `json:"version"`
	Host      string `json:"host"`
	Simulated bool   `json:"simulated"`
	IPUs      []row  `json:"ipus"`
	Damaged   int    `json:"damaged_entries"`
}

type row struct {
	Serial         *string           `json:"serial"`
	BoardIndex     *int              `json:"board_index"`
	Address        driver.Address    `json:"address"`
	ID             *int              `json:"id"`
	Partition      *string           `json:"partition"`
	Board          *string           `json:"board"`
	Slot           *string           `json:"slot"`
	Health         *devicemgr.Health `json:"health"`
	State          string            `json:"state"`
	Reason         *string           `json:"reason"`
	Since          *time.Time        `json:"since"`
	Drains         []drainRow        `json:"drains"`
	WouldDrain     *string           `json:"would_drain"`
	RecentFailures int               `json:"recent_failures"`
	Failures       []failureRow      `json:"failures"`
}

type drainRow struct {
	Time   time.Time     `json:"time"`
	Cause  cardlog.Cause `json:"cause"`
	Reason string        `json:"reason"`
	By     *string       `json:"by"`
}

type failureRow struct {
	Time    time.Time    `json:"time"`
	Code    cardlog.Code `json:"code"`
	Message *string      `json:"message"`
	Ended   *time.Time   `json:"ended"`
	Counted bool         `json:"counted"`
	Excuse  *string      `json:"excuse"`
}

func list(c *urfave.Context) error {
	if c.Args().Present() {
		return cli.ExitUsage.Errorf(
			"unknown command %q; gc-card alone lists the cards, gc-card show CARD prints a card's page, and gc-card --help has the rest",
			c.Args().First())
	}
	names, err := cli.Devices(c)
	if err != nil {
		return err
	}
	r, err := openRecord(c)
	if err != nil {
		return err
	}
	defer r.host.Close()
	ipus := r.ipus
	if names != "" {
		ipus, err = r.find(names)
		if err != nil {
			return err
		}
	}
	damaged, err := r.readEntries()
	if err != nil {
		return err
	}

	document := listing{Version: 1, Host: r.host.Name, Simulated: r.host.Simulated, Damaged: damaged}
	for _, u := range ipus {
		document.IPUs = append(document.IPUs, r.rowOf(u))
	}
	if document.Simulated && !c.Bool("json") {
		cli.NoteSimulated(c, document.Host)
	}
	for _, lack := range r.lacks(damaged) {
		cli.Note(c, "%s", lack)
	}
	if slices.ContainsFunc(ipus, func(u *ipu) bool { return u.isRemote() && len(u.Drains) > 0 }) {
		cli.Note(c, "a drain of an IPU-POD's IPU is known only on this host")
	}
	switch {
	case c.Bool("json"):
		return cli.PrintJSON(c.App.Writer, document)
	case c.Bool("csv"):
		return printCSV(c, document.IPUs)
	}
	return printTable(c, document.IPUs, r.snapshot.AllPartitions)
}

func (r *record) rowOf(u *ipu) row {
	status := u.status()
	result := row{
		Serial: cli.OrMissing(u.Serial), BoardIndex: u.BoardIndex, Address: u.Address,
		Board: cli.OrMissing(u.Board), Slot: cli.OrMissing(u.Slot), Partition: cli.OrMissing(u.partition()),
		State: status.state, Reason: cli.OrMissing(status.reason), Since: cli.OrMissing(status.since),
		WouldDrain: cli.OrMissing(r.withheld(u)), RecentFailures: r.view.StandingOf(u.Card).RecentFailures,
		Drains: []drainRow{}, Failures: []failureRow{},
	}
	if u.device != nil {
		result.ID = &u.device.ID
		result.Health = &u.device.Health
	}
	for _, d := range u.Drains {
		result.Drains = append(result.Drains, drainRow{d.Time, d.Cause, d.Reason, cli.OrMissing(d.By)})
	}
	for _, f := range r.view.FailuresOf(u.Card, u.entries) {
		result.Failures = append(result.Failures, failureRow{
			Time: f.Time, Code: f.Code, Message: cli.OrMissing(f.Message), Ended: cli.OrMissing(f.Ended),
			Counted: f.Excuse == "", Excuse: cli.OrMissing(f.Excuse),
		})
	}
	return result
}

// withheld says what an IPU would have been drained for, and why it was not. It returns "" if there is nothing.
func (r *record) withheld(u *ipu) string {
	var reasons []string
	for _, drain := range r.view.StandingOf(u.Card).Withheld {
		reasons = append(reasons, drain.Reason)
	}
	if len(reasons) == 0 || u.Removal != nil {
		return ""
	}
	obstacle := "failures never drain more than half of a host's IPUs"
	if r.log.Policy().DrainAfter == 0 {
		obstacle = "drain_after_failures is 0"
	}
	return strings.Join(reasons, ", and ") + " (but " + obstacle + ")"
}

func printCSV(c *urfave.Context, rows []row) error {
	out := cli.NewRows(c, "serial", "board_index", "address", "id", "board", "slot", "health", "state", "reason", "since",
		"would_drain", "recent_failures", "failures", "last_failure", "partition")
	for _, r := range rows {
		var last *time.Time
		if len(r.Failures) > 0 {
			last = &r.Failures[len(r.Failures)-1].Time
		}
		out.Add(r.Serial, r.BoardIndex, r.Address, r.ID, r.Board, r.Slot, r.Health, r.State, r.Reason, r.Since,
			r.WouldDrain, r.RecentFailures, len(r.Failures), last, r.Partition)
	}
	return out.Close()
}

func printTable(c *urfave.Context, rows []row, withPartitions bool) error {
	header := "ID\tADDRESS\tSERIAL\tSTATE\tHEALTH\tRECENT\tFAILURES\tNOTE"
	if withPartitions {
		header = "PARTITION\t" + header
	}
	return cli.PrintFitted(c, []string{"SERIAL", "RECENT"}, func(w io.Writer) {
		cli.PrintHeader(c, w, header)
		for _, r := range rows {
			id := "-"
			health := "-"
			if r.ID != nil {
				id = strconv.Itoa(*r.ID)
				health = string(*r.Health)
			}
			if withPartitions {
				fmt.Fprintf(w, "%s\t", *cmp.Or(r.Partition, new("-")))
			}
			serial := *cmp.Or(r.Serial, new(fields.Missing))
			fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%d\t%d\t%s\n",
				id, r.Address, serial, r.State, health, r.RecentFailures, len(r.Failures), r.note())
		}
	})
}

// note says why the IPU is not in service, or else what there is to know about it.
func (r *row) note() string {
	var parts []string
	if r.Reason != nil && r.State != drained {
		parts = append(parts, *r.Reason+since(r.Since))
	}
	for _, d := range r.Drains {
		text := d.Reason + since(&d.Time)
		if d.By != nil {
			text += ", by " + *d.By
		}
		if r.State != drained {
			text = "drained: " + text
		}
		parts = append(parts, text)
	}
	if r.WouldDrain != nil {
		parts = append(parts, "would have been drained: "+*r.WouldDrain)
	}
	if len(parts) == 0 && len(r.Failures) > 0 {
		last := r.Failures[len(r.Failures)-1]
		return fmt.Sprintf("last failure: %s at %s", last.Code, words.LocalTime(last.Time))
	}
	return cmp.Or(strings.Join(parts, "; "), "-")
}

func since(t *time.Time) string {
	if t == nil {
		return ""
	}
	return ", since " + words.LocalTime(*t)
}
