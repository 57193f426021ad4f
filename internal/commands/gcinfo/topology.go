package gcinfo

import (
	"cmp"
	"fmt"
	"io"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/care/doctor"
	"example.com/gctools/internal/commands/cli"
)

func printTopology(r *request) error {
	if cli.ForProgram(r.Context) {
		return printFields(r, r.andPartition("card,board,slot,firmware,id,address,node,numa_node,cpus"))
	}
	snapshot, devices, err := r.survey()
	if err != nil {
		return err
	}
	part := snapshot.Only(devices)
	onlyRows := r.Bool("no-headers")
	if onlyRows && snapshot.Simulated {
		cli.NoteSimulated(r.Context, snapshot.HostName)
	}
	cli.NoteFindings(r.Context, &snapshot.Host)
	err = cli.PrintTable(r.out, func(w io.Writer) {
		cli.PrintHeader(r.Context, w, doctor.Heading(snapshot)+"\n\n"+partitionColumn(snapshot, "PARTITION")+
			"CARD\tBOARD\tSLOT\tFIRMWARE\tID\tADDRESS\tNODE\tNUMA\tCPUS")
		for _, card := range part.Cards {
			first := new(*snapshot.DevicesOf(&card)[0])
			if first.Address.Remote() {
				first.Slot = "" // there it is each IPU's place in the machine
			}
			board := fmt.Sprintf("%s\t%s\t%s", card.Name, boardOf(first), styled(first, "slot", "firmware"))
			for _, d := range part.DevicesOf(&card) {
				fmt.Fprint(w, partitionColumn(snapshot, d.Partition))
				fmt.Fprintf(w, "%s\t%s\n", board, styled(d, "id", "address", "node", "numa_node", "cpus"))
				if !onlyRows { // a script needs every cell
					board = "\t\t\t"
				}
			}
		}
		if onlyRows {
			return
		}
		if len(part.Groups) == 0 {
			fmt.Fprintf(w, "\nNo groups: %s.\n", cmp.Or(snapshot.NoGroups, "too few IPUs"))
			return
		}
		fmt.Fprintln(w, "\n"+partitionColumn(snapshot, "PARTITION")+"GROUP\tIPUS\tMEMBERS")
		for _, group := range part.Groups {
			fmt.Fprint(w, partitionColumn(snapshot, group.Partition))
			fmt.Fprintf(w, "%d\t%d\t%s\n", group.ID, len(group.Members), devicemgr.FormatIDs(group.Members))
		}
	})
	return cmp.Or(err, cli.RequireSDK(&snapshot.Host))
}
