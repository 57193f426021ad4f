package holders

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestBothWaysFindTheSharedMappings(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, kind := range map[string]int{"one": unix.MAP_SHARED, "private": unix.MAP_PRIVATE, "and two": unix.MAP_SHARED} {
		file, err := os.Create(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		mapped, err := unix.Mmap(int(file.Fd()), 0, 1, unix.PROT_READ, kind)
		err = errors.Join(err, file.Close())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = unix.Munmap(mapped) })
	}
	for name, way := range map[string]func(int, []byte, func(string)) error{"read": readSharedFiles, "query": querySharedFiles} {
		t.Run(name, func(t *testing.T) {
			maps, err := os.Open("/proc/self/maps")
			if err != nil {
				t.Fatal(err)
			}
			defer maps.Close()
			var found []string
			err = way(int(maps.Fd()), make([]byte, unix.PathMax), func(path string) {
				if name, ours := strings.CutPrefix(path, dir+"/"); ours {
					found = append(found, name)
				}
			})
			if errors.Is(err, unix.ENOTTY) {
				t.Skip("this kernel is older than 6.11")
			}
			slices.Sort(found)
			if err != nil || !slices.Equal(found, []string{"and two", "one"}) {
				t.Errorf("found %q, %v", found, err)
			}
		})
	}
}
