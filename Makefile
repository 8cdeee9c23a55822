# Needs only Go. With Node, `build` also bundles GraphiQL so that it works offline.
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
REDIS_SERVER ?= redis-server
SCENARIO ?= compare
BUNDLE := web/assets/bundle/.built

.PHONY: run build bundle test test-clients lint generate cluster cluster-stop faults bench dist clean

run: build ## Serve a demo product from the embedded store
	bin/tagwell serve --demo

build: bundle ## Write bin/tagwell
	CGO_ENABLED=0 go build -trimpath -ldflags "-X main.version=$(VERSION)" -o bin/tagwell ./cmd/tagwell

bundle: $(BUNDLE)

$(BUNDLE): package-lock.json web/bundle.js
	@if command -v npm >/dev/null && { [ -d node_modules/esbuild ] || npm ci --omit=dev --no-audit --no-fund --loglevel=error; } && npm run --silent bundle; \
	then touch $@; else echo "GraphiQL is not bundled (that needs Node): it will load from a CDN." >&2; fi

test: ## Run the Go tests; also on a cluster if TAGWELL_TEST_REDIS names one
	go test $(TESTFLAGS) ./...

node_modules/typescript: package-lock.json
	npm ci --no-audit --no-fund --loglevel=error
	touch $@

test-clients: node_modules/typescript build ## Drive the program with real clients and Chromium
	npm test

lint: node_modules/typescript ## Needs golangci-lint and Node
	go vet ./...
	golangci-lint run ./...
	cd loadtest/textbook && go generate && go vet ./... && golangci-lint run ./...
	npm run --silent typecheck

generate: ## Regenerate the GraphQL code after a change to the schema
	go tool gqlgen generate

cluster: ## Start three primaries and three replicas on loopback
	go run ./loadtest/cluster/localcluster -server $(REDIS_SERVER) start

cluster-stop:
	go run ./loadtest/cluster/localcluster stop

faults: build ## Kill, freeze and move things under load, and check that nothing is lost
	go run ./loadtest/faults $(ARGS)

bench: build ## Measure beside the alternatives
	go run ./loadtest/bench $(SCENARIO) $(ARGS)

dist: bundle ## Write release archives to dist/
	VERSION=$(VERSION) packaging/dist.sh

clean:
	rm -rf bin dist
