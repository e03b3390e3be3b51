# Each tests/threads/test_*.c is a cmocka program like those of tests/unit/, in which real threads
# play the CPUs. ThreadSanitizer cannot share a program with AddressSanitizer, hence a second build.

THREAD_CFLAGS := $(COMMON_CFLAGS) -O1 -fsanitize=thread -DPROF_TEST_MACHINE -Iprofiler/include
THREAD_PROGRAMS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/threads/test_*.c))
THREAD_LIBRARY := $(BUILD)/threads/library.a

$(BUILD)/threads/obj/%.o: %.c
	$(call step,CC)
	$(CC) $(THREAD_CFLAGS) -c $< -o $@

$(THREAD_LIBRARY): $(patsubst %.c,$(BUILD)/threads/obj/%.o,$(LIBRARY_SOURCES) tests/threads/cpus.c \
                              tests/unit/support/host.c tests/unit/support/samples.c)
	$(call step,AR)
	rm -f $@
	$(AR) rcsT $@ $^

$(THREAD_PROGRAMS): $(BUILD)/threads/%: $(BUILD)/threads/obj/tests/threads/%.o $(THREAD_LIBRARY)
	$(call step,LD)
	$(CC) -fsanitize=thread $^ -Wl,--wrap=prof_unwind -lcmocka -lm -lpthread -o $@

TEST_INPUTS += $(THREAD_PROGRAMS)
