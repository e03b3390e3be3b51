/* Finds the function that a user means, and prints one so that it differs from its namesakes. */
#include "profiler/view/page.h"

#include "profiler/image/lookup.h"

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

static enum prof_status fail_ambiguous_function(struct prof_sink *out,
                                                const struct prof_tally *tally,
                                                struct prof_text name, uint32_t count)
{
    prof_put_error(out, PROF_ERROR_ARGUMENT,
                   "function=%.*s: %u sampled functions have that name; choose one:",
                   PROF_TEXT_ARGS(name), count);
    uint32_t shown = 0;
    for (const struct prof_function *at = tally->functions; at; at = at->next) {
        if (!function_is_meant(tally, at, name) || ++shown > PROF_MOST_CHOICES_SHOWN)
            continue;
        const char *quote = at->name[name_within_image(name, at->image).length] ? "\"" : "";
        prof_put(out, "  %s%s:%s%s\n", quote, prof_function_module(at), at->name, quote);
    }
    if (count > PROF_MOST_CHOICES_SHOWN)
        prof_put(out, "  and %u more\n", count - PROF_MOST_CHOICES_SHOWN);
    return PROF_ERROR_ARGUMENT;
}

static enum prof_status fail_unknown_function(struct prof_sink *out, const struct prof_tally *tally,
                                              struct prof_text name)
{
    struct prof_nearest nearest = {.wanted = name, .sink = out};
    for (const struct prof_function *at = tally->functions; at; at = at->next) {
        if (at != tally->idle_function)
            prof_nearest_offer(&nearest, at->name);
    }
    /* A name that was sampled is the likelier, so the others come in only if none was near. */
    for (const struct prof_image *image = nearest.count ? NULL : tally->profile->map.images; image;
         image = image->next) {
        uint32_t count = prof_tables_summarize(image->tables).symbol_count;
        for (uint32_t index = 0; index < count; index++)
            prof_nearest_offer(&nearest, prof_tables_symbol(image->tables, index).function_name);
    }
    prof_put(out, PROF_ERROR_PREFIX);
    prof_put(out, "Unknown function %.*s.", PROF_TEXT_ARGS(name));
    prof_put_nearest(out, &nearest);
    prof_put(out, nearest.count ? "\n" : " It may have been inlined; ProfFuncs lists names.\n");
    return PROF_ERROR_NOT_FOUND;
}

/* By the images' symbols, which know "f.cold" and the functions that were never sampled. */
static enum prof_status choose_by_symbol(struct prof_sink *out, const struct prof_tally *tally,
                                         struct prof_text name, const struct prof_function **chosen)
{
    const struct prof_image *home = NULL;
    for (const struct prof_image *image = tally->profile->map.images; image; image = image->next) {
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
        return fail_unknown_function(out, tally, name);
    prof_put(out, "%.*s is in %s, but in none of these %u samples.\n", PROF_TEXT_ARGS(name),
             home->name, tally->samples);
    if (tally->profile->depth == 0)
        prof_put_note(out, "depth 0 records no callers; start with Prof depth=%u",
                      tally->profile->advised_depth);
    return PROF_OK;
}

enum prof_status prof_choose_function(struct prof_sink *out, const struct prof_tally *tally,
                                      struct prof_text name, const struct prof_function **chosen)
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
        return fail_ambiguous_function(out, tally, name, count);
    return count ? PROF_OK : choose_by_symbol(out, tally, name, chosen);
}

uint32_t prof_put_qualified(struct prof_sink *out, const char *module, const char *name,
                            uint32_t columns)
{
    uint32_t used = 0;
    if (*module && columns > 2) {
        used = prof_put_text(out, prof_text_of(module), columns / 2);
        used += prof_put_text(out, prof_text_of(":"), 1);
    }
    uint32_t rest = (uint32_t)prof_min(prof_string_columns(name), columns - used);
    prof_put_fitted(out, name, rest);
    return used + rest;
}

uint32_t prof_put_function(struct prof_sink *out, const struct prof_function *function,
                           uint32_t columns)
{
    return prof_put_qualified(out, function->name_is_shared ? function->image->name : "",
                              function->name, columns);
}

/* Its name and module, and its total and own shares of the busy samples. */
static void print_function_summary(struct prof_sink *out, const struct prof_tally *tally,
                                   const struct prof_function *function)
{
    uint64_t busy = tally->busy;
    uint32_t columns = prof_columns_beside(out, sizeof ": total 100.00%, self 100.00%" - 1);

    prof_put(out, PROF_BOLD);
    columns -= prof_put_function(out, function, columns);
    prof_put(out, PROF_PLAIN);
    if (function->image && !function->name_is_shared &&
        prof_string_columns(function->image->name) + sizeof " in" <= columns)
        prof_put(out, " in " PROF_CYAN "%s" PROF_PLAIN, function->image->name);
    prof_put(out, ":");
    if (tally->profile->depth)
        prof_put(out, " total %s%%,", prof_percent(function->total.weight, busy).text);
    prof_put(out, " self %s%%\n", prof_percent(function->self, busy).text);
}

void prof_put_heading(struct prof_sink *out, const struct prof_tally *tally, const char *title,
                      const struct prof_function *focus)
{
    prof_put(out, PROF_BOLD "%s" PROF_PLAIN ": shares of ", title);
    if (tally->filter->task.length)
        prof_put(out, "task %.*s, which is %s%% of all time\n", PROF_TEXT_ARGS(tally->filter->task),
                 prof_percent(tally->samples, tally->looked_at).text);
    else if (tally->knows_tasks)
        prof_put(out, "busy time; idle %s%%\n", prof_percent(tally->idle, tally->weight).text);
    else
        prof_put(out, "all time, since this port does not tell idle apart\n");
    if (focus)
        print_function_summary(out, tally, focus);
}
