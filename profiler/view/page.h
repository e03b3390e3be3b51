/* What the views share: the footer, the title, and finding and printing functions. */
#ifndef PROF_VIEW_PAGE_H
#define PROF_VIEW_PAGE_H

#include "profiler/profile/recording.h"
#include "profiler/profile/weights.h"
#include "profiler/view/view.h"

/* "CPU 0: idle 75.00%, tasks 25.00% (zlib 25.00%)" for each CPU, and for all together. */
void prof_put_cpu_lines(struct prof_sink *out, const struct prof_tally *tally);

/* What a report's shares are made of, which decides what can mislead. */
enum prof_shares {
    PROF_SHARES_OF_BUSY_SAMPLES,
    PROF_SHARES_OF_ALL_SAMPLES,
    PROF_SHARES_BY_CLOCK
};

/* "2000 samples at 1000 Hz, 0 missed", a note for each thing that would mislead, and the clock's
 * line. With `shows_stacks`, the notes cover callers too. */
void prof_put_footer_for(struct prof_sink *out, const struct prof_tally *tally, bool shows_stacks,
                         enum prof_shares shares);

/* The same without its lines on the tick and the clock. */
void prof_put_sampling_footer(struct prof_sink *out, const struct prof_tally *tally,
                              bool shows_stacks, enum prof_shares shares);

/* Writes one of a tally's warnings, if it is set. A long one is folded at its last comma. */
void prof_put_warning(struct prof_sink *out, const char *prefix, const char *warning);

/* The usual one, which ends every view. */
PROF_INLINE void prof_put_footer(struct prof_sink *out, const struct prof_tally *tally,
                                 bool shows_stacks)
{
    prof_put_footer_for(out, tally, shows_stacks, PROF_SHARES_OF_BUSY_SAMPLES);
}

/* A weighted kind's form of the footer's first line, and its own notes. */
void prof_put_weights_footer(struct prof_sink *out, const struct prof_tally *tally);

/* Half the width of the 95 % interval of a share of the busy weight. */
struct prof_number prof_margin_of(const struct prof_tally *tally, uint64_t weight);

#if PROF_WITH_RECORDINGS
/* A recording's forms of the CPUs' lines, of the clock's line, and of the note on depth 0. */
void prof_put_recorded_cpus(struct prof_sink *out, const struct prof_tally *tally);
void prof_put_recording_line(struct prof_sink *out, const struct prof_recording *recording);
void prof_put_no_callers_note(struct prof_sink *out, const struct prof_recording *recording);
#else
#define prof_put_recorded_cpus(out, tally) ((void)(out), (void)(tally))
#define prof_put_recording_line(out, recording) ((void)(out), (void)(recording))
#define prof_put_no_callers_note(out, recording) ((void)(out), (void)(recording))
#endif

/* ---- Titles, and the names of functions ---- */

/* Takes "f", "f.cold", "module:f", "f (a.c)", a mangled name, an ending, or "f@2" as a short name
 * shows it. It prints why if there is no one such function in the tally; for a function that exists
 * but has no samples the result is NULL with PROF_OK. */
enum prof_status prof_choose_function(struct prof_sink *out, const struct prof_tally *tally,
                                      struct prof_text name, const struct prof_function **chosen);

#define PROF_INLINED_MARK " [i]"
#define PROF_INLINED_MARK_COLUMNS ((uint32_t)sizeof PROF_INLINED_MARK - 1)

/* It is written as "module:name [i]". */
struct prof_label {
    const char *name;
    const char *module; /* or NULL */
    uint32_t number;    /* see profile/label.h */
    bool is_inlined;
};

/* With the module only where the name is shared. */
struct prof_label prof_label_of(const struct prof_function *function, bool is_inlined);

/* Writes it in at most `columns`, and returns how many it took. The tally's footer then explains
 * its marks. Only the second keeps it whole where the sink asks for that. */
uint32_t prof_put_label_within(struct prof_sink *out, const struct prof_tally *tally,
                               struct prof_label label, uint32_t columns);
uint32_t prof_put_label(struct prof_sink *out, const struct prof_tally *tally,
                        struct prof_label label, uint32_t columns);

/* For a name that is no function's, such as a task's: its end is cut. */
uint32_t prof_put_plain_label(struct prof_sink *out, const char *name, uint32_t columns);

/* For a table of functions with a column of modules: the room for names beside `used` columns of
 * figures; the name, padded to `columns`; and the row's end. */
uint32_t prof_name_columns(const struct prof_sink *out, const struct prof_ranked *functions,
                           size_t count, uint32_t used);
void prof_put_name_cell(struct prof_sink *out, const struct prof_tally *tally,
                        const struct prof_function *function, uint32_t columns);
void prof_put_inlined_mark(struct prof_sink *out, const struct prof_tally *tally, bool is_inlined);

/* A view's title, with what its shares are of and the idle share. A `focus` gets a second line. */
void prof_put_heading(struct prof_sink *out, const struct prof_tally *tally, const char *title,
                      const struct prof_function *focus);

#endif
