# The front door. CMake does the build, inside a conda-forge environment that grows as needed.
STARLING_ENV ?= $(CURDIR)/.conda
BUILD ?= build
CMAKE_FLAGS ?=
TEST_TARGETS ?= all tests

export PATH := $(STARLING_ENV)/bin:$(PATH)
export STARLING_ENV
export STARLING_BUILD := $(abspath $(BUILD))

# Brings the environment up to the part $(1) of environment/, and configures the build in it.
define configure
	@scripts/make-env $(1)
	@cmake -S . -B $(BUILD) -G Ninja --log-level=NOTICE -DCMAKE_PREFIX_PATH=$(STARLING_ENV) \
		-DCMAKE_C_COMPILER=$(STARLING_ENV)/bin/gcc -DCMAKE_C_COMPILER_LAUNCHER=ccache \
		-DCMAKE_CUDA_COMPILER_LAUNCHER=ccache $(CMAKE_FLAGS)
endef

.PHONY: all env lock everything test demo lint bench bench-compare install dist clean
.NOTPARALLEL:

all:
	$(call configure,build)
	cmake --build $(BUILD)

env:
	@scripts/make-env build

lock:
	python3 scripts/lock.py

everything:
	$(call configure,test)
	cmake --build $(BUILD) --target all tests benchmarks

test:
	$(call configure,test)
	cmake --build $(BUILD) --target $(TEST_TARGETS)
	python -m pytest -n auto $(PYTEST_FLAGS)

demo: all
	@scripts/demo

lint:
	$(call configure,lint)
	scripts/lint

bench: everything
	@scripts/bench

bench-compare: all
	@scripts/make-env test
	@python bench/compare_commits.py $(BASE)

install: all
	python scripts/bundle.py $(BUILD) "$(or $(PREFIX),$(error name a folder: make install PREFIX=DIR))"

dist: all
	scripts/dist

clean:
	rm -rf build build-* dist
