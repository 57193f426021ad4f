version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  # test/style holds the rules of plain Go that these linters have no check for.
  enable: [depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    gocritic:
      disable-all: true
      enabled-checks: [elseif, initClause]
    revive:
      rules:
        - name: indent-error-flow
        - name: superfluous-else
        - name: redefines-builtin-id
    # Imports point one way, as docs/architecture.md shows. A lower folder lists what it may use, and
    # a higher one what it may not.
    depguard:
      rules:
        leaves:
          list-mode: lax
          files:
            - ${base-path}/driver/**
            - ${base-path}/internal/deadline/**
            - ${base-path}/internal/filelock/**
            - ${base-path}/internal/hostlist/**
            - ${base-path}/internal/hostproc/**
            - ${base-path}/internal/lazyregexp/**
            - ${base-path}/internal/linelog/**
            - ${base-path}/internal/sigaction/**
            - ${base-path}/internal/statedir/**
            - ${base-path}/internal/userfile/**
            - ${base-path}/internal/words/**
            - "!$test"
          allow:
            - example.com/gctools/driver
            - example.com/gctools/internal/userfile
          deny: [{pkg: example.com/gctools, desc: imports point one way}]
        chip:
          list-mode: lax
          files:
            - ${base-path}/tileasm/**
            - ${base-path}/internal/chip/**
            - "!$test"
          allow:
            - example.com/gctools/driver
            - example.com/gctools/internal/chip
            - example.com/gctools/internal/lazyregexp
            - example.com/gctools/internal/userfile
            - example.com/gctools/internal/words
            - example.com/gctools/tileasm
          deny: [{pkg: example.com/gctools, desc: imports point one way}]
        holders:
          list-mode: lax
          files:
            - ${base-path}/internal/holders/**
            - "!$test"
          allow:
            - example.com/gctools/driver
            - example.com/gctools/internal/hostproc
            - example.com/gctools/internal/lazyregexp
          deny: [{pkg: example.com/gctools, desc: imports point one way}]
        reset:
          list-mode: lax
          files:
            - ${base-path}/internal/reset/**
            - "!$test"
          allow:
            - example.com/gctools/driver
            - example.com/gctools/internal/deadline
            - example.com/gctools/internal/filelock
            - example.com/gctools/internal/reset
            - example.com/gctools/internal/statedir
          deny: [{pkg: example.com/gctools, desc: imports point one way}]
        pcie:
          list-mode: lax
          files:
            - ${base-path}/pcie/**
            - "!$test"
          allow:
            - example.com/gctools/driver
            - example.com/gctools/internal/deadline
            - example.com/gctools/internal/holders
            - example.com/gctools/internal/lazyregexp
            - example.com/gctools/internal/reset/method
            - example.com/gctools/internal/userfile
            - example.com/gctools/pcie
          deny: [{pkg: example.com/gctools, desc: imports point one way}]
        sim:
          list-mode: lax
          files:
            - ${base-path}/sim/**
            - "!$test"
          allow:
            - example.com/gctools/driver
            - example.com/gctools/internal/chip
            - example.com/gctools/internal/deadline
            - example.com/gctools/internal/hostproc
            - example.com/gctools/internal/reset/method
            - example.com/gctools/internal/userfile
            - example.com/gctools/pcie/sdk
            - example.com/gctools/tileasm
          deny: [{pkg: example.com/gctools, desc: imports point one way}]
        devicemgr:
          list-mode: lax
          files:
            - ${base-path}/devicemgr/**
            - "!$test"
          allow:
            - example.com/gctools/devicemgr
            - example.com/gctools/driver
            - example.com/gctools/internal/deadline
            - example.com/gctools/internal/hostproc
            - example.com/gctools/internal/lazyregexp
            - example.com/gctools/internal/linelog
            - example.com/gctools/internal/reset
            - example.com/gctools/internal/statedir
            - example.com/gctools/internal/userfile
            - example.com/gctools/internal/words
          deny: [{pkg: example.com/gctools, desc: imports point one way}]
        telemetry:
          list-mode: lax
          files:
            - ${base-path}/telemetry/**
            - "!$test"
          allow:
            - example.com/gctools/devicemgr
            - example.com/gctools/driver
            - example.com/gctools/internal/deadline
            - example.com/gctools/internal/hostproc
            - example.com/gctools/internal/statedir
            - example.com/gctools/internal/words
            - example.com/gctools/telemetry
          deny: [{pkg: example.com/gctools, desc: imports point one way}]
        engine:
          list-mode: lax
          files:
            - ${base-path}/engine/**
            - "!$test"
          allow:
            - example.com/gctools/devicemgr
            - example.com/gctools/driver
            - example.com/gctools/engine
            - example.com/gctools/internal/chip/ipuchip
            - example.com/gctools/internal/userfile
            - example.com/gctools/tileasm
          deny: [{pkg: example.com/gctools, desc: imports point one way}]
        cmd:
          list-mode: lax
          files:
            - ${base-path}/cmd/**
            - "!$test"
          allow:
            - example.com/gctools/internal/commands
          deny: [{pkg: example.com/gctools, desc: imports point one way}]
        host:
          list-mode: lax
          files: ["${base-path}/internal/host/**", "!$test"]
          deny:
            - {pkg: example.com/gctools/internal/store, desc: imports point one way}
            - {pkg: example.com/gctools/internal/care, desc: imports point one way}
            - {pkg: example.com/gctools/internal/schedulers, desc: imports point one way}
            - {pkg: example.com/gctools/internal/fleet, desc: imports point one way}
            - {pkg: example.com/gctools/internal/view, desc: imports point one way}
            - {pkg: example.com/gctools/internal/commands, desc: imports point one way}
        store:
          list-mode: lax
          files: ["${base-path}/internal/store/**", "!$test"]
          deny:
            - {pkg: example.com/gctools/internal/care, desc: imports point one way}
            - {pkg: example.com/gctools/internal/schedulers, desc: imports point one way}
            - {pkg: example.com/gctools/internal/fleet, desc: imports point one way}
            - {pkg: example.com/gctools/internal/view, desc: imports point one way}
            - {pkg: example.com/gctools/internal/commands, desc: imports point one way}
        care:
          list-mode: lax
          files: ["${base-path}/internal/care/**", "!$test"]
          deny:
            - {pkg: example.com/gctools/internal/schedulers, desc: imports point one way}
            - {pkg: example.com/gctools/internal/fleet, desc: imports point one way}
            - {pkg: example.com/gctools/internal/view, desc: imports point one way}
            - {pkg: example.com/gctools/internal/commands, desc: imports point one way}
        schedulers:
          list-mode: lax
          files: ["${base-path}/internal/schedulers/**", "!$test"]
          deny:
            - {pkg: example.com/gctools/internal/care, desc: imports point one way}
            - {pkg: example.com/gctools/internal/fleet, desc: imports point one way}
            - {pkg: example.com/gctools/internal/view, desc: imports point one way}
            - {pkg: example.com/gctools/internal/commands, desc: imports point one way}
        fleet:
          list-mode: lax
          files: ["${base-path}/internal/fleet/**", "!$test"]
          deny:
            - {pkg: example.com/gctools/internal/care, desc: imports point one way}
            - {pkg: example.com/gctools/internal/schedulers, desc: imports point one way}
            - {pkg: example.com/gctools/internal/view, desc: imports point one way}
            - {pkg: example.com/gctools/internal/commands, desc: imports point one way}
        view:
          list-mode: lax
          files: ["${base-path}/internal/view/**", "!$test"]
          deny:
            - {pkg: example.com/gctools/internal/commands, desc: imports point one way}
        flags:
          list-mode: lax
          files: ["${base-path}/internal/**", "!${base-path}/internal/commands/**"]
          deny: [{pkg: github.com/urfave, desc: only the commands read a command line}]
        backends:
          list-mode: lax
          files:
            - ${base-path}/internal/**
            - "!${base-path}/internal/commands/gcsim/**"
            - "!${base-path}/internal/host/**"
            - "!$test"
          deny:
            - {pkg: example.com/gctools/pcie$, desc: internal/host alone chooses the backend}
            - {pkg: example.com/gctools/sim, desc: internal/host alone chooses the backend}
        dashboard:
          list-mode: lax
          files:
            - $all
            - "!${base-path}/bench/**"
            - "!${base-path}/internal/commands/gcmonitor/**"
            - "!${base-path}/internal/view/dashboard/**"
            - "!${base-path}/internal/view/terminal/**"
            - "!${base-path}/test/**"
          deny:
            - {pkg: github.com/charmbracelet, desc: only gc-monitor links bubbletea}
            - {pkg: charm.land, desc: only gc-monitor links bubbletea}
            - {pkg: example.com/gctools/internal/view/dashboard, desc: only gc-monitor links bubbletea}
        prometheus:
          list-mode: lax
          files:
            - $all
            - "!${base-path}/bench/**"
            - "!${base-path}/internal/commands/gcexporter/**"
            - "!${base-path}/telemetry/metrics/**"
            - "!${base-path}/test/**"
            - "!$test"
          deny:
            - {pkg: github.com/prometheus, desc: only gc-exporter links client_golang}
            - {pkg: github.com/klauspost/compress, desc: only gc-exporter links klauspost/compress}
            - {pkg: example.com/gctools/telemetry/metrics, desc: only gc-exporter links client_golang}
        grpc:
          list-mode: lax
          files:
            - $all
            - "!${base-path}/bench/**"
            - "!${base-path}/internal/commands/gcdeviceplugin/**"
            - "!${base-path}/internal/schedulers/kubelet/**"
            - "!${base-path}/test/**"
          deny:
            - {pkg: google.golang.org/grpc, desc: only gc-device-plugin links gRPC}
            - {pkg: k8s.io, desc: only gc-device-plugin links gRPC}
            - {pkg: example.com/gctools/internal/schedulers/kubelet, desc: only gc-device-plugin links gRPC}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
