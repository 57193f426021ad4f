package gcinfo

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/care/doctor"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/words"
)

const waitFlag = "wait-for-ipus"

func waitAction() action {
	flag := cli.DurationFlag(waitFlag, 0, "wait up to `DURATION` until the driver has every IPU, as after a boot")
	flag.DefaultText = "none"
	return action{flag: flag, run: waitForIPUs, listOnly: true, fresh: true}
}

func waitForIPUs(r *request) error {
	limit := cli.Duration(r.Context, waitFlag)
	if limit == 0 {
		return cli.ExitUsage.Errorf("--%s is 0; give a time such as 2m, or use --health to look once", waitFlag)
	}
	if r.devices != "" {
		return cli.ExitUsage.Errorf("--%s waits for the whole host, so give no -d", waitFlag)
	}
	ctx, cancel := context.WithTimeout(r.Context.Context, limit)
	defer cancel()
	host, err := doctor.AwaitIPUs(ctx, r.host.Manager, func(lacking string) {
		cli.Note(r.Context, "waiting, because %s", lacking)
	})
	if len(host.Devices) > 0 {
		r.noteLostCards(&host, "is lost")
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return cli.ExitFailed.Errorf("gave up waiting after %v; gc-info --doctor says what to do", limit)
	}
	if err != nil {
		return err
	}
	if len(host.Devices) == 0 {
		return r.host.NoIPUs(&host)
	}
	if len(host.Present()) == 0 {
		return cli.ExitFailed.Errorf("every IPU of the host is lost")
	}
	_, err = fmt.Fprintf(r.out, "%s present, and nothing left to wait for\n", words.Count(len(host.Present()), "IPU"))
	return err
}

// noteLostCards names the cards that the record misses, for an action that would otherwise pass over them.
func (r *request) noteLostCards(host *devicemgr.Host, verdict string) {
	for _, card := range r.host.Manager.CardsOf(host).Missing {
		cli.Note(r.Context, "the IPU that was at %s %s; if it was taken out, run gc-card forget %s",
			card.Address, verdict, cmp.Or(card.Serial, string(card.Address)))
	}
}
