# Installs the packages that the goals need (see packages.txt). This happens while the Makefile is
# read, so that with -j too nothing is compiled, and no tool is asked anything, before it is there.

GROUPS_run := build run $(if $(DISPLAY)$(WAYLAND_DISPLAY),window) $(if $(filter-out 0,$(UEFI)),uefi)
GROUPS_test := build test
GROUPS_lint := build lint
GROUPS_pictures := $(GROUPS_test)
GROUPS_soak := $(GROUPS_test)
GROUPS_bench := build bench $(if $(filter-out 0,$(PEER)),peer)
GROUPS_fuzz := build fuzz
GROUPS_build := build
GROUPS_deps := $(GROUPS_run) test lint bench fuzz

PACKAGES := sh profiler/host/packages.sh
NEEDED_GROUPS := $(strip $(foreach goal,$(MAKECMDGOALS:deps-%=%),$(GROUPS_$(goal))))
DRY_RUN := $(findstring n,$(SHORT_FLAGS))$(findstring q,$(SHORT_FLAGS))

ifeq ($(DRY_RUN),)
ifneq ($(NEEDED_GROUPS),)
ifneq ($(shell $(PACKAGES) $(NEEDED_GROUPS) >&2 || echo failed),)
$(error packages are missing)
endif
else ifneq ($(filter all install,$(or $(MAKECMDGOALS),all)),)
$(shell $(PACKAGES) --check build >&2)
endif
endif

.PHONY: deps deps-build deps-run deps-test deps-lint deps-bench deps-fuzz

deps: ## Install every Debian package that the project uses
	@echo "Every package is installed."

deps-build deps-run deps-test deps-lint deps-bench deps-fuzz:
	@:
