# `make test` runs everything through pytest; `make lint` runs the linters and the type check.

PARALLEL = $(if $(findstring jobserver,$(MAKEFLAGS)),,-j$(JOBS))

.PHONY: test test-inputs lint lint-style lint-layers lint-warnings lint-tidy format

test: deps-test ## Run the tests; TESTS=tests/boot or TESTS='-k zlib' picks some
	@$(MAKE) $(PARALLEL) test-inputs
	@MAKEFLAGS= MAKELEVEL= $(PYTHON) -m pytest -c tests/pytest.ini --rootdir=. -n $(JOBS) \
	    $(or $(TESTS),tests)

# Other folders add to TEST_INPUTS after this file is read.
.SECONDEXPANSION:
test-inputs: all $$(TEST_INPUTS)

SOURCE_FOLDERS := kernel profiler shell iso
ALL_C = $(shell find $(SOURCE_FOLDERS) tests docs -name '*.[ch]' -not -path '$(V1)/*')
ALL_SCRIPTS = .ci/run $(shell find $(SOURCE_FOLDERS) tests docs -name '*.sh')

lint: deps-lint ## Check style, layers, warnings and clang-tidy
	@$(MAKE) -s -k $(PARALLEL) lint-style lint-layers lint-warnings lint-tidy lint-rust
	@echo "lint: clean"

format: ## Format the C and Rust sources
	clang-format -i $(ALL_C)
	rustfmt --edition 2024 $(RUST_SOURCES)

lint-style:
	clang-format --dry-run --Werror $(ALL_C)
	$(PYTHON) -m flake8 .
	shellcheck $(ALL_SCRIPTS)

lint-layers: lint-warnings
	$(PYTHON) tests/layers.py . $(BUILD)/lint/kernel

lint-warnings:
	$(MAKE) BUILD=$(BUILD)/lint WERROR=-Werror all

TIDY_TARGETS := $(addprefix tidy/,$(shell find $(SOURCE_FOLDERS) -name '*.c'))
TIDY_FLAGS = -std=c11 -I. -Iprofiler/include $(WARNINGS) $(TIDY_ENVIRONMENT)
tidy/kernel/% tidy/shell/% tidy/profiler/%: TIDY_ENVIRONMENT := -ffreestanding -DPROF_WITH_RECORDINGS=1
tidy/kernel/libc/%: TIDY_ENVIRONMENT = -ffreestanding $(LIBC_FLAGS)
tidy/profiler/host/%: TIDY_ENVIRONMENT = $(HOST_DEFINES)

lint-tidy: $(TIDY_TARGETS)

# `make tidy/kernel/main.c` checks one file. Its count of silenced warnings is only noise.
.PHONY: $(TIDY_TARGETS)
$(TIDY_TARGETS): tidy/%:
	@found=$$(clang-tidy --quiet $* -- $(TIDY_FLAGS) 2>&1) || { echo "$$found"; exit 1; }
