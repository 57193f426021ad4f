# Who used how much: IPU-hours allocated, held and busy, and energy, by user, Slurm job, account and namespace.
# docs/metrics.md explains the results. Check a change with: promtool test rules usage_test.yml
groups:
  # Every host of an IPU-POD reports its IPUs, whose addresses end in :N. The rules depend on their order.
  - name: ipu-fleet
    rules:
      # Those with one address and one serial are one IPU, since two IPU-PODs may use the same addresses. The card
      # stands in for a serial that the SDK does not give. A host that has lost an IPU and never knew its serial is left
      # out, if another knows it.
      - record: shared:ipu_view:info
        expr: |
          group by (instance, address, card, serial) (
            ipu_info{address=~".*:[0-9]+", serial!=""}
            or label_replace(
              ipu_info{address=~".*:[0-9]+", serial=""}
              unless on (instance, address) (ipu_up == 0 and on (address) ipu_info{serial!=""}),
              "serial", "$1", "card", "(.*)"
            )
          )

      # A host may be cut off from an IPU that works, and only the host that has drained an IPU knows of that.
      - record: shared:ipu_view:rank
        expr: |
          (5 * shared:ipu_view:info and on (instance, address) ipu_health{state="failed"} == 1 and on (instance, address) ipu_up == 1)
          or (4 * shared:ipu_view:info and on (instance, address) ipu_health{state="degraded"} == 1)
          or (3 * shared:ipu_view:info and on (instance, address) ipu_attached == 1)
          or (2 * shared:ipu_view:info and on (instance, address) ipu_up == 1)
          or 1 * shared:ipu_view:info

      # One series for each IPU of the fleet, and its card's power divided in the same way.
      - record: device:ipu_counted:info
        expr: |
          group by (instance, address, card) (
            ipu_info{address!~".*:[0-9]+"} or topk by (serial, address) (1, shared:ipu_view:rank)
          )
      - record: card:ipu_counted:watts
        expr: |
          ipu_board_power_watts
          * on (instance, card) count by (instance, card) (device:ipu_counted:info)
          / on (instance, card) count by (instance, card) (ipu_info)

  # Each sample stands for one minute, so keep this interval. The rules depend on their order.
  #
  # A minute with no scrape records nothing, and the next one that has a scrape makes up for it. For that,
  # last_over_time(x[60m] offset 1ms) is x as it was last recorded before now, up to an hour ago.
  - name: ipu-usage
    interval: 1m
    rules:
      # The IPUs of this minute's scrapes.
      - record: device:ipu_present:info
        expr: group by (instance, address, card) (time() - timestamp(ipu_info) < 60)

      # Those whose use is known.
      - record: device:ipu_seen:timestamp_seconds
        expr: time() * device:ipu_present:info and on (instance, address) (ipu_attached or ipu_holder_info)

      # Those of an IPU-POD that have come with a new partition. Nobody held them while they were in none.
      - record: device:ipu_new:info
        expr: |
          device:ipu_present:info{address=~".*:[0-9]+"} and on (instance) ipu_host_info offset 1m
          unless on (instance, address) ipu_info offset 1m

      # The minutes since an IPU was last seen, which is 1 unless scrapes were missed.
      - record: device:ipu_elapsed:minutes
        expr: |
          max by (instance, address) (device:ipu_new:info)
          or max by (instance, address) (
            clamp_min(round((
              device:ipu_seen:timestamp_seconds - last_over_time(device:ipu_seen:timestamp_seconds[60m] offset 1ms)
            ) / 60), 1)
            or 0 * device:ipu_seen:timestamp_seconds + 1
          )

      # One series for each user and job on an IPU, however many processes they have there.
      - record: reported:ipu_holder:info
        expr: |
          group by (instance, address, attached_from, user, slurm_job, slurm_account, pod_namespace, pod_name) (ipu_holder_info)
          * on (instance, address) group_left (card) topk by (instance, address) (1, 0 * device:ipu_seen:timestamp_seconds + 1)

      # Of the hosts of an IPU-POD, count the one that knows most of the holder: its own, or one other if that is down.
      - record: shared:ipu_holder:rank
        expr: |
          max by (instance, address) (
            4 * reported:ipu_holder:info{attached_from="", slurm_job!=""}
            or 4 * reported:ipu_holder:info{attached_from="", pod_name!=""}
            or 3 * reported:ipu_holder:info{attached_from=""}
            or 2 * reported:ipu_holder:info{user!=""}
            or 1 * reported:ipu_holder:info
          )
          * on (instance, address) group_left (serial) topk by (instance, address) (1, shared:ipu_view:info)
      - record: counted:ipu_holder:info
        expr: |
          reported:ipu_holder:info{address!~".*:[0-9]+"}
          or reported:ipu_holder:info and on (instance, address) topk by (serial, address) (1, shared:ipu_holder:rank)

      # Holders of one IPU have equal shares of it.
      - record: holder:ipu_attached:share
        expr: |
          counted:ipu_holder:info
          / on (instance, address) group_left count by (instance, address) (counted:ipu_holder:info)

      # A card's IPUs share its energy by their own readings, or equally if one has none. A free IPU's share is nobody's.
      - record: device:ipu_power:watts
        expr: max by (instance, address) (ipu_power_watts) * on (instance, address) group_right device:ipu_present:info
      - record: device:ipu_card:share
        expr: |
          (
            device:ipu_power:watts / on (instance, card) group_left () (sum by (instance, card) (device:ipu_power:watts) > 0)
            unless on (instance, card) (device:ipu_present:info unless device:ipu_power:watts)
          )
          or device:ipu_present:info / on (instance, card) group_left count by (instance, card) (device:ipu_present:info)
      - record: holder:ipu_card:share
        expr: holder:ipu_attached:share * on (instance, address, card) group_left device:ipu_card:share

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

      # Only the missed minutes in which the exporter was running count towards the busy time, as in gc-jobs.
      - record: holder:ipu_watched:missed_minutes
        expr: |
          holder:ipu_attached:share * on (instance) group_left max by (instance) (
            clamp_min(floor((gc_exporter_sample_timestamp_seconds - gc_exporter_start_timestamp_seconds) / 60), 0)
          ) < holder:ipu_attached:missed_minutes
          or holder:ipu_attached:missed_minutes

      # The counters, as far as they have been recorded.
      - record: card:ipu_energy_joules:last
        expr: ipu_board_energy_joules_total and on (instance, card) device:ipu_seen:timestamp_seconds
      - record: card:ipu_measured_seconds:last
        expr: ipu_board_measured_seconds_total and on (instance, card) device:ipu_seen:timestamp_seconds

      # A card's counters have started from 0 if either has fallen, or if they are new on a card that is not, and cover
      # no more than the time since it was last seen, or since its partition was made.
      - record: card:ipu_counters_restarted:info
        expr: |
          group without () (
            card:ipu_energy_joules:last < last_over_time(card:ipu_energy_joules:last[60m] offset 1ms)
            or card:ipu_measured_seconds:last < last_over_time(card:ipu_measured_seconds:last[60m] offset 1ms)
            or (
              card:ipu_measured_seconds:last <= on (instance, card) group_left max by (instance, card) (
                30 + time() - last_over_time(device:ipu_seen:timestamp_seconds[60m] offset 1ms)
                or 90 * device:ipu_new:info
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

      # An allocated IPU counts even while it is lost, or its use is unknown.
      - record: reported:ipu_allocation_age:seconds
        expr: |
          group by (instance, address, user, slurm_job, slurm_account, pod_namespace, pod_name) (ipu_allocation_info)
          * on (instance, address) group_left max by (instance, address) (ipu_allocation_age_seconds)
          * on (instance, address) group_left (card) topk by (instance, address) (1, device:ipu_present:info)

      # An IPU of an IPU-POD counts once, though a job was given it on several hosts.
      - record: allocation:ipu_age:seconds
        expr: |
          reported:ipu_allocation_age:seconds{address!~".*:[0-9]+"}
          or max without (instance) (reported:ipu_allocation_age:seconds{address=~".*:[0-9]+"})
      - record: allocation:ipu_counted:timestamp_seconds
        expr: time() + 0 * allocation:ipu_age:seconds

      # An allocation gets the minutes since it was last counted, or if it is new, since its IPU was last seen.
      - record: allocation:ipu_elapsed:minutes
        expr: |
          round((
            allocation:ipu_counted:timestamp_seconds - last_over_time(allocation:ipu_counted:timestamp_seconds[60m] offset 1ms)
          ) / 60)
          or 0 * allocation:ipu_age:seconds + on (instance, address) group_left device:ipu_elapsed:minutes
          or 0 * allocation:ipu_age:seconds + 1

      # The series of an owner are what to add up for any period. An owner is one user's Slurm job or Kubernetes pod, or
      # all of a user's other processes. No allocation gets more minutes than it has lasted.
      - record: owner:ipu_allocated_seconds:increase1m
        expr: |
          60 * sum by (user, slurm_job, slurm_account, pod_namespace, pod_name) (
            clamp_min(
              allocation:ipu_elapsed:minutes < ceil(allocation:ipu_age:seconds / 60) or ceil(allocation:ipu_age:seconds / 60), 1
            )
          )
      - record: owner:ipu_attached_seconds:increase1m
        expr: |
          60 * sum by (user, slurm_job, slurm_account, pod_namespace, pod_name) (
            holder:ipu_attached:share + holder:ipu_attached:missed_minutes
          )

      # The utilisation is the mean of this minute's scrapes in which the IPU was held.
      - record: owner:ipu_busy_seconds:increase1m
        expr: |
          60 * sum by (user, slurm_job, slurm_account, pod_namespace, pod_name) (
            (holder:ipu_attached:share + holder:ipu_watched:missed_minutes)
            * on (instance, address) group_left max by (instance, address) (
              clamp_max(avg_over_time(ipu_utilization_ratio[1m]) / (avg_over_time(ipu_attached[1m]) > 0), 1)
            )
          )

      # A counter's rise is spread evenly over the minutes that it covers, and a holder gets those that are theirs.
      - record: owner:ipu_energy_joules:increase1m
        expr: |
          sum by (user, slurm_job, slurm_account, pod_namespace, pod_name) (
            (holder:ipu_card:share + holder:ipu_card:missed_minutes)
            * on (instance, card) group_left card:ipu_energy_joules:increase1m
            / on (instance, address) group_left device:ipu_elapsed:minutes
            and on (instance, card) card:ipu_measured_seconds:increase1m > 0
          )

      # The IPU-seconds for which the power was known; 0 for a job whose power never is.
      - record: owner:ipu_measured_seconds:increase1m
        expr: |
          sum by (user, slurm_job, slurm_account, pod_namespace, pod_name) (
            (holder:ipu_attached:share + holder:ipu_attached:missed_minutes)
            * on (instance, card) group_left card:ipu_measured_seconds:increase1m
            / on (instance, address) group_left device:ipu_elapsed:minutes
          )
          or 0 * owner:ipu_attached_seconds:increase1m

      - record: user_slurm_job:ipu_attached:sum
        expr: sum by (user, slurm_job) (holder:ipu_attached:share)
      - record: user_slurm_job:ipu_attached:missed_minutes
        expr: sum by (user, slurm_job) (holder:ipu_attached:missed_minutes)
      - record: user_slurm_job:ipu_energy_joules:increase1m
        expr: sum by (user, slurm_job) (owner:ipu_energy_joules:increase1m)
      - record: user_slurm_job:ipu_measured_seconds:increase1m
        expr: sum by (user, slurm_job) (owner:ipu_measured_seconds:increase1m)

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

      - record: owner:ipu_allocated_hours:day
        expr: sum_over_time(owner:ipu_allocated_seconds:increase1m[86399s]) / 3600
      - record: owner:ipu_attached_hours:day
        expr: sum_over_time(owner:ipu_attached_seconds:increase1m[86399s]) / 3600
      - record: owner:ipu_busy_hours:day
        expr: sum_over_time(owner:ipu_busy_seconds:increase1m[86399s]) / 3600
      - record: owner:ipu_measured_hours:day
        expr: sum_over_time(owner:ipu_measured_seconds:increase1m[86399s]) / 3600
      - record: owner:ipu_energy_joules:day
        expr: sum_over_time(owner:ipu_energy_joules:increase1m[86399s])

      - record: user:ipu_allocated_hours:sum1d
        expr: sum by (user) (owner:ipu_allocated_hours:day)
      - record: user:ipu_busy_hours:sum1d
        expr: sum by (user) (owner:ipu_busy_hours:day)

      - record: slurm_job:ipu_allocated_hours:sum1d
        expr: sum by (slurm_job) (owner:ipu_allocated_hours:day{slurm_job!=""})
      - record: slurm_job:ipu_busy_hours:sum1d
        expr: sum by (slurm_job) (owner:ipu_busy_hours:day{slurm_job!=""})

      - record: slurm_account:ipu_allocated_hours:sum1d
        expr: sum by (slurm_account) (owner:ipu_allocated_hours:day{slurm_account!=""})
      - record: slurm_account:ipu_attached_hours:sum1d
        expr: sum by (slurm_account) (owner:ipu_attached_hours:day{slurm_account!=""})
      - record: slurm_account:ipu_busy_hours:sum1d
        expr: sum by (slurm_account) (owner:ipu_busy_hours:day{slurm_account!=""})
      - record: slurm_account:ipu_energy_joules:sum1d
        expr: sum by (slurm_account) (owner:ipu_energy_joules:day{slurm_account!=""})
      - record: slurm_account:ipu_power_measured:ratio1d
        expr: clamp_max(sum by (slurm_account) (owner:ipu_measured_hours:day) / slurm_account:ipu_attached_hours:sum1d, 1)

      - record: pod_namespace:ipu_allocated_hours:sum1d
        expr: sum by (pod_namespace) (owner:ipu_allocated_hours:day{pod_namespace!=""})
      - record: pod_namespace:ipu_attached_hours:sum1d
        expr: sum by (pod_namespace) (owner:ipu_attached_hours:day{pod_namespace!=""})
      - record: pod_namespace:ipu_busy_hours:sum1d
        expr: sum by (pod_namespace) (owner:ipu_busy_hours:day{pod_namespace!=""})
      - record: pod_namespace:ipu_energy_joules:sum1d
        expr: sum by (pod_namespace) (owner:ipu_energy_joules:day{pod_namespace!=""})
      - record: pod_namespace:ipu_power_measured:ratio1d
        expr: clamp_max(sum by (pod_namespace) (owner:ipu_measured_hours:day) / pod_namespace:ipu_attached_hours:sum1d, 1)
