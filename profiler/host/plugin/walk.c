/* Each step is the library's, under the same rules as in the tick. What differs is around it.
 *
 * Nothing gives the stack's bounds. So a caller is kept only if it follows a call in an image's
 * code, and a stack is complete at a function that was seen to start with no return address. */
#include "profiler/host/plugin/walk.h"

#include <glib.h>

#include "profiler/host/plugin/cpu_state.h"

static uint64_t read_stack(uint64_t address);
#define PROF_READ_STACK read_stack
#include "profiler/unwind/step.h"

#define LARGEST_FRAME ((uint64_t)16 << 20)

static struct {
    unsigned cpu;
    bool has_failed;
    uint64_t start, size; /* of what `bytes` holds */
    uint8_t bytes[PAGE_SIZE];
} stack;

static bool *is_outermost; /* by slot */

struct walker {
    struct prof_unwind_state state;
    struct prof_context context; /* for r10 and r11 */
    struct code_place place;     /* of `state.pc` */
    const struct snapshot *snapshot;
    bool has_callers;
};

void walks_start(void)
{
    is_outermost = g_new0(bool, tape->slot_count);
}

static void open_stack(unsigned cpu)
{
    stack.cpu = cpu;
    stack.size = 0;
    stack.has_failed = false;
}

static uint64_t read_stack(uint64_t address)
{
    uint64_t word = 0;
    for (size_t done = 0, piece; done < sizeof word; done += piece, address += piece) {
        if (address - stack.start >= stack.size) {
            const uint8_t *bytes = guest_read_page(stack.cpu, address);
            stack.has_failed |= !bytes;
            if (!bytes)
                return 0;
            stack.start = address;
            stack.size = PAGE_SIZE - address % PAGE_SIZE;
            memcpy(stack.bytes, bytes, stack.size);
        }
        piece = MIN(sizeof word - done, stack.start + stack.size - address);
        memcpy((char *)&word + done, stack.bytes + (address - stack.start), piece);
    }
    return word;
}

uint64_t walk_stored_pc(const struct code_place *place, uint64_t pc)
{
    uint32_t slot = place_slot_at(place, prof_pc_instruction(pc));
    if (slot < GROUP_SLOTS)
        return tape_group_address(slot) ^ PROF_PC_INTERRUPTED;
    uint64_t address = prof_image_address(place->image, prof_pc_address(pc) - place->start);
    return prof_pc_was_interrupted(pc) ? address ^ PROF_PC_INTERRUPTED : address;
}

/* `place` is that of the code before, in the same ring. */
static void move_place(struct code_place *place, unsigned cpu, uint64_t address)
{
    if (!place_holds(place, address))
        *place = place_of_caller(cpu, address, place->is_user);
}

static bool is_return_address(struct code_place *place, unsigned cpu, uint64_t pc)
{
    move_place(place, cpu, pc - 1);
    return place_holds(place, pc - 1) && place_has_call_before(place, pc);
}

void walk_note_function(unsigned cpu, const struct block *previous, const struct block *block)
{
    bool has_hidden_caller = previous->exit == EXIT_CALL &&
                             (previous->slot == SLOT_UNNAMED || previous->slot == SLOT_USER);
    struct code_place place = block->place;
    open_stack(cpu);
    if (!has_hidden_caller &&
        !is_return_address(&place, cpu, read_stack(guest_register(cpu, GUEST_RSP))))
        is_outermost[block->slot] = true;
}

static void start_at(struct walker *walker, const struct walk_start *start)
{
    walker->state.pc = start->pc;
    walker->state.at.rsp = start->rsp;
    walker->state.at.rbp = start->rbp;
    walker->state.r10 = walker->context.r10 = start->r10;
    walker->state.r11 = walker->context.r11 = start->r11;
}

static int leave_through(struct walker *walker, const struct entry *entry)
{
    start_at(walker, &entry->from);
    walker->place = (struct code_place){NO_IMAGE, entry->is_from_user ? SLOT_USER : SLOT_UNNAMED, 0,
                                        true, entry->is_from_user};
    /* In the midst of a task switch, or after exec, other code is at the user's addresses. */
    if (!entry->is_from_user || entry->space == walker->snapshot->space)
        move_place(&walker->place, stack.cpu, prof_pc_instruction(entry->from.pc));
    return PROF_STEP_INTERRUPTED;
}

static bool is_call_rule(const struct prof_rule *rule)
{
    return rule->kind >= PROF_RULE_RSP && rule->kind <= PROF_RULE_AT_RBP;
}

/* Zero or a function's entry, as a kernel gives a new task to return to. */
static bool is_no_call(const struct code_place *place, uint64_t pc)
{
    return !pc ||
           (place_holds(place, pc) && prof_tables_is_entry_alone(tables_of_image(place->image),
                                                                 (uint32_t)(pc - place->start)));
}

static int leave_by_rule(struct walker *walker, const struct prof_rule *rule, uint32_t slot)
{
    struct prof_unwind_state *state = &walker->state;
    /* To the step, the frame is on a second stack, which it may leave for any other. */
    state->at.high = MIN(state->at.rsp, UINT64_MAX - 1 - LARGEST_FRAME) + LARGEST_FRAME;
    int step = take_general_step(state, rule, walker->has_callers);
    if (stack.has_failed)
        return is_outermost[slot] ? PROF_STACK_COMPLETE : PROF_STACK_LOST;
    /* That is how the step leaves a frame from ring 3. This entry was not seen, so has no space. */
    if (step == PROF_STACK_COMPLETE &&
        (rule->kind == PROF_RULE_INTERRUPT_RSP || rule->kind == PROF_RULE_INTERRUPT_RBP))
        return leave_through(walker, &(struct entry){.is_from_user = true, .space = UINT64_MAX});
    if (step == PROF_STEP_INTERRUPTED)
        move_place(&walker->place, stack.cpu, prof_pc_address(state->pc));
    if (step != PROF_STEP_TAKEN || is_return_address(&walker->place, stack.cpu, state->pc))
        return step;
    return is_outermost[slot] || is_no_call(&walker->place, state->pc) ? PROF_STACK_COMPLETE
                                                                       : PROF_STACK_LOST;
}

static int leave_frame(struct walker *walker)
{
    const struct code_place *place = &walker->place;
    if (!walker->snapshot->has_registers)
        return PROF_STACK_LOST;
    if (!walker->has_callers && walker->snapshot->pending->is_set)
        return leave_through(walker, &walker->snapshot->pending->entry);

    uint64_t address = prof_pc_instruction(walker->state.pc);
    uint32_t slot = place_slot_at(place, address);
    struct prof_rule rule = place_holds(place, address)
                                ? place_rule_at(place, address)
                                : (struct prof_rule){.kind = PROF_RULE_UNKNOWN};
    bool may_end_stub = prof_pc_was_interrupted(walker->state.pc) && !is_call_rule(&rule);
    if (!place->is_user && (entries_have_stub(slot) || may_end_stub)) {
        const struct entry *entry =
            entries_find(stack.cpu, slot, walker->state.at.rsp, may_end_stub);
        if (entry)
            return leave_through(walker, entry);
    }
    if (!place_holds(place, address) || !place->is_long_mode)
        return slot == SLOT_UNNAMED ? PROF_STACK_LOST : PROF_STACK_COMPLETE;
    if (rule.kind == PROF_RULE_NEVER_RETURNS)
        return entries_have_stub(slot) ? PROF_STACK_LOST : PROF_STACK_COMPLETE;
    return leave_by_rule(walker, &rule, slot);
}

void walk_stack(struct walk *walk, unsigned cpu, const struct snapshot *snapshot)
{
    struct walker walker = {.context = {.stack_high = UINT64_MAX},
                            .place = snapshot->block->place,
                            .snapshot = snapshot};
    walker.state.context = &walker.context;
    start_at(&walker, &snapshot->start);
    open_stack(cpu);
    walk->result.callers = 0;
    walk->program = NO_IMAGE;
    for (;; walker.has_callers = true) {
        walk->reaches_user = walker.place.is_user;
        if (walker.place.is_user && walker.place.image != NO_IMAGE)
            walk->program = walker.place.image;
        int step =
            tape->depth && !tape->lacks_registers ? leave_frame(&walker) : PROF_STACK_COMPLETE;
        if (step >= PROF_STEP_TAKEN && walk->result.callers == tape->depth)
            step = PROF_STACK_TOO_DEEP;
        if (step < PROF_STEP_TAKEN) {
            walk->result.end = (enum prof_stack_end)step;
            return;
        }
        walk->callers[walk->result.callers++] = walk_stored_pc(&walker.place, walker.state.pc);
    }
}
