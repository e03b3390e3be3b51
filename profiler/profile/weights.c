#include "profiler/profile/weights.h"

#include "profiler/profile/recording.h"

#define PROF_MOST_IN_EIGHT_COLUMNS 99999999
#define PROF_NS_PER_US 1000

const char prof_known_kinds[PROF_KNOWN_KINDS][8] = {"waits", "ready",  "locks",
                                                    "alloc", "irqoff", "time"};

enum prof_known_kind prof_known_kind(struct prof_text name)
{
    enum prof_known_kind kind = 0;
    while (kind < PROF_KNOWN_KINDS && !prof_text_is_any_case(name, prof_known_kinds[kind]))
        kind++;
    return kind;
}

const struct prof_kind *prof_find_kind(const struct prof_profile *profile, struct prof_text name)
{
    for (uint32_t index = 0; index < profile->kind_count; index++) {
        if (prof_text_is_any_case(name, profile->kinds[index].name))
            return &profile->kinds[index];
    }
    return NULL;
}

const char *prof_name_of_tag(struct prof_arena *arena, const struct prof_tag *tag)
{
    static const char prefixes[PROF_TAG_ROLES][10] = {"[", "[lock ", "[held by "};
    size_t prefix = prof_text_of(prefixes[tag->role]).length;
    size_t length = prof_text_of(tag->text).length;
    char *name = prof_alloc(arena, 1, prefix + length + sizeof "]");
    if (name) {
        __builtin_memcpy(name, prefixes[tag->role], prefix);
        __builtin_memcpy(name + prefix, tag->text, length);
        name[prefix + length] = ']';
    }
    return name;
}

static bool has_irqoff_tick(const struct prof_profile *profile, uint32_t cpu)
{
    const struct prof_kind *ticks = &profile->kinds[PROF_KIND_TIME];
    for (uint64_t i = 0; i < prof_samples_kept(ticks, cpu); i++) {
        if (prof_sample_is_irqoff(prof_sample_at(profile, ticks, cpu, i)))
            return true;
    }
    return false;
}

const char *prof_why_irqoff_is_unknown(const struct prof_profile *profile)
{
    /* A port may have an NMI of its own. */
    bool is_seen = profile->ticks_by_nmi;
    for (uint32_t cpu = 0; cpu < profile->cpu_count; cpu++) {
        if (prof_cpu_is_sampled(profile, cpu) && !profile->cpus[cpu].knows_flags)
            return "the ticks lack it; give prof_tick the interrupted `flags`";
        is_seen = is_seen || has_irqoff_tick(profile, cpu);
    }
    return is_seen ? NULL : "only an NMI sees it; set the port's timer to prof_pit_timer()";
}

static enum prof_status fail_not_recorded(struct prof_sink *out, const struct prof_tally *tally)
{
    const struct prof_profile *profile = tally->profile;
    struct prof_text of = tally->filter->of;
    bool is_several = prof_text_is_any_case(of, "all");
    for (size_t i = 0; i < of.length; i++)
        is_several |= of.bytes[i] == '+';
    if (is_several)
        return prof_put_error(out, PROF_ERROR_ARGUMENT,
                              "%s%sof= takes one kind; ProfStatus lists them",
                              PROF_COMMAND_ARGS(tally->filter));
    struct prof_nearest nearest = {.wanted = of};
    if (prof_known_kind(of) == PROF_KNOWN_KINDS) {
        for (uint32_t i = 0; i < PROF_KNOWN_KINDS; i++)
            prof_nearest_offer(&nearest, prof_known_kinds[i]);
        for (uint32_t i = 0; i < profile->kind_count; i++)
            prof_nearest_offer(&nearest, profile->kinds[i].name);
    }
    prof_put(out, PROF_ERROR_PREFIX "%s%sof=%.*s was not recorded.",
             PROF_COMMAND_ARGS(tally->filter), PROF_TEXT_ARGS(of));
    if (nearest.count)
        prof_put_nearest(out, &nearest);
    prof_put(out, "\n%s with=%.*s%s\n",
             nearest.count ? "If it is a PROF_SAMPLE's name, add" : "Profile again, and add",
             PROF_TEXT_ARGS(of), PROF_REPORTS_ONLY ? ", or run's --with" : "");
    return PROF_ERROR_NOT_FOUND;
}

enum prof_status prof_choose_kind(struct prof_tally *tally, struct prof_sink *out)
{
    const struct prof_profile *profile = tally->profile;
    struct prof_text of = tally->filter->of;
    if (!of.length || prof_known_kind(of) == PROF_TIME)
        return PROF_OK;
    if (prof_recording_of(profile))
        return prof_put_error(out, PROF_ERROR_UNSUPPORTED,
                              "%s%sof=%.*s needs a port, and this is a recording",
                              PROF_COMMAND_ARGS(tally->filter), PROF_TEXT_ARGS(of));
    if (prof_known_kind(of) == PROF_IRQOFF) {
        const char *why = prof_why_irqoff_is_unknown(profile);
        tally->is_of_irqoff = true;
        return why ? prof_put_error(out, PROF_ERROR_UNSUPPORTED, "%s%sof=irqoff is not known:\n%s",
                                    PROF_COMMAND_ARGS(tally->filter), why)
                   : PROF_OK;
    }
    const struct prof_kind *kind = prof_find_kind(profile, of);
    if (!kind)
        return fail_not_recorded(out, tally);
    tally->kind = kind;
    return PROF_OK;
}

bool prof_put_why_none_is_kept(struct prof_sink *out, const struct prof_tally *tally)
{
    const char *dropped = tally->warnings.texts[PROF_WARNING_DROPPED];
    if (*dropped)
        prof_put_note(out, "%s", dropped);
    if (tally->kind->error)
        prof_put_note(out, "light stacks of %s were merged into others for room",
                      tally->kind->name);
    return *dropped || tally->kind->error;
}

void prof_put_why_none(struct prof_sink *out, const struct prof_tally *tally)
{
    static const char reasons[PROF_TIME][32] = {"no task blocked", "no task had to wait for a CPU",
                                                "no wait for a lock began", "nothing was allocated",
                                                "no tick found interrupts off"};
    const char *name = prof_kind_name(tally);
    enum prof_known_kind kind = prof_known_kind(prof_text_of(name));
    if (prof_put_why_none_is_kept(out, tally) || tally->filter->task.length ||
        tally->filter->cpu != PROF_ALL_CPUS || tally->filter->since)
        return;
    if (kind < PROF_TIME) {
        prof_put_note(out, "%s", reasons[kind]);
        return;
    }
    prof_put_note(out, "no PROF_SAMPLE(\"%s\", ...) added anything", name);
    struct prof_nearest nearest = {.wanted = prof_text_of(name)};
    for (kind = 0; kind < PROF_IRQOFF; kind++)
        prof_nearest_offer(&nearest, prof_known_kinds[kind]);
    if (nearest.count)
        prof_put_note(out, "did you mean with=%s?", nearest.names[0]);
}

const char *prof_unit_shown(const struct prof_kind *kind)
{
    return prof_is_in_nanoseconds(kind) ? "ms" : kind->unit;
}

struct prof_number prof_weight_shown(const struct prof_kind *kind, uint64_t weight)
{
    if (prof_is_in_nanoseconds(kind)) {
        uint64_t microseconds = prof_scale(weight, 1, PROF_NS_PER_US);
        if (microseconds <= PROF_MOST_IN_EIGHT_COLUMNS / 10)
            return prof_decimal(microseconds, 3);
        weight = prof_scale(microseconds, 1, 1000);
    }
    struct prof_number number = prof_decimal(weight, 0);
    if (weight <= PROF_MOST_IN_EIGHT_COLUMNS)
        return number;
    const char *prefix = "MGTPE";
    for (weight = prof_scale(weight, 1, 10000); weight >= 1000000; prefix++)
        weight = prof_scale(weight, 1, 1000);
    number = prof_decimal(weight, 2);
    char *end = number.text + prof_text_of(number.text).length;
    end[0] = *prefix;
    end[1] = '\0';
    return number;
}

struct prof_plain_name prof_kind_in_file_name(const char *name)
{
    struct prof_plain_name plain;
    prof_string_copy(plain.text, sizeof plain.text, name);
    char *at = plain.text;
    for (; *at; at++) {
        bool is_letter = (*at | ' ') >= 'a' && (*at | ' ') <= 'z';
        if (!is_letter && (*at < '0' || *at > '9') && *at != '-')
            *at = '_';
    }
    if (!prof_string_equal(plain.text, name))
        prof_format_string(at, sizeof "-FFFF", "-%04X", (uint32_t)(prof_string_hash(name) >> 48));
    return plain;
}
