/* Describes a fault, and ends the guarded call that caused it, or else panics. */
#include "kernel/cpu/panic.h"
#include "kernel/drivers/apic.h"
#include "kernel/memory/image.h"
#include "kernel/memory/pages.h"
#include "kernel/task/guard.h"
#include "kernel/task/thread.h"
#include "profiler/base/sink.h"
#include "profiler/base/text.h"

#define PAGE_FAULT_PRESENT 1U
#define PAGE_FAULT_WRITE 2U
#define PAGE_FAULT_FETCH 16U

extern const uint8_t interrupt_stack_probe[];

static const char *const fault_names[VECTOR_FIRST_EXTERNAL] = {
    [VECTOR_DIVIDE] = "division by zero or overflow",
    [VECTOR_DEBUG] = "debug trap",
    [VECTOR_BREAKPOINT] = "breakpoint (int3)",
    [6] = "invalid instruction",
    [VECTOR_DOUBLE_FAULT] = "double fault",
    [12] = "stack fault (a wild rsp or rbp)",
    [13] = "general protection fault (a wild or misaligned pointer)",
    [16] = "x87 floating-point exception",
    [19] = "SSE floating-point exception",
};

static void describe_page_fault(char *text, size_t size, uint64_t error)
{
    uint64_t address;
    __asm__ volatile("mov %%cr2, %0" : "=r"(address));

    if (stack_guard_contains(thread_current()->stack, address)) {
        prof_format_string(text, size, "stack overflow");
        return;
    }
    const char *access = error & PAGE_FAULT_WRITE ? "write to" : "read of";
    const char *reason = error & PAGE_FAULT_PRESENT ? "protected" : "not mapped";
    prof_format_string(text, size, "page fault: %s 0x%lX (%s)",
                       error & PAGE_FAULT_FETCH ? "jump to" : access, address,
                       address < PAGE_SIZE ? "a null pointer" : reason);
}

static bool was_in_nmi(const struct cpu *cpu, const struct fault_frame *frame)
{
    return frame->hardware.rsp - (uint64_t)cpu->nmi_stack <= sizeof(cpu->nmi_stack);
}

void fault_handle(const struct fault_frame *frame)
{
    uint64_t gs = cpu_reclaim_gs();
    struct cpu *cpu = this_cpu();
    const struct hardware_frame *place = &frame->hardware;
    char text[sizeof((struct guard_outcome){0}.fault)];
    bool kernel_lacked_gs = gs != (uint64_t)cpu && is_kernel_code(place->rip);

    if (kernel_lacked_gs)
        prof_string_copy(text, sizeof(text), "GS was changed, in a kernel call or an interrupt");
    else if (frame->vector == VECTOR_PAGE_FAULT)
        describe_page_fault(text, sizeof(text), frame->error);
    else if (frame->vector < VECTOR_FIRST_EXTERNAL && fault_names[frame->vector])
        prof_format_string(text, sizeof(text), "%s", fault_names[frame->vector]);
    else
        prof_format_string(text, sizeof(text), "unexpected interrupt 0x%02lX", frame->vector);

    /* An interrupt found no room on the stack: blame the code that it interrupted. */
    bool lacked_room = place->rip == (uint64_t)interrupt_stack_probe;
    if (lacked_room)
        place = (const struct hardware_frame *)cpu->context.interrupt_stack_high - 1;
    if (lacked_room || kernel_lacked_gs) /* an interrupt's handler may have been cut short */
        apic_end_interrupt();

    struct prof_context context = cpu->context;
    context.rip = place->rip;
    context.rsp = place->rsp;
    context.rbp = frame->rbp;
    context.r10 = frame->r10;
    context.r11 = frame->r11;
    if (!was_in_nmi(cpu, frame) && frame->vector != VECTOR_DOUBLE_FAULT)
        guard_end_faulted(text, &context);
    panic_at(text, &context);
}

void interrupt_unexpected(struct interrupt_frame *frame)
{
    fault_handle(&(struct fault_frame){.r11 = frame->r11,
                                       .r10 = frame->r10,
                                       .rbp = frame->rbp,
                                       .vector = frame->vector,
                                       .hardware = frame->hardware});
}
