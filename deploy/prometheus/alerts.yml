# Alerts for hosts that run gc-exporter. Check a change with: promtool test rules alerts_test.yml
#
# critical: an IPU cannot be used. warning: it needs attention soon. info: it is being wasted.
# During a reset, the exporter reports resetting in place of lost, unresponsive, no-driver and missing-devices.
# So no critical alert fires for that IPU, unless the reset does not end.
groups:
  - name: ipu-devices
    rules:
      - alert: IPULost
        expr: ipu_finding{code="lost"} unless on (instance, machine) ipu_finding{code="machine-lost"}
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: IPU {{ $labels.id }}{{ with $labels.partition }} in partition {{ . }}{{ end }} of {{ $labels.instance }} has disappeared from {{ if $labels.machine }}its IPU-POD{{ else }}the PCIe bus{{ end }}.
          remedy: >-
            {{ if $labels.machine }}Check the machine {{ $labels.machine }} with vipu-admin list agents.
            {{- else }}Look for {{ $labels.address }} in dmesg, then power-cycle the host.{{ end }}

      # Every host of an IPU-POD sees the machine, and this is one alert for them all.
      - alert: IPUMachineLost
        expr: count without (instance) (max without (code) (ipu_finding{code=~"machine-lost|sdk-unavailable", machine!=""}))
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The IPU-POD machine {{ $labels.machine }} does not answer {{ $value }} of its hosts.
          remedy: Check its power and the network to it, and run vipu-admin list agents. If they are well, restart the machine.

      - alert: IPUUnresponsive
        expr: ipu_finding{code="unresponsive"}
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: IPU {{ $labels.id }} of {{ $labels.instance }} does not answer in time.
          remedy: Run gc-reset -d {{ $labels.address }}. If that fails, power-cycle the host.

      - alert: IPUSDKLost
        expr: ipu_finding{code="sdk-lost"} unless on (instance, address) ipu_finding{code="resetting"}
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: IPU {{ $labels.id }} of {{ $labels.instance }} is on the bus, but the SDK does not list it.
          remedy: Run gc-info --health, and look for {{ $labels.address }} in dmesg. If a reset does not help, power-cycle the host.

      # This is one alert for the host. It waits longer, since the driver may load some time after the exporter starts.
      - alert: IPUNoDriver
        expr: count without (id, address) (ipu_finding{code="no-driver", address!=""})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The kernel driver is missing for {{ $value }} of the IPUs of {{ $labels.instance }}.
          remedy: Run sudo modprobe ipu_driver. If that is loaded already, see gc-info --health and dmesg.

      - alert: IPUDeviceError
        expr: ipu_finding{code="device-error"} unless on (instance, address) ipu_finding{code="resetting"}
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: IPU {{ $labels.id }}{{ with $labels.partition }} in partition {{ . }}{{ end }} of {{ $labels.instance }} reports an error.
          remedy: Run gc-info --health to see the error, then run gc-reset -d {{ $labels.address }}.

      # It is a warning, since jobs keep away and a person may have asked for it. The wait outlasts a repair, and
      # a fault that has an alert of its own is not reported twice.
      - alert: IPUDrained
        expr: |
          ipu_finding{code="drained"} unless on (instance, address)
          ipu_finding{code=~"lost|unresponsive|no-driver|sdk-lost|device-error|resetting"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: IPU {{ $labels.id }}{{ with $labels.partition }} in partition {{ . }}{{ end }} of {{ $labels.instance }} is out of service.
          remedy: Run gc-info --health for the reason and the way back, and gc-card show {{ $labels.address }} for its past.

      - alert: IPUResetStuck
        expr: ipu_finding{code="resetting"}
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: IPU {{ $labels.id }}{{ with $labels.partition }} in partition {{ . }}{{ end }} of {{ $labels.instance }} has been in a reset for 15 minutes.
          remedy: >-
            {{ if $labels.machine }}Stop gc-reset, and check the machine {{ $labels.machine }} with vipu-admin list agents.
            {{- else }}Look for {{ $labels.address }} in dmesg. If gc-reset cannot be stopped, power-cycle the host.{{ end }}

      - alert: IPULinkDegraded
        expr: ipu_finding{code="link-degraded"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The PCIe link of IPU {{ $labels.id }} of {{ $labels.instance }} is slower than it could be.
          remedy: With the host off, reseat the card at {{ $labels.address }}, and check its riser.

      - alert: IPUPCIeFatal
        expr: ipu_finding{code="pcie-fatal"} unless on (instance, address) ipu_finding{code="resetting"}
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: IPU {{ $labels.id }} of {{ $labels.instance }} has had a fatal PCIe error, and has not been reset since.
          remedy: Run gc-info --health to see the port, then run gc-reset -d {{ $labels.address }}.

      - alert: IPUNeedsParityInit
        expr: ipu_finding{code="needs-parity-init"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The tile memory of IPU {{ $labels.id }}{{ with $labels.partition }} in partition {{ . }}{{ end }} of {{ $labels.instance }} needs its parity initialised.
          remedy: Run gc-reset -p -d {{ $labels.address }}.

      # The limit is the one that the device states, or else the setting hot_celsius (95 by default).
      # A die that throttles dips below its limit again and again, which must not restart the wait.
      - alert: IPUHot
        expr: max_over_time(ipu_finding{code="hot"}[2m])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: IPU {{ $labels.id }}{{ with $labels.partition }} in partition {{ . }}{{ end }} of {{ $labels.instance }} is at its temperature limit.
          remedy: Check the fans, and the airflow to the IPU at {{ $labels.address }}.

      # One burst of corrected errors raises no alert. Repeated errors do.
      - alert: IPUPCIeErrors
        expr: max_over_time(ipu_finding{code="pcie-errors"}[10m])
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The PCIe errors of IPU {{ $labels.id }} of {{ $labels.instance }} keep rising.
          remedy: Look for AER reports on {{ $labels.address }} in dmesg. If they continue, reseat the card.

      # A single uncorrected error raises the alert, unless it came from a reset, which takes the link down.
      - alert: IPUPCIeUncorrectedError
        expr: |
          sum without (severity) (increase(ipu_pcie_errors_total{severity!="correctable"}[15m])) > 0
          unless on (instance, address) max_over_time(ipu_finding{code="resetting"}[20m])
        labels: {severity: warning}
        annotations:
          summary: IPU {{ $labels.id }} of {{ $labels.instance }} had a PCIe error that was not corrected.
          remedy: Look for AER reports on {{ $labels.address }} in dmesg, and check the results of the job that was using it.

      - alert: IPUHeldButIdle
        expr: (ipu_holder_info or ipu_holder_hidden) and on (instance, address) max_over_time(ipu_utilization_ratio[5m]) < 0.01
        for: 1h
        labels: {severity: info}
        annotations:
          summary: >-
            {{ or $labels.user "A user" }} has held IPU {{ $labels.id }}{{ with $labels.partition }} in partition {{ . }}{{ end }} of {{ $labels.instance }} for an hour
            without using it.
          remedy: Ask the user to end {{ or $labels.command "the job" }}. gc-monitor on the host shows its pid.

      # The wait leaves a job the time to compile its program.
      - alert: IPUAllocatedButUnopened
        expr: (ipu_allocation_info or on (instance, address) ipu_allocated) and on (instance, address) ipu_allocated_unopened == 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: >-
            {{ if $labels.slurm_job }}Slurm job {{ $labels.slurm_job }} of {{ $labels.user }}
            {{- else if $labels.pod_name }}The Kubernetes pod {{ $labels.pod_namespace }}/{{ $labels.pod_name }}
            {{- else }}A job{{ end }}
            was given IPU {{ $labels.id }}{{ with $labels.partition }} in partition {{ . }}{{ end }} of {{ $labels.instance }}, and has not had it open for an hour.
          remedy: Ask its owner to request fewer IPUs, or to end the job. gc-jobs on the host shows how many it has opened.

  - name: ipu-hosts
    rules:
      - alert: IPUsMissing
        expr: ipu_finding{code="missing-devices"}
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has fewer IPUs than it should."
          remedy: Run gc-info --health, which names them and says what to do.

      - alert: IPURepeatedFailures
        expr: ipu_finding{code="repeated-failures"}
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: So many IPUs of {{ $labels.instance }} keep failing that no more of them are drained.
          remedy: Check their power and cooling, and the programs that they ran. gc-card lists the failures.

      - alert: IPURecordUnreadable
        expr: ipu_finding{code="record-unreadable"}
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The cards' record on {{ $labels.instance }} cannot be read, so drained IPUs may be given jobs.
          remedy: Run gc-info --doctor.

      # A missing driver explains a failing SDK, unless another IPU of the host is up.
      - alert: IPUSDKUnavailable
        expr: |
          ipu_finding{code="sdk-unavailable", machine=""}
          unless on (instance) (ipu_finding{code="no-driver"} unless on (instance) ipu_up == 1)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The SDK on {{ $labels.instance }} fails, so its readings are missing.
          remedy: The exporter's log says why. Check sdk_bin, sdk_env and sdk_timeout in the settings.

      - alert: IPUResetFailed
        expr: increase(ipu_resets_total{result="failed"}[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A reset of IPU {{ $labels.id }}{{ with $labels.partition }} in partition {{ . }}{{ end }} of {{ $labels.instance }} failed.
          remedy: Run gc-reset --history -d {{ $labels.address }} for the cause. If the IPU is still unhealthy, gc-info --health says what to do.

  - name: ipu-exporters
    rules:
      # A target is known to be gc-exporter by its job's name, or else by what it has served within a day.
      - alert: IPUExporterSilent
        expr: |
          up{job=~".*gc-exporter.*"} == 0
          or (up == 0 and on (job, instance) last_over_time(gc_exporter_build_info[1d]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: gc-exporter on {{ $labels.instance }} cannot be scraped, so no other IPU alert can fire there.
          remedy: Run systemctl status gc-exporter. By default it listens on 127.0.0.1 only; see --web.listen-address.

      # node_exporter goes on serving a text file that is no longer written.
      - alert: IPUExporterStale
        expr: time() - gc_exporter_sample_timestamp_seconds > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The IPU metrics of {{ $labels.instance }} are more than 10 minutes old.
          remedy: Check the timer that runs gc-exporter --textfile, and the host's clock.

      - alert: IPUExporterSourceFailing
        expr: gc_exporter_source_up{source!="sdk"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: gc-exporter on {{ $labels.instance }} cannot read the {{ $labels.source }}.
          remedy: The reason is under sources in its /snapshot.
