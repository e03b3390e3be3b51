/* profile.folded: one line a distinct stack, "task;outermost;...;leaf count". */
#include "profiler/core/memory.h"
#include "profiler/export/export.h"
#include "profiler/export/names.h"
#include "profiler/report/tree.h"

enum prof_status prof_export_folded(struct prof_tally *tally, const void *options)
{
    (void)options;
    const struct prof_node *root =
        prof_build_tree(tally, &(struct prof_tree_options){.by_task = true});
    const char **path = prof_scratch(PROF_MAX_TREE_DEPTH + 1, sizeof *path);
    struct prof_stream *stream = root && path ? prof_stream_open("profile.folded") : NULL;
    if (!stream)
        return PROF_ERROR_MEMORY;

    for (const struct prof_node *node = root; node && !stream->cancelled;
         node = prof_next_node(node, true)) {
        path[node->depth] = node->name;
        if (node->self == 0)
            continue;
        for (uint32_t depth = 1; depth <= node->depth; depth++) {
            prof_stream_write(stream, ";", depth > 1);
            prof_stream_name(stream, path[depth], PROF_SYNTAX_FOLDED);
        }
        prof_stream_print(stream, " %u\n", node->self);
    }
    return prof_stream_close(stream);
}
