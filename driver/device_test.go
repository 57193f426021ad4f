package driver

import "testing"

func TestParseAddress(t *testing.T) {
	for text, want := range map[string]Address{
		"0000:1a:00.0": "0000:1a:00.0", " 1A:00.0 ": "0000:1a:00.0", "0:3:0.1": "0000:03:00.1",
		"10000:01:00.0": "10000:01:00.0", "192.0.2.1:3": "192.0.2.1:3", "Rack1-M2:0": "rack1-m2:0",
		"": "", "3": "", ":3": "", "host:": "", "host:x": "", "0000:100:00.0": "", "0000:1a:00.8": "",
		"0000:1a:00.0/../x": "", "1a:00.0x": "",
		"0000:1a:00": "", "1a:00": "", "1a:0": "", "0000:1a:10": "", "0000:10": "", "0000:1a:00:0": "", "0000.1a.00:00": "",
		"192.0.2:3": "", "two words:1": "", "2001:db8::7:2": "2001:db8::7:2",
	} {
		got, ok := ParseAddress(text)
		if ok != (want != "") || ok && got != want {
			t.Errorf("ParseAddress(%q) = %q, %t; want %q", text, got, ok, want)
		}
	}
}

func TestAddressesSortAsNumbers(t *testing.T) {
	if Address("ffff:01:00.0").Compare("10000:00:00.0") >= 0 {
		t.Error("a five-digit domain sorts before a four-digit one")
	}
}
