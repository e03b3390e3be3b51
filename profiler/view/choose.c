/* Finds the function that a user means. */
#include "profiler/view/page.h"

#include "profiler/image/lookup.h"
#include "profiler/image/name.h"
#include "profiler/profile/label.h"

#define PROF_MOST_CHOICES_SHOWN 6

struct function_request {
    struct prof_text typed;
    struct prof_text name; /* without its number */
    uint64_t number;       /* 0 for any */
    bool may_be_cut;       /* only once no function has the name, since "~" may be a destructor's */
    enum prof_match best;  /* among the tally's functions */
};

static struct function_request read_function_request(struct prof_text typed)
{
    struct function_request request = {typed, typed, 0, false, PROF_MATCH_ENDING};
    for (size_t at = 1; at < typed.length; at++) {
        struct prof_text rest = {typed.bytes + at + 1, typed.length - at - 1};
        if (typed.bytes[at] == PROF_LABEL_NUMBER_MARK && prof_text_to_number(rest, &request.number))
            request.name.length = at;
    }
    return request;
}

/* One colon follows a module, and two follow a scope that may have the module's name. */
static struct prof_text name_within_image(struct prof_text name, const struct prof_image *image)
{
    size_t length = image ? prof_text_of(image->name).length : 0;
    if (image && length + 1 < name.length && name.bytes[length] == ':' &&
        name.bytes[length + 1] != ':' &&
        prof_text_is((struct prof_text){name.bytes, length}, image->name))
        return (struct prof_text){name.bytes + length + 1, name.length - length - 1};
    return name;
}

static enum prof_match match_function(const struct prof_tally *tally,
                                      const struct prof_function *function,
                                      const struct function_request *request)
{
    if (function == tally->idle_function)
        return PROF_MATCH_NONE;
    struct prof_text typed = name_within_image(request->typed, function->image);
    enum prof_match match = prof_match_name(function->name, typed);
    /* A bare "helper" may mean any of that name. With its module, it means the one that is so. */
    if (match == PROF_MATCH_EXACT && typed.length == request->typed.length)
        return PROF_MATCH_WITHOUT_ORIGIN;
    /* Views print "f" for a lone "f<A>", so that must not also mean the folded "f<B> or g". */
    if (match == PROF_MATCH_ENDING && !function->number &&
        prof_plain_name_hash(prof_text_of(function->name)) ==
            prof_hash_text(PROF_HASH_START, typed))
        return PROF_MATCH_WITHOUT_ORIGIN;
    if (match)
        return match;
    if (prof_text_is(typed, prof_linkage_name(function)))
        return PROF_MATCH_ENDING;
    /* ProfDiff may number a function that has no namesake here. */
    if (request->number && request->number != prof_max(function->number, 1))
        return PROF_MATCH_NONE;
    struct prof_text name = name_within_image(request->name, function->image);
    bool fits = request->may_be_cut ? prof_match_cut_name(function->name, name)
                                    : request->number && prof_match_name(function->name, name);
    return fits ? PROF_MATCH_ENDING : PROF_MATCH_NONE;
}

/* As it can be typed: a short name by its tail and number, with the name itself beside that. */
static void print_function_choice(struct prof_sink *out, const struct prof_tally *tally,
                                  const struct prof_function *function)
{
    struct prof_text tail = prof_name_tail(function->name);
    enum prof_match match = prof_match_name(function->name, tail);
    if (match >= PROF_MATCH_WITHOUT_ORIGIN || !function->number) {
        const char *quote = match == PROF_MATCH_EXACT ? "" : "\"";
        prof_put(out, "  %s%s:%s%s\n", quote, prof_function_module(function), function->name,
                 quote);
        return;
    }
    prof_put(out, "  \"%.*s%c%u\"  %s%%  %s\n", PROF_TEXT_ARGS(tail), PROF_LABEL_NUMBER_MARK,
             function->number, prof_percent(function->total.weight, tally->busy).text,
             function->name);
}

static enum prof_status fail_ambiguous_function(struct prof_sink *out,
                                                const struct prof_tally *tally,
                                                const struct function_request *request,
                                                uint32_t count)
{
    size_t ranked_count = 0;
    const struct prof_ranked *ranked = prof_rank_functions(tally, true, &ranked_count);
    if (!ranked)
        return PROF_ERROR_MEMORY;
    prof_put_error(out, PROF_ERROR_ARGUMENT, "%s%s%u sampled functions are named %.*s; choose one:",
                   PROF_COMMAND_ARGS(tally->filter), count, PROF_TEXT_ARGS(request->typed));
    for (size_t i = 0, shown = 0; i < ranked_count && shown < PROF_MOST_CHOICES_SHOWN; i++) {
        if (match_function(tally, ranked[i].item, request) == request->best) {
            print_function_choice(out, tally, ranked[i].item);
            shown++;
        }
    }
    if (count > PROF_MOST_CHOICES_SHOWN)
        prof_put(out, "  and %u more\n", count - PROF_MOST_CHOICES_SHOWN);
    return PROF_ERROR_ARGUMENT;
}

static enum prof_status fail_unknown_function(struct prof_sink *out, const struct prof_tally *tally,
                                              struct prof_text name)
{
    bool lacks_inlined = false;
    for (const struct prof_image *image = tally->profile->map.images; image; image = image->next)
        lacks_inlined |= !prof_tables_have_parts(image->tables) ||
                         !prof_tables_summarize(image->tables).line_count;
    struct prof_nearest nearest = {
        .wanted = prof_text_tail(name), .sink = out, .starts_line = true};
    for (const struct prof_function *at = tally->functions; at; at = at->next) {
        if (at != tally->idle_function)
            prof_visit_name_and_tail(at->name, prof_nearest_offer, &nearest);
    }
    /* A name that was sampled is the likelier, so the others come in only if none was near. */
    for (const struct prof_image *image = nearest.count ? NULL : tally->profile->map.images; image;
         image = image->next)
        prof_tables_visit_names(image->tables, prof_nearest_offer, &nearest);
    prof_put(out, PROF_ERROR_PREFIX "%s%sUnknown function %.*s.", PROF_COMMAND_ARGS(tally->filter),
             PROF_TEXT_ARGS(name));
    prof_put_nearest(out, &nearest);
    prof_put(out, nearest.count   ? "\n"
                  : lacks_inlined ? "\nIt may have been inlined; ProfFuncs lists names.\n"
                                  : " ProfFuncs lists names.\n");
    return PROF_ERROR_NOT_FOUND;
}

static bool image_has_function(const struct prof_image *image, struct prof_text name)
{
    for (uint32_t left = prof_tables_function_count(image->tables); left--;) {
        struct prof_function_names names = prof_tables_function(image->tables, left);
        if (prof_match_name(names.name, name) || prof_text_is(name, names.linkage_name))
            return true;
    }
    return false;
}

/* By the images' tables, which know "f.cold" and the functions that were never sampled. It prints
 * nothing for PROF_ERROR_NOT_FOUND. */
static enum prof_status choose_by_tables(struct prof_sink *out, const struct prof_tally *tally,
                                         struct prof_text name, const struct prof_function **chosen)
{
    const struct prof_image *home = NULL;
    bool has_symbol = false;
    for (const struct prof_image *image = tally->profile->map.images; image; image = image->next) {
        struct prof_symbol symbol;
        if (!prof_tables_find_name(image->tables, name_within_image(name, image), &symbol)) {
            if (!home && image_has_function(image, name_within_image(name, image)))
                home = image;
            continue;
        }
        home = image;
        has_symbol = true;
        for (*chosen = tally->functions; *chosen; *chosen = (*chosen)->next) {
            if ((*chosen)->name == symbol.function_name)
                return PROF_OK;
        }
    }
    if (!home)
        return PROF_ERROR_NOT_FOUND;
    if (!has_symbol && tally->filter->by_symbol)
        return prof_put_error(out, PROF_ERROR_ARGUMENT,
                              "%s%s%.*s has no symbol of its own;\nleave out inline=OFF",
                              PROF_COMMAND_ARGS(tally->filter), PROF_TEXT_ARGS(name));
    prof_put(out, "%.*s is in %s, but in none of these %u %s.\n", PROF_TEXT_ARGS(name), home->name,
             tally->samples, prof_is_weighted(tally) ? "stacks" : "samples");
    if (tally->profile->depth == 0 && prof_recording_of(tally->profile))
        prof_put_no_callers_note(out, tally->profile->recording);
    else if (tally->profile->depth == 0)
        prof_put_note(out, "depth 0 records no callers; start with Prof depth=%u",
                      tally->profile->advised_depth);
    return PROF_OK;
}

/* Returns how many fit best, and gives one of them. */
static uint32_t find_sampled(const struct prof_tally *tally, struct function_request *request,
                             const struct prof_function **chosen)
{
    uint32_t count = 0;
    for (const struct prof_function *at = tally->functions; at; at = at->next) {
        enum prof_match match = match_function(tally, at, request);
        if (match < request->best)
            continue;
        count = match > request->best ? 1 : count + 1;
        request->best = match;
        *chosen = at;
    }
    return count;
}

enum prof_status prof_choose_function(struct prof_sink *out, const struct prof_tally *tally,
                                      struct prof_text name, const struct prof_function **chosen)
{
    struct function_request request = read_function_request(name);
    *chosen = NULL;
    uint32_t count = find_sampled(tally, &request, chosen);
    if (!count) {
        enum prof_status status = choose_by_tables(out, tally, name, chosen);
        if (status != PROF_ERROR_NOT_FOUND)
            return status;
        request.may_be_cut = true;
        count = find_sampled(tally, &request, chosen);
    }
    if (count > 1)
        return fail_ambiguous_function(out, tally, &request, count);
    return count ? PROF_OK : fail_unknown_function(out, tally, name);
}
