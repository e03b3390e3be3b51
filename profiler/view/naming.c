#include "profiler/view/naming.h"

#include "profiler/core/numbers.h"
#include "profiler/image/lookup.h"
#include "profiler/report/functions.h"

#define PROF_MOST_CHOICES_SHOWN 6

static struct prof_text name_within_image(struct prof_text name, const struct prof_image *image)
{
    size_t length = image ? prof_text_of(image->name).length : 0;
    if (image && length + 1 < name.length && name.bytes[length] == ':' &&
        prof_text_is((struct prof_text){name.bytes, length}, image->name))
        return (struct prof_text){name.bytes + length + 1, name.length - length - 1};
    return name;
}

static bool function_is_meant(const struct prof_tally *tally, const struct prof_function *function,
                              struct prof_text name)
{
    return function != tally->idle_function &&
           prof_symbol_name_matches(function->name, name_within_image(name, function->image));
}

static enum prof_status fail_ambiguous_function(const struct prof_tally *tally,
                                                struct prof_text name, uint32_t count)
{
    prof_fail(PROF_ERROR_ARGUMENT,
              "function=%.*s: %u sampled functions have that name; choose one:",
              PROF_TEXT_ARGS(name), count);
    uint32_t shown = 0;
    for (const struct prof_function *at = tally->functions; at; at = at->next) {
        if (!function_is_meant(tally, at, name) || ++shown > PROF_MOST_CHOICES_SHOWN)
            continue;
        const char *quote = at->name[name_within_image(name, at->image).length] ? "\"" : "";
        prof_print("  %s%s:%s%s\n", quote, prof_function_module(at), at->name, quote);
    }
    if (count > PROF_MOST_CHOICES_SHOWN)
        prof_print("  and %u more\n", count - PROF_MOST_CHOICES_SHOWN);
    return PROF_ERROR_ARGUMENT;
}

static enum prof_status fail_unknown_function(const struct prof_tally *tally, struct prof_text name)
{
    struct prof_nearest nearest = {.wanted = name};
    for (const struct prof_function *at = tally->functions; at; at = at->next) {
        if (at != tally->idle_function)
            prof_nearest_offer(&nearest, at->name);
    }
    /* A name that was sampled is the likelier, so the others come in only if none was near. */
    for (const struct prof_image *image = nearest.count ? NULL : prof_images(); image;
         image = image->next) {
        uint32_t count = prof_tables_summarize(image->tables).symbol_count;
        for (uint32_t index = 0; index < count; index++)
            prof_nearest_offer(&nearest, prof_tables_symbol(image->tables, index).function_name);
    }
    prof_print_error_prefix();
    prof_print("Unknown function %.*s.", PROF_TEXT_ARGS(name));
    prof_nearest_print(&nearest);
    prof_print(nearest.count ? "\n" : " It may have been inlined; ProfFuncs lists names.\n");
    return PROF_ERROR_NOT_FOUND;
}

/* By the images' symbols, which know "f.cold" and the functions that were never sampled. */
static enum prof_status choose_by_symbol(const struct prof_tally *tally, struct prof_text name,
                                         const struct prof_function **chosen)
{
    const struct prof_image *home = NULL;
    for (const struct prof_image *image = prof_images(); image; image = image->next) {
        struct prof_symbol symbol;
        if (!prof_tables_find_name(image->tables, name_within_image(name, image), &symbol))
            continue;
        home = image;
        for (*chosen = tally->functions; *chosen; *chosen = (*chosen)->next) {
            if ((*chosen)->name == symbol.function_name)
                return PROF_OK;
        }
    }
    if (!home)
        return fail_unknown_function(tally, name);
    prof_print("%.*s is in %s, but in none of these %u samples.\n", PROF_TEXT_ARGS(name),
               home->name, tally->samples);
    if (prof_session.depth == 0)
        prof_note("depth 0 records no callers; start with Prof depth=%u", prof_default_depth());
    return PROF_OK;
}

enum prof_status prof_choose_function(const struct prof_tally *tally, struct prof_text name,
                                      const struct prof_function **chosen)
{
    uint32_t count = 0;
    *chosen = NULL;
    for (const struct prof_function *at = tally->functions; at; at = at->next) {
        if (function_is_meant(tally, at, name)) {
            *chosen = at;
            count++;
        }
    }
    if (count > 1)
        return fail_ambiguous_function(tally, name, count);
    return count ? PROF_OK : choose_by_symbol(tally, name, chosen);
}

uint32_t prof_output_function(struct prof_output *output, const struct prof_function *function,
                              uint32_t columns)
{
    uint32_t used = 0;
    if (function->name_is_shared && columns > 2) {
        used = prof_output_text(output, prof_text_of(function->image->name), columns / 2);
        used += prof_output_text(output, prof_text_of(":"), 1);
    }
    uint32_t rest =
        (uint32_t)prof_min(prof_text_columns(prof_text_of(function->name)), columns - used);
    prof_output_fitted(output, function->name, rest);
    return used + rest;
}

uint32_t prof_print_function(const struct prof_function *function, uint32_t columns)
{
    struct prof_output output;
    prof_output_open_console(&output);
    uint32_t used = prof_output_function(&output, function, columns);
    prof_output_flush(&output);
    return used;
}

void prof_print_function_summary(const struct prof_tally *tally,
                                 const struct prof_function *function)
{
    uint32_t busy = tally->samples - tally->idle;
    uint32_t columns =
        (uint32_t)prof_excess(prof_console_columns(), sizeof ": total 100.00%, self 100.00%" - 1);

    prof_print(PROF_BOLD);
    columns -= prof_print_function(function, columns);
    prof_print(PROF_PLAIN);
    if (function->image && !function->name_is_shared &&
        prof_text_columns(prof_text_of(function->image->name)) + sizeof " in" <= columns)
        prof_print(" in " PROF_CYAN "%s" PROF_PLAIN, function->image->name);
    prof_print(":");
    if (prof_session.depth)
        prof_print(" total %s%%,", prof_percent(function->total.samples, busy).text);
    prof_print(" self %s%%\n", prof_percent(function->self, busy).text);
}
