package cli

import (
	"strings"
	"testing"
)

func TestFit(t *testing.T) {
	const page = "title\n\nID\tSERIAL\tNOTE\n0\t0063.0063.822391\tit failed a test under load\n\nrun gc-reset -d 0000:24:00.0 now\n"
	for width, want := range map[int]string{
		49: page,
		40: "title\n\nID\tSERIAL\tNOTE\n0\t0063.0063.822391\tit failed a test\n\t\tunder load\n\nrun gc-reset -d 0000:24:00.0 now\n",
		31: "title\n\nID\tNOTE\n0\tit failed a test under load\n(No room for SERIAL: widen the terminal, or add | cat.)\n" +
			"\nrun gc-reset -d 0000:24:00.0 now\n",
		10: page,
	} {
		if got := fit(page, width, []string{"ABSENT", "SERIAL"}); got != want {
			t.Errorf("in %d columns: got %q, want %q", width, got, want)
		}
	}
}

func TestFoldSplitsOnlyWordsThatAreTooLong(t *testing.T) {
	for text, want := range map[string]string{
		"prompted by device-error":   "prompted by|device-error",
		"drained,device-error,reset": "drained,|device-error,|reset",
		"7c9e6679-7425-40de-944b":    "7c9e6679-7425-|40de-944b",
		"éééééééééééééééééé":         "éééééééééééééééé|éé",
	} {
		if got := strings.Join(fold(text, leastRoom), "|"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRefillLeavesExamplesWhole(t *testing.T) {
	const text = "It resets the IPUs that are\nidle.\n\nExamples:\n  gc-reset --dry-run -d 0000:24:00.0"
	const want = "It resets the IPUs\nthat are idle.\n\nExamples:\n  gc-reset --dry-run -d 0000:24:00.0"
	if got := refill(text, 20); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := refill(text, 27); got != text {
		t.Errorf("text that fits became %q", got)
	}
}
