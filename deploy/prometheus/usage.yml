# Who used how much: IPU-hours and energy by user and by Slurm job. docs/metrics.md explains the results.
# Check a change with: promtool test rules usage_test.yml
groups:
  # One series for each IPU of the fleet. Every host of a Pod reports the Pod's IPUs, whose addresses end in :N.
  - name: ipu-fleet
    rules:
      - record: device:ipu_counted:info
        expr: |
          group by (instance, address, card) (
            ipu_info{address!~".*:[0-9]+"} or topk by (card, address) (1, ipu_info{address=~".*:[0-9]+"})
          )

  # Each sample stands for one minute, so keep this interval.
  - name: ipu-usage
    interval: 1m
    rules:
      # One series for each user and job on an IPU, however many processes they have there.
      - record: reported:ipu_holder:info
        expr: |
          group by (instance, address, attached_from, user, slurm_job) (ipu_holder_info)
          * on (instance, address) group_left (card) group by (instance, address, card) (ipu_info)

      # Every host of a Pod reports its IPUs. The holder's own host counts or, if that is silent, one other.
      - record: counted:ipu_holder:info
        expr: |
          reported:ipu_holder:info{attached_from=""}
          or (
            topk by (card, address) (1, reported:ipu_holder:info{attached_from!=""})
            unless on (card, address) reported:ipu_holder:info{attached_from=""}
          )

      # Holders of one IPU have equal shares of it.
      - record: holder:ipu_attached:share
        expr: |
          counted:ipu_holder:info
          / on (instance, address) group_left count by (instance, address) (counted:ipu_holder:info)

      # A difference rather than increase(), which extrapolates: these add up to the counter exactly. The second
      # line is for an exporter that has restarted.
      - record: card:ipu_energy_joules:increase1m
        expr: |
          ipu_board_energy_joules_total - ipu_board_energy_joules_total offset 1m >= 0
          or ipu_board_energy_joules_total < ipu_board_energy_joules_total offset 1m
      - record: card:ipu_measured_seconds:increase1m
        expr: |
          ipu_board_measured_seconds_total - ipu_board_measured_seconds_total offset 1m >= 0
          or ipu_board_measured_seconds_total < ipu_board_measured_seconds_total offset 1m

      - record: user_slurm_job:ipu_attached:sum
        expr: sum by (user, slurm_job) (holder:ipu_attached:share)

      # A card's energy is divided among those of its IPUs that are attached.
      - record: user_slurm_job:ipu_energy_joules:increase1m
        expr: |
          sum by (user, slurm_job) (
            holder:ipu_attached:share * on (instance, card) group_left () (
              card:ipu_energy_joules:increase1m
              / on (instance, card) count by (instance, card) (ipu_info and on (instance, address) ipu_attached == 1)
            )
            and on (instance, card) card:ipu_measured_seconds:increase1m > 0
          )

      # The IPU-seconds for which the power was known; 0 for a job whose power never is.
      - record: user_slurm_job:ipu_measured_seconds:increase1m
        expr: |
          sum by (user, slurm_job) (
            holder:ipu_attached:share * on (instance, card) group_left card:ipu_measured_seconds:increase1m
          )
          or 0 * user_slurm_job:ipu_attached:sum

  # Totals of the last day. The range is a second short of one, so that Prometheus 2, which takes in both of its
  # ends, sees 1440 samples as Prometheus 3 does.
  - name: ipu-usage-daily
    interval: 2m
    rules:
      - record: user:ipu_attached_hours:sum1d
        expr: sum by (user) (sum_over_time(user_slurm_job:ipu_attached:sum[86399s])) / 60
      - record: user:ipu_energy_joules:sum1d
        expr: sum by (user) (sum_over_time(user_slurm_job:ipu_energy_joules:increase1m[86399s]))
      - record: user:ipu_power_measured:ratio1d
        expr: |
          clamp_max(
            sum by (user) (sum_over_time(user_slurm_job:ipu_measured_seconds:increase1m[86399s]))
            / (user:ipu_attached_hours:sum1d * 3600), 1)

      - record: slurm_job:ipu_attached_hours:sum1d
        expr: sum by (slurm_job) (sum_over_time(user_slurm_job:ipu_attached:sum{slurm_job!=""}[86399s])) / 60
      - record: slurm_job:ipu_energy_joules:sum1d
        expr: sum by (slurm_job) (sum_over_time(user_slurm_job:ipu_energy_joules:increase1m{slurm_job!=""}[86399s]))
      - record: slurm_job:ipu_power_measured:ratio1d
        expr: |
          clamp_max(
            sum by (slurm_job) (sum_over_time(user_slurm_job:ipu_measured_seconds:increase1m{slurm_job!=""}[86399s]))
            / (slurm_job:ipu_attached_hours:sum1d * 3600), 1)
