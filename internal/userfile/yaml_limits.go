package userfile

import (
	"bytes"
	"slices"

	"go.yaml.in/yaml/v3"
)

// These keep the time and memory that a YAML file can cost in proportion to its size. docs/programs.md states them.
const (
	maxPunctuation = 1_500_000 // of each punctuation mark
	maxDepth       = 300

	// With its aliases written out, a file may hold one value for every bytesPerValue bytes of its size limit,
	// and maxTextGrowth times that limit in text.
	bytesPerValue = 4
	maxTextGrowth = 4
)

// checkValueCount refuses a file that has too many values, before it is parsed. The library builds the whole document
// first, at about 200 bytes for each value, and every value but the outermost needs one of these characters.
func checkValueCount(path string, text []byte) error {
	for _, mark := range []byte(",:-?[{") {
		if bytes.Count(text, []byte{mark}) > maxPunctuation {
			return Errorf(path, 0, "it has too many values: %q occurs more than the limit of %d times; "+
				"is this the right file?", mark, maxPunctuation)
		}
	}
	return nil
}

// aliasExpander replaces each alias by its anchor's value, and limits the size of the result. The library's own check
// restarts in each UnmarshalYAML method, so it would miss a value that contains itself.
type aliasExpander struct {
	sizeLimit int64 // of the file
	values    int64
	textBytes int64
}

func (e *aliasExpander) expand(node *yaml.Node, depth int) error {
	if node.Kind == yaml.AliasNode {
		*node = *node.Alias
	}
	e.values++
	e.textBytes += int64(len(node.Value))
	switch {
	case e.values > e.sizeLimit/bytesPerValue:
		return NodeErrorf(node, "with its aliases written out, the file has more than the limit of %d values; "+
			"make it smaller", e.sizeLimit/bytesPerValue)
	case e.textBytes > e.sizeLimit*maxTextGrowth:
		return NodeErrorf(node, "with its aliases written out, the file is larger than the limit of %d bytes; "+
			"make it smaller", e.sizeLimit*maxTextGrowth)
	case depth > maxDepth:
		return NodeErrorf(node, "nested over %d levels deep; does an alias stand inside its anchor?", maxDepth)
	}
	for _, child := range node.Content {
		if err := e.expand(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// splitMapping rewrites a large mapping as a merge of small ones, which decodes to the same value. The library
// compares each key of a mapping with every other, which takes ten seconds for 90,000 keys.
func splitMapping(node *yaml.Node) {
	const keysInPart = 32
	if len(node.Content) <= 2*keysInPart {
		return
	}
	var own, merged []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Tag == "!!merge" {
			merged = pair
		} else {
			own = append(own, pair...)
		}
	}
	// Earlier parts win, so the mapping's own keys go before what it merges.
	parts := &yaml.Node{Kind: yaml.SequenceNode}
	for part := range slices.Chunk(append(own, merged...), 2*keysInPart) {
		parts.Content = append(parts.Content, &yaml.Node{Kind: yaml.MappingNode, Content: part})
	}
	node.Content = []*yaml.Node{{Kind: yaml.ScalarNode, Tag: "!!merge", Value: "<<"}, parts}
}
