# Tickprof. `make help` lists the targets; each folder's build.mk holds its own rules.

BUILD := build
VERSION := $(shell sed -n 's/^.define PROF_VERSION "\(.*\)"/\1/p' profiler/include/tickprof.h)

ifeq ($(origin CC),default)
CC := gcc
endif
# The system's own, since that is where its packages put their modules.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

# Warnings are errors in `make lint` only, so that a newer compiler cannot break a user's build.
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla $(WERROR)
COMMON_CFLAGS := -std=c11 -g -I. -MMD -MP $(WARNINGS)

# The freestanding library and the portable shell: built into the kernel, and for the host's tests.
LIBRARY_SOURCES := $(filter-out profiler/host/%,$(wildcard profiler/*/*.c profiler/*/*/*.c shell/*.c shell/*/*.c))

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
MAKEFLAGS += --no-builtin-rules --no-print-directory
SHORT_FLAGS := $(filter-out -%,$(firstword $(MAKEFLAGS)))

# A file's recipe opens with $(call step,CC), which makes the file's folder and prints one line.
# V=1 shows the commands instead, and -s shows neither.
VERBOSE := $(filter-out 0,$(V))
step = @mkdir -p $(@D) $(if $(VERBOSE)$(findstring s,$(SHORT_FLAGS)),,&& printf '%-4s %s\n' $(1) $@)
ifeq ($(VERBOSE),)
.SILENT:
endif

# One job a core, unless -j says otherwise. Several goals, as in `make clean all`, keep their order.
JOBS := $(shell nproc 2>/dev/null || echo 2)
ifeq ($(MAKELEVEL)$(word 2,$(MAKECMDGOALS)),0)
MAKEFLAGS += -j$(JOBS)
endif

include profiler/host/packages.mk
include $(wildcard kernel/build.mk iso/build.mk profiler/build.mk profiler/host/build.mk)
include $(wildcard tests/build.mk tests/*/build.mk docs/build.mk)

.PHONY: all clean help

all: ## Build the ISO, the kernel and the launcher

clean: ## Remove everything that was built
	rm -rf $(BUILD)

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' $(filter-out %.d,$(MAKEFILE_LIST)) | sort | expand -t 12

-include $(shell find $(BUILD) -path $(NEWER) -prune -o -name '*.d' -print 2>/dev/null)
