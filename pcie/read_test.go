package pcie

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/gctools/driver"
	"example.com/gctools/test/hosttree"
)

func newHost(t *testing.T, options hosttree.Options) (*hosttree.Host, *Backend) {
	t.Helper()
	host := hosttree.Write(t.TempDir(), options)
	backend := New(Options{Root: host.Root})
	t.Cleanup(func() { backend.Close() })
	return host, backend
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func is[T comparable](pointer *T, want T) bool { return pointer != nil && *pointer == want }

func TestListFindsCardsByVendor(t *testing.T) {
	host, backend := newHost(t, hosttree.Options{IPUs: 3, Others: 5})
	host.IPUs[0].Set("device", "0x0001")
	host.IPUs[1].Set("numa_node", "-1")
	host.IPUs[1].Set("file_name", "who knows")
	host.IPUs[2].Bind("")
	devices := must(backend.List(t.Context()))
	if len(devices) != 3 {
		t.Fatalf("listed %d devices", len(devices))
	}
	if d := devices[0]; d.Board != "C2" || d.Arch != "ipu1" || d.Node != "/dev/ipu2" || d.Slot != "1" || !is(d.NUMANode, 0) {
		t.Errorf("a C2 is %+v", d)
	}
	if d := devices[1]; d.Board != "" || d.PCIDevice != "0x7e57" || d.Node != "" || d.NUMANode != nil {
		t.Errorf("an unknown model with no node is %+v", d)
	}
	if !must(backend.Read(t.Context(), devices[2].Address)).NoDriver {
		t.Error("an unbound card has a driver")
	}
}

func TestNodeNames(t *testing.T) {
	for text, want := range map[string]string{
		"3": "/dev/ipu3", "ipu12": "/dev/ipu12", "/dev/ipu0": "/dev/ipu0", "": "", "-1": "", "ipu3_ex": "", "../sda": "",
	} {
		if got := nodeNamedBy(text); got != want {
			t.Errorf("nodeNamedBy(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestBestLinkIsWhatBothEndsCanDo(t *testing.T) {
	host, backend := newHost(t, hosttree.Options{IPUs: 2})
	host.IPUs[0].Set("../max_link_speed", "8 GT/s")
	host.IPUs[0].Set("../max_link_width", "16")
	host.IPUs[1].Set("../max_link_speed", "Unknown speed")
	if link := must(backend.Read(t.Context(), host.IPUs[0].Address)).Link; !is(link.BestLinkSpeed, 8) || !is(link.BestLinkWidth, 8) {
		t.Errorf("in a slower, wider slot: %+v", link)
	}
	if link := must(backend.Read(t.Context(), host.IPUs[1].Address)).Link; link.BestLinkSpeed != nil {
		t.Errorf("the best speed is %v though the port's is unknown", *link.BestLinkSpeed)
	}
}

func TestErrorsIncludeTheUpstreamPort(t *testing.T) {
	host, backend := newHost(t, hosttree.Options{IPUs: 1})
	ipu := host.IPUs[0]
	ipu.Set("aer_dev_correctable", "Receiver Error 9\nBad TLP 9\nTOTAL_ERR_COR 5")
	ipu.Set("../aer_dev_correctable", "TOTAL_ERR_COR 2")
	ipu.Set("aer_dev_fatal", "nonsense")
	ipu.Set("../aer_dev_fatal", "TOTAL_ERR_FATAL -1")
	counts := must(backend.Read(t.Context(), ipu.Address)).PCIeErrors
	if !is(counts.Correctable, 7) || !is(counts.NonFatal, 0) || counts.Fatal != nil {
		t.Errorf("got %+v", counts)
	}
}

func TestSensorsThatReadNothingAreMissing(t *testing.T) {
	host, backend := newHost(t, hosttree.Options{IPUs: 1, Hwmon: true})
	ipu := host.IPUs[0]
	for _, content := range []string{"4294967295", "65535", "-1", "2147483647", "", "warm", "1e3", "\xff\x1b"} {
		ipu.Set(ipu.Sensor("temp1_input"), content)
		reading := must(backend.Read(t.Context(), ipu.Address))
		if reading.DieCelsius != nil || reading.Missing[driver.DieCelsius] == "" || !is(reading.BoardWatts, hosttree.BoardWatts) {
			t.Errorf("%q reads as %+v", content, reading)
		}
	}
}

func TestSensorLabels(t *testing.T) {
	host, backend := newHost(t, hosttree.Options{IPUs: 1, Hwmon: true})
	ipu := host.IPUs[0]
	for name, content := range map[string]string{
		"temp3_label": "DIE", "temp3_input": "71000", // the hotter of two alike
		"temp4_label": "regulator", "temp4_input": "99000",
		"temp5_label": "die", "temp5_input": "900000", // impossible, so no reason to drop the others
		"power2_label": "ipu", "power2_average": "80000000",
	} {
		ipu.Set(ipu.Sensor(name), content)
	}
	s := must(backend.Read(t.Context(), ipu.Address)).Sensors
	if !is(s.DieCelsius, 71) || !is(s.BoardCelsius, hosttree.BoardCelsius) || !is(s.Watts, 80) ||
		!is(s.DieLimitCelsius, hosttree.LimitCelsius) || !is(s.ClockHertz, hosttree.ClockHertz) {
		t.Errorf("got %+v", s)
	}
}

func TestOpenFilesFollowTheDevice(t *testing.T) {
	host, backend := newHost(t, hosttree.Options{IPUs: 1, Hwmon: true})
	ipu := host.IPUs[0]
	read := func() (driver.Reading, error) {
		for range 2 { // until the files are kept open
			_, _ = backend.Read(t.Context(), ipu.Address)
		}
		return backend.Read(t.Context(), ipu.Address)
	}
	must(read())
	ipu.Set(ipu.Sensor("temp1_input"), "55000")
	if reading := must(backend.Read(t.Context(), ipu.Address)); !is(reading.DieCelsius, 55) {
		t.Errorf("a replaced file reads %v", *reading.DieCelsius)
	}
	ipu.Bind("")
	if reading := must(read()); !reading.NoDriver || reading.DieCelsius != nil {
		t.Errorf("with the driver unloaded: %+v", reading)
	}
	ipu.Remove()
	if _, err := read(); !errors.Is(err, driver.ErrLost) {
		t.Errorf("off the bus: %v", err)
	}
	ipu.Insert()
	if reading := must(backend.Read(t.Context(), ipu.Address)); reading.NoDriver || !is(reading.DieCelsius, hosttree.DieCelsius) {
		t.Errorf("back on the bus: %+v", reading)
	}
}

func TestCardMapping(t *testing.T) {
	path := filepath.Join(t.TempDir(), "map.json")
	for content, want := range map[string]string{
		"\ufeff{\"IPU_card_mapping\": [\"0000:8C:00.0\",\r\n \"8a:00.0\"]}\r\n": "0000:8c:00.0 0000:8a:00.0 ",
		"{\"ipu_card_mapping\": [\n\"0000:8c:00.0\",\n]}":                       "map.json:3: invalid character",
		`{"ipu_card_maping": ["8c:00.0"]}`:                                      `unknown key "ipu_card_maping"`,
		`{"ipu_card_mapping": ["8c:00.0"], "note": 1}`:                          "0000:8c:00.0 ",
		`{"ipu_card_mapping": ["8c:00"]}`:                                       `"8c:00" is not a PCI address`,
		`{"ipu_card_mapping": ["8c:00.0", "0000:8c:00.0"]}`:                     "0000:8c:00.0 is listed twice",
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, env := range []map[string]string{{"GCDA_CONFIG_FILE": path}, {"GCDA_OPTIONS": `{"configFile": "` + path + `"}`}} {
			order, err := CardMapping(func(name string) string { return env[name] })
			got := ""
			for _, address := range order {
				got += string(address) + " "
			}
			if err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, want) {
				t.Errorf("%q: got %q, want %q", content, got, want)
			}
		}
	}
}

func TestStatusPeriodDelaysNeitherSensorsNorALoss(t *testing.T) {
	host := hosttree.Write(t.TempDir(), hosttree.Options{Simple: true, IPUs: 1, Hwmon: true})
	backend := New(Options{Root: host.Root, StatusPeriod: time.Hour})
	defer backend.Close()
	ipu := host.IPUs[0]
	address := must(backend.List(t.Context()))[0].Address
	first := must(backend.Read(t.Context(), address))

	ipu.Set("current_link_width", "1")
	ipu.Set(ipu.Sensor("temp1_input"), "77000")
	second := must(backend.Read(t.Context(), address))
	if !is(second.DieCelsius, 77) || !is(second.LinkWidth, *first.LinkWidth) {
		t.Errorf("the second reading has %v °C and a link of x%d", *second.DieCelsius, *second.LinkWidth)
	}
	ipu.Silence()
	if _, err := backend.Read(t.Context(), address); !errors.Is(err, driver.ErrLost) {
		t.Errorf("a silent card gives %v", err)
	}
}
