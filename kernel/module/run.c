/* One run of a module: fresh pages, a stack and a heap, all of which go back however it ends. */
#include "kernel/module/module.h"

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
#include "profiler/core/print.h"
#include "profiler/image/map.h"
#include "profiler/report/backtrace.h"

/* What a Unix shell shows after SIGABRT and SIGINT. */
#define STATUS_CRASHED 134
#define STATUS_ENDED 130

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

static struct program program_of(const struct module_run *run, int argc, char **argv)
{
    const struct layout_span *parts = run->module->layout.parts;
    return (struct program){
        .main = (program_main *)symbol_address(run, run->module->object.main_symbol),
        .malloc = (void *(*)(size_t))symbol_address(run, run->module->malloc_symbol),
        .constructors = address_of(run, parts[PART_CONSTRUCTORS].start),
        .constructor_count = pointers_in(parts[PART_CONSTRUCTORS]),
        .destructors = address_of(run, parts[PART_DESTRUCTORS].start),
        .destructor_count = pointers_in(parts[PART_DESTRUCTORS]),
        .thread_block = address_of(run, parts[PART_THREAD_BLOCK].start),
        .argc = argc,
        .argv = argv};
}

static enum prof_status report_result(const char *name, int result)
{
    launcher_report("module", result);
    return result ? prof_fail(PROF_ERROR_FAILED, "%s returned %d", name, result) : PROF_OK;
}

/* A call through a null pointer stands in no function, so its backtrace starts at the call. */
static struct prof_context last_place_in_code(struct prof_context context)
{
    if (context.rip >= PAGE_SIZE || context.rsp < context.stack_low ||
        context.rsp > context.stack_high - sizeof(uint64_t))
        return context;
    uint64_t in_call = *(const uint64_t *)context.rsp - 1;
    if (prof_mapping_at(in_call)) {
        context.rip = in_call;
        context.rsp += sizeof(uint64_t);
    }
    return context;
}

/* After an overflow rsp is below the stack, where no walk starts. The return address is still on
 * it, so the walk may start if the first step reads nothing from below. */
static struct prof_context reach_overflowed_frame(struct prof_context context)
{
    const struct prof_mapping *mapping = prof_mapping_at(context.rip);
    if (context.rsp >= context.stack_low || !mapping)
        return context;
    struct prof_rule rule =
        prof_tables_find_rule(mapping->image->tables, (uint32_t)(context.rip - mapping->start));
    int64_t lowest_slot = rule.rbp_slot < 0 ? rule.rbp_slot : -1;
    uint64_t lowest_read = context.rsp + (uint64_t)(rule.cfa_offset + lowest_slot * PROF_WORD);
    if (rule.kind == PROF_RULE_RBP)
        context.rsp = context.stack_low;
    else if (rule.kind == PROF_RULE_RSP && rule.rbp_slot <= 0 && lowest_read >= context.stack_low)
        context.stack_low = context.rsp;
    return context;
}

/* For the faults of programs that are sound on Linux. */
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
    struct prof_context place = reach_overflowed_frame(last_place_in_code(outcome->context));
    prof_print_backtrace(&place);
    if (outcome->ending == GUARD_FAULTED)
        explain_fault(outcome->fault);
    launcher_report("module", STATUS_CRASHED);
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
    enum prof_status status = outcome->ending == GUARD_RETURNED
                                  ? report_result(name, outcome->status)
                                  : report_crash(name, outcome, notes);
    if (status != PROF_OK && notes->refused)
        prof_note("Its call of %s failed: a module has no files, processes or threads.",
                  notes->refused);
    return status;
}

static enum prof_status call_main(struct module_run *run, struct stack stack, int argc, char **argv)
{
    const char *name = run->module->file->name;
    struct program program = program_of(run, argc, argv);
    struct libc *library = libc_create(&program);
    if (!library) {
        module_print_no_memory(name, PAGE_SIZE);
        return PROF_ERROR_MEMORY;
    }
    struct guard_outcome outcome;
    struct identity caller = thread_take_identity(name);
    thread_current()->run = run;
    uint32_t sections = prof_program_begin();
    probe_run_begin(run);
    guard_call(libc_start_main, library, stack, &outcome);
    prof_program_end(sections);
    probe_run_end(run);
    thread_current()->run = NULL;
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

static enum prof_status run_in_image(struct module_run *run, int argc, char **argv)
{
    struct stack stack;
    if (!fill_image(run))
        return PROF_ERROR_FORMAT;
    if (!stack_allocate(&stack, MODULE_STACK_SIZE)) {
        module_print_no_memory(run->module->file->name, MODULE_STACK_SIZE);
        return PROF_ERROR_MEMORY;
    }
    enum prof_status status = call_main(run, stack, argc, argv);
    stack_free(stack);
    return status;
}

enum prof_status module_run(const struct file *file, int argc, char **argv)
{
    struct module *module = module_prepare(file);
    struct module_slot *slot = module ? module_take_slot(module) : NULL;
    if (!slot)
        return PROF_ERROR_FORMAT;
    enum prof_status status = PROF_ERROR_MEMORY;
    if (paging_map(slot->base, module->layout.size)) {
        status = run_in_image(&(struct module_run){module, slot->base}, argc, argv);
        paging_unmap(slot->base, module->layout.size);
    } else {
        module_print_no_memory(file->name, module->layout.size);
    }
    module_release_slot(slot);
    return status;
}
