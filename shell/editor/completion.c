/* Tab: types as much as all the candidates share, and lists them when that adds nothing.
 * Candidates are visited, never stored, so there may be any number of them. */
#include "profiler/base/numbers.h"
#include "profiler/base/port.h"
#include "shell/editor/editor.h"

/* Of a longer name, only this much is completed. */
#define PROF_COMPLETED_MAX 200
#define PROF_CANDIDATES_LISTED 60

struct prof_completion {
    struct prof_text word;
    bool found, is_whole; /* whole: there is one candidate, and `text` holds all of it */
    uint32_t longest;
    /* The candidates' common prefix or, while listing them, the next name in order. */
    char text[PROF_COMPLETED_MAX + 1];
    char listed[PROF_COMPLETED_MAX + 1];
};

static struct prof_text completion_prefix(const struct prof_completion *completion)
{
    struct prof_text prefix = completion->word;
    if (!prof_take_byte(&prefix, '"'))
        prof_take_byte(&prefix, '\'');
    return prefix;
}

static bool fits_completion(const struct prof_completion *completion, const char *name)
{
    struct prof_text prefix = completion_prefix(completion);
    size_t at = 0;
    for (; name[at]; at++) {
        /* Such a name would need escapes. */
        if ((uint8_t)name[at] < ' ' || prof_is_one_of(name[at], "\"\\"))
            return false;
        if (at < prefix.length && !prof_same_letter(name[at], prefix.bytes[at]))
            return false;
    }
    return at && at >= prefix.length;
}

static void narrow_common_prefix(void *context, const char *name)
{
    struct prof_completion *completion = context;
    if (!fits_completion(completion, name))
        return;
    if (!completion->found) {
        prof_string_copy(completion->text, sizeof completion->text, name);
        completion->found = completion->is_whole = true;
    }
    completion->is_whole &= prof_string_equal(completion->text, name);
    completion->longest = (uint32_t)prof_max(completion->longest, prof_text_of(name).length);
    size_t shared = 0;
    while (name[shared] && name[shared] == completion->text[shared])
        shared++;
    while (shared && (name[shared] & 0xC0) == 0x80)
        shared--;
    completion->text[shared] = '\0';
}

static bool sorts_before(const char *left, const char *right)
{
    size_t at = 0;
    while (at < PROF_COMPLETED_MAX - 1 && left[at] && left[at] == right[at])
        at++;
    return (uint8_t)left[at] < (uint8_t)right[at];
}

static void select_next_candidate(void *context, const char *name)
{
    struct prof_completion *completion = context;
    if (fits_completion(completion, name) && sorts_before(completion->listed, name) &&
        (!completion->text[0] || sorts_before(name, completion->text)))
        prof_string_copy(completion->text, sizeof completion->text, name);
}

static void print_completions(struct prof_completion *completion, struct prof_text typed)
{
    uint32_t width =
        (uint32_t)prof_min(completion->longest + 2, prof_columns(&prof_console) / 2 - 1);
    uint32_t in_a_row = (prof_columns(&prof_console) - 1) / width;
    for (uint32_t count = 0; count <= PROF_CANDIDATES_LISTED; count++) {
        completion->text[0] = '\0';
        prof_find_candidates(typed, &completion->word, select_next_candidate, completion);
        if (!completion->text[0])
            break;
        if (count == PROF_CANDIDATES_LISTED) {
            prof_print("\n" PROF_DIM "... and more; type another letter" PROF_PLAIN);
            break;
        }
        if (count)
            prof_print(count % in_a_row ? "  " : "\n");
        /* What has been typed is the same in all, so that is what a long one loses first. */
        size_t skipped =
            prof_min(completion_prefix(completion).length,
                     prof_sub_saturating(prof_text_of(completion->text).length + 3, width));
        while (skipped && (completion->text[skipped] & 0xC0) == 0x80)
            skipped--;
        skipped = skipped > 1 ? skipped : 0;
        prof_print("%s", skipped ? "~" : "");
        prof_put_fitted(&prof_console, completion->text + skipped, width - 2 - (skipped > 0));
        __builtin_memcpy(completion->listed, completion->text, sizeof completion->listed);
    }
    prof_print("\n");
}

/* Puts the common prefix in place of the word, with the quotes that it needs. */
static void type_completion(struct prof_editor *editor, struct prof_completion *completion)
{
    struct prof_text text = prof_text_of(completion->text);
    bool is_name = text.length && text.bytes[text.length - 1] == '=';
    bool has_quote = completion_prefix(completion).length < completion->word.length;
    char quote[2] = "";
    if (has_quote)
        quote[0] = completion->word.bytes[0];
    else if (prof_find_unquoted(text, " ,;#/()=") < text.length - is_name)
        quote[0] = '"';

    bool closes = completion->is_whole && !is_name;
    bool adds_space = closes && !prof_is_one_of(editor->line[editor->cursor], " ,;)");
    char typed[PROF_COMPLETED_MAX + sizeof "\"\" "];
    prof_format_string(typed, sizeof typed, "%s%s%s%s", quote, completion->text,
                       closes ? quote : "", adds_space ? " " : "");

    uint32_t start = (uint32_t)(completion->word.bytes - editor->line);
    text = prof_text_of(typed);
    /* What is already there stays, so that most completions are plain typing. */
    while (start < editor->cursor && text.length && (uint8_t)text.bytes[0] < 0x80 &&
           text.bytes[0] == editor->line[start]) {
        text = prof_slice(text, 1, text.length);
        start++;
    }
    prof_editor_replace(editor, start, editor->cursor, text);
}

void prof_editor_complete(struct prof_editor *editor)
{
    struct prof_completion completion = {.found = false};
    struct prof_text typed = {editor->line, editor->cursor};
    prof_find_candidates(typed, &completion.word, narrow_common_prefix, &completion);
    if (!completion.found)
        return;
    if (completion.is_whole ||
        prof_text_of(completion.text).length > completion_prefix(&completion).length) {
        type_completion(editor, &completion);
        return;
    }
    prof_editor_leave_row(editor, "");
    print_completions(&completion, typed);
    prof_editor_redraw(editor);
}
