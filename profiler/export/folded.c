/* profile.folded: one line a distinct stack, "task;outermost;...;leaf count". */
#include "profiler/export/escape.h"
#include "profiler/export/export.h"
#include "profiler/profile/tree.h"

enum prof_status prof_export_folded(struct prof_tally *tally, struct prof_sink *out,
                                    const void *options)
{
    (void)options;
    const struct prof_node *root =
        prof_build_tree(tally, &(struct prof_tree_options){.by_task = true});
    const char **path = prof_alloc(tally->arena, prof_tree_height(tally), sizeof *path);
    if (!root || !path)
        return PROF_ERROR_MEMORY;

    for (const struct prof_node *node = root; node && !prof_cancelled(out);
         node = prof_next_node(node, true)) {
        path[node->depth] = node->name;
        if (node->self == 0)
            continue;
        for (uint32_t depth = 1; depth <= node->depth; depth++) {
            prof_put_bytes(out, ";", depth > 1);
            prof_put_name(out, path[depth], PROF_SYNTAX_FOLDED);
            /* The format has no other place for a unit. */
            if (depth == 1 && prof_recording_of(tally->profile))
                prof_put(out, " [samples of %s]", prof_unit_of(tally->profile->recording).text);
        }
        prof_put(out, " %lu\n", node->self);
    }
    return PROF_OK;
}
