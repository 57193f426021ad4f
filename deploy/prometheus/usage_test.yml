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
      # Here the card's other IPU is free, and its half of the energy is nobody's.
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
          - {labels: 'user:ipu_energy_joules:sum1d{user="serving"}', value: 30000}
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

  - name: two hosts of an IPU-POD report the same IPUs, one held from the first and one from a host with no exporter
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

  # The cases below last from minute 1 to minute 20, at 100 W. They check IPU-minutes, joules and the percentage measured.
  - name: missed scrapes lose nothing
    interval: 1m
    input_series:
      - {series: 'ipu_info{instance="a", address="0000:10:00.0", card="x"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_attached{instance="a", address="0000:10:00.0"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_board_energy_joules_total{instance="a", card="x"}', values: 0+6000x4 stale _x3 54000+6000x11}
      - {series: 'ipu_board_measured_seconds_total{instance="a", card="x"}', values: 0+60x4 stale _x3 540+60x11}
      - {series: 'ipu_holder_info{instance="a", address="0000:10:00.0", user="ml"}', values: _ 1x3 stale _x3 1x11}
    promql_expr_test:
      - expr: round(user:ipu_attached_hours:sum1d * 60, 0.5)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 20}]
      - expr: round(user:ipu_energy_joules:sum1d)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 120000}]
      - expr: round(user:ipu_power_measured:ratio1d * 100)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 100}]

  - name: after a gap a new holder gets only their own minutes, even one who had the IPU earlier
    interval: 1m
    input_series:
      - {series: 'ipu_info{instance="a", address="0000:10:00.0", card="x"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_attached{instance="a", address="0000:10:00.0"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_board_energy_joules_total{instance="a", card="x"}', values: 0+6000x4 stale _x3 54000+6000x11}
      - {series: 'ipu_board_measured_seconds_total{instance="a", card="x"}', values: 0+60x4 stale _x3 540+60x11}
      - {series: 'ipu_holder_info{instance="a", address="0000:10:00.0", user="ml"}', values: _x3 1 1 stale}
      - {series: 'ipu_holder_info{instance="a", address="0000:10:00.0", user="nlp"}', values: _ 1 1 stale _x5 1x11}
    promql_expr_test:
      - expr: round(user:ipu_attached_hours:sum1d * 60, 0.5)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 2}, {labels: '{user="nlp"}', value: 14}]
      - expr: round(user:ipu_energy_joules:sum1d)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 12000}, {labels: '{user="nlp"}', value: 84000}]
      - expr: round(user:ipu_power_measured:ratio1d * 100)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 100}, {labels: '{user="nlp"}', value: 100}]

  - name: a gap with no stale markers is a gap too
    interval: 1m
    input_series:
      - {series: 'ipu_info{instance="a", address="0000:10:00.0", card="x"}', values: 1x4 _x4 1x11}
      - {series: 'ipu_attached{instance="a", address="0000:10:00.0"}', values: 1x4 _x4 1x11}
      - {series: 'ipu_board_energy_joules_total{instance="a", card="x"}', values: 0+6000x4 _x4 54000+6000x11}
      - {series: 'ipu_board_measured_seconds_total{instance="a", card="x"}', values: 0+60x4 _x4 540+60x11}
      - {series: 'ipu_holder_info{instance="a", address="0000:10:00.0", user="ml"}', values: _ 1x3 _x4 stale}
      - {series: 'ipu_holder_info{instance="a", address="0000:10:00.0", user="nlp"}', values: _x9 1x11}
    promql_expr_test:
      - expr: round(user:ipu_attached_hours:sum1d * 60, 0.5)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 4}, {labels: '{user="nlp"}', value: 12}]
      - expr: round(user:ipu_energy_joules:sum1d)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 24000}, {labels: '{user="nlp"}', value: 72000}]
      - expr: round(user:ipu_power_measured:ratio1d * 100)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 100}, {labels: '{user="nlp"}', value: 100}]

  - name: a neighbour who leaves during a gap leaves none of their energy to the holder who stays
    interval: 1m
    input_series:
      - {series: 'ipu_info{instance="a", address="0000:10:00.0", card="x"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_attached{instance="a", address="0000:10:00.0"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_info{instance="a", address="0000:11:00.0", card="x"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_attached{instance="a", address="0000:11:00.0"}', values: 1x4 stale _x3 0x11}
      - {series: 'ipu_board_energy_joules_total{instance="a", card="x"}', values: 0+6000x4 stale _x3 54000+6000x11}
      - {series: 'ipu_board_measured_seconds_total{instance="a", card="x"}', values: 0+60x4 stale _x3 540+60x11}
      - {series: 'ipu_holder_info{instance="a", address="0000:10:00.0", user="ml"}', values: _ 1x3 stale _x3 1x11}
      - {series: 'ipu_holder_info{instance="a", address="0000:11:00.0", user="nlp"}', values: _ 1x3 stale}
    promql_expr_test:
      - expr: round(user:ipu_attached_hours:sum1d * 60, 0.5)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 20}, {labels: '{user="nlp"}', value: 4}]
      - expr: round(user:ipu_energy_joules:sum1d)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 60000}, {labels: '{user="nlp"}', value: 12000}]
      - expr: round(user:ipu_power_measured:ratio1d * 100)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 100}, {labels: '{user="nlp"}', value: 100}]

  - name: an exporter that restarts during a gap loses only what it did not measure
    interval: 1m
    input_series:
      - {series: 'ipu_info{instance="a", address="0000:10:00.0", card="x"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_attached{instance="a", address="0000:10:00.0"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_board_energy_joules_total{instance="a", card="x"}', values: 0+6000x4 stale _x3 6000+6000x11}
      - {series: 'ipu_board_measured_seconds_total{instance="a", card="x"}', values: 0+60x4 stale _x3 60+60x11}
      - {series: 'ipu_holder_info{instance="a", address="0000:10:00.0", user="ml"}', values: _ 1x3 stale _x3 1x11}
    promql_expr_test:
      - expr: round(user:ipu_attached_hours:sum1d * 60, 0.5)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 20}]
      - expr: round(user:ipu_energy_joules:sum1d)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 96000}]
      - expr: round(user:ipu_power_measured:ratio1d * 100)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 80}]

  - name: a restart shows in the seconds even if the energy is higher than before
    interval: 1m
    input_series:
      - {series: 'ipu_info{instance="a", address="0000:10:00.0", card="x"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_attached{instance="a", address="0000:10:00.0"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_board_energy_joules_total{instance="a", card="x"}', values: 0+600x4 stale _x3 6000+6000x11}
      - {series: 'ipu_board_measured_seconds_total{instance="a", card="x"}', values: 0+60x4 stale _x3 60+60x11}
      - {series: 'ipu_holder_info{instance="a", address="0000:10:00.0", user="ml"}', values: _ 1x3 stale _x3 1x11}
    promql_expr_test:
      - expr: round(user:ipu_attached_hours:sum1d * 60, 0.5)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 20}]
      - expr: round(user:ipu_energy_joules:sum1d)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 74400}]
      - expr: round(user:ipu_power_measured:ratio1d * 100)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 80}]

  - name: a restart between two evaluations keeps what was scraped before it
    interval: 15s
    input_series:
      - {series: 'ipu_info{instance="a", address="0000:10:00.0", card="x"}', values: 1x80}
      - {series: 'ipu_attached{instance="a", address="0000:10:00.0"}', values: 1x80}
      - {series: 'ipu_board_energy_joules_total{instance="a", card="x"}', values: 0+1500x22 1500+1500x57}
      - {series: 'ipu_board_measured_seconds_total{instance="a", card="x"}', values: 0+15x22 15+15x57}
      - {series: 'ipu_holder_info{instance="a", address="0000:10:00.0", user="ml"}', values: _ 1x79}
    promql_expr_test:
      - expr: round(user:ipu_attached_hours:sum1d * 60, 0.5)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 20}]
      - expr: round(user:ipu_energy_joules:sum1d)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 120000}]
      - expr: round(user:ipu_power_measured:ratio1d * 100)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 100}]

  - name: counters that start with a job count from 0
    interval: 1m
    input_series:
      - {series: 'ipu_info{instance="a", address="0000:10:00.0", card="x"}', values: 1x20}
      - {series: 'ipu_attached{instance="a", address="0000:10:00.0"}', values: 1x20}
      - {series: 'ipu_board_energy_joules_total{instance="a", card="x"}', values: _x11 6000+6000x9}
      - {series: 'ipu_board_measured_seconds_total{instance="a", card="x"}', values: _x11 60+60x9}
      - {series: 'ipu_holder_info{instance="a", address="0000:10:00.0", user="ml"}', values: _ 1x19}
    promql_expr_test:
      - expr: round(user:ipu_attached_hours:sum1d * 60, 0.5)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 20}]
      - expr: round(user:ipu_energy_joules:sum1d)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 60000}]
      - expr: round(user:ipu_power_measured:ratio1d * 100)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 50}]

  - name: counters that are first seen with a history do not
    interval: 1m
    input_series:
      - {series: 'ipu_info{instance="a", address="0000:10:00.0", card="x"}', values: 1x20}
      - {series: 'ipu_attached{instance="a", address="0000:10:00.0"}', values: 1x20}
      - {series: 'ipu_board_energy_joules_total{instance="a", card="x"}', values: _x10 900000+6000x10}
      - {series: 'ipu_board_measured_seconds_total{instance="a", card="x"}', values: _x10 9000+60x10}
      - {series: 'ipu_holder_info{instance="a", address="0000:10:00.0", user="ml"}', values: _ 1x19}
    promql_expr_test:
      - expr: round(user:ipu_attached_hours:sum1d * 60, 0.5)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 20}]
      - expr: round(user:ipu_energy_joules:sum1d)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 60000}]
      - expr: round(user:ipu_power_measured:ratio1d * 100)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 50}]

  - name: minutes that another host of the IPU-POD has counted are not counted again
    interval: 1m
    input_series:
      - {series: 'ipu_info{instance="a", address="192.0.2.1:0", card="x"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_attached{instance="a", address="192.0.2.1:0"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_board_energy_joules_total{instance="a", card="x"}', values: 0+6000x4 stale _x3 54000+6000x11}
      - {series: 'ipu_board_measured_seconds_total{instance="a", card="x"}', values: 0+60x4 stale _x3 540+60x11}
      - {series: 'ipu_holder_info{instance="a", address="192.0.2.1:0", user="ml"}', values: _ 1x3 stale _x3 1x11}
      - {series: 'ipu_info{instance="b", address="192.0.2.1:0", card="x"}', values: 1x20}
      - {series: 'ipu_attached{instance="b", address="192.0.2.1:0"}', values: 1x20}
      - {series: 'ipu_board_energy_joules_total{instance="b", card="x"}', values: 0+6000x20}
      - {series: 'ipu_board_measured_seconds_total{instance="b", card="x"}', values: 0+60x20}
      - {series: 'ipu_holder_info{instance="b", address="192.0.2.1:0", user="ml", attached_from="a"}', values: _ 1x19}
    promql_expr_test:
      - expr: round(user:ipu_attached_hours:sum1d * 60, 0.5)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 20}]
      - expr: round(user:ipu_energy_joules:sum1d)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 120000}]
      - expr: round(user:ipu_power_measured:ratio1d * 100)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 100}]

  - name: minutes that all hosts of the IPU-POD missed are counted once
    interval: 1m
    input_series:
      - {series: 'ipu_info{instance="a", address="192.0.2.1:0", card="x"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_attached{instance="a", address="192.0.2.1:0"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_board_energy_joules_total{instance="a", card="x"}', values: 0+6000x4 stale _x3 54000+6000x11}
      - {series: 'ipu_board_measured_seconds_total{instance="a", card="x"}', values: 0+60x4 stale _x3 540+60x11}
      - {series: 'ipu_holder_info{instance="a", address="192.0.2.1:0", user="ml"}', values: _ 1x3 stale _x3 1x11}
      - {series: 'ipu_info{instance="b", address="192.0.2.1:0", card="x"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_attached{instance="b", address="192.0.2.1:0"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_board_energy_joules_total{instance="b", card="x"}', values: 0+6000x4 stale _x3 54000+6000x11}
      - {series: 'ipu_board_measured_seconds_total{instance="b", card="x"}', values: 0+60x4 stale _x3 540+60x11}
      - {series: 'ipu_holder_info{instance="b", address="192.0.2.1:0", user="ml", attached_from="a"}', values: _ 1x3 stale _x3 1x11}
    promql_expr_test:
      - expr: round(user:ipu_attached_hours:sum1d * 60, 0.5)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 20}]
      - expr: round(user:ipu_energy_joules:sum1d)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 120000}]
      - expr: round(user:ipu_power_measured:ratio1d * 100)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 100}]

  - name: the minutes in which a holder is hidden are charged to nobody, and are not taken for missed scrapes
    interval: 1m
    input_series:
      - {series: 'ipu_info{instance="a", address="0000:10:00.0", card="c"}', values: 1x60}
      - {series: 'ipu_attached{instance="a", address="0000:10:00.0"}', values: 1x60}
      - {series: 'ipu_holder_hidden{instance="a", address="0000:10:00.0"}', values: _x16 1x29 stale}
      - {series: 'ipu_holder_info{instance="a", address="0000:10:00.0", user="ml"}', values: _ 1x14 stale _x29 1x14}
    promql_expr_test:
      - expr: user:ipu_attached_hours:sum1d
        eval_time: 1h
        exp_samples:
          - {labels: 'user:ipu_attached_hours:sum1d{user="ml"}', value: 0.5}

  - name: a card's IPUs share its energy by their own readings, or equally if one has none
    interval: 1m
    input_series:
      - {series: 'ipu_info{instance="a", address="p0", card="x"}', values: 1x60}
      - {series: 'ipu_power_watts{instance="a", address="p0"}', values: 150x60}
      - {series: 'ipu_holder_info{instance="a", address="p0", user="ml"}', values: 1x60}
      - {series: 'ipu_info{instance="a", address="p1", card="x"}', values: 1x60}
      - {series: 'ipu_power_watts{instance="a", address="p1"}', values: 50x60}
      - {series: 'ipu_holder_info{instance="a", address="p1", user="nlp"}', values: 1x60}
      - {series: 'ipu_info{instance="a", address="p2", card="y"}', values: 1x60}
      - {series: 'ipu_power_watts{instance="a", address="p2"}', values: 150x60}
      - {series: 'ipu_holder_info{instance="a", address="p2", user="vision"}', values: 1x60}
      - {series: 'ipu_info{instance="a", address="p3", card="y"}', values: 1x60}
      - {series: 'ipu_board_energy_joules_total{instance="a", card="x"}', values: 0+12000x60}
      - {series: 'ipu_board_measured_seconds_total{instance="a", card="x"}', values: 0+60x60}
      - {series: 'ipu_board_energy_joules_total{instance="a", card="y"}', values: 0+12000x60}
      - {series: 'ipu_board_measured_seconds_total{instance="a", card="y"}', values: 0+60x60}
    promql_expr_test:
      - expr: round(user:ipu_energy_joules:sum1d)
        eval_time: 1h
        exp_samples:
          - {labels: '{user="ml"}', value: 540000}
          - {labels: '{user="nlp"}', value: 180000}
          - {labels: '{user="vision"}', value: 360000}

  - name: a job is given two IPUs, opens one half way through and loses the other, and a pod has no readings
    interval: 1m
    input_series:
      - {series: 'ipu_info{instance="a", address="p0", card="x"}', values: 1x60}
      - series: ipu_allocation_info{instance="a", address="p0", user="ml", slurm_job="7", slurm_account="physics"}
        values: _ 1x59
      - {series: 'ipu_allocation_age_seconds{instance="a", address="p0"}', values: _ 30+60x59}
      - {series: 'ipu_info{instance="a", address="p1", card="y"}', values: 1x60}
      - series: ipu_allocation_info{instance="a", address="p1", user="ml", slurm_job="7", slurm_account="physics"}
        values: _ 1x59
      - {series: 'ipu_allocation_age_seconds{instance="a", address="p1"}', values: _ 30+60x59}
      - {series: 'ipu_info{instance="a", address="p2", card="z"}', values: 1x60}
      - {series: 'ipu_allocation_info{instance="a", address="p2", pod_namespace="speech", pod_name="x"}', values: _ 1x59}
      - {series: 'ipu_allocation_age_seconds{instance="a", address="p2"}', values: _ 30+60x59}
      - {series: 'ipu_attached{instance="a", address="p0"}', values: 0x30 1x29}
      - {series: 'ipu_utilization_ratio{instance="a", address="p0"}', values: 0x30 0.5x29}
      - series: ipu_holder_info{instance="a", address="p0", user="ml", slurm_job="7", slurm_account="physics"}
        values: _x31 1x29
      - {series: 'ipu_board_energy_joules_total{instance="a", card="x"}', values: 0+6000x60}
      - {series: 'ipu_board_measured_seconds_total{instance="a", card="x"}', values: 0+60x60}
      - {series: 'ipu_attached{instance="a", address="p2"}', values: 1x60}
      - series: ipu_holder_info{instance="a", address="p2", user="root", pod_namespace="speech", pod_name="x"}
        values: _ 1x59
    promql_expr_test:
      - expr: '{__name__=~"(slurm_account|pod_namespace):.*"}'
        eval_time: 1h
        exp_samples:
          - {labels: 'slurm_account:ipu_allocated_hours:sum1d{slurm_account="physics"}', value: 2}
          - {labels: 'slurm_account:ipu_attached_hours:sum1d{slurm_account="physics"}', value: 0.5}
          - {labels: 'slurm_account:ipu_busy_hours:sum1d{slurm_account="physics"}', value: 0.25}
          - {labels: 'slurm_account:ipu_energy_joules:sum1d{slurm_account="physics"}', value: 180000}
          - {labels: 'slurm_account:ipu_power_measured:ratio1d{slurm_account="physics"}', value: 1}
          - {labels: 'pod_namespace:ipu_allocated_hours:sum1d{pod_namespace="speech"}', value: 1}
          - {labels: 'pod_namespace:ipu_attached_hours:sum1d{pod_namespace="speech"}', value: 1}
          - {labels: 'pod_namespace:ipu_power_measured:ratio1d{pod_namespace="speech"}', value: 0}
      - expr: '{__name__=~"(user|slurm_job):ipu_(allocated|busy).*"}'
        eval_time: 1h
        exp_samples:
          - {labels: 'user:ipu_allocated_hours:sum1d{user="ml"}', value: 2}
          - {labels: 'user:ipu_allocated_hours:sum1d', value: 1}
          - {labels: 'user:ipu_busy_hours:sum1d{user="ml"}', value: 0.25}
          - {labels: 'slurm_job:ipu_allocated_hours:sum1d{slurm_job="7"}', value: 2}
          - {labels: 'slurm_job:ipu_busy_hours:sum1d{slurm_job="7"}', value: 0.25}

  - name: an allocation gets the missed minutes in which it lasted
    interval: 1m
    input_series:
      - {series: 'ipu_info{instance="a", address="p0", card="p0"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_attached{instance="a", address="p0"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_info{instance="a", address="p1", card="p1"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_attached{instance="a", address="p1"}', values: 0x4 stale _x3 0x11}
      - {series: 'ipu_info{instance="a", address="p2", card="p2"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_attached{instance="a", address="p2"}', values: 0x4 stale _x3 0x11}
      - {series: 'ipu_allocation_info{instance="a", address="p0", slurm_job="stays"}', values: _ 1x3 stale _x3 1x11}
      - {series: 'ipu_allocation_age_seconds{instance="a", address="p0"}', values: _ 30+60x3 stale _x3 510+60x11}
      - {series: 'ipu_holder_info{instance="a", address="p0", slurm_job="stays"}', values: _ 1x3 stale _x3 1x11}
      - {series: 'ipu_utilization_ratio{instance="a", address="p0"}', values: 0.5x4 stale _x3 0.5x11}
      - {series: 'ipu_allocation_info{instance="a", address="p1", slurm_job="begins"}', values: _x9 1x11}
      - {series: 'ipu_allocation_age_seconds{instance="a", address="p1"}', values: _x9 150+60x11}
      - {series: 'ipu_allocation_info{instance="a", address="p2", slurm_job="requeued"}', values: _ 1x3 stale _x3 1x11}
      - {series: 'ipu_allocation_age_seconds{instance="a", address="p2"}', values: _ 30+60x3 stale _x3 30+60x11}
    promql_expr_test:
      - expr: round(slurm_job:ipu_allocated_hours:sum1d * 60, 0.5)
        eval_time: 20m
        exp_samples:
          - {labels: '{slurm_job="stays"}', value: 20}
          - {labels: '{slurm_job="begins"}', value: 14}
          - {labels: '{slurm_job="requeued"}', value: 16}
      - expr: round(slurm_job:ipu_busy_hours:sum1d * 60, 0.5)
        eval_time: 20m
        exp_samples:
          - {labels: '{slurm_job="stays"}', value: 10}

  - name: an IPU of an IPU-POD that a job was given on two hosts counts once
    interval: 1m
    input_series:
      - {series: 'ipu_info{instance="a", address="192.0.2.1:0", card="x"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_allocation_info{instance="a", address="192.0.2.1:0", slurm_job="7"}', values: _ 1x3 stale _x3 1x11}
      - {series: 'ipu_allocation_age_seconds{instance="a", address="192.0.2.1:0"}', values: _ 30+60x3 stale _x3 510+60x11}
      - {series: 'ipu_info{instance="b", address="192.0.2.1:0", card="x"}', values: 1x20}
      - {series: 'ipu_allocation_info{instance="b", address="192.0.2.1:0", slurm_job="7"}', values: _ 1x19}
      - {series: 'ipu_allocation_age_seconds{instance="b", address="192.0.2.1:0"}', values: _ 30+60x19}
    promql_expr_test:
      - expr: round(slurm_job:ipu_allocated_hours:sum1d * 60, 0.5)
        eval_time: 20m
        exp_samples:
          - {labels: '{slurm_job="7"}', value: 20}

  - name: an IPU is held, but not known to be busy, while the exporter is down
    interval: 1m
    input_series:
      - {series: 'gc_exporter_start_timestamp_seconds{instance="a"}', values: 0x4 stale _x3 450x11}
      - {series: 'gc_exporter_sample_timestamp_seconds{instance="a"}', values: 0+60x4 stale _x3 540+60x11}
      - {series: 'ipu_info{instance="a", address="p0", card="x"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_attached{instance="a", address="p0"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_utilization_ratio{instance="a", address="p0"}', values: 1x4 stale _x3 1x11}
      - {series: 'ipu_holder_info{instance="a", address="p0", user="ml"}', values: _ 1x3 stale _x3 1x11}
    promql_expr_test:
      - expr: round(user:ipu_attached_hours:sum1d * 60, 0.5)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 20}]
      - expr: round(user:ipu_busy_hours:sum1d * 60, 0.5)
        eval_time: 20m
        exp_samples: [{labels: '{user="ml"}', value: 17}]

  - name: two IPU-PODs use the same addresses, and each has a machine that is split between partitions
    interval: 1m
    input_series:
      - {series: 'ipu_info{instance="a", address="192.0.2.1:0", card="192.0.2.1:0", serial="1"}', values: 1x60}
      - {series: 'ipu_holder_info{instance="a", address="192.0.2.1:0", user="ml", attached_from="c"}', values: _ 1x59}
      - {series: 'ipu_info{instance="b", address="192.0.2.1:0", card="192.0.2.1:0", serial="2"}', values: 1x60}
      - {series: 'ipu_holder_info{instance="b", address="192.0.2.1:0", user="nlp", attached_from="c"}', values: _ 1x59}
    promql_expr_test:
      - expr: user:ipu_attached_hours:sum1d
        eval_time: 1h
        exp_samples:
          - {labels: 'user:ipu_attached_hours:sum1d{user="ml"}', value: 1}
          - {labels: 'user:ipu_attached_hours:sum1d{user="nlp"}', value: 1}
      - expr: count(device:ipu_counted:info)
        eval_time: 1h
        exp_samples:
          - {labels: '{}', value: 2}

  - name: the SDK does not say which host holds one IPU, and names no process for another
    interval: 1m
    input_series:
      - {series: 'ipu_info{instance="a", address="192.0.2.1:0", card="192.0.2.1:0", serial="1"}', values: 1x60}
      - {series: 'ipu_info{instance="a", address="192.0.2.1:1", card="192.0.2.1:0", serial="1"}', values: 1x60}
      - {series: 'ipu_holder_info{instance="a", address="192.0.2.1:1", attached_from="c"}', values: _ 1x59}
      - {series: 'ipu_info{instance="b", address="192.0.2.1:0", card="192.0.2.1:0", serial="1"}', values: 1x60}
      - {series: 'ipu_info{instance="b", address="192.0.2.1:1", card="192.0.2.1:0", serial="1"}', values: 1x60}
      - {series: 'ipu_holder_info{instance="b", address="192.0.2.1:1", attached_from="c"}', values: _ 1x59}
      - {series: 'ipu_holder_info{instance="a", address="192.0.2.1:0", user="ml"}', values: _ 1x59}
      - {series: 'ipu_holder_info{instance="b", address="192.0.2.1:0", user="ml", slurm_job="7"}', values: _ 1x59}
    promql_expr_test:
      - expr: sum by (user, slurm_job) (owner:ipu_attached_hours:day)
        eval_time: 1h
        exp_samples:
          - {labels: '{user="ml", slurm_job="7"}', value: 1}
          - {labels: '{}', value: 1}

  - name: one host of an IPU-POD has drained an IPU, and another is cut off from the machine
    interval: 1m
    input_series:
      - {series: 'ipu_info{instance="a", address="192.0.2.1:0", card="1", serial="1"}', values: 1x5}
      - {series: 'ipu_up{instance="a", address="192.0.2.1:0"}', values: 1x5}
      - {series: 'ipu_info{instance="a", address="192.0.2.1:1", card="1", serial="1"}', values: 1x5}
      - {series: 'ipu_up{instance="a", address="192.0.2.1:1"}', values: 1x5}
      - {series: 'ipu_board_power_watts{instance="a", card="1"}', values: 200x5}
      - {series: 'ipu_info{instance="b", address="192.0.2.1:0", card="1", serial="1"}', values: 1x5}
      - {series: 'ipu_up{instance="b", address="192.0.2.1:0"}', values: 1x5}
      - {series: 'ipu_info{instance="b", address="192.0.2.1:1", card="1", serial="1"}', values: 1x5}
      - {series: 'ipu_up{instance="b", address="192.0.2.1:1"}', values: 1x5}
      - {series: 'ipu_board_power_watts{instance="b", card="1"}', values: 200x5}
      - {series: 'ipu_health{instance="b", address="192.0.2.1:1", state="failed"}', values: 1x5}
      - {series: 'ipu_attached{instance="a", address="192.0.2.1:0"}', values: 1x5}
      - {series: 'ipu_info{instance="c", address="192.0.2.1:0", card="192.0.2.1:0"}', values: 1x5}
      - {series: 'ipu_up{instance="c", address="192.0.2.1:0"}', values: 0x5}
      - {series: 'ipu_health{instance="c", address="192.0.2.1:0", state="failed"}', values: 1x5}
    promql_expr_test:
      - expr: count(device:ipu_counted:info)
        eval_time: 5m
        exp_samples:
          - {labels: '{}', value: 2}
      - expr: sum(device:ipu_counted:info * on (instance, address) ipu_health{state="failed"})
        eval_time: 5m
        exp_samples:
          - {labels: '{}', value: 1}
      - expr: sum(card:ipu_counted:watts)
        eval_time: 5m
        exp_samples:
          - {labels: '{}', value: 200}

  - name: a user has two partitions in turn, with ten minutes between them
    interval: 1m
    input_series:
      - {series: 'ipu_host_info{instance="a"}', values: 1x25}
      - {series: 'ipu_info{instance="a", address="192.0.2.1:0", card="1", serial="1"}', values: _ 1x4 stale _x9 1x4 stale}
      - {series: 'ipu_holder_info{instance="a", address="192.0.2.1:0", user="ml"}', values: _ 1x4 stale _x9 1x4 stale}
      - {series: 'ipu_board_energy_joules_total{instance="a", card="1"}', values: _ 6000+6000x4 stale _x9 36000+6000x4 stale}
      - {series: 'ipu_board_measured_seconds_total{instance="a", card="1"}', values: _ 60+60x4 stale _x9 360+60x4 stale}
    promql_expr_test:
      - expr: round(user:ipu_attached_hours:sum1d * 60, 0.5)
        eval_time: 24m
        exp_samples:
          - {labels: '{user="ml"}', value: 10}
      - expr: round(user:ipu_energy_joules:sum1d)
        eval_time: 24m
        exp_samples:
          - {labels: '{user="ml"}', value: 60000}
