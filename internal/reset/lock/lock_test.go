package lock

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
	"example.com/gctools/internal/filelock"
)

const (
	first  driver.Address = "0000:20:00.0"
	second driver.Address = "0000:21:00.0"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newLocker(dir string, mayReset bool) *Locker {
	return &Locker{Folders: []Folder{{Path: dir}}, MayReset: func(driver.Address, int, int) bool { return mayReset }}
}

func publicDir(t *testing.T) string {
	dir := t.TempDir()
	check(t, os.Chmod(dir, 0o777|os.ModeSticky))
	return dir
}

// readLock does all that a user without write access can do to a file.
func readLock(t *testing.T, path string) {
	file, err := os.Open(path)
	check(t, err)
	t.Cleanup(func() { file.Close() })
	// Either fails if a reset has the file.
	_ = filelock.Set(file, unix.Flock_t{Type: unix.F_RDLCK})
	_ = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
}

func TestOneResetAtATime(t *testing.T) {
	dir := publicDir(t)
	locker := newLocker(dir, true)
	held, err := locker.Take([]driver.Address{second})
	check(t, err)
	_, err = locker.Take([]driver.Address{first, second})
	if taken, ok := errors.AsType[*TakenError](err); !ok || taken.Address != second {
		t.Fatalf("a second reset got %v", err)
	}
	if locker.Resetting().Has(second) {
		t.Error("it shows as being reset before the reset has begun")
	}
	end, err := held.ShowResetting([]driver.Address{second})
	if err != nil {
		t.Fatal(err)
	}
	if resetting := locker.Resetting(); !resetting.Has(second) || resetting.Has(first) {
		t.Errorf("being reset: %v", resetting.names)
	}
	end()
	held.Release()
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("files are left: %v", left)
	}
}

func TestReadLocksNeitherBlockNorImitateAReset(t *testing.T) {
	dir := publicDir(t)
	locker := newLocker(dir, true)
	readLock(t, dir)
	for _, kind := range []kind{claimed, resetting} {
		path := filepath.Join(dir, markerPrefix(Folder{}, kind, first)+"abandoned")
		check(t, os.WriteFile(path, nil, 0o444))
		readLock(t, path)
	}
	if locker.Resetting().Has(first) {
		t.Error("a read lock shows as a reset")
	}
	held, err := locker.Take([]driver.Address{first})
	check(t, err)
	defer held.Release()
	if left, _ := os.ReadDir(dir); len(left) != 1 {
		t.Errorf("the abandoned markers were not removed: %v", left)
	}
}

func TestInAPublicFolderOnlyThoseWhoMayResetCount(t *testing.T) {
	for dir, counts := range map[string]bool{publicDir(t): false, t.TempDir(): true} {
		intruder, err := newLocker(dir, true).Take([]driver.Address{first})
		check(t, err)
		defer intruder.Release()
		end, err := intruder.ShowResetting([]driver.Address{first})
		if err != nil {
			t.Fatal(err)
		}
		defer end()

		strict := newLocker(dir, false)
		if strict.Resetting().Has(first) != counts || strict.list(claimed, nil).Has(first) != counts {
			t.Errorf("in a folder that is public (%t), the markers count: %t", isPublic(dir), !counts)
		}
		if err := strict.Check(first); errors.Is(err, driver.ErrNotPermitted) == counts {
			t.Errorf("in a folder that is public (%t), the check says %v", isPublic(dir), err)
		}
	}
}

func TestHostsThatShareAFolderKeepApart(t *testing.T) {
	dir := publicDir(t)
	for _, host := range []string{"", "/srv/other"} {
		locker := newLocker(dir, true)
		locker.Folders[0].Host = host
		held, err := locker.Take([]driver.Address{first})
		check(t, err)
		defer held.Release()
	}
}
