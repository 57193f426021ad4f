# Settings of gctools. All are optional, and upgrades keep this file.
# `gc-info --print-config` prints it for this host as it is now.

# The SDK's bin folder, and what its tools need from the environment:
#sdk_bin: /opt/poplar/bin
#sdk_env:
#  LD_LIBRARY_PATH: /opt/poplar/lib

# How long the SDK may take to answer:
#sdk_timeout: 20s

# The temperature at which a die is hot, unless the device states its own limit:
#hot_celsius: 95

# The IPUs that this host should have, as a number or a list of addresses:
#expect: 8

# The versions that gc-diag requires, as one or a list:
#expect_firmware: 2.6.8
#expect_driver: 1.3.0

# The folder of the reset log and the history:
#state_dir: /var/lib/gctools

# How long gc-exporter keeps samples, events and jobs, and how much disk they may take. These are the defaults.
# 0 turns the history off.
#history_days: 400
#history_size: 1GiB
