# The binary is static, because it also runs inside the workbench's container.
export CGO_ENABLED = 0

# TOOLS holds the programs and descriptions that the checks download.
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/autopilot-tools

.PHONY: build install test demo lint e2e crash-matrix fuzz bench local-model

build:
	go build -buildvcs=auto -trimpath -o bin/autopilot ./cmd/autopilot

install:
	go install -buildvcs=auto -trimpath ./cmd/autopilot

test:
	go test ./...

demo:
	go run ./cmd/demo $(ARGS)

lint:
	go vet ./...
	golangci-lint run
	actionlint examples/autopilot.yml $(wildcard .github/workflows/*.yml)

bench:
	scripts/bench.sh $(TOOLS) $(ARGS)

local-model:
	scripts/local-model.sh $(TOOLS)
