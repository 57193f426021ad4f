package ipuchip

// MaxOutputBytes is how much the workers of one tile may print in one run of a compute set.
const MaxOutputBytes = 64 << 10

// Output is what a tile printed with printf, puts and putchar. It may hold any bytes.
type Output struct {
	Workers [Contexts][]byte
	Cut     bool // the workers printed more than MaxOutputBytes, and the rest is lost

	bytes int
}

// Add appends to a worker's text, as far as there is room.
func (o *Output) Add(worker int, text string) {
	if room := MaxOutputBytes - o.bytes; len(text) > room {
		text = text[:room]
		o.Cut = true
	}
	o.Workers[worker] = append(o.Workers[worker], text...)
	o.bytes += len(text)
}
