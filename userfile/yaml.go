package userfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ReadYAML fills in *into from a YAML file of at most limit bytes. An empty file changes nothing.
// The keys of a struct may be in any letter case; one that it lacks is refused, naming those that it has.
func ReadYAML[T any](path string, limit int64, into *T) error {
	text, err := Read(path, limit)
	if err != nil {
		return err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var document, next yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return explainSyntax(path, text, err)
	}
	if err := decoder.Decode(&next); err == nil && next.Content[0].Tag != "!!null" {
		return Errorf(path, next.Line, "a second YAML document starts here; remove the --- to join them")
	} else if err != nil && !errors.Is(err, io.EOF) {
		return locate(path, err)
	}
	return locate(path, DecodeNode(document.Content[0], into))
}

// DecodeNode applies ReadYAML's rules to one node, for a type's own UnmarshalYAML method.
func DecodeNode[T any](node *yaml.Node, into *T) error {
	if err := (checker{}).check(node, reflect.TypeFor[T]()); err != nil {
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
	for i, line := range strings.Split(string(text), "\n") {
		code, _, _ := strings.Cut(line, "#")
		switch code = strings.TrimRight(code, " \t\r"); {
		case strings.HasPrefix(strings.TrimLeft(code, " "), "\t"):
			return fmt.Errorf("%w; line %d is indented with a tab, and YAML takes only spaces", locate(path, err), i+1)
		case strings.ContainsRune(code, '\u00a0'):
			return fmt.Errorf("%w; line %d has a no-break space, so type its spaces again", locate(path, err), i+1)
		case strings.HasPrefix(code, "```"):
			return fmt.Errorf("%w; remove the Markdown fence on line %d", locate(path, err), i+1)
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

// checker compares a document with the type that it will fill, to say what is wrong in the user's words
// rather than Go's. It remembers aliases, so that it visits each anchor once.
type checker map[visit]bool

type visit struct {
	node *yaml.Node
	want reflect.Type
}

func (c checker) check(node *yaml.Node, want reflect.Type) error {
	if node.Kind == yaml.AliasNode {
		if c[visit{node.Alias, want}] {
			return nil
		}
		c[visit{node.Alias, want}] = true
		node = node.Alias
	}
	for want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	if node.Tag == "!!null" || want == reflect.TypeFor[yaml.Node]() ||
		reflect.PointerTo(want).Implements(reflect.TypeFor[yaml.Unmarshaler]()) {
		return nil
	}
	switch kind := want.Kind(); {
	case node.Kind == yaml.MappingNode && (kind == reflect.Struct || kind == reflect.Map):
		return c.checkMapping(node, want)
	case node.Kind == yaml.SequenceNode && (kind == reflect.Slice || kind == reflect.Array):
		return c.checkEach(node.Content, want.Elem())
	case node.Kind == yaml.ScalarNode && fits(node, want):
		return nil
	case node.Kind == yaml.ScalarNode:
		// A number in quotes, as templates write them, is still that number.
		bare := yaml.Node{Kind: yaml.ScalarNode, Value: node.Value, Line: node.Line}
		if bare.Tag = bare.ShortTag(); bare.Tag != "!!null" && fits(&bare, want) {
			*node = bare
			return nil
		}
	}
	return NodeErrorf(node, "expected %s, found %s", describeType(want), describeNode(node))
}

func (c checker) checkEach(nodes []*yaml.Node, want reflect.Type) error {
	for _, node := range nodes {
		if err := c.check(node, want); err != nil {
			return err
		}
	}
	return nil
}

func (c checker) checkMapping(node *yaml.Node, want reflect.Type) error {
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		var err error
		switch {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			err = c.checkEach(value.Content, want)
		case key.Tag == "!!merge":
			err = c.check(value, want)
		case want.Kind() == reflect.Map:
			err = c.check(value, want.Elem())
		default:
			names, types := keysOf(want)
			i := slices.Index(names, strings.ToLower(key.Value))
			if i < 0 {
				return NodeErrorf(key, "unknown key %q; the keys here are %s", key.Value, strings.Join(names, ", "))
			}
			key.Value = names[i]
			err = c.check(value, types[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// fits refuses, beyond what the library does, a fraction that it would cut down to a whole number.
func fits(scalar *yaml.Node, want reflect.Type) bool {
	value := reflect.New(want)
	if scalar.Decode(value.Interface()) != nil {
		return false
	}
	var exact float64
	whole := value.Elem().CanInt() || value.Elem().CanUint()
	return !whole || scalar.Tag != "!!float" || scalar.Decode(&exact) == nil && exact == float64(int64(exact))
}

func keysOf(structure reflect.Type) (names []string, types []reflect.Type) {
	for field := range structure.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		switch {
		case options == "inline":
			innerNames, innerTypes := keysOf(field.Type)
			names, types = append(names, innerNames...), append(types, innerTypes...)
		case field.IsExported() && name != "-":
			if name == "" {
				name = strings.ToLower(field.Name)
			}
			names, types = append(names, name), append(types, field.Type)
		}
	}
	return names, types
}

func describeType(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case t.String() == "time.Duration":
		return "a duration such as 90s or 2h"
	case t.Kind() == reflect.Struct:
		names, _ := keysOf(t)
		return "keys with values (" + strings.Join(names, ", ") + ")"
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
