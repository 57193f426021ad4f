package gcinfo

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/chip/ipuchip"
	"example.com/gctools/internal/commands/cli"
	"example.com/gctools/internal/userfile"
	"example.com/gctools/tileasm"
)

// tiles are those of the chosen IPUs, numbered through them all as gc-run numbers them.
type tiles struct {
	devices []devicemgr.Device
	chips   []ipuchip.Chip
}

// askTiles shows what a program left in the tiles of the IPUs after -d, or of the first. On hardware it runs the
// SDK's gc-info instead, and attaches to nothing.
func (r *request) askTiles(show func(*request, tiles, *bufio.Writer) error, sdkArgs ...string) error {
	if !r.host.RunsPrograms {
		return r.askSDK(sdkArgs...)
	}
	lease, err := r.host.Manager.Attach(r.Context.Context, devicemgr.Request{Devices: cmp.Or(r.devices, "0")})
	if err != nil {
		return err
	}
	defer lease.Close()
	chosen := tiles{devices: lease.Devices}
	for _, attachment := range lease.Attachments {
		chip, err := ipuchip.Of(attachment)
		if err != nil {
			return err
		}
		chosen.chips = append(chosen.chips, chip)
	}
	cli.NoteSimulated(r.Context, r.host.Name)
	out := bufio.NewWriter(r.out)
	return cmp.Or(show(r, chosen, out), out.Flush())
}

func (t tiles) count() (count int) {
	for _, chip := range t.chips {
		count += chip.Spec().Target.Tiles
	}
	return count
}

// find returns the chip of a tile that exists, and the tile's number there.
func (t tiles) find(tile int) (ipuchip.Chip, int) {
	i := 0
	for ; tile >= t.chips[i].Spec().Target.Tiles; i++ {
		tile -= t.chips[i].Spec().Target.Tiles
	}
	return t.chips[i], tile
}

func (t tiles) workers(tile int) ([ipuchip.Contexts]ipuchip.Worker, error) {
	chip, onChip := t.find(tile)
	return chip.Workers(onChip)
}

func (t tiles) parse(text string) (int, error) {
	tile, err := userfile.ParseInt(text)
	if err != nil || tile < 0 || tile >= t.count() {
		return 0, cli.ExitUsage.Errorf("there is no tile %q; the tiles are 0 to %d", text, t.count()-1)
	}
	return tile, nil
}

// The statuses go from best to worst. A tile shows the mark of its worst worker.
var (
	statuses = []ipuchip.WorkerStatus{
		ipuchip.WorkerIdle, ipuchip.WorkerDone, ipuchip.WorkerStopped, ipuchip.WorkerFaulted, ipuchip.WorkerUnknown,
	}
	statusMarks = ".:sX?"
)

// printTileOverview prints the vendor's grid, with a legend and the first workers that did not finish on stderr.
func printTileOverview(r *request, t tiles, out *bufio.Writer) error {
	const columns, perCell, listed = 16, 4, 8
	var unfinished []string
	first := 0
	for i, chip := range t.chips {
		if len(t.chips) > 1 {
			fmt.Fprintf(out, "%s, from tile %d:\n", &t.devices[i], first)
		}
		fmt.Fprint(out, "  ")
		for column := range columns {
			fmt.Fprintf(out, "%5d", column)
		}
		for tile := range chip.Spec().Target.Tiles {
			if tile%(columns*perCell) == 0 {
				fmt.Fprintf(out, "\n%3d", tile/(columns*perCell))
			}
			if tile%perCell == 0 {
				fmt.Fprint(out, " ")
			}
			workers, err := chip.Workers(tile)
			if err != nil {
				return err
			}
			worst := 0
			for id, worker := range workers {
				worst = max(worst, slices.Index(statuses, worker.Status))
				if worker.Status == ipuchip.WorkerFaulted || worker.Status == ipuchip.WorkerStopped {
					unfinished = append(unfinished, describeWorker(first+tile, id, worker))
				}
			}
			fmt.Fprintf(out, "%c", statusMarks[worst])
		}
		fmt.Fprintln(out)
		first += chip.Spec().Target.Tiles
	}
	if len(unfinished) > listed {
		unfinished = append(unfinished[:listed], fmt.Sprintf("and %d more workers", len(unfinished)-listed))
	}
	err := out.Flush() // the grid comes first on a terminal
	fmt.Fprintln(r.App.ErrWriter,
		"64 tiles a row, in order:  . idle   : done   s stopped part of the way   X faulted   ? its run was killed")
	for _, line := range unfinished {
		fmt.Fprintln(r.App.ErrWriter, line)
	}
	return err
}

func hasRegisters(worker ipuchip.Worker) bool {
	return worker.Status != ipuchip.WorkerIdle && worker.Status != ipuchip.WorkerUnknown
}

func describeWorker(tile, id int, worker ipuchip.Worker) string {
	text := fmt.Sprintf("tile %d %s: %s", tile, contextName(id), worker.Status)
	if worker.Fault != "" {
		text += " (" + worker.Fault + ")"
	}
	if hasRegisters(worker) {
		text += fmt.Sprintf(", vertex %s at %s", worker.Vertex, worker.Source)
	}
	return cli.PrintableLines(text)
}

type register struct {
	name  string
	value uint32
}

func registersOf(worker ipuchip.Worker) []register {
	all := []register{{"PC", worker.PC}}
	for i, value := range worker.M {
		all = append(all, register{tileasm.Register(i).String(), value})
	}
	for i, value := range worker.A {
		all = append(all, register{(tileasm.A0 + tileasm.Register(i)).String(), value})
	}
	return all
}

// findRegister returns the index in registersOf of a name such as PC, $m3, a0 or sp.
func findRegister(name string) (int, error) {
	plain := strings.ToLower(strings.TrimPrefix(name, "$"))
	plain = cmp.Or(map[string]string{"bp": "m8", "fp": "m9", "lr": "m10", "sp": "m11"}[plain], plain)
	i := slices.IndexFunc(registersOf(ipuchip.Worker{}), func(r register) bool {
		return strings.EqualFold(strings.TrimPrefix(r.name, "$"), plain)
	})
	if i < 0 {
		return 0, cli.ExitUsage.Errorf("unknown register %q; the registers are PC, m0 to m15 (fp, lr, sp) and a0 to a7",
			name)
	}
	return i, nil
}

// contextName returns what the vendor's tool calls a worker or the supervisor.
func contextName(id int) string {
	if id == ipuchip.Supervisor {
		return "SU"
	}
	return fmt.Sprintf("W%d", id)
}

// findContexts returns the context of that name, or for no name all of them.
func findContexts(name string) ([]int, error) {
	switch id, err := strconv.Atoi(strings.TrimPrefix(strings.ToUpper(name), "W")); {
	case name == "":
		return []int{0, 1, 2, 3, 4, 5, ipuchip.Supervisor}, nil
	case strings.EqualFold(name, "SU"):
		return []int{ipuchip.Supervisor}, nil
	case err == nil && id >= 0 && id < tileasm.Workers:
		return []int{id}, nil
	}
	return nil, cli.ExitUsage.Errorf("unknown context %q; give SU, or a worker as W0 to W5", name)
}

func printTileStatus(r *request, t tiles, out *bufio.Writer) (err error) {
	from := 0
	to := t.count() - 1
	only := -1
	if text := r.String("tile-status"); text != "-" {
		from, err = t.parse(text)
		to = from
	}
	if r.IsSet("register") && err == nil {
		only, err = findRegister(r.String("register"))
	}
	contexts, contextErr := findContexts(r.String("context"))
	err = cmp.Or(err, contextErr)
	if err != nil {
		return err
	}
	for tile := from; tile <= to; tile++ {
		workers, err := t.workers(tile)
		if err != nil {
			return err
		}
		for _, id := range contexts {
			// Most programs have no supervisor vertex, so an unused supervisor is shown only on request.
			if id != ipuchip.Supervisor || len(contexts) == 1 || hasRegisters(workers[id]) {
				printWorker(out, tile, id, workers[id], only)
			}
		}
	}
	return nil
}

// printWorker prints all of a worker's registers, or just the one at index only if that is not negative.
func printWorker(out io.Writer, tile, id int, worker ipuchip.Worker, only int) {
	registers := registersOf(worker)
	switch {
	case only >= 0 && !hasRegisters(worker):
		fmt.Fprintf(out, "tile %d %s: %s N/A (%s)\n", tile, contextName(id), registers[only].name, worker.Status)
	case only >= 0:
		fmt.Fprintf(out, "tile %d %s: %s 0x%08x\n", tile, contextName(id), registers[only].name, registers[only].value)
	case !hasRegisters(worker):
		fmt.Fprintln(out, describeWorker(tile, id, worker))
	default:
		fmt.Fprint(out, describeWorker(tile, id, worker))
		for i, register := range registers {
			if i == 0 || i%4 == 1 {
				fmt.Fprintln(out)
			}
			fmt.Fprintf(out, "  %-4s 0x%08x", register.name, register.value)
		}
		fmt.Fprintln(out)
	}
}

// printTileMemory prints 32-bit words, four to a line.
func printTileMemory(r *request, t tiles, out *bufio.Writer) error {
	if r.NArg() != 3 {
		return cli.ExitUsage.Errorf("--dump-mem takes a tile, an address and a length in bytes, such as 0 0x4c000 64")
	}
	tile, err := t.parse(r.Args().Get(0))
	if err != nil {
		return err
	}
	chip, tile := t.find(tile)
	target := chip.Spec().Target
	address, addressErr := userfile.ParseInt(r.Args().Get(1))
	length, lengthErr := userfile.ParseInt(r.Args().Get(2))
	switch {
	case addressErr != nil || lengthErr != nil || length <= 0 || address%4 != 0:
		return cli.ExitUsage.Errorf("--dump-mem takes an address that is a multiple of 4, and a length above 0")
	case address < int(target.MemoryBase) || length > int(target.MemoryEnd())-address:
		return cli.ExitUsage.Errorf("%d bytes at %#x are outside the memory of an %s tile, which is %#x to %#x",
			length, address, target.Name, target.MemoryBase, target.MemoryEnd()-1)
	}
	data := make([]byte, (length+3)&^3)
	if err := chip.Read(tile, uint32(address), data); err != nil {
		return err
	}
	for line := range slices.Chunk(data, 16) {
		fmt.Fprintf(out, "%#x:", address)
		for word := range slices.Chunk(line, 4) {
			fmt.Fprintf(out, " %08x", binary.LittleEndian.Uint32(word))
		}
		fmt.Fprintln(out)
		address += 16
	}
	return nil
}
