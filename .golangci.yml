version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable: [depguard, errorlint, misspell, nolintlint, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    # The import direction of docs/architecture.md: each layer lists the project's packages that it may use.
    depguard:
      rules:
        userfile:
          list-mode: lax
          files: ["${base-path}/userfile/**", "!$test"]
          deny: [{pkg: example.com/gctools, desc: imports point one way}]
        linelog:
          list-mode: lax
          files: ["${base-path}/internal/linelog/**", "!$test"]
          deny: [{pkg: example.com/gctools, desc: imports point one way}]
        tileasm:
          list-mode: lax
          files: ["${base-path}/tileasm/**", "!$test"]
          allow:
            - example.com/gctools/tileasm
            - example.com/gctools/userfile
          deny: [{pkg: example.com/gctools, desc: imports point one way}]
        driver:
          list-mode: lax
          files: ["${base-path}/driver/**", "!$test"]
          allow:
            - example.com/gctools/driver
            - example.com/gctools/tileasm
          deny: [{pkg: example.com/gctools, desc: imports point one way}]
        pcie:
          list-mode: lax
          files: ["${base-path}/pcie/**", "!$test"]
          allow:
            - example.com/gctools/driver
            - example.com/gctools/internal/deadline
            - example.com/gctools/pcie
            - example.com/gctools/userfile
          deny: [{pkg: example.com/gctools, desc: imports point one way}]
        sim:
          list-mode: lax
          files: ["${base-path}/sim/**", "!$test"]
          allow:
            - example.com/gctools/driver
            - example.com/gctools/sim
            - example.com/gctools/tileasm
            - example.com/gctools/userfile
          deny: [{pkg: example.com/gctools, desc: imports point one way}]
        devicemgr:
          list-mode: lax
          files: ["${base-path}/devicemgr/**", "!$test"]
          allow:
            - example.com/gctools/devicemgr
            - example.com/gctools/driver
            - example.com/gctools/internal/deadline
            - example.com/gctools/internal/linelog
            - example.com/gctools/internal/reset
            - example.com/gctools/internal/statedir
          deny: [{pkg: example.com/gctools, desc: imports point one way}]
        telemetry:
          list-mode: lax
          files: ["${base-path}/telemetry/**", "!$test"]
          allow:
            - example.com/gctools/devicemgr
            - example.com/gctools/driver
            - example.com/gctools/telemetry
          deny: [{pkg: example.com/gctools, desc: imports point one way}]
        engine:
          list-mode: lax
          files: ["${base-path}/engine/**", "!$test"]
          allow:
            - example.com/gctools/devicemgr
            - example.com/gctools/driver
            - example.com/gctools/engine
            - example.com/gctools/tileasm
            - example.com/gctools/userfile
          deny: [{pkg: example.com/gctools, desc: imports point one way}]
        cmd:
          list-mode: lax
          files: ["${base-path}/cmd/gc-*/**", "!$test"]
          allow:
            - example.com/gctools/internal
          deny: [{pkg: example.com/gctools, desc: imports point one way}]
        backends:
          list-mode: lax
          files: ["${base-path}/internal/**", "!${base-path}/internal/cli/**", "!${base-path}/internal/commands/gcsim/**", "!$test"]
          deny:
            - {pkg: example.com/gctools/pcie$, desc: internal/cli alone chooses the backend}
            - {pkg: example.com/gctools/sim, desc: internal/cli alone chooses the backend}
        dashboard:
          list-mode: lax
          files: ["$all", "!${base-path}/internal/dashboard/**", "!${base-path}/internal/commands/gcmonitor/**", "!${base-path}/test/**", "!${base-path}/bench/**"]
          deny:
            - {pkg: github.com/charmbracelet, desc: only gc-monitor links bubbletea}
            - {pkg: example.com/gctools/internal/dashboard, desc: only gc-monitor links bubbletea}
        prometheus:
          list-mode: lax
          files: ["$all", "!${base-path}/telemetry/metrics/**", "!${base-path}/internal/commands/gcexporter/**", "!${base-path}/test/**", "!${base-path}/bench/**", "!$test"]
          deny:
            - {pkg: github.com/prometheus, desc: only gc-exporter links client_golang}
            - {pkg: example.com/gctools/telemetry/metrics, desc: only gc-exporter links client_golang}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
