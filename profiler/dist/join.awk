# Joins the files named as operands into one, on standard output. Run it from the top folder.
#
# Every header that they include comes first, once, after the headers that it includes itself.
# Each C file follows, inside the #if that the table `parts` gives it.
# The headers listed in `provided` are left out: the output includes them some other way.
# Functions that the other headers declare, and that are always built, get config.h's PROF_PRIVATE.

function fail(message) {
    print "join.awk: " message > "/dev/stderr"
    exit 1
}

function exists(path,    line, found) {
    found = (getline line < path) >= 0
    close(path)
    return found
}

# The header that a line of `path` includes with quotes, or "".
function included(path, line,    pieces, folder) {
    if (line !~ /^#include "/)
        return ""
    split(line, pieces, "\"")
    if (pieces[2] ~ /\//)
        return pieces[2]
    folder = path
    sub(/[^\/]*$/, "", folder)
    return folder pieces[2]
}

# The function with external linkage that a line begins to declare or define, or "".
function function_of(line) {
    if (line ~ /^(static|typedef) / || !match(line, /^[a-z][a-z0-9_ *]*[ *]prof_[a-z0-9_]+\(/))
        return ""
    line = substr(line, 1, RLENGTH - 1)
    sub(/.*[ *]/, "", line)
    return line
}

function note_always_built(path,    line, nesting) {
    while ((getline line < path) > 0) {
        nesting += (line ~ /^#if/) - (line ~ /^#endif/)
        if (!nesting && function_of(line) != "")
            always_built[function_of(line)] = 1
    }
    close(path)
}

function print_file(path,    line, blank) {
    printf "\n/* ======== %s ======== */\n\n", path
    while ((getline line < path) > 0) {
        if (included(path, line) != "" || (line == "" && blank))
            continue
        blank = line == ""
        if (path ~ /\.h$/ && function_of(line) in always_built)
            line = "PROF_PRIVATE " line
        print line
    }
    close(path)
}

function print_headers_of(path,    line, headers, count, i) {
    if (!exists(path))
        fail("cannot read " path)
    while ((getline line < path) > 0)
        if (included(path, line) != "")
            headers[++count] = included(path, line)
    close(path)
    for (i = 1; i <= count; i++)
        print_header(headers[i])
}

function print_header(path) {
    if (path in printed)
        return
    printed[path] = 1
    print_headers_of(path)
    print_file(path)
}

function condition_of(path,    line, words, condition) {
    while (condition == "" && (getline line < parts) > 0) {
        if (line !~ /^#/ && split(line, words, " ") > 1 && path ~ words[1]) {
            condition = line
            sub(/^[^ ]+ +/, "", condition)
        }
    }
    close(parts)
    return condition
}

# A C file's macros end with it, as they do when it is compiled alone.
function print_undefs(path,    line, words) {
    while ((getline line < path) > 0)
        if (split(line, words, /[ (]/) > 1 && words[1] == "#define")
            print "#undef " words[2]
    close(path)
}

function print_source(path,    condition) {
    condition = condition_of(path)
    if (condition != "")
        printf "\n#if %s\n", condition
    print_file(path)
    print_undefs(path)
    if (condition != "")
        printf "#endif /* %s */\n", condition
}

BEGIN {
    count = split(provided, names, " ")
    for (i = 1; i <= count; i++)
        printed[names[i]] = 1
    for (i = 1; i < ARGC; i++)
        if (ARGV[i] ~ /\.c$/ && condition_of(ARGV[i]) ~ /^1?$/)
            note_always_built(ARGV[i])
    for (i = 1; i < ARGC; i++) {
        if (ARGV[i] ~ /\.h$/)
            print_header(ARGV[i])
        else
            print_headers_of(ARGV[i])
    }
    for (i = 1; i < ARGC; i++)
        if (ARGV[i] !~ /\.h$/)
            print_source(ARGV[i])
}
