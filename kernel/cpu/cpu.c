/* Sets up one CPU: its descriptors and its interrupt stacks. */
#include "kernel/cpu/cpu.h"

#include "kernel/cpu/fpu.h"

#define CODE_DESCRIPTOR 0x00AF9B000000FFFFU
#define DATA_DESCRIPTOR 0x00CF93000000FFFFU
#define AVAILABLE_TSS ((uint64_t)0x89 << 40)
#define TSS_SELECTOR 24

#define CONTEXT_OFFSET_IS(field, offset)                                                           \
    _Static_assert(offsetof(struct cpu, field) == 4096 + (offset), "update layout.inc")
CONTEXT_OFFSET_IS(context.rip, 0);
CONTEXT_OFFSET_IS(context.rsp, 16);
CONTEXT_OFFSET_IS(context.rbp, 24);
CONTEXT_OFFSET_IS(context.r10, 32);
CONTEXT_OFFSET_IS(context.r11, 40);
CONTEXT_OFFSET_IS(context.stack_low, 48);
CONTEXT_OFFSET_IS(context.stack_high, 56);
CONTEXT_OFFSET_IS(context.cpu, 80);
CONTEXT_OFFSET_IS(context.in_interrupt, 97);
CONTEXT_OFFSET_IS(context.flags, 100);
CONTEXT_OFFSET_IS(nmi_countdown, 104);
CONTEXT_OFFSET_IS(nmi_began_at, 108);
CONTEXT_OFFSET_IS(section_clock, 112);
CONTEXT_OFFSET_IS(quick_step, 120);
CONTEXT_OFFSET_IS(quick_step_flags, 128);
CONTEXT_OFFSET_IS(trap_returned_to, 136);

#define END_OF(array) ((uint64_t)(array) + sizeof(array))

struct cpu cpus[MAX_CPUS];
uint32_t cpu_count = 1;

static void load_descriptors(struct cpu *cpu)
{
    cpu->segment.interrupt_stacks[STACK_NMI] = END_OF(cpu->nmi_stack);
    cpu->segment.interrupt_stacks[STACK_DOUBLE_FAULT] = END_OF(cpu->double_fault_stack);
    cpu->segment.interrupt_stacks[STACK_FAULT] = END_OF(cpu->fault_stack);
    cpu->segment.interrupt_stacks[STACK_ENTRY] = END_OF(cpu->entry_stack);
    cpu->segment.io_map = sizeof(cpu->segment);

    /* The kernel lies below 16 MiB, so the base fits the descriptor's first field. */
    cpu->descriptors[KERNEL_CODE_SELECTOR / 8] = CODE_DESCRIPTOR;
    cpu->descriptors[KERNEL_DATA_SELECTOR / 8] = DATA_DESCRIPTOR;
    cpu->descriptors[TSS_SELECTOR / 8] =
        AVAILABLE_TSS | (uint64_t)&cpu->segment << 16 | (sizeof(cpu->segment) - 1);

    struct table_pointer pointer = {sizeof(cpu->descriptors) - 1, cpu->descriptors};
    __asm__ volatile("lgdt %0; ltr %w1" : : "m"(pointer), "r"(TSS_SELECTOR) : "memory");
}

void cpu_init(uint32_t index)
{
    struct cpu *cpu = &cpus[index];

    cpu->self = cpu;
    cpu->index = index;
    cpu->nmi_countdown = 1;
    cpu->context = (struct prof_context){
        .cs = KERNEL_CODE_SELECTOR, /* all code runs in ring 0 */
        .interrupt_stack_low = (uint64_t)cpu->entry_stack,
        .interrupt_stack_high = END_OF(cpu->entry_stack),
        .cpu = index,
        .idle = true,
    };
    write_msr(MSR_GS_BASE, (uint64_t)cpu);
    load_descriptors(cpu);
    interrupt_load_table();
    fpu_enable();
}

uint64_t cpu_reclaim_gs(void)
{
    struct table_pointer table; /* each CPU's own lies in its struct cpu */
    uint64_t found = read_msr(MSR_GS_BASE);

    __asm__ volatile("sgdt %0" : "=m"(table));
    write_msr(MSR_GS_BASE, (uint64_t)table.base - offsetof(struct cpu, descriptors));
    return found;
}

struct prof_context cpu_context_of(const struct interrupt_frame *frame)
{
    struct prof_context context = this_cpu()->context;

    context.rip = frame->hardware.rip;
    context.rsp = frame->hardware.rsp;
    context.rbp = frame->rbp;
    context.r10 = frame->r10;
    context.r11 = frame->r11;
    return context;
}
