# Tools come from PATH if they are there, and are otherwise put in .tools/bin.
export PATH := $(CURDIR)/.tools/bin:$(PATH)

PLUGIN := bin/kubectl-flux_local
# The race detector needs a C compiler.
RACE := $(shell [ "$$(go env CGO_ENABLED)" = 1 ] && command -v "$$(go env CC)" >/dev/null && echo -race)
FUZZTIME ?= 1m

.PHONY: build tools demo test test-all conformance lint dist bench fuzz clean

build:
	go build -o $(PLUGIN) ./cmd/kubectl-flux_local

tools:
	@scripts/tools.sh flux helm

demo: build tools
	@scripts/demo.sh $(CURDIR)/$(PLUGIN)

test:
	@scripts/tools.sh flux helm helm3 helm4 ps etcd kube-apiserver kyverno minio
	go test $(RACE) -count=1 -timeout 1h ./...

test-all: test dist
	@scripts/tools.sh kubectl kubectl-krew task actionlint mise curl zsh fish chromium
	go test -count=1 -timeout 1h -tags packaging -run '^TestPackaging' ./test

conformance:
	@scripts/tools.sh flux helm etcd kube-apiserver
	go test -count=1 -tags conformance -run '^TestConformance$$' -parallel 12 -timeout 3h -v ./test $(CONFORMANCE)

lint:
	@scripts/tools.sh golangci-lint
	go build ./...
	go vet -tags packaging,conformance ./...
	env golangci-lint run

dist:
	@scripts/tools.sh goreleaser syft
	scripts/dist.sh

bench: tools
	go test -run '^$$' -bench . -benchtime 9x -timeout 30m ./test

fuzz:
	scripts/fuzz.sh $(FUZZTIME)

clean:
	rm -rf bin dist
