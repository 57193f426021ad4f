VERSION ?= $(shell sed -n '/^## /{s/^## //p;q;}' CHANGELOG.md)
PREFIX ?= /usr/local
BIN ?= bin

# The speed of the tile interpreter depends on where its loop lies in a cache line.
ALIGN = -funcalign=64
# The tag leaves urfave/cli's man page generator out of the commands, which then start faster.
GO_BUILD = CGO_ENABLED=0 go build -trimpath -tags urfave_cli_no_docs \
	-ldflags '$(ALIGN) -s -w -X example.com/gctools/internal/commands/cli.version=$(VERSION)'
SOURCES := $(shell find . -type f ! -path './.*' ! -path './bin/*' ! -path './dist/*' ! -name '* *')

# Tools are built once for all checkouts.
TOOLS ?= $(HOME)/.cache/gctools
LINT = $(TOOLS)/golangci-lint-v2.15.0/golangci-lint
NFPM = $(TOOLS)/nfpm-v2.48.0/nfpm
VULN = $(TOOLS)/govulncheck-v1.10.0/govulncheck
# This commit is release 0.2.0. Upgrades are tested from its packages, and the benchmarks run its commands.
LAST_COMMIT = e726f87
LAST_RELEASE = $(TOOLS)/release-$(LAST_COMMIT)
LAST_COMMANDS = $(TOOLS)/commands-$(LAST_COMMIT)
GUEST_DISK = $(TOOLS)/guest-$(firstword $(shell cksum <test/cluster/make-disk.sh)).img

.PHONY: all build demo test test-kernel test-cluster test-package soak lint vuln bench install dist clean

# After make, sudo make install has nothing left to build, and so needs no Go.
all: $(BIN)/gc-info dist/share

build:
	$(GO_BUILD) -o $(BIN)/ ./cmd/...

# Under make, gc-monitor cannot tell a person from a script by itself.
demo: build
	@if [ -t 0 ] && [ -t 1 ] && [ -z "$$CI$$JPY_PARENT_PID" ] && [ "$$TERM" != dumb ]; then mode=--live; else mode=--once; fi; \
	bin/gc-monitor --sim demo $$mode

# On Linux the race detector needs a C compiler.
RACE = $(if $(filter 1 darwin,$(shell go env CGO_ENABLED GOOS)),-race,$(warning no C compiler, so no race detector))
test:
	go test $(RACE) -timeout 30m ./...

test-kernel:
	go test -tags kernel -count 1 -v ./test/kernel

# ONLY is a pattern for the tests of test/cluster/guest, such as Slurm or Package.
# With -o dist, make keeps the last packages.
test-cluster: $(GUEST_DISK) $(LAST_RELEASE) dist
	go test -tags cluster -count 1 -timeout 0 -failfast -v ./test/cluster -only '$(ONLY)' \
		-disk $(abspath $(GUEST_DISK)) -last-release $(abspath $(LAST_RELEASE))

test-package: $(LAST_RELEASE) dist
	test/package/run.sh $(abspath $(LAST_RELEASE))

SOAK ?= 10m
soak: build
	go test -tags soak -count 1 -timeout 0 -v ./test/soak -bin $(abspath $(BIN)) -for $(SOAK)

lint: $(LINT)
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "run gofmt on: $$unformatted"; exit 1; }
	go vet -tags cluster,kernel,soak ./...
	GOOS=darwin GOARCH=arm64 go vet ./...
	$(LINT) run --build-tags cluster,kernel,soak ./...

vuln: $(VULN)
	$(VULN) ./...

# ONLY names sections of bench/main.go.
bench: build $(LAST_COMMANDS)
	go run -ldflags $(ALIGN) ./bench -release $(abspath $(LAST_COMMANDS)) $(ONLY)

$(LAST_COMMANDS):
	rm -rf $@.new && mkdir -p $@.new
	git archive $(LAST_COMMIT) | tar -x -C $@.new
	env -u MAKEFLAGS -u VERSION -u BIN make -s -C $@.new build
	mv $@.new/bin $@
	rm -rf $@.new

$(BIN)/gc-info: $(SOURCES)
	$(GO_BUILD) -o $(BIN)/ ./cmd/...
	touch $@

dist/share: $(SOURCES)
	rm -rf $@ $@.new
	GOOS= GOARCH= go run -trimpath ./deploy/package/generate $@.new
	mkdir -p $@.new/doc/gctools $@.new/gctools
	cp -R README.md CHANGELOG.md LICENSE docs examples $@.new/doc/gctools
	cp -R deploy/Dockerfile deploy/grafana deploy/kubernetes deploy/prometheus deploy/slurm $@.new/gctools
	cp deploy/package/config.yaml $@.new/gctools
	GOOS=linux go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/... | sort -u | \
		while read -r module dir; do \
			printf '\n==== %s\n\n' "$$module"; \
			find "$$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +; \
		done >$@.new/doc/gctools/LICENSES-OF-LIBRARIES
	find $@.new -name '*.go' -delete
	chmod -R u=rwX,go=rX $@.new
	mv $@.new $@

install: all
	install -d '$(DESTDIR)$(PREFIX)/bin' '$(DESTDIR)$(PREFIX)/lib/systemd/system'
	install -m 755 $(BIN)/gc-* '$(DESTDIR)$(PREFIX)/bin'
	umask 022 && cp -R dist/share '$(DESTDIR)$(PREFIX)'
	umask 022 && for unit in $(notdir $(wildcard deploy/systemd/*)); do \
		sed 's|/usr/\([bs]\)|$(PREFIX)/\1|' deploy/systemd/$$unit >'$(DESTDIR)$(PREFIX)/lib/systemd/system/'$$unit; \
	done

dist: dist/share $(NFPM)
	rm -rf dist/gctools* dist/stage
	set -e; for arch in amd64 arm64; do \
		export GOOS=linux GOARCH=$$arch VERSION=$(VERSION) STAGE=dist/stage/$$arch; \
		name=gctools_$(VERSION)_linux_$$arch; \
		$(MAKE) install BIN=$$STAGE/bin DESTDIR=$$STAGE PREFIX=/usr; \
		$(NFPM) package --config deploy/package/nfpm.yaml --packager deb --target dist; \
		$(NFPM) package --config deploy/package/nfpm.yaml --packager rpm --target dist; \
		$(MAKE) install BIN=$$STAGE/bin DESTDIR=$$STAGE PREFIX=/usr/local; \
		mv $$STAGE/usr/local $$STAGE/$$name; \
		tar -czf dist/$$name.tar.gz --owner=0 --group=0 --numeric-owner -C $$STAGE $$name; \
	done
	rm -rf dist/stage
	cd dist && sha256sum gctools* >SHA256SUMS

clean:
	rm -rf bin dist

# A tool's version is in its folder's name.
INSTALL_TOOL = GOBIN=$(@D) go install $(1)@$(lastword $(subst -, ,$(@D)))
$(LINT):
	$(call INSTALL_TOOL,github.com/golangci/golangci-lint/v2/cmd/golangci-lint)
$(NFPM):
	$(call INSTALL_TOOL,github.com/goreleaser/nfpm/v2/cmd/nfpm)
$(VULN):
	$(call INSTALL_TOOL,golang.org/x/vuln/cmd/govulncheck)
$(GUEST_DISK):
	test/cluster/make-disk.sh $@
$(LAST_RELEASE): | $(NFPM)
	test/package/build-release.sh $(LAST_COMMIT) $(abspath $(TOOLS)) $@
