/* Judges the tape, and makes a capture of it. */
#include <sys/mman.h>

#include "profiler/host/recorder/recorder.h"
#include "profiler/host/report/images.h"
#include "profiler/host/report/string_sink.h"

#define BUILD_ADVICE                                                                               \
    "Give the file that the booted image was made from. If the kernel is moved, give\n"            \
    "FILE@ADDRESS, with the address at which its first segment runs"

enum {
    NS_PER_US = 1000,
    NAMES_COLUMNS = 52
};

static bool report_wrong_images(const struct recorder *recorder)
{
    const struct tape *tape = recorder->tape;
    for (uint32_t i = 0; i < tape->image_count; i++) {
        if (tape->images[i].stale_address) {
            print_error(
                "%s is not the build that runs:\nother instructions ran at 0x%lx.\n" BUILD_ADVICE,
                recorder_file(recorder, i)->path, tape->images[i].stale_address);
            return true;
        }
    }
    const struct tape_image *kernel = &tape->images[0];
    const char *path = recorder_file(recorder, 0)->path;
    if (!kernel->has_run && kernel->met_other_kernel_code)
        print_error(
            "%s is not the build that runs:\nonly other code ran at its addresses.\n" BUILD_ADVICE,
            path);
    else if (!tape_has_named_code(tape))
        print_error("none of the code of %s ran.\n"
                    "If the machine did boot as far as that, it is another build, or was "
                    "moved.\n" BUILD_ADVICE,
                    path);
    else
        return false;
    return true;
}

static bool report_failure(const struct recorder *recorder)
{
    const struct tape *tape = recorder->tape;
    if (!tape->has_executed) {
        print_error("QEMU emulated no instruction, so nothing was recorded.\n"
                    "It must use its TCG accelerator, and not be left paused by -S");
        return true;
    }
    if (report_wrong_images(recorder))
        return true;
    if (!tape->has_started)
        print_error(
            "%s was never called, so nothing was recorded (--from).\n"
            "Let the guest run that far, or record without --from: ProfCounts lists the calls",
            recorder->request.from);
    return !tape->has_started;
}

/* A program that never ran looks the same from here as another build of one that did. */
static void note_unused_images(const struct tape *tape)
{
    g_autoptr(GString) names = g_string_new("");
    uint32_t count = 0, unnamed = 0;
    bool may_be_stale = false;
    for (const struct tape_image *at = tape->images; at < tape->images + tape->image_count; at++) {
        if (at->has_run)
            continue;
        may_be_stale |= at->floats || at->met_other_user_code || at->met_other_kernel_code;
        if (unnamed || names->len + strlen(at->name) > NAMES_COLUMNS)
            unnamed++;
        else
            g_string_append_printf(names, "%s%s", count ? ", " : "", at->name);
        count++;
    }
    if (unnamed)
        g_string_append_printf(names, " and %u more", unnamed);
    if (count)
        print_note("Never ran: %s.%s", names->str,
                   may_be_stale
                       ? "\nIf one did, it shows as [user] or " PROF_NO_SYMBOL
                         ": it is another build, or the\n"
                         "twin of another file, or a module whose sections were loaded apart."
                       : "");
}

static void print_notes(const struct tape *tape)
{
    for (const struct tape_image *at = tape->images; at < tape->images + tape->image_count; at++)
        if (at->patched_address)
            print_note("%s changed its code as it ran, as at 0x%lx. It keeps its names.", at->name,
                       at->patched_address);
    note_unused_images(tape);
    if (tape->lacks_registers && tape->image_count > 1)
        print_note(
            "With no view of memory, a few instructions may be taken for another program's.");
}

/* ---- The profile. It points into the tape, and what it adds is in the arena. ---- */

static void *allocate(struct prof_arena *arena, size_t count, size_t size)
{
    void *memory = prof_alloc(arena, count, size);
    if (!memory)
        fail(STATUS_FAILURE, "there is no memory for the profile");
    return memory;
}

static struct prof_image *list_images(const struct recorder *recorder, struct prof_arena *arena)
{
    struct prof_image *first = NULL;
    for (uint32_t i = recorder->tape->image_count; i-- > 0;) {
        if (!recorder->tape->images[i].has_run)
            continue;
        const struct image_file *file = recorder_file(recorder, i);
        struct prof_tables_summary code = prof_tables_summarize(file->tables);
        struct prof_image *image = allocate(arena, 1, sizeof *image);
        *image = (struct prof_image){.next = first,
                                     .tables = file->tables,
                                     .index = i,
                                     .code_size = code.code_size,
                                     .code_address = code.code_address};
        g_strlcpy(image->name, file->name, sizeof image->name);
        first = image;
    }
    return first;
}

static void add_code(struct prof_recorded_cpu *cpu, const struct tape *tape, uint64_t address,
                     struct prof_exact_counts counts)
{
    if (tape->event == PROF_EVENT_INSTRUCTIONS)
        counts.events = counts.instructions;
    if (counts.instructions)
        cpu->code[cpu->code_count++] =
            (struct prof_counted_code){address ^ PROF_PC_INTERRUPTED, counts};
}

static struct prof_recorded_cpu recorded_cpu(const struct recorder *recorder, uint32_t index,
                                             struct prof_arena *arena)
{
    const struct tape *tape = recorder->tape;
    const struct tape_cpu *taped = tape_cpu_at(tape, index);
    size_t used = 0;
    for (uint32_t slot = 0; slot < tape->slot_count; slot++)
        used += taped->slots[slot].counts.instructions > 0;
    struct prof_recorded_cpu cpu = {.halted_ns =
                                        recorder->uses_icount ? 0 : taped->halted_us * NS_PER_US,
                                    .code = allocate(arena, used, sizeof *cpu.code)};
    for (uint32_t slot = 0; slot < GROUP_SLOTS; slot++)
        add_code(&cpu, tape, tape_group_address(slot), taped->slots[slot].counts);
    for (uint32_t image = 0; image < tape->image_count; image++) {
        const struct prof_tables *tables = recorder_file(recorder, image)->tables;
        const struct tape_slot *slots = &taped->slots[tape->images[image].first_slot];
        for (uint32_t i = 0, count = prof_tables_summarize(tables).symbol_count; i < count; i++)
            if (slots[i].counts.instructions)
                add_code(&cpu, tape, prof_image_address(image, prof_tables_symbol(tables, i).start),
                         slots[i].counts);
    }
    return cpu;
}

/* The samples have room for callers, which the plugin could not fill. */
static void drop_callers(const struct tape *tape, uint32_t cpu)
{
    struct prof_sample *samples = tape_samples_of(tape, cpu);
    size_t size = prof_sample_size(0, false);
    for (uint64_t i = 0; i < MIN(tape_cpu_at(tape, cpu)->seen, tape->capacity); i++)
        memmove(prof_sample_after(samples, i * size),
                prof_sample_after(samples, i * prof_sample_size(tape->depth, false)), size);
}

static struct prof_profile profile_of(const struct recorder *recorder, struct prof_arena *arena)
{
    const struct tape *tape = recorder->tape;
    struct prof_recording *recording = allocate(arena, 1, sizeof *recording);
    *recording = (struct prof_recording){
        tape->event, tape->period, recorder->uses_icount ? 0 : MAX(tape->running_us, 1) * NS_PER_US,
        tape->lacks_registers, allocate(arena, tape->cpu_count, sizeof *recording->cpus)};
    struct prof_kind *kind = allocate(arena, 1, sizeof *kind);
    *kind = (struct prof_kind){.name = "events",
                               .unit = "samples",
                               .capacity = tape->capacity,
                               .arrays = allocate(arena, tape->cpu_count, sizeof *kind->arrays)};
    struct prof_profile profile = {.number = 1,
                                   .depth = tape->lacks_registers ? 0 : tape->depth,
                                   .sampled_cpu = PROF_ALL_CPUS,
                                   .has_own_timer = true,
                                   .clock.kind =
                                       recorder->uses_icount ? PROF_CLOCK_EXACT : PROF_CLOCK_FAST,
                                   .cpu_count = tape->cpu_count,
                                   .kind_count = 1,
                                   .cpus = allocate(arena, tape->cpu_count, sizeof *profile.cpus),
                                   .kinds = kind,
                                   .map.images = list_images(recorder, arena),
                                   .recording = recording};
    for (uint32_t cpu = 0; cpu < tape->cpu_count; cpu++) {
        struct tape_cpu *taped = tape_cpu_at(tape, cpu);
        if (tape->lacks_registers)
            drop_callers(tape, cpu);
        profile.cpus[cpu] =
            (struct prof_cpu_profile){.tasks = taped->tasks, .task_capacity = taped->task_count};
        kind->arrays[cpu] = (struct prof_sample_array){tape_samples_of(tape, cpu), taped->seen, 0};
        recording->cpus[cpu] = recorded_cpu(recorder, cpu, arena);
        profile.cycles = MAX(profile.cycles, prof_cpu_counts(&recording->cpus[cpu]).instructions);
    }
    return profile;
}

struct capture *recorder_finish(struct recorder *recorder)
{
    if (report_failure(recorder))
        return NULL;
    print_notes(recorder->tape);
    struct tape *tape = mmap(NULL, tape_size(recorder->tape), PROT_READ | PROT_WRITE, MAP_SHARED,
                             recorder->file, 0);
    if (tape == MAP_FAILED)
        fail(STATUS_FAILURE, "cannot read the recording: %s", strerror(errno));
    recorder->tape = tape;
    tape_advance_clock(tape, (uint64_t)g_get_monotonic_time());

    struct prof_arena arena;
    capture_map_arena(&arena);
    struct prof_profile profile = profile_of(recorder, &arena);
    struct string_sink bytes = string_sink_new();
    const char *problem = "is past the limits of a capture";
    struct capture *capture = prof_write_capture(&profile, &arena, &bytes.sink) == PROF_OK
                                  ? capture_new(bytes.text, &problem)
                                  : NULL;
    g_string_free(bytes.text, true);
    munmap(arena.start, (size_t)(arena.end - arena.start));
    if (!capture) {
        print_error("the recording %s", problem);
        return NULL;
    }
    g_autoptr(GArray) given = g_array_new(false, false, sizeof(struct given_file));
    for (uint32_t i = 0; i < tape->image_count; i++)
        if (tape->images[i].has_run)
            g_array_append_val(given, g_array_index(recorder->images, struct given_file, i));
    images_name(capture, &(struct image_search){.given = given});
    return capture;
}
