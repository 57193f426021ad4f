package metrics

import dto "github.com/prometheus/client_model/go"

// A metric is an index into the catalog.
type metric int

type description struct {
	name, help string
	kind       dto.MetricType
}

// catalog describes every metric, in the order in which they are served. docs/metrics.md is tested against it.
var catalog []description

// Metrics of each device.
var (
	up             = gauge("ipu_up", "Whether the IPU answers and has a driver.")
	info           = gauge("ipu_info", "The IPU's model, card, serial number and versions.")
	health         = gauge("ipu_health", "Whether the IPU is in this health state.")
	finding        = gauge("ipu_finding", "A problem with the IPU, or with the host if there is no address label.")
	recentFailures = gauge("ipu_recent_failures", "Failures of the IPU that count towards a drain.")
	sampleAge      = gauge("ipu_sample_age_seconds", "Age of the oldest of the IPU's readings.")
	dieCelsius     = gauge("ipu_die_temperature_celsius", "Temperature of the die.")
	dieLimit       = gauge("ipu_die_temperature_limit_celsius", "Highest die temperature that the IPU allows.")
	clock          = gauge("ipu_clock_hertz", "Clock frequency of the tiles.")
	utilization    = gauge("ipu_utilization_ratio", "Fraction of the time in which the IPU was executing.")
	power          = gauge("ipu_power_watts", "Power drawn by the IPU alone.")
	attached       = gauge("ipu_attached", "Whether the IPU is in use.")
	attachedSince  = gauge("ipu_attached_since_timestamp_seconds", "When the IPU's first holder attached, if that was seen.")
	holderInfo     = gauge("ipu_holder_info", "Who is using the IPU.")
	holderHidden   = gauge("ipu_holder_hidden", "The IPU is in use, and who is using it is left out because of hidepid.")
	allocated      = gauge("ipu_allocated", "Whether a scheduler has given the IPU to a job.")
	unopened       = gauge("ipu_allocated_unopened", "Whether the allocated IPU is usable, and no process has it open.")
	allocationAge  = gauge("ipu_allocation_age_seconds", "Time since the IPU was given to its job.")
	allocationInfo = gauge("ipu_allocation_info", "Who has been given the IPU.")
	linkLanes      = gauge("ipu_pcie_link_lanes", "Width of the PCIe link.")
	pcieErrors     = counter("ipu_pcie_errors_total", "PCIe errors at the IPU and its upstream port.")
	resets         = counter("ipu_resets_total", "Resets of the IPU by gc-reset, from the host's reset log.")
)

// Values of the SDK whose meaning is not published. They keep its names.
var (
	linkErrors     = counter("ipu_link_errors_total", "The SDK's link correctable error count.")
	hostLinkErrors = counter("ipu_host_link_errors_total", "The SDK's host link correctable error count.")

	sizes = []struct {
		attribute string
		metric    metric
	}{
		{"hexoatt active size (bytes)", gauge("ipu_hexoatt_active_size_bytes", "The SDK's hexoatt active size.")},
		{"hexoatt total size (bytes)", gauge("ipu_hexoatt_total_size_bytes", "The SDK's hexoatt total size.")},
		{"hexopt active size (bytes)", gauge("ipu_hexopt_active_size_bytes", "The SDK's hexopt active size.")},
		{"hexopt total size (bytes)", gauge("ipu_hexopt_total_size_bytes", "The SDK's hexopt total size.")},
	}
)

// Metrics of each card.
var (
	boardCelsius  = gauge("ipu_board_temperature_celsius", "Temperature of the board.")
	boardPower    = gauge("ipu_board_power_watts", "Power drawn by the board.")
	boardEnergy   = counter("ipu_board_energy_joules_total", "Energy used by the board while its power was known.")
	boardMeasured = counter("ipu_board_measured_seconds_total", "Time for which the board's power was known.")
)

// Metrics of the host, and of the exporter itself.
var (
	hostInfo        = gauge("ipu_host_info", "The host's name, and whether it is real (pcie) or simulated (sim).")
	devicesExpected = gauge("ipu_devices_expected", "How many IPUs the host should have.")
	buildInfo       = gauge("gc_exporter_build_info", "The version of gc-exporter.")
	startTime       = gauge("gc_exporter_start_timestamp_seconds", "When gc-exporter started.")
	sampleTime      = gauge("gc_exporter_sample_timestamp_seconds", "When the host was last sampled.")
	sdkPeriod       = gauge("gc_exporter_sdk_period_seconds", "Time between calls of the SDK, which is longer if they are costly.")
	sourceUp        = gauge("gc_exporter_source_up", "Whether the source answered when it was last asked.")
	sourceFailures  = counter("gc_exporter_source_failures_total", "Number of times that the source did not answer.")
)

func gauge(name, help string) metric   { return describe(name, help, dto.MetricType_GAUGE) }
func counter(name, help string) metric { return describe(name, help, dto.MetricType_COUNTER) }

func describe(name, help string, kind dto.MetricType) metric {
	catalog = append(catalog, description{name, help, kind})
	return metric(len(catalog) - 1)
}
