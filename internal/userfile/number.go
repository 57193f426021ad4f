package userfile

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// ParseFloat reads a number as all our YAML files and flags write it. Digits are decimal, with or without leading
// zeros, unless they follow 0x, 0o or 0b. Underscores may group them. Infinity is inf or .inf, and NaN is nan or .nan.
func ParseFloat(text string) (float64, error) {
	plain, base := normalizeNumber(text)
	if base != 10 {
		whole, err := strconv.ParseInt(plain, base, 64)
		if err == nil {
			return float64(whole), nil
		}
	}
	number, err := strconv.ParseFloat(plain, 64)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a number such as 10, -2.5 or 0xff", text)
	}
	return number, nil
}

// ParseInt is ParseFloat for a whole number, which may also be written as 10.0 or 1e6.
func ParseInt(text string) (int, error) {
	plain, base := normalizeNumber(text)
	whole, err := strconv.ParseInt(plain, base, 0)
	if err == nil {
		return int(whole), nil
	}
	number, err := ParseFloat(text)
	if err != nil || number != math.Trunc(number) {
		return 0, fmt.Errorf("%.40q is not a whole number such as 10 or 0xff", text)
	}
	if math.Abs(number) >= math.MaxInt {
		return 0, fmt.Errorf("%.40q is out of range; a whole number has at most %d bits", text, strconv.IntSize)
	}
	return int(number), nil
}

// normalizeNumber returns a number as strconv reads it, and the base to pass. The base is 0 only for a number with
// a prefix, because at base 0 strconv takes 010 for octal.
func normalizeNumber(text string) (plain string, base int) {
	plain = strings.ToLower(strings.TrimSpace(text))
	unsigned := strings.TrimLeft(plain, "+-")
	switch {
	case unsigned == ".inf" || unsigned == ".nan":
		return strings.Replace(plain, ".", "", 1), 10
	case strings.HasPrefix(unsigned, "0x"), strings.HasPrefix(unsigned, "0o"), strings.HasPrefix(unsigned, "0b"):
		return strings.ReplaceAll(plain, "_", ""), 0
	case strings.HasPrefix(plain, "_"):
		return plain, 10
	}
	return strings.ReplaceAll(plain, "_", ""), 10
}
