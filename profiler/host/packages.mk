# Installs the packages that the goals need (see packages.txt). This happens while the Makefile is
# read, so that with -j too nothing is compiled, and no tool is asked anything, before it is there.

GROUPS_build := build extras
GROUPS_run := $(GROUPS_build) run $(if $(DISPLAY)$(WAYLAND_DISPLAY),window) \
              $(if $(filter-out 0,$(UEFI)),uefi)
GROUPS_test := $(GROUPS_build) test
GROUPS_lint := $(GROUPS_build) lint
GROUPS_pictures := $(GROUPS_test)
GROUPS_soak := $(GROUPS_test)
GROUPS_bench := $(GROUPS_build) bench $(if $(filter-out 0,$(PEER)),peer)
GROUPS_fuzz := $(GROUPS_build) fuzz
GROUPS_test-newer := newer
GROUPS_test-bochs := $(GROUPS_test) bochs
GROUPS_deps := $(GROUPS_run) test lint bench fuzz

PACKAGES := CC='$(CC)' PYTHON='$(PYTHON)' sh profiler/host/packages.sh
NEEDED_GROUPS := $(strip $(foreach goal,$(MAKECMDGOALS:deps-%=%),$(GROUPS_$(goal))))
DRY_RUN := $(findstring n,$(SHORT_FLAGS))$(findstring q,$(SHORT_FLAGS))

# A plain `make` installs nothing.
PACKAGE_WORDS := $(or $(NEEDED_GROUPS),$(if $(filter all install,$(or $(MAKECMDGOALS),all)),--check build))

ifeq ($(DRY_RUN),)
ifneq ($(PACKAGE_WORDS),)
ifneq ($(shell $(PACKAGES) $(PACKAGE_WORDS) >&2 || echo failed),)
$(error packages are missing)
endif
endif
endif

.PHONY: deps deps-build deps-run deps-test deps-lint deps-bench deps-fuzz

deps: ## Install every package of run, test, lint, bench and fuzz
	@echo "Every package is installed."

deps-build deps-run deps-test deps-lint deps-bench deps-fuzz:
	@:
