package hosttree

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/gctools/driver"
)

// A Pod is an IPU-POD, as the SDKs of its hosts show it. Its IPUs are numbered from 0 over all machines. The stand-ins
// obey IPUOF_VIPU_API_PARTITION_ID, and leave the IPUs of a machine that is cut off out of the inventory.
type Pod struct {
	ipus       []map[string]string
	hosts      map[string]*Host
	partitions map[string]podPartition
	holds      map[int]podHold
	cutOff     map[int]bool
}

type podPartition struct {
	first, size int
	fixed       bool
}

type podHold struct {
	host    string
	process Process
}

// Controller is a value for IPUOF_VIPU_API_HOST. Nothing connects to it.
const Controller = "192.0.2.200"

// NewPod returns an IPU-POD that has no host and no partition yet.
func NewPod(ipus int) *Pod {
	return &Pod{
		ipus: PodInventory(ipus), hosts: map[string]*Host{}, partitions: map[string]podPartition{},
		holds: map[int]podHold{}, cutOff: map[int]bool{},
	}
}

// AddHost writes a host without cards in root.
func (p *Pod) AddHost(root, name string) *Host {
	h := Write(root, Options{})
	h.Put("etc/hostname", name)
	const chosen = `chosen="${0%/*}/pod/$IPUOF_VIPU_API_PARTITION_ID"` + "\n"
	h.SDK.SetTool("gc-inventory", chosen+`cat "$chosen.json" 2>/dev/null || echo '{"devices": []}'`)
	h.SDK.SetTool("gc-monitor", chosen+`cat "$chosen.table"`)
	h.SDK.SetTool("gc-info", chosen+`case "$*" in
--version) echo "Poplar version: 3.4.0" ;;
*--all-partitions) sed "s/^Partition: $IPUOF_VIPU_API_PARTITION_ID\$/& [active]/" "${0%/*}/pod/listing" ;;
-l) cat "$chosen.listing" ;;
esac`)
	p.hosts[name] = h
	p.update()
	return h
}

// Address returns that of an IPU.
func (p *Pod) Address(ipu int) driver.Address {
	return driver.Address(p.ipus[ipu]["ipuof host"] + ":" + p.ipus[ipu]["pci id"])
}

// Create makes a reconfigurable partition of neighbouring IPUs.
func (p *Pod) Create(name string, first, size int) {
	p.partitions[name] = podPartition{first: first, size: size}
	p.update()
}

// CreateFixed makes a partition that is not reconfigurable. Its only group has all of its IPUs.
func (p *Pod) CreateFixed(name string, first, size int) {
	p.partitions[name] = podPartition{first, size, true}
	p.update()
}

// Delete deletes a partition.
func (p *Pod) Delete(name string) {
	delete(p.partitions, name)
	p.update()
	for _, h := range p.hosts {
		for _, suffix := range []string{".json", ".table", ".listing"} {
			must(os.Remove(filepath.Join(h.SDK.Dir, "pod", name+suffix)))
		}
	}
}

// CutOff says whether a machine has stopped answering. The first machine is 0.
func (p *Pod) CutOff(machine int, isCutOff bool) {
	p.cutOff[machine] = isCutOff
	p.update()
}

// Report makes the SDK give this value for one of an IPU's attributes from now on.
func (p *Pod) Report(ipu int, attribute, value string) {
	p.ipus[ipu][attribute] = value
	p.update()
}

// Hold starts a process that holds some IPUs. Its host need not be one that was added.
func (p *Pod) Hold(host string, process Process, ipus ...int) {
	if h := p.hosts[host]; h != nil {
		h.Start(process)
	}
	for _, ipu := range ipus {
		p.holds[ipu] = podHold{host, process}
	}
	p.update()
}

// End ends a process that Hold has started.
func (p *Pod) End(host string, pid int) {
	maps.DeleteFunc(p.holds, func(_ int, hold podHold) bool { return hold.host == host && hold.process.PID == pid })
	if h := p.hosts[host]; h != nil {
		h.End(pid)
	}
	p.update()
}

func (p *Pod) update() {
	const heading = "Graphcore device listing:\n"
	for host, h := range p.hosts {
		dir := filepath.Join(h.SDK.Dir, "pod")
		all := heading
		straightOn := 0
		for _, name := range slices.Sorted(maps.Keys(p.partitions)) {
			put(filepath.Join(dir, name+".json"), inventoryJSON(p.inventory(name)))
			put(filepath.Join(dir, name+".table"), p.table(name, host))
			put(filepath.Join(dir, name+".listing"), heading+"Partition: "+name+" [active]\n"+p.listing(name, 0)+p.groups(name))
			all += "Partition: " + name + "\n" + p.listing(name, straightOn)
			straightOn += p.partitions[name].size
		}
		put(filepath.Join(dir, "listing"), all)
	}
}

func (p *Pod) inventory(name string) (devices []map[string]string) {
	partition := p.partitions[name]
	for id := range partition.size {
		ipu := partition.first + id
		if p.cutOff[ipu/driver.IPUsPerMachine] {
			continue
		}
		device := maps.Clone(p.ipus[ipu])
		device["id"] = strconv.Itoa(id)
		device["ipuof partition id"] = name
		device["pcie physical slot"] = device["pci id"] // within its machine
		device["reconfigurable partition"] = strconv.FormatBool(!partition.fixed)
		hold, isHeld := p.holds[ipu]
		if isHeld {
			started := time.Unix(BootTime+int64(cmp.Or(hold.process.StartSeconds, StartTime-BootTime)), 0)
			device["process start time"] = started.UTC().Format("20060102T150405Z")
			device["user process id"] = strconv.Itoa(hold.process.PID)
			device["user name"] = "ml"
			device["user executable"] = cmp.Or(hold.process.Command, "python3")
		}
		if !isHeld || hold.process.Unmonitored {
			for _, sensor := range []string{"average die temp", "average board temp", "total board power"} {
				device[sensor] = "N/A"
			}
		}
		devices = append(devices, device)
	}
	return devices
}

// table is what the SDK's gc-monitor prints on a host, as far as we read it.
func (p *Pod) table(name, host string) string {
	table := "| No attached processes in partition " + name + " |\n"
	rows := ""
	for id := range p.partitions[name].size {
		if hold, isHeld := p.holds[p.partitions[name].first+id]; isHeld && hold.host != host {
			rows += fmt.Sprintf("| %d | %s |\n", id, hold.host)
		}
	}
	if rows == "" {
		return table
	}
	return table + "| IPUs in " + name + " attached from other namespaces |\n" + rows
}

func (p *Pod) place(ipu int) string {
	return fmt.Sprintf("IPU-M host: [%s], IPU#: [%s]", p.ipus[ipu]["ipuof host"], p.ipus[ipu]["pci id"])
}

func (p *Pod) listing(name string, firstID int) string {
	var lines strings.Builder
	for id := range p.partitions[name].size {
		fmt.Fprintf(&lines, "-+- Id: [%d], target: [Fabric], %s\n", firstID+id, p.place(p.partitions[name].first+id))
	}
	return lines.String()
}

// groups lists one group of all the partition's IPUs.
func (p *Pod) groups(name string) string {
	partition := p.partitions[name]
	if partition.size == 1 {
		return ""
	}
	var lines strings.Builder
	fmt.Fprintf(&lines, "-+- Id: [%d], target: [Multi IPU]\n", partition.size)
	for id := range partition.size {
		fmt.Fprintf(&lines, " |--- Id: [%d], DNC Id: [%[1]d], %s\n", id, p.place(partition.first+id))
	}
	return lines.String()
}

// AdviceForCards matches what no message about an IPU-POD may say.
var AdviceForCards = regexp.MustCompile(`(?i)dmesg|\bPCIe?\b|lspci|\bslot|reseat|riser|power-cycle the host|host off|` +
	`modprobe|/dev/ipu|\b(the|every) card\b`)
