# The launcher, and what is done with it: running, installing and packing the source.
#
# The launcher finds its files in ../share/tickprof and ../include, so an installed tree can be
# moved. In build/ it takes the ISO from beside bin/.

LAUNCHER := $(BUILD)/bin/tickprof
LAUNCHER_SOURCES := $(filter-out profiler/host/plugin/%,$(wildcard profiler/host/*/*.c))
SYMBOL_PACKAGES := libdw libelf zlib
PACKAGE_FLAGS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags glib-2.0 $(SYMBOL_PACKAGES)))
GLIB_LIBS = $(shell pkg-config --libs glib-2.0)
HOST_DEFINES = -D_GNU_SOURCE -DPROF_REPORTS_ONLY=1 $(PACKAGE_FLAGS)
LAUNCHER_CFLAGS = $(COMMON_CFLAGS) -O2 $(HOST_DEFINES)
SYMBOL_LIBS = $(shell pkg-config --libs $(SYMBOL_PACKAGES)) -liberty
LAUNCHER_LIBS = $(GLIB_LIBS) $(SYMBOL_LIBS) -lm
LAUNCHER_HEADER := $(BUILD)/include/tickprof.h

$(BUILD)/host/%.o: %.c profiler/host/build.mk
	$(call step,CC)
	$(CC) $(LAUNCHER_CFLAGS) $(CPPFLAGS) -c $< -o $@

# The library and the shell, less all that records. report/ stands in for profiler/library/.
HOST_LIBRARY := $(BUILD)/host/library.a
HOST_LIBRARY_SOURCES := profiler/x86/clock.c profiler/library/show.c \
    $(filter-out $(addprefix shell/commands/,recording.c counters.c sections.c), \
        $(filter $(addsuffix /%,$(addprefix profiler/,base image profile view export) shell),$(LIBRARY_SOURCES)))

$(HOST_LIBRARY): $(patsubst %.c,$(BUILD)/host/%.o,$(HOST_LIBRARY_SOURCES))
	$(call step,AR)
	rm -f $@
	$(AR) rcsT $@ $^

$(LAUNCHER): $(patsubst %.c,$(BUILD)/host/%.o,$(LAUNCHER_SOURCES)) $(HOST_LIBRARY) | $(LAUNCHER_HEADER)
	$(call step,LD)
	$(CC) $(LDFLAGS) $^ $(LAUNCHER_LIBS) -o $@

$(LAUNCHER_HEADER): profiler/include/tickprof.h
	$(call step,GEN)
	cp $< $@

# The ISO's kernel and demos, which give names to its captures.
ISO_IMAGES := $(addprefix $(BUILD)/images/,$(notdir $(KERNEL) $(DEMO_MODULES)))

$(BUILD)/images/%.elf: $(BUILD)/%.elf
	$(call step,GEN)
	cp $< $@

$(BUILD)/images/%.o: $(BUILD)/modules/%.o
	$(call step,GEN)
	cp $< $@

$(ISO): $(LAUNCHER)

all: $(LAUNCHER) $(ISO_IMAGES)
TEST_INPUTS += $(LAUNCHER) $(ISO_IMAGES)

include profiler/host/plugin/build.mk

.PHONY: run install uninstall dist

RUN_OPTIONS = $(if $(DISPLAY)$(WAYLAND_DISPLAY),--window) \
              $(if $(CPUS),--cpus '$(CPUS)') $(if $(MODE),--mode '$(MODE)') \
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
	install -D -m 644 -t "$$ROOT/share/tickprof/images" $(ISO_IMAGES)
	install -D -m 644 $(LAUNCHER_HEADER) "$$ROOT/include/tickprof.h"
	install -D -m 644 profiler/host/tickprof.1 "$$ROOT/share/man/man1/tickprof.1"

uninstall: ## Remove what `make install` installed
	rm -f "$$ROOT/bin/tickprof" "$$ROOT/include/tickprof.h" "$$ROOT/share/man/man1/tickprof.1"
	rm -f $(patsubst $(BUILD)/%,"$$ROOT/share/tickprof/%",$(SHARED_FILES) $(ISO_IMAGES))
	for folder in "$$ROOT/share/tickprof/images" "$$ROOT/share/tickprof"; do \
	    [ ! -d "$$folder" ] || rmdir --ignore-fail-on-non-empty "$$folder"; \
	done

TARBALL := $(BUILD)/dist/tickprof-$(VERSION).tar.gz
SOURCE_TREE := Makefile README.md LICENSE kernel profiler shell iso tests docs \
               .ci .clang-format .clang-tidy .flake8 .gitignore

dist: $(TWO_FILES) $(RUST_BINDING) ## Write the tarball, the two-file library and tickprof.rs to build/dist
	tar --create --gzip --file $(TARBALL) --sort=name --owner=0 --group=0 --numeric-owner \
	    --exclude=__pycache__ --exclude=.pytest_cache --exclude=tickprof-out --exclude='*~' \
	    --transform 's,^,tickprof-$(VERSION)/,S' $(wildcard $(SOURCE_TREE))
