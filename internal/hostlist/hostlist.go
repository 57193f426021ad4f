// Package hostlist reads Slurm's lists of names and numbers, such as ipu-[01-08],login.
package hostlist

import (
	"fmt"
	"strconv"
	"strings"
)

// maxNames is the most names that a list may stand for. It is also Slurm's limit for one range.
const maxNames = 1 << 16

// maxLength limits a name that has ranges, which is copied for each number.
const maxLength = 1024

// Expand returns the names in one of Slurm's lists of hosts or files, such as "ipu-[07-09,12],login".
func Expand(list string) ([]string, error) {
	var names []string
	for _, item := range SplitOutside(list, '[', ']') {
		more, err := expandItem(item)
		if err != nil {
			return nil, fmt.Errorf("the list %.200q: %w", list, err)
		}
		names = append(names, more...)
		if len(names) > maxNames {
			return nil, fmt.Errorf("the list %.200q: %w", list, errTooManyNames)
		}
	}
	return names, nil
}

var errTooManyNames = fmt.Errorf("it stands for more than %d names", maxNames)

// expandItem expands one name, which may have several pairs of brackets.
func expandItem(item string) ([]string, error) {
	prefix, rest, hasBrackets := strings.Cut(item, "[")
	if !hasBrackets {
		return []string{item}, nil
	}
	ranges, rest, closed := strings.Cut(rest, "]")
	if !closed {
		return nil, fmt.Errorf("%q has no closing bracket", item)
	}
	if len(prefix)+len(rest) > maxLength {
		return nil, fmt.Errorf("a name is longer than %d bytes", maxLength)
	}
	numbers, err := expandRanges(ranges)
	if err != nil {
		return nil, err
	}
	endings, err := expandItem(rest)
	if err != nil {
		return nil, err
	}
	if len(numbers)*len(endings) > maxNames {
		return nil, errTooManyNames
	}
	var names []string
	for _, number := range numbers {
		for _, ending := range endings {
			names = append(names, prefix+number+ending)
		}
	}
	return names, nil
}

// expandRanges returns the numbers in a list such as "07-09,12", with their leading zeros.
func expandRanges(ranges string) ([]string, error) {
	var numbers []string
	for item := range strings.SplitSeq(ranges, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.ParseUint(from, 10, 31)
		last, lastErr := strconv.ParseUint(to, 10, 31)
		if firstErr != nil || lastErr != nil || last < first || len(from) > maxLength {
			return nil, fmt.Errorf("%q is not a number or a range such as 0-7", item)
		}
		if len(numbers)+int(last-first) >= maxNames {
			return nil, errTooManyNames
		}
		for number := first; number <= last; number++ {
			numbers = append(numbers, fmt.Sprintf("%0*d", len(from), number))
		}
	}
	return numbers, nil
}

// Numbers reads a list of indices or CPUs, such as 0-3,8.
func Numbers(ranges string) ([]int, error) {
	texts, err := expandRanges(ranges)
	numbers := make([]int, len(texts))
	for i, text := range texts {
		numbers[i], _ = strconv.Atoi(text) // expandRanges has just formatted it.
	}
	return numbers, err
}

// SplitOutside splits a list at the commas that are not between opening and closing. It drops empty items.
func SplitOutside(list string, opening, closing rune) []string {
	var items []string
	start := 0
	inside := false
	for i, r := range list + "," {
		switch {
		case r == opening || r == closing:
			inside = r == opening
		case r == ',' && (!inside || i == len(list)):
			if i > start {
				items = append(items, list[start:i])
			}
			start = i + 1
		}
	}
	return items
}
