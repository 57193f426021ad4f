# The tag leaves urfave/cli's man page generator out of the commands, which then start faster.
GO_BUILD = CGO_ENABLED=0 go build -trimpath -tags urfave_cli_no_docs -ldflags '-s -w'

# Tools are built once for all checkouts.
TOOLS ?= $(HOME)/.cache/gctools
LINT_VERSION = v2.15.0
LINT = $(TOOLS)/golangci-lint-$(LINT_VERSION)/golangci-lint

.PHONY: build demo test lint bench

build:
	$(GO_BUILD) -o bin/ ./cmd/...

demo: build
	bin/gc-monitor --sim demo --interval 1s --count 3

test:
	go test -race ./...

lint: $(LINT)
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "run gofmt on: $$unformatted"; exit 1; }
	go vet ./...
	GOOS=darwin GOARCH=arm64 go vet ./...
	$(LINT) run ./...

# ONLY names sections of bench/main.go.
bench: build
	go run ./bench $(ONLY)

$(LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
