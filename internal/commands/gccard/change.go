package gccard

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/gctools/devicemgr"
	"example.com/gctools/devicemgr/cardlog"
	"example.com/gctools/driver"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/words"
)

// This file has the commands with which a person changes the record.

func drainCommand() *urfave.Command {
	return &urfave.Command{
		Name: "drain", ArgsUsage: "-d LIST", Usage: "give IPUs no new jobs until they are resumed",
		Description: `A running job is left alone. The drain lasts through resets and reboots, and follows the card.

Example:
  gc-card drain -d 3 --reason "ticket 4711"`,
		Flags: []urfave.Flag{
			cli.DeviceFlag("drain these IPUs"),
			&urfave.StringFlag{Name: "reason", Usage: "say why, in `TEXT` that every user can read"},
		},
		Action: withCards(drain),
	}
}

func resumeCommand() *urfave.Command {
	return &urfave.Command{
		Name: "resume", ArgsUsage: "-d LIST", Usage: "end the drains of IPUs, and count their failures from 0 again",
		Description: "Example:\n  gc-card resume -d 3",
		Flags:       []urfave.Flag{cli.DeviceFlag("resume these IPUs")},
		Action:      withCards(resume),
	}
}

func forgetCommand() *urfave.Command {
	return &urfave.Command{
		Name: "forget", ArgsUsage: "CARD", Usage: "stop expecting a card that was taken out",
		Description: `Its past stays in the record, and is its own again if it comes back. If a card whose serial is not known
has been replaced, forget its address, so that the new card starts afresh.

Example:
  gc-card forget 0063.0063.822391`,
		Flags:  []urfave.Flag{cli.DeviceFlag("in place of CARD")},
		Action: withCards(forget),
	}
}

const noReason = "no reason was given"

func drain(c *urfave.Context, r *record, names string) error {
	ipus, err := r.findNotRemoved(names)
	if err != nil {
		return err
	}
	reason := cmp.Or(strings.TrimSpace(c.String("reason")), noReason)
	for _, u := range ipus {
		drain := r.log.Drain
		if r.view.IsPresumed(u.Card) && !strings.Contains(strings.ToLower(names), strings.ToLower(u.Serial)) {
			drain = r.log.DrainPlaces
		}
		if err := drain([]string{u.Key}, reason, person()); err != nil {
			return r.explain(err)
		}
		effect := "it gets no new job"
		if u.device != nil && u.device.Use != driver.Idle && u.present {
			effect += ", and a job that is running on it is left alone"
		}
		fmt.Fprintf(c.App.Writer, "%s is drained: %s\n", u, effect)
		if u.HasDrain(cardlog.ByPerson) && u.Drains[0].Reason != noReason && u.Drains[0].Reason != reason {
			cli.Note(c, "that replaces its earlier reason: %s", u.Drains[0].Reason)
		}
	}
	noteOtherHosts(c, ipus)
	return nil
}

func noteOtherHosts(c *urfave.Context, ipus []*ipu) {
	if slices.ContainsFunc(ipus, (*ipu).isRemote) {
		cli.Note(c, "the drain is known only on this host; run this on the IPU-POD's other hosts too")
	}
}

// findNotRemoved is findToChange, and refuses a card that has been replaced or forgotten.
func (r *record) findNotRemoved(names string) ([]*ipu, error) {
	ipus, err := r.findToChange(names)
	if err != nil {
		return nil, err
	}
	for _, u := range ipus {
		if u.Removal != nil {
			return nil, cli.ExitNoDevice.Errorf("%s is no longer in this host: %s", u, u.Removal.Message)
		}
	}
	return ipus, nil
}

func resume(c *urfave.Context, r *record, names string) error {
	ipus, err := r.findNotRemoved(names)
	if err != nil {
		return err
	}
	err = r.log.Resume(keysOf(ipus), person())
	if err != nil {
		return r.explain(err)
	}
	for _, u := range ipus {
		outcome := "is resumed"
		if len(u.Drains) == 0 {
			outcome = "was not drained"
		}
		fmt.Fprintf(c.App.Writer, "%s %s, and its failures count from 0 again\n", u, outcome)
		if u.failsOtherwise() {
			cli.Note(c, "%s still gets no job, since it has failed; see gc-info --health", u)
		}
	}
	noteOtherHosts(c, ipus)
	return nil
}

// failsOtherwise reports whether something other than a drain makes the IPU failed.
func (u *ipu) failsOtherwise() bool {
	return u.device != nil && u.device.WithoutDrains().Health == devicemgr.Failed
}

func forget(c *urfave.Context, r *record, names string) error {
	ipus, err := r.findToChange(names)
	if err != nil {
		return err
	}
	var expected []*ipu
	for _, u := range r.withMissingMates(ipus) {
		switch {
		case u.present && u.hasOwnSerial() && !r.view.IsPresumed(u.Card):
			return r.refuseToForget(u)
		case u.Removal != nil:
			fmt.Fprintf(c.App.Writer, "%s was removed already: %s\n", u, u.Removal.Message)
		default:
			expected = append(expected, u)
		}
	}
	if len(expected) == 0 {
		return nil
	}
	err = r.log.Forget(keysOf(expected), person())
	if err != nil {
		return r.explain(err)
	}
	for _, u := range expected {
		if u.present {
			fmt.Fprintf(c.App.Writer, "%s counts as a new card from now on, with no failures and no drain\n", u)
		} else {
			fmt.Fprintf(c.App.Writer, "%s is no longer expected\n", u)
		}
	}
	if r.settingsExpect(expected) {
		cli.Note(c, "the setting expect still asks for %s; change it, or take it out",
			words.Count(r.host.Settings.Expect.Count, "IPU"))
	}
	return nil
}

// withMissingMates adds the other IPUs of each board that has gone.
func (r *record) withMissingMates(ipus []*ipu) []*ipu {
	return r.where(func(other *ipu) bool {
		return slices.ContainsFunc(ipus, func(u *ipu) bool {
			return u == other || u.missing && other.missing && u.hasOwnSerial() && u.Serial == other.Serial
		})
	})
}

func (r *record) refuseToForget(u *ipu) error {
	displaced := r.where(func(other *ipu) bool { return other.missing && other.Address == u.Address })
	if len(displaced) > 0 {
		return cli.ExitUsage.Errorf("%s is in the host; name the card that has gone by its serial: %s", u, join(displaced))
	}
	place := "on the PCI bus"
	if u.isRemote() {
		place = "in the IPU-POD"
	}
	return cli.ExitUsage.Errorf("%s, with the serial %s, is %s; to keep jobs off it use gc-card drain, "+
		"and to clear its failures gc-card resume", u, u.Serial, place)
}

// settingsExpect reports whether the host will go on missing one of these IPUs because of its settings.
func (r *record) settingsExpect(forgotten []*ipu) bool {
	expect := r.host.Settings.Expect
	return slices.ContainsFunc(forgotten, func(u *ipu) bool {
		if len(expect.Addresses) > 0 {
			return !u.present && slices.Contains(expect.Addresses, u.Address)
		}
		return !u.present && expect.Count > len(r.snapshot.Present())
	})
}

// explain adds the way out to the error of a change.
func (r *record) explain(err error) error {
	switch {
	case r.host.Captured:
		return r.host.RefuseCapture()
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("you may not change the cards' record: %w; use sudo, or join the group gctools", err)
	case errors.Is(err, cardlog.ErrUnknownCard):
		return fmt.Errorf("%w yet, so nothing was changed; try again, and see gc-info --doctor", err)
	}
	return fmt.Errorf("the cards' record was not changed: %w", err)
}

func keysOf(ipus []*ipu) []string {
	keys := make([]string, len(ipus))
	for i, u := range ipus {
		keys[i] = u.Key
	}
	return keys
}

// person returns who is at the keyboard, also under sudo.
func person() string { return cmp.Or(driver.Printable(os.Getenv("SUDO_USER")), cli.UserName()) }
