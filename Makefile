LINT_VERSION := v2.15.0
LINT := .cache/golangci-lint-$(LINT_VERSION)/golangci-lint

.PHONY: run build setup test test-boards test-windows test-clients soak fuzz bench package lint docs pictures

run: build
	bin/serialdeck --demo

build:
	@scripts/setup.sh build
	go build -o bin/ ./cmd/serialdeck

setup:
	@scripts/setup.sh build test

# -count 1: Go's test cache cannot see the binary and the peers that the tests start.
test: setup
	go test -count 1 -race -timeout 40m ./...

test-boards: setup
	@scripts/setup.sh boards micropython
	scripts/boards.sh
	go test -count 1 -tags boards -timeout 30m -v -run '^TestBoard' ./cmd/serialdeck

test-windows: setup
	@scripts/setup.sh windows
	scripts/wine.sh

test-clients: setup
	@scripts/setup.sh npm
	scripts/clients.sh
	go test -count 1 -v -run 'TestTheOfficialGoClient' ./cmd/serialdeck

soak: setup
	go test -race -timeout 30m -v -run SurviveUnplugs ./mcp -soak 10m -unplugs 1000
	go test -timeout 30m -v -run EveryKill ./cmd/serialdeck -kills 200
	go test -timeout 30m -v -run SteadyStream ./cmd/serialdeck -stream 60s
	go test -timeout 40m -v -run EverythingAtOnce ./cmd/serialdeck -soak 30m

FUZZ_TIME ?= 30s
fuzz:
	grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z]*' core mcp | while IFS=': ' read -r file _ target; do \
		go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZ_TIME) "./$${file%/*}" || exit; \
	done

bench: setup
	@scripts/setup.sh bench micropython
	go test -p 1 -timeout 30m -run '^$$' -bench . -benchtime 1x ./cmd/serialdeck ./core/record/capture ./core/console/files ./core/record/frames ./core/record/lines ./core/bus/poll ./core/firmware/symbols ./core/firmware/update ./core/text/match/watch

package:
	@scripts/setup.sh build package npm
	scripts/package.sh

lint: $(LINT)
	@scripts/setup.sh build
	go vet ./...
	GOOS=windows CGO_ENABLED=0 go vet -tags headless ./cmd/... ./core/... ./mcp/...
	GOOS=darwin CGO_ENABLED=0 go vet -tags headless ./cmd/... ./core/... ./mcp/...
	$(LINT) run

$(LINT):
	GOBIN=$(abspath $(dir $(LINT))) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

docs:
	go test ./mcp -run TestTheReferenceIsCurrent -update

pictures: setup
	go test -count 1 ./cmd/serialdeck -run TestWalkThrough -pictures
