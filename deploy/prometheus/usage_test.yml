rule_files: [usage.yml]
evaluation_interval: 1m
group_eval_order: [ipu-fleet, ipu-usage, ipu-usage-daily]

tests:
  # Each case lasts from minute 1 to minute 60, so that an IPU held throughout makes one hour.
  - name: a card of two IPUs counts once, as does an IPU that two processes of a job hold
    interval: 1m
    input_series:
      - {series: 'ipu_info{instance="a", address="0000:10:00.0", card="c2"}', values: 1x60}
      - {series: 'ipu_info{instance="a", address="0000:11:00.0", card="c2"}', values: 1x60}
      - {series: 'ipu_attached{instance="a", address="0000:10:00.0"}', values: 1x60}
      - {series: 'ipu_attached{instance="a", address="0000:11:00.0"}', values: 1x60}
      - {series: 'ipu_board_energy_joules_total{instance="a", card="c2"}', values: 0+12000x60}
      - {series: 'ipu_board_measured_seconds_total{instance="a", card="c2"}', values: 0+60x60}
      - series: ipu_holder_info{instance="a", address="0000:10:00.0", user="ml", slurm_job="7", command="python3"}
        values: _ 1x59
      - series: ipu_holder_info{instance="a", address="0000:10:00.0", user="ml", slurm_job="7", command="loader"}
        values: _ 1x59
      - {series: 'ipu_holder_info{instance="a", address="0000:11:00.0", user="ml", slurm_job="7"}', values: _ 1x59}
    promql_expr_test:
      - expr: '{__name__=~".*1d"}'
        eval_time: 1h
        exp_samples:
          - {labels: 'user:ipu_attached_hours:sum1d{user="ml"}', value: 2}
          - {labels: 'user:ipu_energy_joules:sum1d{user="ml"}', value: 720000}
          - {labels: 'user:ipu_power_measured:ratio1d{user="ml"}', value: 1}
          - {labels: 'slurm_job:ipu_attached_hours:sum1d{slurm_job="7"}', value: 2}
          - {labels: 'slurm_job:ipu_energy_joules:sum1d{slurm_job="7"}', value: 720000}
          - {labels: 'slurm_job:ipu_power_measured:ratio1d{slurm_job="7"}', value: 1}

  - name: users who share a card or an IPU share its energy and its hours, and a card of that name elsewhere is apart
    interval: 1m
    input_series:
      - {series: 'ipu_info{instance="a", address="0000:10:00.0", card="c2"}', values: 1x60}
      - {series: 'ipu_info{instance="a", address="0000:11:00.0", card="c2"}', values: 1x60}
      - {series: 'ipu_attached{instance="a", address="0000:10:00.0"}', values: 1x60}
      - {series: 'ipu_attached{instance="a", address="0000:11:00.0"}', values: 1x60}
      - {series: 'ipu_board_energy_joules_total{instance="a", card="c2"}', values: 0+12000x60}
      - {series: 'ipu_board_measured_seconds_total{instance="a", card="c2"}', values: 0+60x60}
      - {series: 'ipu_holder_info{instance="a", address="0000:10:00.0", user="ml"}', values: _ 1x59}
      - {series: 'ipu_holder_info{instance="a", address="0000:11:00.0", user="nlp"}', values: _ 1x59}
      - {series: 'ipu_holder_info{instance="a", address="0000:11:00.0", user="vision"}', values: _ 1x59}
      # Here the card's other IPU is free, so the one holder has all of its energy.
      - {series: 'ipu_info{instance="b", address="0000:10:00.0", card="c2"}', values: 1x60}
      - {series: 'ipu_info{instance="b", address="0000:11:00.0", card="c2"}', values: 1x60}
      - {series: 'ipu_attached{instance="b", address="0000:10:00.0"}', values: 1x60}
      - {series: 'ipu_attached{instance="b", address="0000:11:00.0"}', values: 0x60}
      - {series: 'ipu_board_energy_joules_total{instance="b", card="c2"}', values: 0+1000x60}
      - {series: 'ipu_board_measured_seconds_total{instance="b", card="c2"}', values: 0+60x60}
      - {series: 'ipu_holder_info{instance="b", address="0000:10:00.0", user="serving"}', values: _ 1x59}
    promql_expr_test:
      - expr: '{__name__=~".*sum1d"}'
        eval_time: 1h
        exp_samples:
          - {labels: 'user:ipu_attached_hours:sum1d{user="ml"}', value: 1}
          - {labels: 'user:ipu_attached_hours:sum1d{user="nlp"}', value: 0.5}
          - {labels: 'user:ipu_attached_hours:sum1d{user="vision"}', value: 0.5}
          - {labels: 'user:ipu_attached_hours:sum1d{user="serving"}', value: 1}
          - {labels: 'user:ipu_energy_joules:sum1d{user="ml"}', value: 360000}
          - {labels: 'user:ipu_energy_joules:sum1d{user="nlp"}', value: 180000}
          - {labels: 'user:ipu_energy_joules:sum1d{user="vision"}', value: 180000}
          - {labels: 'user:ipu_energy_joules:sum1d{user="serving"}', value: 60000}
      - expr: count(device:ipu_counted:info)
        eval_time: 1h
        exp_samples: [{labels: '{}', value: 4}]

  - name: power that was not measured is no energy rather than none used, and a restart loses nothing
    interval: 1m
    input_series:
      # Measured for the first 15 minutes; the exporter restarts in the sixth.
      - {series: 'ipu_info{instance="a", address="0000:10:00.0", card="x"}', values: 1x60}
      - {series: 'ipu_attached{instance="a", address="0000:10:00.0"}', values: 1x60}
      - {series: 'ipu_board_energy_joules_total{instance="a", card="x"}', values: 0+6000x5 6000+6000x9 60000x44}
      - {series: 'ipu_board_measured_seconds_total{instance="a", card="x"}', values: 0+60x5 60+60x9 600x44}
      - {series: 'ipu_holder_info{instance="a", address="0000:10:00.0", user="ml"}', values: _ 1x59}
      # Measured for an earlier job only.
      - {series: 'ipu_info{instance="a", address="0000:11:00.0", card="y"}', values: 1x60}
      - {series: 'ipu_attached{instance="a", address="0000:11:00.0"}', values: 1x60}
      - {series: 'ipu_board_energy_joules_total{instance="a", card="y"}', values: 5000x60}
      - {series: 'ipu_board_measured_seconds_total{instance="a", card="y"}', values: 50x60}
      - {series: 'ipu_holder_info{instance="a", address="0000:11:00.0", user="nlp"}', values: _ 1x59}
      # Never measured.
      - {series: 'ipu_info{instance="a", address="0000:12:00.0", card="z"}', values: 1x60}
      - {series: 'ipu_attached{instance="a", address="0000:12:00.0"}', values: 1x60}
      - {series: 'ipu_holder_info{instance="a", address="0000:12:00.0", user="vision"}', values: _ 1x59}
    promql_expr_test:
      - expr: '{__name__=~"user:ipu_(energy|power).*"}'
        eval_time: 1h
        exp_samples:
          - {labels: 'user:ipu_energy_joules:sum1d{user="ml"}', value: 90000}
          - {labels: 'user:ipu_power_measured:ratio1d{user="ml"}', value: 0.25}
          - {labels: 'user:ipu_power_measured:ratio1d{user="nlp"}', value: 0}
          - {labels: 'user:ipu_power_measured:ratio1d{user="vision"}', value: 0}

  - name: two hosts of a Pod report the same IPUs, one held from the first and one from a host with no exporter
    interval: 1m
    input_series:
      - {series: 'ipu_info{instance="a", address="192.0.2.1:0", card="m"}', values: 1x60}
      - {series: 'ipu_info{instance="a", address="192.0.2.1:1", card="m"}', values: 1x60}
      - {series: 'ipu_info{instance="b", address="192.0.2.1:0", card="m"}', values: 1x60}
      - {series: 'ipu_info{instance="b", address="192.0.2.1:1", card="m"}', values: 1x60}
      - {series: 'ipu_attached{instance="a", address="192.0.2.1:0"}', values: 1x60}
      - {series: 'ipu_attached{instance="a", address="192.0.2.1:1"}', values: 1x60}
      - {series: 'ipu_attached{instance="b", address="192.0.2.1:0"}', values: 1x60}
      - {series: 'ipu_attached{instance="b", address="192.0.2.1:1"}', values: 1x60}
      - {series: 'ipu_board_energy_joules_total{instance="a", card="m"}', values: 0+12000x60}
      - {series: 'ipu_board_energy_joules_total{instance="b", card="m"}', values: 7+12000x60}
      - {series: 'ipu_board_measured_seconds_total{instance="a", card="m"}', values: 0+60x60}
      - {series: 'ipu_board_measured_seconds_total{instance="b", card="m"}', values: 0+60x60}
      - {series: 'ipu_holder_info{instance="a", address="192.0.2.1:0", user="ml"}', values: _ 1x59}
      - {series: 'ipu_holder_info{instance="b", address="192.0.2.1:0", user="ml", attached_from="a"}', values: _ 1x59}
      - {series: 'ipu_holder_info{instance="a", address="192.0.2.1:1", user="nlp", attached_from="c"}', values: _ 1x59}
      - {series: 'ipu_holder_info{instance="b", address="192.0.2.1:1", user="nlp", attached_from="c"}', values: _ 1x59}
    promql_expr_test:
      - expr: '{__name__=~".*sum1d"}'
        eval_time: 1h
        exp_samples:
          - {labels: 'user:ipu_attached_hours:sum1d{user="ml"}', value: 1}
          - {labels: 'user:ipu_attached_hours:sum1d{user="nlp"}', value: 1}
          - {labels: 'user:ipu_energy_joules:sum1d{user="ml"}', value: 360000}
          - {labels: 'user:ipu_energy_joules:sum1d{user="nlp"}', value: 360000}
      - expr: count(device:ipu_counted:info)
        eval_time: 1h
        exp_samples: [{labels: '{}', value: 2}]

  - name: a day has 24 hours
    interval: 1m
    input_series:
      - {series: 'ipu_info{instance="a", address="0000:10:00.0", card="x"}', values: 1x1445}
      - {series: 'ipu_holder_info{instance="a", address="0000:10:00.0", user="ml"}', values: 1x1445}
    promql_expr_test:
      - expr: user:ipu_attached_hours:sum1d
        eval_time: 24h5m
        exp_samples: [{labels: 'user:ipu_attached_hours:sum1d{user="ml"}', value: 24}]
