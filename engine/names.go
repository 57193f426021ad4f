package engine

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// checkName accepts only names that are safe to print, so later code does not have to escape them.
func checkName(name string) error {
	switch {
	case name == "":
		return errors.New("the name is empty")
	case len(name) > maxNameBytes:
		return fmt.Errorf("the name %.40q... is longer than %d bytes", name, maxNameBytes)
	}
	return checkPath(name)
}

// checkPath is checkName for the name of a file, which may be longer.
func checkPath(name string) error {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return fmt.Errorf("the name %.200q has a character that cannot be printed", name)
	}
	return nil
}

// lookUp returns the item with that name. Its error lists the names that exist.
func lookUp[T any](items map[string]T, kind, name string) (T, error) {
	item, ok := items[name]
	if !ok {
		return item, fmt.Errorf("no %s is called %.200q; %s", kind, name, describeChoices(slices.Sorted(maps.Keys(items))))
	}
	return item, nil
}

func describeChoices(names []string) string {
	const most = 12
	switch {
	case len(names) == 0:
		return "there are none"
	case len(names) == 1:
		return "there is only " + names[0]
	case len(names) > most:
		return fmt.Sprintf("there are %s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return "there are " + strings.Join(names, ", ")
}

// byName visits a map in the order of its names, so that the same graph always gives the same executable.
func byName[T any](items map[string]T) iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for _, name := range slices.Sorted(maps.Keys(items)) {
			if !yield(name, items[name]) {
				return
			}
		}
	}
}

func countTrue(conditions ...bool) int {
	count := 0
	for _, condition := range conditions {
		if condition {
			count++
		}
	}
	return count
}
