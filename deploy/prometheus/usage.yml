# Who used how much: IPU-hours and energy by user and by Slurm job. docs/metrics.md explains the results.
# Check a change with: promtool test rules usage_test.yml
groups:
  # One series for each IPU of the fleet. Every host of an IPU-POD reports its IPUs, whose addresses end in :N.
  - name: ipu-fleet
    rules:
      - record: device:ipu_counted:info
        expr: |
          group by (instance, address, card) (
            ipu_info{address!~".*:[0-9]+"} or topk by (card, address) (1, ipu_info{address=~".*:[0-9]+"})
          )

  # Each sample stands for one minute, so keep this interval. The rules depend on their order.
  #
  # A minute with no scrape records nothing, and the next one that has a scrape makes up for it. For that,
  # last_over_time(x[60m] offset 1ms) is x as it was last recorded before now, up to an hour ago.
  - name: ipu-usage
    interval: 1m
    rules:
      # The IPUs whose use is known from a scrape of this minute.
      - record: device:ipu_seen:timestamp_seconds
        expr: |
          time() * group by (instance, address, card) (
            time() - timestamp(ipu_info) < 60 and on (instance, address) (ipu_attached or ipu_holder_info)
          )

      # The minutes since an IPU was last seen, which is 1 unless scrapes were missed.
      - record: device:ipu_elapsed:minutes
        expr: |
          max by (instance, address) (
            clamp_min(round((
              device:ipu_seen:timestamp_seconds - last_over_time(device:ipu_seen:timestamp_seconds[60m] offset 1ms)
            ) / 60), 1)
            or 0 * device:ipu_seen:timestamp_seconds + 1
          )

      # One series for each user and job on an IPU, however many processes they have there.
      - record: reported:ipu_holder:info
        expr: |
          group by (instance, address, attached_from, user, slurm_job) (ipu_holder_info)
          * on (instance, address) group_left (card) topk by (instance, address) (1, 0 * device:ipu_seen:timestamp_seconds + 1)

      # Every host of an IPU-POD reports its IPUs. Count the holder's own host, or one other if that is down.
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

      # A card's energy is divided among those of its IPUs that are attached.
      - record: holder:ipu_card:share
        expr: |
          holder:ipu_attached:share
          / on (instance, card) group_left count by (instance, card) (
            device:ipu_seen:timestamp_seconds and on (instance, address) ipu_attached == 1
          )

      # The missed minutes go to a holder who had the IPU both before and after them, unless another host of the
      # IPU-POD has counted that IPU meanwhile. For any other holder this is 0.
      - record: holder:ipu_counted:timestamp_seconds
        expr: time() * counted:ipu_holder:info
      - record: holder:ipu_missed:minutes
        expr: |
          counted:ipu_holder:info * on (instance, address) group_left () (device:ipu_elapsed:minutes - 1)
          and (
            last_over_time(holder:ipu_counted:timestamp_seconds[60m] offset 1ms)
            == on (instance, address, card) group_left last_over_time(device:ipu_seen:timestamp_seconds[60m] offset 1ms)
          )
          unless (
            last_over_time(holder:ipu_counted:timestamp_seconds[60m] offset 1ms)
            < on (card, address) group_left max by (card, address) (
              last_over_time(holder:ipu_counted:timestamp_seconds{address=~".*:[0-9]+"}[60m] offset 1ms)
            )
          )
          or 0 * counted:ipu_holder:info

      # In the missed minutes, a holder has the smaller of their shares before and after.
      - record: holder:ipu_attached:missed_minutes
        expr: |
          holder:ipu_missed:minutes * (
            last_over_time(holder:ipu_attached:share[60m] offset 1ms) < holder:ipu_attached:share
            or holder:ipu_attached:share
          )
      - record: holder:ipu_card:missed_minutes
        expr: |
          holder:ipu_missed:minutes * (
            last_over_time(holder:ipu_card:share[60m] offset 1ms) < holder:ipu_card:share
            or holder:ipu_card:share
          )

      # The counters, as far as they have been recorded.
      - record: card:ipu_energy_joules:last
        expr: ipu_board_energy_joules_total and on (instance, card) device:ipu_seen:timestamp_seconds
      - record: card:ipu_measured_seconds:last
        expr: ipu_board_measured_seconds_total and on (instance, card) device:ipu_seen:timestamp_seconds

      # A card's counters have started from 0 if either has fallen, or if they are new on a card that is not, and cover
      # no more than the time since it was last seen.
      - record: card:ipu_counters_restarted:info
        expr: |
          group without () (
            card:ipu_energy_joules:last < last_over_time(card:ipu_energy_joules:last[60m] offset 1ms)
            or card:ipu_measured_seconds:last < last_over_time(card:ipu_measured_seconds:last[60m] offset 1ms)
            or (
              card:ipu_measured_seconds:last <= on (instance, card) group_left max by (instance, card) (
                30 + time() - last_over_time(device:ipu_seen:timestamp_seconds[60m] offset 1ms)
              )
              unless last_over_time(card:ipu_measured_seconds:last[60m] offset 1ms)
            )
          )

      # These are differences, which add up to the counter exactly; increase() would extrapolate. After a restart they
      # are the new counter, plus any rise of the old one that was scraped but not yet recorded.
      - record: card:ipu_energy_joules:increase1m
        expr: |
          (card:ipu_energy_joules:last - last_over_time(card:ipu_energy_joules:last[60m] offset 1ms)
            unless card:ipu_counters_restarted:info)
          or (
            card:ipu_energy_joules:last
            + clamp_min(max_over_time(ipu_board_energy_joules_total[5m]) - last_over_time(card:ipu_energy_joules:last[60m] offset 1ms), 0)
            and card:ipu_energy_joules:last < last_over_time(card:ipu_energy_joules:last[60m] offset 1ms)
            and resets(ipu_board_energy_joules_total[5m]) == 1
          )
          or (card:ipu_energy_joules:last and card:ipu_counters_restarted:info)
      - record: card:ipu_measured_seconds:increase1m
        expr: |
          (card:ipu_measured_seconds:last - last_over_time(card:ipu_measured_seconds:last[60m] offset 1ms)
            unless card:ipu_counters_restarted:info)
          or (
            card:ipu_measured_seconds:last
            + clamp_min(max_over_time(ipu_board_measured_seconds_total[5m]) - last_over_time(card:ipu_measured_seconds:last[60m] offset 1ms), 0)
            and card:ipu_measured_seconds:last < last_over_time(card:ipu_measured_seconds:last[60m] offset 1ms)
            and resets(ipu_board_measured_seconds_total[5m]) == 1
          )
          or (card:ipu_measured_seconds:last and card:ipu_counters_restarted:info)

      - record: user_slurm_job:ipu_attached:sum
        expr: sum by (user, slurm_job) (holder:ipu_attached:share)
      - record: user_slurm_job:ipu_attached:missed_minutes
        expr: sum by (user, slurm_job) (holder:ipu_attached:missed_minutes)

      # A counter's rise is spread evenly over the minutes that it covers, and a holder gets those that are theirs.
      - record: user_slurm_job:ipu_energy_joules:increase1m
        expr: |
          sum by (user, slurm_job) (
            (holder:ipu_card:share + holder:ipu_card:missed_minutes)
            * on (instance, card) group_left card:ipu_energy_joules:increase1m
            / on (instance, address) group_left device:ipu_elapsed:minutes
            and on (instance, card) card:ipu_measured_seconds:increase1m > 0
          )

      # The IPU-seconds for which the power was known; 0 for a job whose power never is.
      - record: user_slurm_job:ipu_measured_seconds:increase1m
        expr: |
          sum by (user, slurm_job) (
            (holder:ipu_attached:share + holder:ipu_attached:missed_minutes)
            * on (instance, card) group_left card:ipu_measured_seconds:increase1m
            / on (instance, address) group_left device:ipu_elapsed:minutes
          )
          or 0 * user_slurm_job:ipu_attached:sum

  # Totals of the last day. The range is a second short of one, so that Prometheus 2, which takes in both of its
  # ends, sees 1440 samples as Prometheus 3 does.
  - name: ipu-usage-daily
    interval: 2m
    rules:
      - record: user_slurm_job:ipu_attached_minutes:day
        expr: |
          sum_over_time(user_slurm_job:ipu_attached:sum[86399s])
            + sum_over_time(user_slurm_job:ipu_attached:missed_minutes[86399s])
          or sum_over_time(user_slurm_job:ipu_attached:sum[86399s])

      - record: user:ipu_attached_hours:sum1d
        expr: sum by (user) (user_slurm_job:ipu_attached_minutes:day) / 60
      - record: user:ipu_energy_joules:sum1d
        expr: sum by (user) (sum_over_time(user_slurm_job:ipu_energy_joules:increase1m[86399s]))
      - record: user:ipu_power_measured:ratio1d
        expr: |
          clamp_max(
            sum by (user) (sum_over_time(user_slurm_job:ipu_measured_seconds:increase1m[86399s]))
            / (user:ipu_attached_hours:sum1d * 3600), 1)

      - record: slurm_job:ipu_attached_hours:sum1d
        expr: sum by (slurm_job) (user_slurm_job:ipu_attached_minutes:day{slurm_job!=""}) / 60
      - record: slurm_job:ipu_energy_joules:sum1d
        expr: sum by (slurm_job) (sum_over_time(user_slurm_job:ipu_energy_joules:increase1m{slurm_job!=""}[86399s]))
      - record: slurm_job:ipu_power_measured:ratio1d
        expr: |
          clamp_max(
            sum by (slurm_job) (sum_over_time(user_slurm_job:ipu_measured_seconds:increase1m{slurm_job!=""}[86399s]))
            / (slurm_job:ipu_attached_hours:sum1d * 3600), 1)
