package tileasm

import (
	"strings"

	"example.com/gctools/internal/lazyregexp"
)

var (
	spaceBetweenWords = lazyregexp.New(`\b \b`)
	bareUnsigned      = lazyregexp.New(`\bunsigned\b`)
)

// vertexSpellings returns the ways in which a vertex's C++ name may follow EntryPrefix, the most likely first. The
// compiler spells ns::Scale<unsigned int, 2> as ns__Scale___unsigned_int_2.
func vertexSpellings(vertex string) []string {
	punctuation := strings.NewReplacer("::", "__", "<", "___", ",", "_", ">", "", " ", "")
	name := strings.TrimPrefix(strings.Join(strings.Fields(vertex), " "), "::")
	joined := spaceBetweenWords().ReplaceAllString(name, "_")
	inFull := bareUnsigned().ReplaceAllString(joined, "unsigned_int")
	return []string{punctuation.Replace(joined), punctuation.Replace(inFull), punctuation.Replace(name)}
}
