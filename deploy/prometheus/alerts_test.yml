# Most cases ask ALERTS for all that fires, so that they also show that nothing else does.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: each finding that lasts fires its own alert, which ends with it
    interval: 1m
    input_series:
      - {series: 'ipu_finding{instance="a", id="0", address="p0", code="lost"}', values: 1x20 stale}
      - {series: 'ipu_finding{instance="a", id="1", address="p1", code="unresponsive"}', values: 1x20 stale}
      - {series: 'ipu_finding{instance="a", id="2", address="p2", code="no-driver"}', values: 1x20 stale}
      - {series: 'ipu_finding{instance="a", id="3", address="p3", code="device-error"}', values: 1x20 stale}
      - {series: 'ipu_finding{instance="a", id="4", address="p4", code="link-degraded"}', values: 1x20 stale}
      - {series: 'ipu_finding{instance="a", id="5", address="p5", code="needs-parity-init"}', values: 1x20 stale}
      - {series: 'ipu_finding{instance="a", id="6", address="p6", code="hot"}', values: 1x20 stale}
      - {series: 'ipu_finding{instance="a", id="7", address="p7", code="pcie-errors"}', values: 1x20 stale}
      - {series: 'ipu_finding{instance="a", id="8", address="p8", code="resetting"}', values: 1x20 stale}
      - {series: 'ipu_finding{instance="a", id="9", address="p9", code="sdk-lost"}', values: 1x20 stale}
      - {series: 'ipu_finding{instance="a", id="10", address="p10", code="pcie-fatal"}', values: 1x20 stale}
      - {series: 'ipu_finding{instance="a", id="11", address="p11", code="drained"}', values: 1x20 stale}
      - {series: 'ipu_finding{instance="a", code="repeated-failures"}', values: 1x20 stale}
      - {series: 'ipu_finding{instance="a", code="record-unreadable"}', values: 1x20 stale}
      - {series: 'ipu_up{instance="a", id="4", address="p4"}', values: 1x20 stale}
      - {series: 'ipu_finding{instance="a", code="missing-devices"}', values: 1x20 stale}
      - {series: 'ipu_finding{instance="a", code="sdk-unavailable"}', values: 1x20 stale}
    alert_rule_test:
      - alertname: IPUUnresponsive
        eval_time: 2m
        exp_alerts:
          - exp_labels: {instance: a, id: "1", address: p1, code: unresponsive, severity: critical}
            exp_annotations:
              summary: IPU 1 of a does not answer in time.
              remedy: Run gc-reset -d p1. If that fails, power-cycle the host.
    promql_expr_test:
      - expr: &firing count by (alertname, code, severity) (ALERTS{alertstate="firing"})
        eval_time: 0m
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="IPULost", code="lost", severity="critical"}', value: 1}
          - {labels: '{alertname="IPUUnresponsive", code="unresponsive", severity="critical"}', value: 1}
          - {labels: '{alertname="IPUNoDriver", code="no-driver", severity="critical"}', value: 1}
          - {labels: '{alertname="IPUDeviceError", code="device-error", severity="critical"}', value: 1}
          - {labels: '{alertname="IPULinkDegraded", code="link-degraded", severity="warning"}', value: 1}
          - {labels: '{alertname="IPUNeedsParityInit", code="needs-parity-init", severity="warning"}', value: 1}
          - {labels: '{alertname="IPUHot", code="hot", severity="warning"}', value: 1}
          - {labels: '{alertname="IPUPCIeErrors", code="pcie-errors", severity="warning"}', value: 1}
          - {labels: '{alertname="IPUResetStuck", code="resetting", severity="critical"}', value: 1}
          - {labels: '{alertname="IPUSDKLost", code="sdk-lost", severity="critical"}', value: 1}
          - {labels: '{alertname="IPUPCIeFatal", code="pcie-fatal", severity="warning"}', value: 1}
          - {labels: '{alertname="IPUDrained", code="drained", severity="warning"}', value: 1}
          - {labels: '{alertname="IPURepeatedFailures", code="repeated-failures", severity="critical"}', value: 1}
          - {labels: '{alertname="IPURecordUnreadable", code="record-unreadable", severity="warning"}', value: 1}
          - {labels: '{alertname="IPUsMissing", code="missing-devices", severity="critical"}', value: 1}
          - {labels: '{alertname="IPUSDKUnavailable", code="sdk-unavailable", severity="warning"}', value: 1}
      - {expr: *firing, eval_time: 32m}

  - name: a silent machine is one alert, however many IPUs and hosts it has, and hides no IPU of another machine
    interval: 1m
    input_series:
      - {series: 'ipu_finding{instance="a", code="machine-lost", machine="m1"}', values: 1x20}
      - {series: 'ipu_finding{instance="b", code="sdk-unavailable", machine="m1"}', values: 1x20}
      - {series: 'ipu_finding{instance="a", id="0", address="m1:3", partition="p", machine="m1", code="lost"}', values: 1x20}
      - {series: 'ipu_finding{instance="a", id="1", address="m1:2", partition="p", machine="m1", code="lost"}', values: 1x20}
      - {series: 'ipu_finding{instance="a", id="0", address="m2:3", partition="q", machine="m2", code="lost"}', values: 1x20}
    alert_rule_test:
      - alertname: IPULost
        eval_time: 2m
        exp_alerts:
          - exp_labels: {instance: a, id: "0", address: "m2:3", partition: q, machine: m2, code: lost, severity: critical}
            exp_annotations:
              summary: IPU 0 in partition q of a has disappeared from its IPU-POD.
              remedy: Check the machine m2 with vipu-admin list agents.
    promql_expr_test:
      - expr: count by (alertname, machine) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="IPUMachineLost", machine="m1"}', value: 1}
          - {labels: '{alertname="IPULost", machine="m2"}', value: 1}

  - name: a missing driver is one alert for its host, and hides no other host's failing SDK
    interval: 1m
    input_series:
      - {series: 'ipu_finding{instance="a", id="0", address="p0", code="no-driver"}', values: 1x20}
      - {series: 'ipu_finding{instance="a", id="1", address="p1", code="no-driver"}', values: 1x20}
      - {series: 'ipu_up{instance="a", id="0", address="p0"}', values: 0x20}
      - {series: 'ipu_finding{instance="a", code="sdk-unavailable"}', values: 1x20}
      - {series: 'ipu_finding{instance="b", code="sdk-unavailable"}', values: 1x20}
    alert_rule_test:
      - alertname: IPUNoDriver
        eval_time: 15m
        exp_alerts:
          - exp_labels: {instance: a, code: no-driver, severity: critical}
            exp_annotations:
              summary: The kernel driver is missing for 2 of the IPUs of a.
              remedy: Run sudo modprobe ipu_driver. If that is loaded already, see gc-info --health and dmesg.
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS)
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="IPUNoDriver", instance="a"}', value: 1}
          - {labels: '{alertname="IPUSDKUnavailable", instance="b"}', value: 1}

  - name: a reset pages nobody, for the error that it is curing or the link that it takes down
    interval: 1m
    input_series:
      - {series: 'ipu_finding{instance="a", address="p0", code="resetting"}', values: 1x10 stale}
      - {series: 'ipu_finding{instance="a", address="p0", code="device-error"}', values: 1x10 stale}
      - {series: 'ipu_finding{instance="a", address="p0", code="sdk-lost"}', values: 1x10 stale}
      - {series: 'ipu_finding{instance="a", address="p0", code="pcie-fatal"}', values: 1x10 stale}
      - {series: 'ipu_pcie_errors_total{instance="a", address="p0", severity="fatal"}', values: 0x9 1x40}
      - {series: 'ipu_resets_total{instance="a", address="p0", result="ok"}', values: 0x10 1x40}
      - {series: 'ipu_resets_total{instance="a", address="p0", result="failed"}', values: 3x50}
    promql_expr_test:
      - expr: &everFired count by (alertname, address) (last_over_time(ALERTS{alertstate="firing"}[1d]))
        eval_time: 50m

  - name: a drain is reported once its fault no longer is, and that of a short repair not at all
    interval: 1m
    input_series:
      - {series: 'ipu_finding{instance="a", address="p0", code="drained"}', values: 1x50}
      - {series: 'ipu_finding{instance="a", address="p0", code="device-error"}', values: 1x25 stale}
      - {series: 'ipu_finding{instance="a", address="p1", code="drained"}', values: 1x10 stale}
    promql_expr_test:
      - expr: *everFired
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="IPUDeviceError", address="p0"}', value: 1}
      - expr: *firing
        eval_time: 45m
        exp_samples:
          - {labels: '{alertname="IPUDrained", code="drained", severity="warning"}', value: 1}

  - name: a failed reset, and an uncorrected error
    interval: 1m
    input_series:
      - {series: 'ipu_resets_total{instance="a", address="p0", result="failed"}', values: 0x4 1x40}
      - {series: 'ipu_pcie_errors_total{instance="a", address="p1", severity="nonfatal"}', values: 0x4 1x40}
      - {series: 'ipu_pcie_errors_total{instance="a", address="p1", severity="fatal"}', values: 0x4 1x40}
      - {series: 'ipu_pcie_errors_total{instance="a", address="p2", severity="fatal"}', values: 9x45}
      - {series: 'ipu_pcie_errors_total{instance="a", address="p2", severity="correctable"}', values: 0x4 1x40}
    promql_expr_test:
      - expr: *everFired
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="IPUResetFailed", address="p0"}', value: 1}
          - {labels: '{alertname="IPUPCIeUncorrectedError", address="p1"}', value: 1}
      - {expr: *firing, eval_time: 40m}

  - name: what comes and goes fires, and what came once does not
    interval: 1m
    input_series:
      - {series: 'ipu_finding{instance="a", address="p0", code="hot"}', values: 1 stale 1 stale 1 stale 1 stale}
      - {series: 'ipu_finding{instance="a", address="p1", code="hot"}', values: 1 stale}
      - {series: 'ipu_finding{instance="a", address="p2", code="pcie-errors"}', values: 1 stale _x6 1 stale}
      - {series: 'ipu_finding{instance="a", address="p3", code="pcie-errors"}', values: 1 stale}
      - {series: 'ipu_finding{instance="a", address="p4", code="unresponsive"}', values: 1 stale}
    promql_expr_test:
      - expr: *everFired
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="IPUHot", address="p0"}', value: 1}
          - {labels: '{alertname="IPUPCIeErrors", address="p2"}', value: 1}

  - name: held but idle, unlike one that is used now and then, free, or without a reading
    interval: 1m
    input_series:
      - {series: 'ipu_holder_info{instance="a", id="0", address="p0", user="ml", command="jupyter"}', values: 1x70}
      - {series: 'ipu_utilization_ratio{instance="a", address="p0"}', values: 0x70}
      - {series: 'ipu_holder_info{instance="a", id="1", address="p1", user="nlp"}', values: 1x70}
      - {series: 'ipu_utilization_ratio{instance="a", address="p1"}', values: 0x30 0.5 0x38}
      - {series: 'ipu_utilization_ratio{instance="a", address="p2"}', values: 0x70}
      - {series: 'ipu_holder_info{instance="b", id="0", address="p0", user="vision"}', values: 1x70}
      - {series: 'ipu_holder_hidden{instance="c", id="0", address="p0"}', values: 1x70}
      - {series: 'ipu_utilization_ratio{instance="c", address="p0"}', values: 0x70}
      - {series: 'ipu_holder_hidden{instance="c", id="1", address="p1"}', values: 1x70}
      - {series: 'ipu_utilization_ratio{instance="c", address="p1"}', values: 0.9x70}
    alert_rule_test:
      - {alertname: IPUHeldButIdle, eval_time: 59m}
      - alertname: IPUHeldButIdle
        eval_time: 70m
        exp_alerts:
          - exp_labels: {instance: a, id: "0", address: p0, user: ml, command: jupyter, severity: info}
            exp_annotations:
              summary: ml has held IPU 0 of a for an hour without using it.
              remedy: Ask the user to end jupyter. gc-monitor on the host shows its pid.
          - exp_labels: {instance: c, id: "0", address: p0, severity: info}
            exp_annotations:
              summary: A user has held IPU 0 of c for an hour without using it.
              remedy: Ask the user to end the job. gc-monitor on the host shows its pid.

  - name: allocated but unopened, unlike one that is opened now and then, or has gone to the next job
    interval: 1m
    input_series:
      - {series: 'ipu_allocated{instance="a", id="0", address="p0"}', values: 1x70}
      - {series: 'ipu_allocation_info{instance="a", id="0", address="p0", user="ml", slurm_job="7"}', values: 1x70}
      - {series: 'ipu_allocated_unopened{instance="a", address="p0"}', values: 1x70}
      - {series: 'ipu_allocation_info{instance="a", id="1", address="p1", user="ml", slurm_job="7"}', values: 1x70}
      - {series: 'ipu_allocated_unopened{instance="a", address="p1"}', values: 1x30 0 1x38}
      - {series: 'ipu_allocation_info{instance="a", id="2", address="p2", user="ml", slurm_job="8"}', values: 1x30 stale}
      - {series: 'ipu_allocation_info{instance="a", id="2", address="p2", user="ml", slurm_job="9"}', values: _x31 1x39}
      - {series: 'ipu_allocated_unopened{instance="a", address="p2"}', values: 1x70}
      - {series: 'ipu_allocation_info{instance="b", id="0", address="p0", pod_namespace="nlp", pod_name="x"}', values: 1x70}
      - {series: 'ipu_allocated_unopened{instance="b", address="p0"}', values: 1x70}
      - {series: 'ipu_allocated{instance="hidden", id="0", address="p0"}', values: 1x70}
      - {series: 'ipu_allocated_unopened{instance="hidden", address="p0"}', values: 1x70}
    alert_rule_test:
      - {alertname: IPUAllocatedButUnopened, eval_time: 59m}
      - alertname: IPUAllocatedButUnopened
        eval_time: 70m
        exp_alerts:
          - exp_labels: {instance: a, id: "0", address: p0, user: ml, slurm_job: "7", severity: info}
            exp_annotations:
              summary: Slurm job 7 of ml was given IPU 0 of a, and has not had it open for an hour.
              remedy: &fewer Ask its owner to request fewer IPUs, or to end the job. gc-jobs on the host shows how many it has opened.
          - exp_labels: {instance: b, id: "0", address: p0, pod_namespace: nlp, pod_name: x, severity: info}
            exp_annotations:
              summary: The Kubernetes pod nlp/x was given IPU 0 of b, and has not had it open for an hour.
              remedy: *fewer
          - exp_labels: {instance: hidden, id: "0", address: p0, severity: info}
            exp_annotations:
              summary: A job was given IPU 0 of hidden, and has not had it open for an hour.
              remedy: *fewer

  - name: exporters that are silent, stale or blind, and other targets
    interval: 1m
    input_series:
      - {series: 'up{job="gc-exporter", instance="never-started"}', values: 0x30}
      - {series: 'up{job="pods", instance="stopped"}', values: 1 0x29}
      - {series: 'gc_exporter_build_info{job="pods", instance="stopped"}', values: 1 stale}
      - {series: 'up{job="pods", instance="database"}', values: 0x30}
      - {series: 'up{job="gc-exporter", instance="well"}', values: 1x30}
      - {series: 'gc_exporter_sample_timestamp_seconds{instance="well"}', values: 0+60x30}
      - {series: 'gc_exporter_source_up{instance="well", source="holders"}', values: 1x30}
      - {series: 'gc_exporter_sample_timestamp_seconds{instance="old-file"}', values: 0x30}
      - {series: 'gc_exporter_source_up{instance="blind", source="holders"}', values: 0x30}
      - {series: 'gc_exporter_source_up{instance="blind", source="sdk"}', values: 0x30}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="IPUExporterSilent", instance="never-started"}', value: 1}
          - {labels: '{alertname="IPUExporterSilent", instance="stopped"}', value: 1}
          - {labels: '{alertname="IPUExporterStale", instance="old-file"}', value: 1}
          - {labels: '{alertname="IPUExporterSourceFailing", instance="blind"}', value: 1}
