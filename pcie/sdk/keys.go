package sdk

import (
	"bytes"
	"os"
	"slices"
	"strings"

	"example.com/gctools/internal/lazyregexp"
)

// This file keeps the access key of an IPU-POD's user out of what we quote from the tools.

const (
	withheld = "(withheld)"
	// shortestKey keeps a variable that is set to 1 or true from garbling every message.
	shortestKey = 5
)

// withoutKeys takes out the value of each of the controller's variables that may be a credential.
func (t *Tools) withoutKeys(output []byte) []byte {
	for _, pair := range slices.Concat(os.Environ(), t.Env) {
		name, value, _ := strings.Cut(pair, "=")
		isForController := strings.HasPrefix(name, "IPUOF_") || strings.HasPrefix(name, "VIPU_")
		if isForController && IsCredential(name) && len(value) >= shortestKey {
			output = bytes.ReplaceAll(output, []byte(value), []byte(withheld))
		}
	}
	return output
}

var namedKey = lazyregexp.New(`(?i)((?:access|api)[-_ ]?key(?:"?\s*[=:]\s*|\s+['"]))[^\s,;]+|((?:access|api)[-_]key\s+)\S{8,}`)

// withoutNamedKeys takes out what a line itself calls a key, since the tools may have that from a file.
func withoutNamedKeys(line string) string {
	return namedKey().ReplaceAllString(line, "${1}${2}"+withheld)
}
