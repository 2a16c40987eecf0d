# The front door. CMake does the build, inside one conda-forge environment.
STARLING_ENV ?= $(CURDIR)/.conda
BUILD ?= build
CMAKE_FLAGS ?=

export PATH := $(STARLING_ENV)/bin:$(PATH)
export STARLING_ENV
export STARLING_BUILD := $(abspath $(BUILD))

.PHONY: all env configure everything test demo lint bench bench-compare install dist clean

all: configure
	cmake --build $(BUILD)

env:
	@scripts/make-env

configure: env
	@cmake -S . -B $(BUILD) -G Ninja --log-level=NOTICE -DCMAKE_PREFIX_PATH=$(STARLING_ENV) \
		-DCMAKE_C_COMPILER=$(STARLING_ENV)/bin/gcc $(CMAKE_FLAGS)

everything: configure
	cmake --build $(BUILD) --target all tests benchmarks

test: everything
	python -m pytest -n auto $(PYTEST_FLAGS)

demo: all
	@scripts/demo

lint: configure
	scripts/lint

bench: everything
	@scripts/bench

bench-compare: all
	@python bench/compare_commits.py $(BASE)

install: all
	python scripts/bundle.py $(BUILD) "$(or $(PREFIX),$(error name a folder: make install PREFIX=DIR))"

dist: all
	scripts/dist

clean:
	rm -rf build build-* dist
