package userfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"
)

// ReadYAML fills in *into from a YAML file of at most limit bytes. An empty file changes nothing.
// The keys of a struct may be in any letter case; one that it lacks is refused, naming those that it has.
// Numbers are read by ParseInt and ParseFloat, also in quotes.
func ReadYAML[T any](path string, limit int64, into *T) error {
	text, err := Read(path, limit)
	if err != nil {
		return err
	}
	if err := checkMarks(path, text); err != nil {
		return err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var document, next yaml.Node
	err = decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err != nil {
		return explainSyntax(path, text, err)
	}
	err = decoder.Decode(&next)
	if err == nil && next.Content[0].Tag != "!!null" {
		return Errorf(path, next.Line, "a second YAML document starts here; remove the --- to join them")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return locate(path, err)
	}
	aliases := expander{sizeLimit: limit}
	if err := aliases.expand(document.Content[0], 0); err != nil {
		return locate(path, err)
	}
	return locate(path, DecodeNode(document.Content[0], into))
}

// DecodeNode applies ReadYAML's rules to one node, for a type's own UnmarshalYAML method.
func DecodeNode[T any](node *yaml.Node, into *T) error {
	if err := conform(node, reflect.TypeFor[T]()); err != nil {
		return err
	}
	return node.Decode(into)
}

// NodeErrorf reports a fault at a node from an UnmarshalYAML method; ReadYAML adds the path.
func NodeErrorf(node *yaml.Node, format string, args ...any) error {
	return Errorf("", node.Line, format, args...)
}

// explainSyntax names the usual causes of a syntax error that come with typing or pasting, and that the
// library's message hides.
func explainSyntax(path string, text []byte, err error) error {
	number := 0
	for line := range strings.Lines(string(text)) {
		number++
		code, _, _ := strings.Cut(line, "#")
		code = strings.TrimRight(code, " \t\r\n")
		switch {
		case strings.HasPrefix(strings.TrimLeft(code, " "), "\t"):
			return fmt.Errorf("%w; line %d is indented with a tab, and YAML takes only spaces", locate(path, err), number)
		case strings.ContainsRune(code, '\u00a0'):
			return fmt.Errorf("%w; line %d has a no-break space, so type its spaces again", locate(path, err), number)
		case strings.HasPrefix(code, "```"):
			return fmt.Errorf("%w; remove the Markdown fence on line %d", locate(path, err), number)
		}
	}
	return locate(path, err)
}

// locate gives every error of the YAML library, and of our own methods, the form of an *Error.
func locate(path string, err error) error {
	if err == nil {
		return nil
	}
	if own, ok := errors.AsType[*Error](err); ok {
		return &Error{Path: path, Line: own.Line, Err: own.Err}
	}
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
		message = mismatch.Errors[0]
	}
	var line int
	if _, err := fmt.Sscanf(message, "line %d:", &line); err == nil {
		_, message, _ = strings.Cut(message, ": ")
	}
	return Errorf(path, line, "%s", message)
}

// conform compares a node with the type that it will fill, to say what is wrong in the user's words rather than
// Go's. It rewrites keys and numbers into the form that the library reads as we do.
func conform(node *yaml.Node, want reflect.Type) error {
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
		return conformMapping(node, want)
	case node.Kind == yaml.SequenceNode && (kind == reflect.Slice || kind == reflect.Array):
		return conformEach(node.Content, want.Elem())
	case node.Kind == yaml.ScalarNode && conformScalar(node, want):
		return nil
	}
	return NodeErrorf(node, "expected %s, found %s", describeType(want), describeNode(node))
}

func conformEach(nodes []*yaml.Node, want reflect.Type) error {
	for _, node := range nodes {
		if err := conform(node, want); err != nil {
			return err
		}
	}
	return nil
}

func conformMapping(node *yaml.Node, want reflect.Type) error {
	// The library finds repeated keys too, but it makes a message for every pair of them.
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		if err := conformEntry(key, pair[1], want); err != nil {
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

func conformEntry(key, value *yaml.Node, parent reflect.Type) error {
	switch {
	case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
		return conformEach(value.Content, parent)
	case key.Tag == "!!merge":
		return conform(value, parent)
	case parent.Kind() == reflect.Map:
		return cmp.Or(conform(key, parent.Key()), conform(value, parent.Elem()))
	}
	keys := keysOf(parent)
	i := slices.Index(keys.names, strings.ToLower(key.Value))
	if i < 0 {
		return NodeErrorf(key, "unknown key %.200q; the keys here are %s", key.Value, strings.Join(keys.names, ", "))
	}
	key.Value = keys.names[i]
	return conform(value, keys.types[i])
}

// conformScalar reports whether the scalar fits the type. Quotes make no difference, since templates add them.
func conformScalar(node *yaml.Node, want reflect.Type) bool {
	value := reflect.New(want).Elem()
	bare := yaml.Node{Kind: yaml.ScalarNode, Value: node.Value, Line: node.Line}
	var err error
	switch {
	case want.Kind() == reflect.String:
		return true
	case value.CanFloat():
		var number float64
		number, err = ParseFloat(node.Value)
		bare.Value = floatWords.Replace(strconv.FormatFloat(number, 'e', -1, 64))
	case value.CanUint(), value.CanInt() && want != reflect.TypeFor[time.Duration]():
		var number int
		number, err = ParseInt(node.Value)
		bare.Value = strconv.Itoa(number)
	}
	if err != nil || bare.ShortTag() == "!!null" || bare.Decode(value.Addr().Interface()) != nil {
		return false
	}
	*node = bare
	return true
}

var floatWords = strings.NewReplacer("Inf", ".inf", "NaN", ".nan")

// structKeys are the keys of a struct, and the type of each.
type structKeys struct {
	names []string
	types []reflect.Type
}

var keysByType sync.Map

func keysOf(structure reflect.Type) structKeys {
	if known, ok := keysByType.Load(structure); ok {
		return known.(structKeys)
	}
	var keys structKeys
	for field := range structure.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		switch {
		case options == "inline":
			inner := keysOf(field.Type)
			keys.names = append(keys.names, inner.names...)
			keys.types = append(keys.types, inner.types...)
		case field.IsExported() && name != "-":
			keys.names = append(keys.names, cmp.Or(name, strings.ToLower(field.Name)))
			keys.types = append(keys.types, field.Type)
		}
	}
	keysByType.Store(structure, keys)
	return keys
}

func describeType(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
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
