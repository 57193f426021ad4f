package history

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/telemetry/accounting"
)

var epoch = time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)

func at(seconds int) time.Time { return epoch.Add(time.Duration(seconds) * time.Second) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func collect[T any](t *testing.T, items iter.Seq2[T, error]) (all []T) {
	t.Helper()
	for item, err := range items {
		check(t, err)
		all = append(all, item)
	}
	return all
}

func testOptions(t *testing.T) Options {
	return Options{StateDir: t.TempDir(), Root: t.TempDir(), MaxAge: 30 * day, MaxSize: 1 << 20}
}

func openStore(t *testing.T, options Options) *Store {
	t.Helper()
	store, err := OpenStore(options)
	check(t, err)
	t.Cleanup(store.Close)
	return store
}

func openReader(t *testing.T, options Options) *Reader {
	t.Helper()
	reader, err := Open(t.Context(), options.StateDir)
	check(t, err)
	t.Cleanup(func() { reader.Close() })
	return reader
}

func files(options Options, pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join(Dir(options.StateDir), pattern)) // the patterns are well formed
	return paths
}

func randomJobs(random *rand.Rand, count int) []accounting.Job {
	jobs := make([]accounting.Job, count)
	for n := range jobs {
		id := random.IntN(4)
		seconds := random.IntN(2000)
		job := accounting.Job{
			ID: fmt.Sprint("id", n), User: accounting.Text(fmt.Sprint("user", random.IntN(3))), PIDs: []int{random.IntN(300)},
			Started: at(10*n - seconds), Ended: new(at(10 * n)), IPUSeconds: float64(seconds),
			Devices: []driver.Address{driver.Address(fmt.Sprint("a", id))}, DeviceIDs: []int{id},
		}
		switch random.IntN(3) {
		case 0:
			job.SlurmJob = accounting.Text(strconv.Itoa(random.IntN(300)))
			job.EnergyJoules = new(100 * job.IPUSeconds)
			job.SlurmAccount = "lab"
			job.SlurmArray = job.SlurmJob + "_1"
			job.AllocatedDevices = []driver.Address{"a0"}
			job.AllocatedIPUSeconds = new(3 * job.IPUSeconds)
		case 1:
			job.PodNamespace = "ml"
			job.PodName = accounting.Text(fmt.Sprint("a<b", random.IntN(50)))
			job.Container = accounting.Text(fmt.Sprintf("%016x", random.Uint64()))
		}
		jobs[n] = job
	}
	return jobs
}

func storeJobs(t *testing.T, store *Store, jobs []accounting.Job) {
	for batch := range slices.Chunk(jobs, 50) {
		check(t, store.AddJobs(epoch, batch))
	}
}

func randomFilter(random *rand.Rand, jobs []accounting.Job) Filter {
	var filter Filter
	sometimes := func() bool { return random.IntN(3) == 0 }
	job := jobs[random.IntN(len(jobs))]
	if sometimes() {
		names := append(namesOf(&job), string(job.Container), fmt.Sprintf("%.12s", job.Container))
		filter.Name = names[random.IntN(len(names))]
	}
	if sometimes() {
		filter.Users = []string{string(job.User)}
	}
	if sometimes() {
		filter.Addresses = job.Devices
	}
	if sometimes() && len(job.Serials) > 0 {
		filter.Serials = []string{string(job.Serials[0])}
	}
	if sometimes() {
		filter.From = job.Started
	}
	if sometimes() {
		filter.To = *job.Ended
	}
	return filter
}

func describeUsage(usage []Usage) (text string) {
	for _, u := range usage {
		joules := math.NaN()
		if u.EnergyJoules != nil {
			joules = *u.EnergyJoules
		}
		text += fmt.Sprintf("%s: %d jobs, %.3f s, %.1f J; ", u.Name, u.Jobs, u.IPUSeconds, joules)
		if u.AllocatedIPUSeconds != nil {
			text += fmt.Sprintf("%.3f s allocated; ", *u.AllocatedIPUSeconds)
		}
	}
	return text
}

func TestAnswersAreTheSameWithAnIndexThatIsWholeDamagedOrMissing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	options := testOptions(t)
	jobs := randomJobs(random, 500)
	for i := range 400 {
		jobs[i].SetCard(jobs[i].Devices[0], fmt.Sprint("1.1.", random.IntN(5)), nil)
	}
	storeJobs(t, openStore(t, options), jobs)
	indexes := files(options, "*.index")
	if len(indexes) < 2 {
		t.Fatalf("the indexes are %q", indexes)
	}
	flipAByte := func(path string) error {
		content, err := os.ReadFile(path)
		check(t, err)
		content[random.IntN(min(len(content), 1<<random.IntN(14)))] ^= 0x40
		return os.WriteFile(path, content, 0o644)
	}
	for _, change := range []func(string) error{func(string) error { return nil }, flipAByte, os.Remove} {
		for _, path := range indexes {
			check(t, change(path))
		}
		reader := openReader(t, options)
		for range 15 {
			filter := randomFilter(random, jobs)
			var got, want []string
			for _, job := range collect(t, reader.Jobs(filter)) {
				got = append(got, job.ID)
			}
			for _, job := range slices.Backward(jobs) {
				if filter.Matches(&job) {
					want = append(want, job.ID)
				}
			}
			if !slices.Equal(got, want) || len(want) == 0 {
				t.Fatalf("%+v chose %v, want %v", filter, got, want)
			}
			by := []By{ByUser, ByAccount, ByNamespace, ByHost}[random.IntN(4)]
			usage, err := usageOf(reader, filter, by)
			check(t, err)
			if want := describeUsage(TallyOf(jobs, filter, by).Result()); describeUsage(usage) != want {
				t.Fatalf("%+v used %s, want %s", filter, describeUsage(usage), want)
			}
		}
	}
}

func TestUsageCountsThePartInThePeriodAndEachJobOnce(t *testing.T) {
	step := func(id string, from, to int) accounting.Job {
		return accounting.Job{
			ID: id, User: "ada", SlurmJob: "7", Started: at(from), Ended: new(at(to)),
			IPUSeconds: 2 * float64(to-from), EnergyJoules: new(100 * float64(to-from)),
		}
	}
	records := []accounting.Job{step("a", 0, 100), step("b", 200, 300), step("c", 400, 500)}
	got := describeUsage(TallyOf(records, Filter{Period: Period{at(75), at(350)}}, ByUser).Result())
	if want := "ada: 1 jobs, 250.000 s, 12500.0 J; "; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDamageCostsOneJobAndTextIsMadeSafe(t *testing.T) {
	options := testOptions(t)
	store := openStore(t, options)
	check(t, store.AddJobs(epoch, []accounting.Job{{ID: "a", Command: "\x1b[2J"}, {ID: "b"}}))
	path := files(options, "jobs-*")[0]
	check(t, os.Truncate(path, store.endOf(jobFiles).Offset-9))
	check(t, store.AddJobs(epoch, []accounting.Job{{ID: "c"}}))
	jobs := collect(t, openReader(t, options).Jobs(Filter{}))
	if len(jobs) != 2 || jobs[0].ID != "c" || jobs[1].Command != accounting.Text(driver.Printable("\x1b[2J")) {
		t.Errorf("got %+v", jobs)
	}
}

func TestPruningDropsOldFilesAndThenSamplesBeforeJobs(t *testing.T) {
	options := testOptions(t)
	store := openStore(t, options)
	all := randomJobs(rand.New(rand.NewPCG(1, 2)), 500)
	check(t, store.AddJobs(epoch.Add(-3*day), all[:50]))
	storeJobs(t, store, all[50:])
	for days := range 3 {
		check(t, store.addSample(snapshotAt(days*86400)))
	}
	jobs := files(options, "jobs-*.jsonl")
	samples := files(options, "samples-*")
	expect := func(before time.Time, wantLacks int, wantJobs, wantSamples []string) {
		t.Helper()
		lacks, err := store.prune(before, epoch.Add(3*day))
		check(t, err)
		got := slices.Concat(files(options, "jobs-*.jsonl"), files(options, "samples-*"))
		if want := slices.Concat(wantJobs, wantSamples); !slices.Equal(got, want) || len(lacks) != wantLacks {
			t.Fatalf("got %q and the lacks %v, want %q", got, lacks, want)
		}
		if indexes := files(options, "*.index"); len(indexes) != len(wantJobs)-1 {
			t.Errorf("the indexes are %q", indexes)
		}
	}
	check(t, os.Remove(files(options, "*.index")[0]))
	expect(time.Time{}, 0, jobs, samples)
	expect(epoch.Add(-day), 1, jobs[1:], samples)
	store.options.MaxSize = store.used - 1
	expect(time.Time{}, 0, jobs[1:], samples[1:])
	store.options.MaxSize = store.used - 10_000
	expect(time.Time{}, 1, jobs[2:], nil)
	check(t, store.addSample(snapshotAt(2*86400+5)))
	if got := collect(t, openReader(t, options).Samples(Period{})); len(got) != 1 {
		t.Errorf("%d samples were stored after the open file was pruned", len(got))
	}
}

func TestAFileWithAWrongDateGoesWithItsNeighbours(t *testing.T) {
	for _, test := range []struct {
		daysOld []int
		want    int
	}{
		{[]int{50, 40, 10}, 2},
		{[]int{10, 9000, 5}, 0},
		{[]int{50, 9000, 10, 9000}, 2},
		{[]int{-900, 50, 10}, 2},
		{[]int{50, -900, 10}, 1},
	} {
		var segments []segment
		for _, days := range test.daysOld {
			segments = append(segments, segment{date: dateOf(epoch.AddDate(0, 0, -days))})
		}
		if got := countOld(segments, epoch.Add(-30*day), epoch); got != test.want {
			t.Errorf("of %v, %d are old, want %d", test.daysOld, got, test.want)
		}
	}
}

func TestOneWriterAtATime(t *testing.T) {
	options := testOptions(t)
	first := openStore(t, options)
	if _, err := OpenStore(options); !errors.Is(err, ErrTaken) {
		t.Errorf("beside the first: %v", err)
	}
	first.Close()
	openStore(t, options)
}

func TestNoLinkLeadsOutOfTheStateFolder(t *testing.T) {
	options := testOptions(t)
	elsewhere := t.TempDir()
	check(t, os.Symlink(elsewhere, Dir(options.StateDir)))
	if _, err := OpenStore(options); err == nil {
		t.Error("the folder's link was followed")
	}
	check(t, os.Remove(Dir(options.StateDir)))
	store := openStore(t, options)
	next := segment{kind: jobFiles, number: 1, date: dateOf(epoch)}
	check(t, os.Symlink(elsewhere+"/file", filepath.Join(Dir(options.StateDir), next.name())))
	jobs := []accounting.Job{{ID: "a"}}
	if store.AddJobs(epoch, jobs) == nil {
		t.Error("the file's link was followed")
	}
	check(t, store.AddJobs(epoch, jobs))
	if _, err := os.Stat(elsewhere + "/file"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("outside the folder: %v", err)
	}
}

func TestTheFolderIsClosedWhileProcHidesProcesses(t *testing.T) {
	options := testOptions(t)
	store := openStore(t, options)
	check(t, os.Mkdir(options.Root+"/proc", 0o755))
	for _, mount := range []struct {
		options string
		others  fs.FileMode
	}{{"rw", 0o5}, {"rw,hidepid=invisible", 0}, {"rw,hidepid=0", 0o5}} {
		check(t, os.WriteFile(options.Root+"/proc/mounts", []byte("proc /proc proc "+mount.options+" 0 0\n"), 0o644))
		check(t, store.protect())
		info, err := os.Stat(Dir(options.StateDir))
		check(t, err)
		if info.Mode()&0o7 != mount.others {
			t.Errorf("with %s the mode is %v", mount.options, info.Mode())
		}
	}
}

func TestNoHistory(t *testing.T) {
	if _, err := Open(t.Context(), t.TempDir()); !errors.Is(err, ErrNone) {
		t.Errorf("got %v", err)
	}
}

func TestACommonSlurmNameChoosesOnlyTheNewestAndHidesNoNumber(t *testing.T) {
	options := testOptions(t)
	jobs := make([]accounting.Job, 3*maxNamesakes)
	for n := range jobs {
		number := accounting.Text(fmt.Sprint(n))
		jobs[n] = accounting.Job{ID: "id" + string(number), SlurmJob: number, SlurmName: "0", Started: at(n), Ended: new(at(n + 1))}
	}
	storeJobs(t, openStore(t, options), jobs)
	got := collect(t, openReader(t, options).Jobs(Filter{Name: "0"}))
	if len(got) != maxNamesakes+1 || got[0].ID != jobs[len(jobs)-1].ID || got[maxNamesakes].SlurmJob != "0" {
		t.Errorf("got %d records, from %s to %s", len(got), got[0].ID, got[len(got)-1].ID)
	}
}
