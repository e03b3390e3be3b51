/* The names of all attached functions, for Tab. */
#include "profiler/core/library.h"
#include "profiler/image/map.h"
#include "shell/command.h"

void prof_function_names(prof_name_visitor *visit, void *context)
{
    if (prof_lock() != PROF_OK)
        return;
    for (const struct prof_image *image = prof_images(); image; image = image->next) {
        uint32_t count = prof_tables_summarize(image->tables).symbol_count;
        for (uint32_t index = 0; index < count; index++)
            visit(context, prof_tables_symbol(image->tables, index).function_name);
    }
    prof_unlock();
}
