package tile

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

const (
	// maxWidth limits a conversion's width and precision. It is the least that C requires.
	maxWidth = 4095
	// noPrecision is the precision of a conversion that does not give one.
	noPrecision = -1
)

// conversionSyntax matches the flags, width, precision, length and verb that follow a percent sign.
var conversionSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([-+ #0]*)(\*|\d*)(\.\*|\.\d*)?(hh|ll|[hljztL])?([diuoxXcspfFeEgGaA%])`)
})

// printf is C's. What it has printed before a fault stays printed.
func printf(w *worker) *exception {
	args := w.variadicArguments()
	rest := args.text(noLimit)
	var count uint32
	for args.fault == nil {
		literal, spec, found := strings.Cut(rest, "%")
		count += w.print(literal)
		if !found {
			w.r[0] = count
			break
		}
		c, exc := parseConversion(spec, args)
		if exc != nil {
			return exc
		}
		text := c.format(args)
		if args.fault == nil {
			count += w.print(text)
		}
		rest = spec[c.bytes:]
	}
	return args.fault
}

// A conversion is one item of a format, such as %-8.3f.
type conversion struct {
	flags     string
	width     int
	precision int
	length    string
	verb      byte
	bytes     int // that it takes in the format, after the percent sign
}

// parseConversion reads the conversion that spec starts with, and the arguments for its stars.
func parseConversion(spec string, args *arguments) (conversion, *exception) {
	parts := conversionSyntax().FindStringSubmatch(spec)
	if parts == nil || parts[4] != "" && strings.Contains("cs", parts[5]) {
		return conversion{}, raise(BadOperand, "the conversion at %.12q is not supported", "%"+spec)
	}
	number := func(text string) int64 {
		if text == "*" {
			return int64(int32(args.word()))
		}
		n, _ := strconv.ParseInt(text, 10, 32) // no digits give 0, and too many give the largest number
		return n
	}
	c := conversion{flags: parts[1], length: parts[4], verb: parts[5][0], bytes: len(parts[0])}
	width := number(parts[2])
	if width < 0 {
		c.flags += "-"
		width = -width
	}
	precision := int64(noPrecision)
	if parts[3] != "" {
		precision = max(number(parts[3][1:]), noPrecision)
	}
	if width > maxWidth || precision > maxWidth && c.verb != 's' {
		return c, raise(BadOperand, "the width or precision of %.24q is above %d", "%"+parts[0], maxWidth)
	}
	c.width = int(width)
	c.precision = int(precision)
	return c, nil
}

func (c conversion) has(flag string) bool { return strings.Contains(c.flags, flag) }

// format takes the conversion's argument and returns its text.
func (c conversion) format(args *arguments) string {
	switch c.verb {
	case '%':
		return "%"
	case 'c':
		return c.pad("", string([]byte{byte(args.word())}), false)
	case 's':
		if c.precision == noPrecision {
			c.precision = noLimit
		}
		return c.pad("", args.text(c.precision), false)
	case 'p':
		return c.pad("0x", strconv.FormatUint(uint64(args.word()), 16), false)
	case 'd', 'i', 'u', 'o', 'x', 'X':
		return c.formatInteger(args)
	}
	return c.formatDouble(double(args.long()))
}

func (c conversion) formatInteger(args *arguments) string {
	var value uint64
	bits := 32 // also for a long, a size_t and a ptrdiff_t
	switch c.length {
	case "hh":
		bits = 8
	case "h":
		bits = 16
	case "ll", "j", "L":
		bits = 64
	}
	if bits == 64 {
		value = args.long()
	} else {
		value = uint64(args.word()) & (1<<bits - 1)
	}

	prefix := ""
	verb := c.verb
	switch verb {
	case 'd', 'i':
		negative := value>>(bits-1) != 0
		if negative {
			value = -value & (1<<bits - 1)
		}
		prefix = c.sign(negative)
		verb = 'd'
	case 'u':
		verb = 'd'
	case 'x', 'X':
		if c.has("#") && value != 0 {
			prefix = "0" + string(verb)
		}
	}
	precision := c.precision
	if precision == noPrecision {
		precision = 1
	}
	digits := fmt.Sprintf("%.*"+string(verb), precision, value)
	if verb == 'o' && c.has("#") && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return c.pad(prefix, digits, c.precision == noPrecision)
}

func (c conversion) formatDouble(x float64) string {
	verb := strings.ToLower(string(c.verb))
	prefix := c.sign(math.Signbit(x) && !math.IsNaN(x))
	precision := c.precision
	if precision == noPrecision {
		precision = 6
	}
	var text string
	switch {
	case math.IsNaN(x):
		text = c.pad(prefix, "nan", false)
	case math.IsInf(x, 0):
		text = c.pad(prefix, "inf", false)
	case verb == "a":
		// Go writes at least two digits of the exponent, and C as few as it can.
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(math.Abs(x), 'x', c.precision, 64)[len("0x"):], "p")
		if c.has("#") && !strings.Contains(mantissa, ".") {
			mantissa += "."
		}
		text = c.pad(prefix+"0x", mantissa+"p"+exponent[:1]+strings.TrimPrefix(exponent[1:], "0"), true)
	case c.has("#"):
		text = c.pad(prefix, fmt.Sprintf("%#.*"+verb, precision, math.Abs(x)), true)
	default:
		text = c.pad(prefix, strconv.FormatFloat(math.Abs(x), verb[0], precision, 64), true)
	}
	if c.verb != verb[0] {
		return strings.ToUpper(text)
	}
	return text
}

func (c conversion) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case c.has("+"):
		return "+"
	case c.has(" "):
		return " "
	}
	return ""
}

// pad fills a conversion's width, which counts bytes. Zeros go between the prefix and the body.
func (c conversion) pad(prefix, body string, zerosAllowed bool) string {
	missing := max(c.width-len(prefix)-len(body), 0)
	switch {
	case c.has("-"):
		return prefix + body + strings.Repeat(" ", missing)
	case c.has("0") && zerosAllowed:
		return prefix + strings.Repeat("0", missing) + body
	}
	return strings.Repeat(" ", missing) + prefix + body
}
