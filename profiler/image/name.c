/* Takes names apart. Each pass is linear, since a name may be of any length. */
#include "profiler/image/name.h"

static struct prof_text text_before(struct prof_text text, size_t end)
{
    return (struct prof_text){text.bytes, end};
}

static struct prof_text text_from(struct prof_text text, size_t start)
{
    return (struct prof_text){text.bytes + start, text.length - start};
}

static bool text_ends_with(struct prof_text text, struct prof_text end)
{
    return end.length <= text.length &&
           __builtin_memcmp(text.bytes + text.length - end.length, end.bytes, end.length) == 0;
}

bool prof_name_is_simple(const char *name)
{
    /* Letters and "_" come after all the bytes that matter here. */
    while (*name > '>' || (*name >= '0' && *name <= '9'))
        name++;
    return !*name;
}

struct prof_text prof_name_without_origin(struct prof_text name)
{
    uint32_t depth = 0;
    for (size_t at = name.length; at-- > 1;) {
        depth += name.bytes[at] == ')';
        if (!depth)
            break;
        if (name.bytes[at] == '(' && !--depth)
            return name.bytes[at - 1] == ' ' ? text_before(name, at - 1) : name;
    }
    return name;
}

/* Not the brackets of "operator<", "(anonymous namespace)", or Rust's "<T as Trait>". */
static bool opens_arguments(struct prof_text name, size_t at)
{
    char bracket = name.bytes[at];
    if (!at || (bracket != '<' && bracket != '('))
        return false;
    char before = name.bytes[at - 1];
    return before != ' ' && before != '<' && (before != ':' || bracket == '<') &&
           !text_ends_with(text_before(name, at), prof_text_of("operator"));
}

/* Where the bracket at `at` has closed, along with a C++ method's qualifiers; 0 if it never does.
 */
static size_t end_of_arguments(struct prof_text name, size_t at)
{
    static const char qualifiers[][12] = {" const", " volatile", " &&", " &"};
    char opener = name.bytes[at++];
    char closer = opener == '<' ? '>' : ')';
    for (uint32_t depth = 1; depth; at++) {
        if (at == name.length)
            return 0;
        depth += name.bytes[at] == opener;
        depth -= name.bytes[at] == closer && (closer == ')' || name.bytes[at - 1] != '-');
    }
    for (size_t i = 0; i < sizeof qualifiers / sizeof *qualifiers; i++) {
        if (prof_text_starts_with(text_from(name, at), qualifiers[i]))
            at += prof_text_of(qualifiers[i]).length;
    }
    return at;
}

bool prof_take_plain_piece(struct prof_text *rest, struct prof_text *piece)
{
    size_t start = 0;
    while (start < rest->length && !opens_arguments(*rest, start))
        start++;
    size_t end = start < rest->length ? end_of_arguments(*rest, start) : 0;
    if (!end)
        start = end = rest->length;
    else if (end < rest->length && rest->bytes[end] == '(' && end_of_arguments(*rest, end))
        end = end_of_arguments(*rest, end); /* f<T>(int) */

    *piece = text_before(*rest, start);
    if (start < end && text_ends_with(*piece, prof_text_of("::"))) /* Rust's f::<T> */
        piece->length -= 2;
    *rest = text_from(*rest, end);
    return end > 0;
}

uint64_t prof_plain_name_hash(struct prof_text name)
{
    uint64_t hash = PROF_HASH_START;
    name = prof_name_without_origin(name);
    for (struct prof_text piece; prof_take_plain_piece(&name, &piece);)
        hash = prof_hash_text(hash, piece);
    return hash;
}

bool prof_take_twin(struct prof_text *rest, struct prof_text *twin)
{
    size_t end = 0;
    while (end < rest->length && !prof_text_starts_with(text_from(*rest, end), PROF_TWIN_SEPARATOR))
        end++;
    *twin = text_before(*rest, end);
    *rest = text_from(*rest, end < rest->length ? end + sizeof PROF_TWIN_SEPARATOR - 1 : end);
    return twin->length > 0;
}

/* "::" in C++ and Rust, and "." in Zig. */
static bool separates_scopes(char byte)
{
    return byte == ':' || byte == '.';
}

/* Up to the end of its last plain piece, so without the function's own arguments. */
static struct prof_text without_own_arguments(struct prof_text name, size_t *plain_length)
{
    struct prof_text piece = text_before(name, 0);
    *plain_length = 0;
    for (struct prof_text rest = name, next; prof_take_plain_piece(&rest, &next); piece = next)
        *plain_length += next.length;
    return text_before(name, (size_t)(piece.bytes - name.bytes) + piece.length);
}

const char *prof_copy_plain_name(struct prof_arena *arena, const char *name)
{
    size_t length;
    struct prof_text rest = prof_name_without_origin(prof_text_of(name));
    without_own_arguments(rest, &length);
    if (!name[length])
        return name;
    char *copy = prof_alloc(arena, length + 1, 1);
    length = 0;
    for (struct prof_text piece; copy && prof_take_plain_piece(&rest, &piece);
         length += piece.length)
        __builtin_memcpy(copy + length, piece.bytes, piece.length);
    return copy;
}

struct prof_text prof_text_tail(struct prof_text name)
{
    struct prof_text stem = without_own_arguments(prof_name_without_origin(name), &(size_t){0});
    size_t start = stem.length;
    while (start && !separates_scopes(stem.bytes[start - 1]))
        start--;
    return text_from(stem, start);
}

struct prof_text prof_name_tail(const char *name)
{
    return prof_name_is_simple(name) ? prof_text_of(name) : prof_text_tail(prof_text_of(name));
}

void prof_visit_name_and_tail(const char *name, void (*visit)(void *context, const char *name),
                              void *context)
{
    struct prof_text tail = prof_name_tail(name);
    visit(context, name);
    if (tail.bytes != name && !tail.bytes[tail.length])
        visit(context, tail.bytes);
}

static bool ends_with_scopes(struct prof_text name, struct prof_text wanted)
{
    return text_ends_with(name, wanted) &&
           (name.length == wanted.length ||
            separates_scopes(name.bytes[name.length - wanted.length - 1]));
}

/* Whether the plain name has that text `skipped` bytes from its start. It must be long enough. */
static bool plain_name_has(struct prof_text name, size_t skipped, struct prof_text wanted)
{
    size_t at = 0;
    for (struct prof_text piece; prof_take_plain_piece(&name, &piece);) {
        for (size_t i = 0; i < piece.length; i++, at++) {
            if (at - skipped < wanted.length && piece.bytes[i] != wanted.bytes[at - skipped])
                return false;
        }
    }
    return true;
}

static bool plain_name_ends_with_scopes(struct prof_text name, size_t length,
                                        struct prof_text wanted)
{
    size_t skipped = length - wanted.length;
    return wanted.length <= length && plain_name_has(name, skipped, wanted) &&
           (!skipped || plain_name_has(name, skipped - 1, prof_text_of(":")) ||
            plain_name_has(name, skipped - 1, prof_text_of(".")));
}

static bool is_ending_of(struct prof_text name, struct prof_text wanted)
{
    size_t plain_length;
    struct prof_text bare = prof_name_without_origin(name);
    struct prof_text stem = without_own_arguments(bare, &plain_length);
    return ends_with_scopes(name, wanted) || ends_with_scopes(bare, wanted) ||
           ends_with_scopes(stem, wanted) ||
           plain_name_ends_with_scopes(bare, plain_length, wanted);
}

/* Rust's "<a::Rng as Iterator>::next" and "<a::Rng>::next" are both Rng::next. */
static bool is_method_of_type(struct prof_text name, struct prof_text wanted)
{
    size_t end = name.bytes[0] == '<' ? end_of_arguments(name, 0) : 0;
    if (!end)
        return false;
    struct prof_text type = {name.bytes + 1, 0};
    while (type.length + 2 < end &&
           !prof_text_starts_with(text_from(name, type.length + 1), " as "))
        type.length++;
    struct prof_text method =
        without_own_arguments(prof_name_without_origin(text_from(name, end)), &(size_t){0});
    return wanted.length > method.length && text_ends_with(wanted, method) &&
           is_ending_of(type, text_before(wanted, wanted.length - method.length));
}

enum prof_match prof_match_name(const char *name, struct prof_text wanted)
{
    if (prof_text_is(wanted, name))
        return PROF_MATCH_EXACT;
    if (prof_name_is_simple(name))
        return PROF_MATCH_NONE;
    struct prof_text whole = prof_text_of(name);
    struct prof_text bare = prof_name_without_origin(whole);
    if (bare.length == wanted.length && text_ends_with(bare, wanted))
        return PROF_MATCH_WITHOUT_ORIGIN;
    struct prof_text twin;
    prof_take_twin(&bare, &twin);
    if (bare.length) /* a view shortens each twin, so the first must stand for them all */
        prof_take_twin(&(struct prof_text){wanted.bytes, wanted.length}, &wanted);
    while (wanted.length && prof_take_twin(&whole, &twin)) {
        if (is_ending_of(twin, wanted) || is_method_of_type(twin, wanted))
            return PROF_MATCH_ENDING;
    }
    return PROF_MATCH_NONE;
}

bool prof_match_cut_name(const char *name, struct prof_text wanted)
{
    size_t length;
    struct prof_text bare = prof_name_without_origin(prof_text_of(name));
    without_own_arguments(bare, &length);
    for (size_t at = 0; at < wanted.length; at++) {
        bool is_ellipsis = prof_text_starts_with(text_from(wanted, at), "…");
        if (wanted.bytes[at] != '~' && !is_ellipsis)
            continue;
        struct prof_text end = text_from(wanted, at + (is_ellipsis ? sizeof "…" - 1 : 1));
        return at + end.length < length && plain_name_has(bare, 0, text_before(wanted, at)) &&
               plain_name_has(bare, length - end.length, end);
    }
    return false;
}
