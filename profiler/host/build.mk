# The launcher, and what is done with it: running, installing and packing the source.
#
# The launcher finds its files in ../share/tickprof and ../include, so an installed tree can be
# moved. In build/ it takes the ISO from beside bin/.

LAUNCHER := $(BUILD)/bin/tickprof
LAUNCHER_SOURCES := $(wildcard profiler/host/*.c)
HOST_DEFINES := -D_GNU_SOURCE
LAUNCHER_CFLAGS := $(COMMON_CFLAGS) -O2 $(HOST_DEFINES)
LAUNCHER_LIBS := -lz -lm
LAUNCHER_HEADER := $(BUILD)/include/tickprof.h

$(BUILD)/host/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(LAUNCHER_CFLAGS) $(CPPFLAGS) -c $< -o $@

# The library's own table builder serves `tickprof embed`.
HOST_LIBRARY := $(patsubst %.c,$(BUILD)/host/%.o,$(wildcard profiler/image/build*.c) \
                  $(addprefix profiler/,image/elf.c image/tables.c image/lookup.c core/text.c))

$(LAUNCHER): $(patsubst %.c,$(BUILD)/host/%.o,$(LAUNCHER_SOURCES)) $(HOST_LIBRARY) | $(LAUNCHER_HEADER)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ $(LAUNCHER_LIBS) -o $@

$(LAUNCHER_HEADER): profiler/include/tickprof.h
	@mkdir -p $(@D)
	cp $< $@

all: $(LAUNCHER)
TEST_INPUTS += $(LAUNCHER)

include profiler/host/plugin/build.mk

.PHONY: run install uninstall dist

RUN_OPTIONS = --window $(if $(CPUS),--cpus '$(CPUS)') $(if $(MODE),--mode '$(MODE)') \
              $(if $(filter-out 0,$(UEFI)),--uefi) $(if $(filter-out 0,$(COUNTERS)),--counters)

run: all ## Boot the ISO on this terminal (CPUS=4 UEFI=1 MODE=exact|fast|kvm COUNTERS=1)
	@exec $(LAUNCHER) boot $(RUN_OPTIONS)

# The folder reaches the recipes through the environment, so that it may hold spaces and quotes.
PREFIX ?= /usr/local
install uninstall: export ROOT = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))

# What goes to share/tickprof.
SHARED_FILES += $(BUILD)/tickprof.iso

install: all ## Install the launcher, ISO, header and man page (PREFIX, DESTDIR)
	install -D -m 755 $(LAUNCHER) "$$ROOT/bin/tickprof"
	install -D -m 644 -t "$$ROOT/share/tickprof" $(SHARED_FILES)
	install -D -m 644 $(LAUNCHER_HEADER) "$$ROOT/include/tickprof.h"
	install -D -m 644 profiler/host/tickprof.1 "$$ROOT/share/man/man1/tickprof.1"

uninstall: ## Remove what `make install` installed
	rm -f "$$ROOT/bin/tickprof" "$$ROOT/include/tickprof.h" "$$ROOT/share/man/man1/tickprof.1"
	rm -f $(foreach file,$(notdir $(SHARED_FILES)),"$$ROOT/share/tickprof/$(file)")
	[ ! -d "$$ROOT/share/tickprof" ] || rmdir --ignore-fail-on-non-empty "$$ROOT/share/tickprof"

TARBALL := $(BUILD)/dist/tickprof-$(VERSION).tar.gz
SOURCE_TREE := Makefile README.md LICENSE kernel profiler shell iso tests docs \
               .ci .clang-format .clang-tidy .flake8 .gitignore

dist: $(TWO_FILES) ## Write the source tarball and the two-file library to build/dist
	tar --create --gzip --file $(TARBALL) --sort=name --owner=0 --group=0 --numeric-owner \
	    --exclude=__pycache__ --exclude=.pytest_cache --exclude=tickprof-out --exclude='*~' \
	    --transform 's,^,tickprof-$(VERSION)/,S' $(wildcard $(SOURCE_TREE))
