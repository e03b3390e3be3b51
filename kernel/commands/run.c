/* Runs of a module. Each gets fresh pages, a stack and a heap, which are freed however it ends. */
#include "kernel/commands/commands.h"
#include "kernel/console/console.h"
#include "kernel/drivers/launcher.h"
#include "kernel/libc/program.h"
#include "kernel/memory/bytes.h"
#include "kernel/memory/pages.h"
#include "kernel/memory/paging.h"
#include "kernel/module/relocate.h"
#include "kernel/probe/probe.h"
#include "kernel/task/guard.h"
#include "kernel/task/thread.h"
#include "profiler/base/port.h"
#include "profiler/include/tickprof_probe.h"

/* What a Unix shell shows after SIGABRT and SIGINT. */
#define STATUS_CRASHED 134
#define STATUS_ENDED 130

/* The runs of one command. */
struct series {
    const struct run_request *request;
    struct module_run run;
    struct refused_calls refused;
};

static void *address_of(const struct module_run *run, uint64_t offset)
{
    return (void *)(run->base + offset);
}

static void *symbol_address(const struct module_run *run, uint32_t index)
{
    return index == STN_UNDEF ? NULL : address_of(run, run->module->layout.symbols[index].value);
}

static size_t pointers_in(struct layout_span span)
{
    return (span.end - span.start) / sizeof(void *);
}

static struct program program_of(struct series *series)
{
    const struct module_run *run = &series->run;
    const struct layout_span *parts = run->module->layout.parts;
    return (struct program){
        .main = (program_main *)symbol_address(run, run->module->object.main_symbol),
        .malloc = (void *(*)(size_t))symbol_address(run, run->module->malloc_symbol),
        .realloc = (void *(*)(void *, size_t))symbol_address(run, run->module->realloc_symbol),
        .constructors = address_of(run, parts[PART_CONSTRUCTORS].start),
        .constructor_count = pointers_in(parts[PART_CONSTRUCTORS]),
        .destructors = address_of(run, parts[PART_DESTRUCTORS].start),
        .destructor_count = pointers_in(parts[PART_DESTRUCTORS]),
        .thread_block = address_of(run, parts[PART_THREAD_BLOCK].start),
        .argc = series->request->argc,
        .argv = series->request->argv,
        .refused = &series->refused};
}

static void report_status(int status)
{
    launcher_report("module", status);
    if (status && thread_current()->background)
        launcher_report("background", status);
}

static enum prof_status report_result(const char *name, int result)
{
    report_status(result);
    return result ? prof_fail(PROF_ERROR_FAILED, "%s returned %d", name, result) : PROF_OK;
}

/* Hints for faults that the same program would not have on Linux. */
static void explain_fault(const char *fault)
{
    if (prof_string_equal(fault, "stack overflow"))
        prof_note("A module's stack is %u KiB. Make big arrays static, or use malloc.",
                  MODULE_STACK_KIB);
    if (prof_string_equal(fault, "invalid instruction"))
        prof_note("If it is no trap: SSE4 to AVX2 need QEMU's -cpu max, and AVX-512 is off.");
}

static enum prof_status report_crash(const char *name, const struct guard_outcome *outcome,
                                     const struct program_notes *notes)
{
    if (outcome->ending == GUARD_FAULTED)
        prof_fail(PROF_ERROR_FAILED, "%s crashed: %s", name, outcome->fault);
    else
        prof_fail(PROF_ERROR_FAILED, "%s %s", name, notes->abort_reason);
    prof_print_backtrace(&outcome->context);
    explain_fault(outcome->fault);
    report_status(STATUS_CRASHED);
    return PROF_ERROR_FAILED;
}

static enum prof_status report(const char *name, const struct guard_outcome *outcome,
                               const struct program_notes *notes)
{
    if (outcome->ending == GUARD_CANCELLED) {
        console_start_line();
        prof_print("%s was ended.\n", name);
        launcher_report("module", STATUS_ENDED);
        return PROF_ERROR_CANCELLED;
    }
    return outcome->ending == GUARD_RETURNED ? report_result(name, outcome->status)
                                             : report_crash(name, outcome, notes);
}

static void report_refusals(const struct refused_calls *refused)
{
    char names[96] = "";
    for (size_t index = 0; index < refused->count; index++) {
        size_t length = prof_text_of(names).length;
        const char *before = index + 1 < refused->count ? ", " : " and ";
        prof_format_string(names + length, sizeof(names) - length, "%s%s", index ? before : "",
                           refused->names[index]);
    }
    if (refused->count)
        prof_note("Its call%s of %s failed.\n"
                  "A module can only read files, and has no folders, processes or threads.",
                  refused->count > 1 ? "s" : "", names);
    if (*refused->missing_path)
        prof_note("It found no file \"%s\".\n"
                  "To give it one, add --input FILE to tickprof run or boot, with the same path.",
                  refused->missing_path);
    if (*refused->written_path)
        prof_note("It could not write \"%s\".\n"
                  "A module can only read files. Print the results, or keep them in memory.",
                  refused->written_path);
    if (refused->lacked_standard_input)
        prof_note("It read standard input, and none was given.\n"
                  "Give a file or a pipe, as in: tickprof run a.c < data.txt");
}

/* Where loading is hidden, this thread holds the library's lock except while main runs. */
static void pause_measuring(const struct series *series)
{
    if (series->request->hides_loading) {
        prof_pause_sections();
        prof_pause_sampling();
    }
}

static void resume_measuring(const struct series *series)
{
    if (series->request->hides_loading) {
        prof_resume_sampling();
        prof_resume_sections();
    }
}

static enum prof_status call_main(struct series *series, struct stack stack)
{
    const struct module_run *run = &series->run;
    const char *name = run->module->file->name;
    struct program program = program_of(series);
    struct libc *library = libc_create(&program);
    if (!library) {
        module_print_no_memory(name, PAGE_SIZE);
        return PROF_ERROR_MEMORY;
    }
    struct guard_outcome outcome;
    struct identity caller = thread_take_identity(name);
    resume_measuring(series);
    uint32_t sections = prof_program_begin();
    probe_run_begin(run);
    guard_call(libc_start_main, library, stack, &outcome);
    prof_program_end(sections);
    probe_run_end(run);
    pause_measuring(series);
    thread_restore_identity(&caller);
    struct program_notes notes = libc_destroy(library);
    return report(name, &outcome, &notes);
}

static bool fill_image(const struct module_run *run)
{
    const struct layout *layout = &run->module->layout;
    if (!relocate_image(layout, run->base, memset(address_of(run, 0), 0, layout->size)))
        return false;
    uint32_t constants = layout->parts[PART_CONSTANTS].start;
    paging_protect(run->base, constants, PAGE_EXECUTE);
    paging_protect(run->base + constants, layout->parts[PART_DATA].start - constants, PAGE_READ);
    return true;
}

static enum prof_status run_in_image(struct series *series)
{
    const struct module_run *run = &series->run;
    struct stack stack;
    if (!fill_image(run))
        return PROF_ERROR_FORMAT;
    if (!stack_allocate(&stack, MODULE_STACK_SIZE)) {
        module_print_no_memory(run->module->file->name, MODULE_STACK_SIZE);
        return PROF_ERROR_MEMORY;
    }
    enum prof_status status = call_main(series, stack);
    stack_free(stack);
    return status;
}

static enum prof_status run_once(struct series *series)
{
    const struct module *module = series->run.module;
    if (!paging_map(series->run.base, module->layout.size)) {
        module_print_no_memory(module->file->name, module->layout.size);
        return PROF_ERROR_MEMORY;
    }
    enum prof_status status = run_in_image(series);
    paging_unmap(series->run.base, module->layout.size);
    return status;
}

enum prof_status module_run(const struct file *file, const struct run_request *request)
{
    struct module *module = module_prepare(file);
    struct module_slot *slot = module ? module_take_slot(module) : NULL;
    if (!slot)
        return PROF_ERROR_FORMAT;
    struct series series = {.request = request, .run = {module, slot->base}};
    const uint64_t *cycles = thread_current()->task.counts.events; /* up to date while paused */
    pause_measuring(&series);
    uint64_t cycles_before = *cycles;
    enum prof_status status = run_once(&series);
    for (uint32_t done = 1; done < request->runs && status == PROF_OK; done++)
        status = thread_cancelled() ? PROF_ERROR_CANCELLED : run_once(&series);
    if (request->hides_loading)
        launcher_report("cycles", (int64_t)(*cycles - cycles_before));
    report_refusals(&series.refused);
    resume_measuring(&series);
    slot->in_use = false;
    return status;
}
