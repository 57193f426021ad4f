# Settings of gctools. All are optional, and upgrades keep this file.
# `gc-info --print-config` prints it for this host as it is now.

# The SDK's bin folder, and what its tools need from the environment:
#sdk_bin: /opt/poplar/bin
#sdk_env:
#  LD_LIBRARY_PATH: /opt/poplar/lib

# How long the SDK may take to answer:
#sdk_timeout: 20s

# Whether Slurm's jobs, Kubernetes pods and gc-info --container-args get GCDA_MONITOR=1, without which the SDK measures
# no power or temperature. What that costs a job is not known, so it is off unless you turn it on.
#monitor_jobs: true

# The temperature at which a die is hot, unless the device states its own limit:
#hot_celsius: 95

# The IPUs that this host should have, as a number or a list of addresses. A host with cards needs this only if its
# state folder does not survive a reboot.
#expect: 8

# The versions that gc-diag requires, as one or a list:
#expect_firmware: 2.6.8
#expect_driver: 1.3.0

# How many failures within how many days drain an IPU, and how often gc-card repair tries in a day. These are the
# defaults. With drain_after_failures: 0, only a person drains an IPU.
#drain_after_failures: 3
#failure_days: 7
#repairs_per_day: 3

# The folder of the cards' record, the reset log and the history:
#state_dir: /var/lib/gctools

# How long gc-exporter keeps samples, events and jobs, and how much disk they may take. These are the defaults.
# 0 turns the history off.
#history_days: 400
#history_size: 1GiB
