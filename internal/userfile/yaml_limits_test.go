package userfile

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func TestOversizedInputIsRefusedWithLittleMemory(t *testing.T) {
	merges := "jobs:\n- &j0 {name: a}\n"
	for i := 1; i < 40; i++ {
		merges += fmt.Sprintf("- &j%d {<<: [*j%d, *j%[2]d]}\n", i, i-1)
	}
	repeated := strings.Repeat("a: b,", 5000)
	for _, c := range []struct{ text, want string }{
		{"jobs: [" + strings.Repeat("a,", 3_000_000) + "]", "',' occurs more than the limit"},
		{"jobs:\n" + strings.Repeat("-\n", 3_000_000), "'-' occurs more than the limit"},
		{"jobs: " + strings.Repeat("[", 400) + strings.Repeat("]", 400), "nested over 300"},
		{"env: &e {<<: *e}", "inside its anchor"},
		{merges, "more than the limit of 4194304 values"},
		{"jobs: [&j {name: " + strings.Repeat("a", 1<<20) + "}" + strings.Repeat(", *j", 100) + "]", "written out"},
		{"env: {" + repeated + "}", "already defined"},
		{"env: !!null {" + repeated + "}", "already defined"},
		{"env: {? {" + repeated + "}: a}", "expected text"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := readUpTo(t, 16<<20, c.text)
		runtime.ReadMemStats(&after)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %s", c.text, err, c.want)
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 100<<20 {
			t.Errorf("%.40q took %d bytes", c.text, allocated)
		}
	}
}

func TestALargeMappingKeepsItsKeysAndMerges(t *testing.T) {
	for _, keys := range []int{31, 32, 33, 64, 20_000} {
		var text strings.Builder
		text.WriteString("env:\n  <<: {k0: merged, extra: merged}\n")
		for i := range keys {
			fmt.Fprintf(&text, "  k%d: %[1]d\n", i)
		}
		got, err := readUpTo(t, 1<<20, text.String())
		if err != nil || len(got.Env) != keys+1 || got.Env["extra"] != "merged" {
			t.Fatalf("%d keys gave %d, %v", keys, len(got.Env), err)
		}
		for i := range keys {
			if value := got.Env[fmt.Sprint("k", i)]; value != fmt.Sprint(i) {
				t.Fatalf("key %d of %d is %q", i, keys, value)
			}
		}
		_, err = readUpTo(t, 1<<20, text.String()+"  k0: again\n")
		if err == nil || !strings.Contains(err.Error(), `"k0" already defined at line 3`) {
			t.Errorf("%d keys and the first again: %v", keys, err)
		}
	}
}
