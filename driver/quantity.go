package driver

// Quantity names one of the Sensors by its JSON key.
type Quantity string

const (
	DieCelsius         Quantity = "die_celsius"
	DieLimitCelsius    Quantity = "die_limit_celsius"
	BoardCelsius       Quantity = "board_celsius"
	Watts              Quantity = "ipu_watts"
	BoardWatts         Quantity = "board_watts"
	ClockHertz         Quantity = "clock_hertz"
	Utilization        Quantity = "utilization"
	SessionUtilization Quantity = "session_utilization"
)

// Quantities lists them all.
var Quantities = []Quantity{
	DieCelsius, DieLimitCelsius, BoardCelsius, Watts, BoardWatts, ClockHertz, Utilization, SessionUtilization,
}

// In returns the field that holds the quantity.
func (q Quantity) In(s *Sensors) **float64 {
	switch q {
	case DieCelsius:
		return &s.DieCelsius
	case DieLimitCelsius:
		return &s.DieLimitCelsius
	case BoardCelsius:
		return &s.BoardCelsius
	case Watts:
		return &s.Watts
	case BoardWatts:
		return &s.BoardWatts
	case ClockHertz:
		return &s.ClockHertz
	case Utilization:
		return &s.Utilization
	case SessionUtilization:
		return &s.SessionUtilization
	}
	panic("unknown quantity " + q)
}

// Possible reports whether a working sensor could give the value. The bounds are far beyond any published value:
// they are there to catch a register of all ones in any unit.
func (q Quantity) Possible(value float64) bool {
	switch q {
	case DieCelsius, BoardCelsius:
		return value >= -40 && value <= 200
	case DieLimitCelsius:
		return value > 0 && value <= 200 // drivers write 0 for a limit that is not set
	case Watts, BoardWatts:
		return value >= 0 && value <= 3000
	case ClockHertz:
		return value >= 1e6 && value <= 4e9
	}
	return value >= 0 && value <= 1
}
