# The library and the portable shell as two files to copy into another kernel.

PUBLIC_HEADERS := $(sort $(wildcard profiler/include/*.h))
LIBRARY_HEADERS := $(filter-out profiler/host/%,$(wildcard profiler/*/*.h profiler/*/*/*.h shell/*.h shell/*/*.h))
TWO_FILES := $(BUILD)/dist/tickprof.c $(BUILD)/dist/tickprof.h

JOIN := awk -f profiler/dist/join.awk -v parts=profiler/dist/parts.txt
JOIN_INPUTS := profiler/dist/join.awk profiler/dist/parts.txt LICENSE

# $(1) says what the file is.
two_files_banner = echo '/* Tickprof $(VERSION): $(1).'; \
	echo ' * `make dist` joins it from the sources named below; change those, not this.'; \
	echo ' *'; sed 's/^/ * /; s/ $$//' LICENSE; echo ' */'

$(BUILD)/dist/tickprof.h: $(PUBLIC_HEADERS) $(JOIN_INPUTS)
	$(call step,GEN)
	{ $(call two_files_banner,the interface of a profiler for x86-64 kernels); } > $@
	$(JOIN) $(PUBLIC_HEADERS) >> $@

$(BUILD)/dist/tickprof.c: $(LIBRARY_SOURCES) $(LIBRARY_HEADERS) $(JOIN_INPUTS) \
                          profiler/dist/prologue.txt profiler/dist/epilogue.txt
	$(call step,GEN)
	{ $(call two_files_banner,a profiler for x86-64 kernels); cat profiler/dist/prologue.txt; } > $@
	$(JOIN) -v provided='$(PUBLIC_HEADERS)' profiler/base/config.h $(sort $(LIBRARY_SOURCES)) >> $@
	cat profiler/dist/epilogue.txt >> $@

RUST_BINDING := $(BUILD)/dist/tickprof.rs

$(RUST_BINDING): profiler/dist/tickprof.rs LICENSE
	$(call step,GEN)
	{ echo '// Tickprof $(VERSION). Use it with the tickprof.c of the same release.'; echo '//'; \
	  sed 's,^,// ,; s/ $$//' LICENSE; echo; cat $<; } > $@

TEST_INPUTS += $(TWO_FILES) $(RUST_BINDING)
