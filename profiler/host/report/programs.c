/* Programs are often linked at the same address, so a file goes with the tasks of its name.
 *
 * The kernel followed frame pointers blindly. The file's unwind rules tell where that skipped a
 * caller, and its instructions tell whether the addresses are its own. */
#include "profiler/host/report/programs.h"

#include "profiler/image/build/decode.h"

enum {
    SHORTEST_CUT_NAME = 15, /* kernels cut the names of tasks, though seldom shorter */
    /* A sample that was taken during an exec has the old program's addresses. */
    MOST_MISFITS_PERCENT = 10,
    MOST_TASKS_LISTED = 8,
    OPCODE_INT = 0xCD
};

enum fit {
    FIT_UNCHECKED,
    FIT_OUTSIDE, /* as in a shared library */
    FIT_NOT,
    FIT_INSTRUCTION,
    FIT_AFTER_CALL,
    FIT_AFTER_SYSTEM_CALL
};

struct program {
    const struct given_file *given;
    const struct prof_image *image;
    uint64_t start;   /* where the image's offset 0 ran */
    GHashTable *fits; /* enum fit, by offset */
    uint32_t misfits;
    bool has_callers;
};

static bool is_user_pc(uint64_t pc)
{
    return prof_is_user_address(prof_pc_address(pc));
}

static uint64_t user_offset(uint64_t pc, uint64_t start)
{
    return (prof_pc_address(pc) - start) & PROF_USER_ADDRESS_MASK;
}

/* Its count of pcs, if it has no user code. */
static uint32_t first_user_level(const struct prof_sample *sample)
{
    uint32_t level = 0;
    while (level < prof_sample_pc_count(sample) && !is_user_pc(sample->pcs[level]))
        level++;
    return level;
}

typedef void sample_visitor(void *context, struct prof_sample *sample,
                            const struct prof_task_entry *task);

static void visit_user_samples(const struct prof_profile *profile, sample_visitor *visit,
                               void *context)
{
    for (const struct prof_kind *kind = profile->kinds; kind < profile->kinds + profile->kind_count;
         kind++) {
        for (uint32_t cpu = 0; cpu < profile->cpu_count; cpu++) {
            for (uint64_t i = 0; i < prof_samples_kept(kind, cpu); i++) {
                struct prof_sample *sample = prof_sample_at(profile, kind, cpu, i);
                if (first_user_level(sample) < prof_sample_pc_count(sample))
                    visit(context, sample, &profile->cpus[cpu].tasks[prof_sample_task(sample)]);
            }
        }
    }
}

/* ---- Which tasks ---- */

/* xv6 builds the program cat as _cat. */
static bool is_task_of(const struct given_file *given, const struct prof_task_entry *task)
{
    guint64 id;
    if (given->task)
        return strcmp(given->task, task->name) == 0 ||
               strcmp(given->task, basename(task->name)) == 0 ||
               (g_ascii_string_to_unsigned(given->task, 10, 0, PROF_NO_TASK_ID - 1, &id, NULL) &&
                id == task->id);
    const char *name = basename(task->name), *file = given->file->name;
    return strcmp(name, basename(given->file->path)) == 0 || strcmp(name, file) == 0 ||
           (file[0] == '_' && strcmp(name, file + 1) == 0) ||
           (strlen(name) >= SHORTEST_CUT_NAME && g_str_has_prefix(file, name));
}

struct task_search {
    const struct given_file *given;
    bool has_task, has_address;
    GPtrArray *names; /* of the tasks that have user code */
};

static void note_task(void *context, struct prof_sample *sample, const struct prof_task_entry *task)
{
    struct task_search *search = context;
    struct prof_tables_summary code = prof_tables_summarize(search->given->file->tables);
    search->has_task |= is_task_of(search->given, task);
    search->has_address |=
        user_offset(sample->pcs[first_user_level(sample)],
                    code.code_address + given_file_bias(search->given)) < code.code_size;
    if (search->names->len < MOST_TASKS_LISTED &&
        !g_ptr_array_find_with_equal_func(search->names, task->name, g_str_equal, NULL))
        g_ptr_array_add(search->names, (char *)task->name);
}

static struct task_search search_tasks(const struct prof_profile *profile,
                                       const struct given_file *given)
{
    struct task_search search = {.given = given, .names = g_ptr_array_new()};
    visit_user_samples(profile, note_task, &search);
    g_ptr_array_add(search.names, NULL);
    return search;
}

/* A kernel with no tables may lie where its programs do, so its own ticks decide. */
static bool has_kernel_ticks(const struct prof_profile *profile, const struct given_file *given)
{
    struct prof_tables_summary code = prof_tables_summarize(given->file->tables);
    uint64_t start = code.code_address + given_file_bias(given);
    const struct prof_kind *ticks = &profile->kinds[PROF_KIND_TIME];
    for (uint32_t cpu = 0; cpu < profile->cpu_count; cpu++)
        for (uint64_t i = 0; i < prof_samples_kept(ticks, cpu); i++)
            if (prof_pc_address(prof_sample_at(profile, ticks, cpu, i)->pcs[0]) - start <
                code.code_size)
                return true;
    return false;
}

bool program_has_run(const struct prof_profile *profile, const struct given_file *given)
{
    struct task_search search = search_tasks(profile, given);
    g_ptr_array_unref(search.names);
    return search.has_address && !has_kernel_ticks(profile, given);
}

static void require_task(const struct prof_profile *profile, const struct given_file *given)
{
    struct task_search search = search_tasks(profile, given);
    g_autoptr(GPtrArray) names = search.names;
    if (!names->pdata[0])
        fail(STATUS_FAILURE, "%s: this profile has no addresses of user code that lack a name",
             given->file->path);
    if (!search.has_task)
        fail(STATUS_FAILURE,
             "no task named %s ran user code. These did: %s.\n"
             "Say which of them ran it, as in: --symbols 'TASK=%s'",
             given->task ? given->task : given->file->name, g_strjoinv(", ", (char **)names->pdata),
             given->file->path);
}

/* Naming a stack settles its links, so a second file could not add to it. */
static void claim_tasks(const struct prof_profile *profile, const struct given_file *given)
{
    static GHashTable *files; /* by task */
    files = files ? files : g_hash_table_new(NULL, NULL);
    for (uint32_t cpu = 0; cpu < profile->cpu_count; cpu++) {
        for (uint32_t i = 0; i < profile->cpus[cpu].task_capacity; i++) {
            struct prof_task_entry *task = &profile->cpus[cpu].tasks[i];
            if (!task->name[0] || !is_task_of(given, task))
                continue;
            const char *other = g_hash_table_lookup(files, task);
            if (other)
                fail(STATUS_USAGE, "the task %s has one program, and was given both\n%s and %s",
                     task->name, other, given->file->path);
            g_hash_table_insert(files, task, given->file->path);
        }
    }
}

/* ---- Whether an address is the file's ---- */

/* By decoding from the start of its function. Code that cannot be decoded is taken on trust. */
static enum fit decode_up_to(const struct program *program, uint32_t offset)
{
    struct prof_symbol symbol;
    const struct prof_tables *tables = program->image->tables;
    bool follows_code = offset && prof_tables_find_symbol(tables, offset - 1, &symbol);
    if (!follows_code)
        return prof_tables_find_symbol(tables, offset, &symbol) ? FIT_INSTRUCTION : FIT_OUTSIDE;

    struct prof_bytes code =
        image_file_code_at(program->given->file, program->image->code_address + symbol.start);
    uint32_t at = 0, end = offset - symbol.start;
    struct prof_instruction last = {0};
    for (; at < end; at += last.size) {
        last = prof_decode(code, at);
        if (last.effect == PROF_EFFECT_INVALID)
            return FIT_AFTER_CALL;
    }
    if (at != end)
        return FIT_NOT;
    const uint8_t *bytes = code.start + end - last.size;
    if (last.size == 2 && (bytes[0] == OPCODE_INT || memcmp(bytes, "\x0F\x05", 2) == 0))
        return FIT_AFTER_SYSTEM_CALL;
    return last.effect == PROF_EFFECT_CALL ? FIT_AFTER_CALL : FIT_INSTRUCTION;
}

/* The pc as the image's, or 0 if it is not. */
static uint64_t pc_in_image(struct program *program, uint64_t pc, bool has_entered_kernel)
{
    uint64_t offset = user_offset(pc, program->start);
    bool is_return = !prof_pc_was_interrupted(pc);
    if (offset > program->image->code_size)
        return 0;
    void *key = GSIZE_TO_POINTER(2 * offset + is_return);
    enum fit fit = GPOINTER_TO_UINT(g_hash_table_lookup(program->fits, key));
    if (fit == FIT_UNCHECKED) {
        fit = decode_up_to(program, (uint32_t)offset);
        if (is_return && fit != FIT_AFTER_CALL && fit != FIT_OUTSIDE)
            fit = FIT_NOT;
        program->misfits += fit == FIT_NOT;
        g_hash_table_insert(program->fits, key, GUINT_TO_POINTER(fit));
    }
    is_return |= has_entered_kernel && fit == FIT_AFTER_SYSTEM_CALL;
    if (fit <= FIT_NOT || (!is_return && offset == program->image->code_size))
        return 0;
    return prof_image_address(program->image->index, offset) ^
           (is_return ? 0 : PROF_PC_INTERRUPTED);
}

/* ---- The stacks ---- */

enum link {
    LINK_FRAME_POINTER, /* to the function's caller; or nothing is known of it */
    LINK_STACK_TOP,     /* it has pushed nothing */
    LINK_HIDDEN,        /* it has a frame, and no frame pointer */
    LINK_NONE           /* it has no caller */
};

static enum link link_of(const struct program *program, uint64_t pc)
{
    if (is_user_pc(pc))
        return LINK_FRAME_POINTER;
    uint64_t offset = prof_pc_instruction(pc) - prof_image_address(program->image->index, 0);
    struct prof_rule rule = prof_tables_find_rule(program->image->tables, (uint32_t)offset);
    struct prof_symbol symbol;
    if (rule.kind == PROF_RULE_OUTERMOST ||
        (prof_tables_find_symbol(program->image->tables, (uint32_t)offset, &symbol) &&
         program->image->code_address + symbol.start == image_file_entry(program->given->file)))
        return LINK_NONE;
    if (rule.kind != PROF_RULE_RSP)
        return LINK_FRAME_POINTER;
    return rule.cfa_offset == PROF_WORD ? LINK_STACK_TOP : LINK_HIDDEN;
}

static uint64_t named_or_not(struct program *program, uint64_t pc, bool has_entered_kernel)
{
    uint64_t named = pc_in_image(program, pc, has_entered_kernel);
    return named ? named : pc;
}

static void name_sample(void *context, struct prof_sample *sample,
                        const struct prof_task_entry *task)
{
    struct program *program = context;
    if (!is_task_of(program->given, task))
        return;
    uint64_t *pcs = sample->pcs;
    uint32_t count = prof_sample_pc_count(sample), kept = first_user_level(sample), next = kept + 1;
    enum prof_stack_end end = prof_sample_end(sample);
    pcs[kept] = named_or_not(program, pcs[kept], kept > 0);
    /* Code outside the file, as in a library, may have set up no frame. */
    enum link link = is_user_pc(pcs[kept]) ? LINK_HIDDEN : link_of(program, pcs[kept]);
    kept++;
    if (next == count && end == PROF_STACK_COMPLETE) { /* the port reads no user memory */
        prof_sample_replace_walk(sample, (struct prof_walk){kept - 1, end});
        return;
    }
    program->has_callers = true;

    if (next < count && pcs[next] >= PROF_ADDRESS_USER_STACK_TOP && is_user_pc(pcs[next])) {
        uint64_t top = pcs[next++];
        if (link == LINK_STACK_TOP)
            pcs[kept] = named_or_not(program, top, false);
        else if (link == LINK_HIDDEN)
            pcs[kept] = PROF_ADDRESS_GAP;
        if (link == LINK_STACK_TOP || link == LINK_HIDDEN) {
            link = link == LINK_HIDDEN ? LINK_FRAME_POINTER : link_of(program, pcs[kept]);
            kept++;
        }
    }
    for (; next < count && link == LINK_FRAME_POINTER; next++) {
        pcs[kept] = named_or_not(program, pcs[next], false);
        link = link_of(program, pcs[kept++]);
    }
    if (link == LINK_NONE)
        end = PROF_STACK_COMPLETE;
    else if (link != LINK_FRAME_POINTER || pcs[kept - 1] == PROF_ADDRESS_GAP)
        end = PROF_STACK_LOST;
    kept -= pcs[kept - 1] == PROF_ADDRESS_GAP;
    prof_sample_replace_walk(sample, (struct prof_walk){kept - 1, end});
}

void program_add(struct capture *capture, const struct given_file *given)
{
    const char *path = given->file->path;
    claim_tasks(&capture->profile, given);
    require_task(&capture->profile, given);
    g_autoptr(GHashTable) fits = g_hash_table_new(NULL, NULL);
    struct program program = {
        .given = given, .image = capture_add_image(capture, given->file), .fits = fits};
    program.start = program.image->code_address + given_file_bias(given);
    visit_user_samples(&capture->profile, name_sample, &program);

    uint32_t checked = g_hash_table_size(fits);
    if (!checked)
        fail(STATUS_FAILURE,
             "no user address of its tasks lies in the code of %s. If it is the file that ran\n"
             "and it was relocated, give it as FILE@ADDRESS, with the address of its first segment",
             path);
    if (program.misfits * 100 > checked * MOST_MISFITS_PERCENT)
        fail(STATUS_FAILURE,
             "%s is not the program that was profiled: %u of %u addresses do not fit its\n"
             "instructions. Give the file that ran. If it is, call prof_task_switch in exec",
             path, program.misfits, checked);
    print_note("%s fits %u sampled address%s, but user code has no checksum.\n"
               "If it is another build, its names may be wrong.",
               path, checked - program.misfits, checked - program.misfits == 1 ? "" : "es");
    if (!program.has_callers && capture->profile.depth)
        print_note("User callers are missing, since the port has no read_user.");
}
