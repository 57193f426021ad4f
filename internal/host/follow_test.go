package host

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/gctools/test/hosttree"
)

// follow runs edit while FollowSettings runs, on the test's clock. It returns the number of IPUs that each run
// expected, and the log.
func follow(t *testing.T, edit func(write func(text string), path string)) (expected []int, log string) {
	synctest.Test(t, func(t *testing.T) {
		tree := hosttree.Write(t.TempDir(), hosttree.Options{Simple: true, IPUs: 1})
		tree.Put("etc/gctools/config.yaml", "expect: 1")
		path := tree.Root + SettingsPath
		h, err := Open(Options{Root: tree.Root, SettingsFile: path})
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			defer cancel()
			time.Sleep(settingsPeriod / 2) // so that no edit coincides with a read
			edit(func(text string) {
				if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
					t.Error(err)
				}
			}, path)
			time.Sleep(time.Minute)
		}()
		var logged bytes.Buffer
		err = h.FollowSettings(ctx, slog.New(slog.NewTextHandler(&logged, nil)), func(ctx context.Context, h *Host) error {
			expected = append(expected, h.Settings.Expect.Count)
			<-ctx.Done()
			return nil
		})
		if err != nil {
			t.Error(err)
		}
		log = logged.String()
	})
	return expected, log
}

func TestSettingsThatCannotBeUsedAreLoggedOnceAndInterruptNothing(t *testing.T) {
	for text, why := range map[string]string{
		"":                             "it is empty",
		"expect: [":                    "config.yaml:1",
		"expect: 2\nexpected: 3":       "expected",
		"expect: 2\nsdk_bin: /opt/pop": "the folder that has gc-inventory",
		"expect: 2\nstate_dir: ../../etc/hostname/state":      "cannot be written",
		"expect: 2\nsdk_env: {GCDA_CONFIG_FILE: /no/mapping}": "/no/mapping",
	} {
		expected, log := follow(t, func(write func(string), _ string) {
			write(text)
			time.Sleep(time.Minute)
			write("expect: 4")
		})
		if !slices.Equal(expected, []int{1, 4}) || strings.Count(log, "Keeping the old settings") != 1 ||
			!strings.Contains(log, why) {
			t.Errorf("with %q, the runs expected %v IPUs, and the log is:\n%s", text, expected, log)
		}
	}
}

func TestAFileThatIsBeingWrittenIsNotUsed(t *testing.T) {
	expected, log := follow(t, func(write func(string), _ string) {
		for _, text := range []string{"expect: 2", "expect: 25", "expect: 256"} {
			write(text)
			time.Sleep(settingsPeriod)
		}
	})
	if !slices.Equal(expected, []int{1, 256}) || strings.Contains(log, "WARN") {
		t.Errorf("the runs expected %v IPUs, and the log is:\n%s", expected, log)
	}
}

func TestOnlyOtherSettingsInterruptARun(t *testing.T) {
	expected, log := follow(t, func(write func(string), path string) {
		write("# The same.\nexpect: 1")
		time.Sleep(time.Minute)
		if err := os.Remove(path); err != nil {
			t.Error(err)
		}
	})
	if !slices.Equal(expected, []int{1}) || !strings.Contains(log, "no such file") {
		t.Errorf("the runs expected %v IPUs, and the log is:\n%s", expected, log)
	}
}
