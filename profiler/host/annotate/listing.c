#include "profiler/host/annotate/listing.h"

#include "profiler/image/format.h"
#include "profiler/profile/stack.h"

/* Where one of the function's frames counts. */
struct frame_target {
    struct listed_line *line;
    struct listed_symbol *symbol;
    uint32_t offset;
    uint64_t samples_here; /* at its pc, whichever inlined function that is in */
};

struct counter {
    struct listing *listing;
    struct frame_target *targets; /* by the frame's index */
    GHashTable *lines, *symbols;
};

bool listing_line_at(const struct listing *listing, uint32_t offset, struct prof_line *line)
{
    const struct prof_tables *tables = listing->function->image->tables;
    *line = prof_tables_find_line(tables, offset);
    for (uint32_t call = prof_tables_find_inlined_call(tables, offset); call;) {
        struct prof_inlined_call inlined = prof_tables_inlined_call(tables, call);
        if (inlined.function == listing->number)
            return true;
        *line = inlined.line;
        call = inlined.outer;
    }
    struct prof_symbol symbol;
    return prof_tables_find_symbol(tables, offset, &symbol) && symbol.function == listing->number;
}

static struct listed_line *line_for(struct counter *counter, struct prof_line line)
{
    void *key = GSIZE_TO_POINTER((uintptr_t)line.file << PROF_LINE_BITS ^ line.line);
    struct listed_line *listed = g_hash_table_lookup(counter->lines, key);
    if (!listed) {
        listed = g_new0(struct listed_line, 1);
        listed->line = line;
        listed->callees = g_array_new(false, false, sizeof(struct listed_callee));
        g_hash_table_insert(counter->lines, key, listed);
        g_ptr_array_add(counter->listing->lines, listed);
    }
    return listed;
}

static struct listed_symbol *symbol_for(struct counter *counter, struct prof_symbol symbol)
{
    struct listed_symbol *listed =
        g_hash_table_lookup(counter->symbols, GUINT_TO_POINTER(symbol.start));
    if (!listed) {
        listed = g_new0(struct listed_symbol, 1);
        listed->symbol = symbol;
        listed->instructions = g_array_new(false, false, sizeof(struct instruction));
        g_hash_table_insert(counter->symbols, GUINT_TO_POINTER(symbol.start), listed);
        g_ptr_array_add(counter->listing->symbols, listed);
    }
    return listed;
}

static void find_targets(struct counter *counter)
{
    const struct prof_tally *tally = counter->listing->tally;
    for (const struct prof_location *at = tally->locations; at; at = at->next) {
        uint64_t samples_here = at->self;
        for (const struct prof_frame *frame = &at->frame; frame; frame = frame->outer) {
            if (frame->function != counter->listing->function)
                continue;
            struct prof_place place = prof_place_of(tally, at);
            struct frame_target *target = &counter->targets[frame->index];
            *target = (struct frame_target){line_for(counter, prof_frame_line(&place, frame)),
                                            symbol_for(counter, place.symbol), place.instruction,
                                            samples_here};
            target->line->figures.self += frame == &at->frame ? at->self : 0;
            samples_here = 0; /* it may be inlined into itself */
        }
    }
}

static void count_callee(struct listed_line *line, const struct prof_stack *stack,
                         const struct prof_frame *frame)
{
    struct listed_callee wanted = {frame->function, frame->outer != NULL, {0}};
    struct listed_callee *all = (void *)line->callees->data;
    guint i = 0;
    while (i < line->callees->len &&
           (all[i].function != wanted.function || all[i].is_inlined != wanted.is_inlined))
        i++;
    if (i == line->callees->len)
        g_array_append_val(line->callees, wanted);
    prof_add_once(&g_array_index(line->callees, struct listed_callee, i).total,
                  stack->cursor.sample, stack->weight);
}

static void count_in_line(const struct frame_target *target, const struct prof_stack *stack,
                          uint32_t level)
{
    prof_add_once(&target->line->figures.total, stack->cursor.sample, stack->weight);
    prof_add_once(&target->symbol->total, stack->cursor.sample, stack->weight);
    if (level)
        count_callee(target->line, stack, stack->frames[level - 1]);
}

/* NULL if the target's symbol is not shown. */
static struct figures *instruction_figures(const struct frame_target *target)
{
    const GArray *all = target->symbol ? target->symbol->instructions : NULL;
    uint32_t rank =
        all ? prof_count_starts(all->data, all->len, sizeof(struct instruction), target->offset)
            : 0;
    return rank ? &target->symbol->figures[rank - 1] : NULL;
}

static void count_in_instruction(const struct frame_target *target, const struct prof_stack *stack,
                                 uint32_t level)
{
    (void)level;
    struct figures *figures = instruction_figures(target);
    if (figures)
        prof_add_once(&figures->total, stack->cursor.sample, stack->weight);
}

static void visit_frames(const struct counter *counter,
                         void (*visit)(const struct frame_target *, const struct prof_stack *,
                                       uint32_t level))
{
    struct prof_stack *stack = prof_stacks_start(counter->listing->tally);
    if (!stack)
        fail(STATUS_FAILURE, "there is no memory for the profile");
    while (prof_stacks_next(stack)) {
        for (uint32_t level = 0; level < stack->count; level++) {
            const struct frame_target *target = &counter->targets[stack->frames[level]->index];
            if (target->line)
                visit(target, stack, level);
        }
    }
}

static int compare_symbols(const void *left, const void *right)
{
    uint64_t first = (*(struct listed_symbol *const *)left)->total.weight;
    uint64_t second = (*(struct listed_symbol *const *)right)->total.weight;
    return (first < second) - (first > second);
}

static int compare_lines(const void *left, const void *right)
{
    struct prof_line first = (*(struct listed_line *const *)left)->line;
    struct prof_line second = (*(struct listed_line *const *)right)->line;
    return first.file != second.file ? -g_strcmp0(first.file, second.file)
                                     : (int)first.line - (int)second.line;
}

/* Lines with code and no samples are listed too, so that the whole function shows. */
static void add_instructions(struct counter *counter, struct listed_symbol *listed)
{
    disassemble(&counter->listing->disassembler, listed->symbol, listed->instructions);
    listed->figures = g_new0(struct figures, listed->instructions->len);
    for (guint i = 0; i < listed->instructions->len; i++) {
        struct prof_line line;
        uint32_t offset = g_array_index(listed->instructions, struct instruction, i).start;
        if (listing_line_at(counter->listing, offset, &line) && line.file)
            line_for(counter, line);
    }
}

void listing_count(struct listing *listing, uint32_t most_symbols)
{
    g_autoptr(GHashTable) lines = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) symbols = g_hash_table_new(NULL, NULL);
    struct frame_target *targets = g_new0(struct frame_target, listing->tally->frame_count);
    struct counter counter = {listing, targets, lines, symbols};
    listing->lines = g_ptr_array_new();
    listing->symbols = g_ptr_array_new();
    find_targets(&counter);
    visit_frames(&counter, count_in_line);

    g_ptr_array_sort(listing->symbols, compare_symbols);
    for (guint i = 0; i < MIN(listing->symbols->len, most_symbols); i++)
        add_instructions(&counter, listing->symbols->pdata[i]);
    g_ptr_array_sort(listing->lines, compare_lines);
    visit_frames(&counter, count_in_instruction);
    for (uint32_t i = 0; i < listing->tally->frame_count; i++) {
        struct figures *figures = instruction_figures(&targets[i]);
        if (figures)
            figures->self += targets[i].samples_here;
    }
    g_free(targets);
}
