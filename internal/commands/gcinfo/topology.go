package gcinfo

import (
	"cmp"
	"fmt"
	"io"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/cli"
	"example.com/gctools/internal/doctor"
)

func printTopology(r *request) error {
	snapshot, devices, err := r.survey()
	if err != nil {
		return err
	}
	part := narrowed(snapshot, devices)
	cli.NoteFindings(r.Context, &snapshot.Host)
	err = cli.PrintTable(r.out, func(w io.Writer) {
		fmt.Fprintf(w, "%s\n\n", doctor.Heading(snapshot))
		fmt.Fprintln(w, "CARD\tBOARD\tSLOT\tFIRMWARE\tID\tADDRESS\tNODE\tNUMA\tCPUS")
		for _, card := range part.Cards {
			first := new(*snapshot.Device(card.Devices[0]))
			if first.Address.Remote() {
				first.Slot = "" // there it is each IPU's place in the machine
			}
			board := fmt.Sprintf("%s\t%s\t%s", card.Name, boardOf(first), styled(first, "slot", "firmware"))
			for _, id := range card.Devices {
				if d := part.Device(id); d != nil {
					fmt.Fprintf(w, "%s\t%s\n", board, styled(d, "id", "address", "node", "numa_node", "cpus"))
					board = "\t\t\t"
				}
			}
		}
		if len(part.Groups) == 0 {
			fmt.Fprintf(w, "\nNo groups: %s.\n", cmp.Or(snapshot.NoGroups, "too few IPUs"))
			return
		}
		fmt.Fprintln(w, "\nGROUP\tIPUS\tMEMBERS")
		for _, group := range part.Groups {
			fmt.Fprintf(w, "%d\t%d\t%s\n", group.ID, len(group.Members), devicemgr.FormatIDs(group.Members))
		}
	})
	return cmp.Or(err, cli.RequireSDK(&snapshot.Host))
}
