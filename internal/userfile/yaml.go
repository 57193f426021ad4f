package userfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ReadYAML fills in *into from a YAML file of at most limit bytes. An empty file changes nothing.
// Struct keys may be in any letter case. An unknown key is refused, and the error lists the valid keys. Numbers are
// read by ParseInt and ParseFloat, even if they are in quotes.
func ReadYAML[T any](path string, limit int64, into *T) error {
	text, err := Read(path, limit)
	if err != nil {
		return err
	}
	if err := checkValueCount(path, text); err != nil {
		return err
	}
	root, err := parseDocument(path, text)
	if err != nil || root == nil {
		return err
	}
	aliases := aliasExpander{sizeLimit: limit}
	if err := aliases.expand(root, 0); err != nil {
		return asFileError(path, err)
	}
	return asFileError(path, DecodeNode(root, into))
}

// parseDocument returns the root of the file's only document, or nil if the file is empty.
func parseDocument(path string, text []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var first, second yaml.Node
	err := decoder.Decode(&first)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	if err != nil {
		return nil, addSyntaxHint(asFileError(path, err), text)
	}
	err = decoder.Decode(&second)
	if err == nil && second.Content[0].Tag != "!!null" {
		return nil, Errorf(path, second.Line, "a second YAML document starts here; remove the --- to join them")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, asFileError(path, err)
	}
	return first.Content[0], nil
}

// DecodeNode applies ReadYAML's rules to one node, for a type's own UnmarshalYAML method.
func DecodeNode[T any](node *yaml.Node, into *T) error {
	if err := normalize(node, reflect.TypeFor[T]()); err != nil {
		return err
	}
	return node.Decode(into)
}

// NodeErrorf returns an error at a node's line, for an UnmarshalYAML method. ReadYAML adds the path.
func NodeErrorf(node *yaml.Node, format string, args ...any) error {
	return Errorf("", node.Line, format, args...)
}

// addSyntaxHint adds the likely cause to a syntax error. The library's message does not mention these common typing and
// pasting mistakes.
func addSyntaxHint(err error, text []byte) error {
	number := 0
	for line := range strings.Lines(string(text)) {
		number++
		code, _, _ := strings.Cut(line, "#")
		code = strings.TrimRight(code, " \t\r\n")
		switch {
		case strings.HasPrefix(strings.TrimLeft(code, " "), "\t"):
			return fmt.Errorf("%w; line %d is indented with a tab, and YAML takes only spaces", err, number)
		case strings.ContainsRune(code, '\u00a0'):
			return fmt.Errorf("%w; line %d has a no-break space, so type its spaces again", err, number)
		case strings.HasPrefix(code, "```"):
			return fmt.Errorf("%w; remove the Markdown fence on line %d", err, number)
		}
	}
	return err
}

// asFileError converts an error from the YAML library, or from an UnmarshalYAML method, to an *Error.
func asFileError(path string, err error) error {
	if err == nil {
		return nil
	}
	if own, ok := errors.AsType[*Error](err); ok {
		return &Error{Path: path, Line: own.Line, Err: own.Err}
	}
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	var line int
	if _, err := fmt.Sscanf(message, "line %d:", &line); err == nil {
		_, message, _ = strings.Cut(message, ": ")
	}
	return Errorf(path, line, "%s", message)
}
