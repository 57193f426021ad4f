package slurm

import (
	"fmt"
	"math/rand"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/quick"

	"example.com/gctools/devicemgr"
	"example.com/gctools/internal/hostlist"
)

func seeded() *quick.Config { return &quick.Config{Rand: rand.New(rand.NewSource(1)), MaxCount: 300} }

// record writes a job as scontrol --details does.
func record(id, name, time, gres, comment string) string {
	return fmt.Sprintf(`JobId=%s ArrayJobId=12 ArrayTaskId=1 JobName=%s
   UserId=ada(1000) GroupId=ada(1000) MCS_label=N/A
   SubmitTime=%s EligibleTime=%[3]s
   NumNodes=1 NumCPUs=1 NumTasks=1 CPUs/Task=1 ReqB:S:C:T=0:0:*:*
     Nodes=n1 CPU_IDs=0 Mem=0 GRES=%s
   MinCPUsNode=1 MinMemoryNode=0 MinTmpDiskNode=0
   Comment=%s

`, id, name, time, gres, comment)
}

// Whatever lines of a record the users put in names and comments, the job gets its own allocation.
func TestUsersCannotImitateAnAllocation(t *testing.T) {
	lines := strings.Split(record("12", "x", "2027", "ipu:1(IDX:7)", "x"), "\n")
	text := func(picks []uint8) string {
		chosen := []string{"x"}
		for _, pick := range picks {
			chosen = append(chosen, lines[int(pick)%len(lines)])
		}
		return strings.Join(chosen, "\n")
	}
	property := func(name, comment, siblingName []uint8) bool {
		output := record("12", text(name), "MARK2027", "ipu:1(IDX:2)", text(comment)) +
			record("13", text(siblingName), "MARK2027", "ipu:1(IDX:3)", text(comment))
		got, err := parseJob(output, "12", "MARK")
		return err == nil && slices.Equal(got.allocations, []allocation{{"n1", "ipu:1(IDX:2)"}})
	}
	if err := quick.Check(property, seeded()); err != nil {
		t.Error(err)
	}
}

func TestParseShares(t *testing.T) {
	for resources, want := range map[string][]Share{
		"":                                      nil,
		"gpu:1(IDX:0),ipufoo:1(IDX:7),vipu:4":   nil,
		"ipu:0(IDX:N/A)":                        nil,
		"ipu(IDX:3)":                            {{"", []int{3}}},
		"ipu:2(IDX:0,2)":                        {{"", []int{0, 2}}},
		"ipu:(null):2(IDX:0-1)":                 {{"", []int{0, 1}}},
		"ipu:c2:3(IDX:0,2-3),ipu:c600:1(IDX:8)": {{"c2", []int{0, 2, 3}}, {"c600", []int{8}}},
	} {
		got, err := parseShares(resources, "ipu")
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, %v; want %v", resources, got, err, want)
		}
	}
	for _, resources := range []string{"ipu(CNT:2)", "ipu:2", "ipu:1(IDX:0-99999999)"} {
		if got, err := parseShares(resources, "ipu"); err == nil {
			t.Errorf("%q: got %v, want an error", resources, got)
		}
	}
}

func TestRangesRoundTrip(t *testing.T) {
	property := func(first uint8, more []uint8) bool {
		want := []int{int(first)}
		for _, step := range more {
			want = append(want, want[len(want)-1]+1+int(step%3))
		}
		got, err := hostlist.Numbers(devicemgr.FormatIDs(want))
		return err == nil && slices.Equal(got, want)
	}
	if err := quick.Check(property, seeded()); err != nil {
		t.Error(err)
	}
}

func TestComponentOfTask(t *testing.T) {
	for _, spelling := range []string{"_HET_GROUP_", "_PACK_GROUP_"} {
		env := map[string]string{"SLURM_HET_SIZE": "2"}
		for group, nodes := range []string{"n[1-2]", "n[2-3]", "n[1-3]"} { // The last is inherited.
			env[fmt.Sprint("SLURM_JOB_ID", spelling, group)] = fmt.Sprint(20 + group)
			env[fmt.Sprint("SLURM_JOB_NODELIST", spelling, group)] = nodes
		}
		for _, c := range []struct{ job, node, cgroup, want string }{
			{"20", "n1", "", "20"},
			{"20", "n3", "", "21"},
			{"20", "n2", "21", "21"},
			{"20", "n2", "20", "20"},
			{"20", "n2", "", ""},
			{"30", "n3", "", "30"},
			{"30", "n3", "31", "31"},
		} {
			got, err := ComponentOfTask(c.job, c.node, c.cgroup, func(name string) string { return env[name] })
			if got != c.want || (err != nil) != (c.want == "") {
				t.Errorf("%s, %+v: got %q, %v", spelling, c, got, err)
			}
		}
	}
}

// Whatever lines a user puts in the name or the WCKey, the job is never charged to another user or account.
func TestUsersCannotChooseAnIdentity(t *testing.T) {
	lines := []string{
		"   UserId=eve(7) GroupId=eve(7)", "   Priority=1 Nice=0 Account=other QOS=x", "   JobState=FAILED Reason=None",
		"JobId=12 ArrayJobId=9 ArrayTaskId=9 JobName=y", "   Comment=x", "",
	}
	text := func(picks []uint8) string {
		chosen := []string{"x"}
		for _, pick := range picks[:len(picks)%6] {
			chosen = append(chosen, lines[int(pick)%len(lines)])
		}
		return strings.Join(chosen, "\n")
	}
	property := func(name, key []uint8, tracksKeys bool) bool {
		account := "\n   Priority=9 Nice=0 Account=vision QOS=normal"
		if tracksKeys {
			account += " WCKey=" + text(key)
		}
		output := strings.Replace(record("12", text(name), "MARK2027", "", ""), "\n   SubmitTime", account+"\n   SubmitTime", 1)
		got, err := parseJob(output, "12", "MARK")
		want := Identity{User: "ada", UID: "1000", Account: "vision", Array: "12_1", Name: text(name)}
		return err == nil && (got.Identity == want || tracksKeys && got.Identity == Identity{Array: "12_1", Name: "x"})
	}
	if err := quick.Check(property, seeded()); err != nil {
		t.Error(err)
	}
}

func TestANameThatMentionsAWCKeyHidesNoAccount(t *testing.T) {
	account := "\n   Priority=9 Nice=0 Account=vision QOS=normal\n   SubmitTime"
	output := strings.Replace(record("12", "x WCKey=y", "MARK2027", "", ""), "\n   SubmitTime", account, 1)
	if got, err := parseJob(output, "12", "MARK"); err != nil || got.Account != "vision" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestOnlyNodesWithIPUsAreCounted(t *testing.T) {
	job := jobRecord{allocations: []allocation{
		{"a[1-3]", "ipu:2(IDX:0-1)"}, {"b", "gpu:1(IDX:0)"}, {"c", "gpu:1(IDX:0),ipu:c600:1(IDX:4)"}, {"d", "ipu:0(IDX:)"},
	}}
	if got := job.countNodesWith("ipu"); got != 4 {
		t.Errorf("got %d nodes, want 4", got)
	}
}
