package inspect_test

import (
	"strings"
	"testing"

	"example.com/gctools/tileasm/inspect"
)

func TestAWordIsJudgedByItsOwnUses(t *testing.T) {
	const (
		load    = "ld32step $m2, $m8+=, 1\n"
		store   = "st32step $m2, $m9+=, 1\n"
		call    = "call $lr, f\n"
		copied  = "missed: 32-bit data access: 2 of 2"
		cleared = "missed: 32-bit data access: 1 of 1"
		widest  = "applied: 32-bit data access"
	)
	for name, test := range map[string]struct{ text, want string }{
		"a call after the copy":       {counted(load + store + call), copied},
		"a call before the copy":      {counted(call + load + store), copied},
		"a call through a pointer":    {counted(load + store + "setzi $lr, 2f; br $m6\n2: nop"), copied},
		"a call within the copy":      {counted("ld32step $m8, $m9+=, 1\n" + call + "st32 $m8, $m9, 64"), copied},
		"the register is reused":      {counted(load + store + "add $m2, $m3, 1; add $m4, $m4, $m2"), copied},
		"reused on another path":      {counted("brz $m3, 2f\n" + load + store + "bri 3f\n2: add $m2, $m3, 1\n3: nop"), copied},
		"through another register":    {counted("ld32step $m3, $m8+=, 1; mov $m2, $m3\n" + store), copied},
		"loaded an iteration ahead":   {load + counted(store+load), copied},
		"across an inner loop":        {counted(load + "2: brnzdec $m3, 2b\n" + store), copied},
		"cleared beside a call":       {counted(call + "mov $m2, $mzero\n" + store), cleared},
		"cleared before the loop":     {"setzi $m2, 0\n" + counted(store), cleared},
		"also summed":                 {counted(load + store + "add $m3, $m3, $m2"), "missed: 32-bit data access: 1 of 2"},
		"a call's result":             {counted("ld32step $m0, $m8+=, 1\n" + call + "st32step $m0, $m9+=, 1"), widest},
		"only an argument":            {counted(load + call), widest},
		"computed on one path":        {counted(load + "brz $m3, 2f; add $m2, $m2, 1\n2: " + store), widest},
		"a counter that starts at 0":  {"setzi $m2, 0\n" + counted(store+"add $m2, $m2, 1"), widest},
		"one word fills the output":   {load + counted(store), widest},
		"a field fills the output":    {counted("ld32 $m2, $m13, 1\n" + store), widest},
		"reloaded from the stack":     {counted("ld32 $m2, $sp, 1\n" + store), widest},
		"a byte is widened to a word": {counted("ldz8step $m2, $m8+=, 4\n" + store), "applied"},
	} {
		got := remarksOn(t, test.text, inspect.Memory)
		if !strings.Contains(got, test.want) || strings.HasPrefix(test.want, "applied") && strings.Contains(got, "missed: 32") {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
