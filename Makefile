.PHONY: run build dist lint check test bench bench-server bench-generation bench-typing bench-pictures bench-tuning bench-builds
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

bench-generation: build
	scripts/setup check
	node bench/generation.js

bench-typing: build
	scripts/setup test
	node bench/typing.js

bench-pictures: build
	scripts/setup test
	node bench/pictures.js

bench-tuning: build
	scripts/setup test
	node bench/tuning.js $(OTHER)

# For example: make bench-builds OTHER=../release/whosenorm
bench-builds: build
	scripts/setup test
	node bench/builds.js $(OTHER)
