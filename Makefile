.PHONY: run build dist lint check test bench bench-server
.NOTPARALLEL:

# For example: make run ARGS="--addr 127.0.0.1:9000"
run: build
	target/release/whosenorm serve $(ARGS)

build:
	scripts/setup
	scripts/build

dist: build
	scripts/dist

lint:
	scripts/setup check
	scripts/lint

# Needs no browser and no real model.
check: lint
	scripts/check

test: lint build
	scripts/setup test
	scripts/test

# For the options: make bench ARGS=--help
bench: build
	scripts/setup test
	scripts/bench $(ARGS)

bench-server: build
	node --experimental-websocket bench/server.js
