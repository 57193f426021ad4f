package userfile

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"
)

// The YAML library parses, merges and decodes. This file adds what it lacks: keys in any letter case, our rule for
// numbers, and errors that list the valid keys and name no Go type.

// normalize checks that a node fits the type that it will fill. It also rewrites keys and numbers, so that the library
// reads them by our rules.
func normalize(node *yaml.Node, want reflect.Type) error {
	for want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	kind := want.Kind()
	switch {
	case node.Kind == yaml.ScalarNode && node.Tag == "!!null":
		return nil
	case node.Tag != "!!null" && reflect.PointerTo(want).Implements(reflect.TypeFor[yaml.Unmarshaler]()):
		return nil
	case node.Kind == yaml.MappingNode && (kind == reflect.Struct || kind == reflect.Map):
		return normalizeMapping(node, want)
	case node.Kind == yaml.SequenceNode && (kind == reflect.Slice || kind == reflect.Array):
		return normalizeEach(node.Content, want.Elem())
	case node.Kind == yaml.ScalarNode && normalizeScalar(node, want):
		return nil
	}
	return NodeErrorf(node, "expected %s, found %s", describeType(want), describeNode(node))
}

func normalizeEach(nodes []*yaml.Node, want reflect.Type) error {
	for _, node := range nodes {
		if err := normalize(node, want); err != nil {
			return err
		}
	}
	return nil
}

func normalizeMapping(node *yaml.Node, want reflect.Type) error {
	// The library finds repeated keys too, but it makes a message for every pair of them.
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		if err := normalizeEntry(key, pair[1], want); err != nil {
			return err
		}
		if line, repeated := lines[key.Value]; repeated {
			return NodeErrorf(key, "mapping key %.200q already defined at line %d", key.Value, line)
		}
		lines[key.Value] = key.Line
	}
	splitMapping(node)
	return nil
}

func normalizeEntry(key, value *yaml.Node, parent reflect.Type) error {
	switch {
	case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
		return normalizeEach(value.Content, parent)
	case key.Tag == "!!merge":
		return normalize(value, parent)
	case parent.Kind() == reflect.Map:
		return cmp.Or(normalize(key, parent.Key()), normalize(value, parent.Elem()))
	}
	keys := keysOf(parent)
	i := slices.Index(keys.names, strings.ToLower(key.Value))
	if i < 0 {
		return NodeErrorf(key, "unknown key %.200q; the keys here are %s", key.Value, strings.Join(keys.names, ", "))
	}
	key.Value = keys.names[i]
	return normalize(value, keys.types[i])
}

// normalizeScalar reports whether the scalar fits the type. Quotes are ignored, because templates often add them.
func normalizeScalar(node *yaml.Node, want reflect.Type) bool {
	value := reflect.New(want).Elem()
	unquoted := yaml.Node{Kind: yaml.ScalarNode, Value: node.Value, Line: node.Line}
	var err error
	switch {
	case want.Kind() == reflect.String:
		return true
	case value.CanFloat():
		var number float64
		number, err = ParseFloat(node.Value)
		unquoted.Value = floatWords.Replace(strconv.FormatFloat(number, 'e', -1, 64))
	case want == reflect.TypeFor[time.Duration]():
		var duration time.Duration
		duration, err = ParseDuration(node.Value)
		unquoted.Value = duration.String()
	case value.CanUint(), value.CanInt():
		var number int
		number, err = ParseInt(node.Value)
		unquoted.Value = strconv.Itoa(number)
	}
	if err != nil || unquoted.ShortTag() == "!!null" || unquoted.Decode(value.Addr().Interface()) != nil {
		return false
	}
	*node = unquoted
	return true
}

// floatWords turns Go's spelling of infinity and NaN into YAML's.
var floatWords = strings.NewReplacer("Inf", ".inf", "NaN", ".nan")

// structKeys are the keys of a struct, and the type of each.
type structKeys struct {
	names []string
	types []reflect.Type
}

// keysByType caches the results of keysOf, which is called for every key of a file.
var keysByType sync.Map

func keysOf(structure reflect.Type) structKeys {
	if known, ok := keysByType.Load(structure); ok {
		return known.(structKeys)
	}
	var keys structKeys
	for _, field := range reflect.VisibleFields(structure) { // includes those of an embedded, inline struct
		name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if field.IsExported() && !field.Anonymous && name != "-" {
			keys.names = append(keys.names, cmp.Or(name, strings.ToLower(field.Name)))
			keys.types = append(keys.types, field.Type)
		}
	}
	keysByType.Store(structure, keys)
	return keys
}

func describeType(t reflect.Type) string {
	zero := reflect.Zero(t)
	switch {
	case t == reflect.TypeFor[time.Duration]():
		return "a duration such as 90s or 2h"
	case t.Kind() == reflect.Struct:
		return "keys with values (" + strings.Join(keysOf(t).names, ", ") + ")"
	case t.Kind() == reflect.Map:
		return "names with values"
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return "a list such as [a, b]"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case zero.CanInt() || zero.CanUint():
		return fmt.Sprintf("a whole number that fits %s", t.Kind())
	case zero.CanFloat():
		return "a number"
	}
	return "text"
}

func describeNode(node *yaml.Node) string {
	switch node.Kind {
	case yaml.MappingNode:
		return "keys with values"
	case yaml.SequenceNode:
		return "a list"
	}
	return fmt.Sprintf("%.60s", strconv.Quote(node.Value))
}
