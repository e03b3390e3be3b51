"""tickprof.c and tickprof.h build in any kernel's way, and keep to their prefix."""

import re

import pytest
from two_files import HEADER, PARTS, SOURCE, build_library, compile_file, output_of, symbols

MEMORY_FUNCTIONS = {"memcpy", "memmove", "memset", "memcmp"}
STANDARD_HEADERS = "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n"

# Each compiler meets each code model, and each level is met. The budgets' test adds gcc -Os in
# the small model, and the second kernel gcc -O2 in the large.
BUILDS = [
    "gcc -O0 -mcmodel=large -std=c11 -Wpedantic",
    "gcc -O1 -mcmodel=medium -fpie -masm=intel",
    "gcc -O3 -mcmodel=kernel -std=gnu2x -mavx2",
    "clang -O0 -mcmodel=kernel -std=c11 -Wpedantic",
    "clang -O0 -mcmodel=medium -masm=intel -msse2",
    "clang -O0 -mcmodel=small -fpie",
    "clang -O3 -mcmodel=large -mavx2",
    "gcc -O3 -DPROF_MINIMAL=1 -std=c11 -Wpedantic",
    "clang -O2 -DPROF_MINIMAL=1 -std=c11 -Wpedantic",
]


def assert_self_contained(library):
    assert symbols(library, "--undefined-only") <= MEMORY_FUNCTIONS | {"_GLOBAL_OFFSET_TABLE_"}
    exported = symbols(library, "--defined-only", "--extern-only")
    assert {"prof_init", "prof_tick", "prof_command"} <= exported
    assert [name for name in exported if not name.startswith("prof_")] == []


@pytest.mark.parametrize("build", BUILDS)
def test_it_builds_without_warnings_and_needs_only_mem(build, tmp_path):
    library = build_library(tmp_path, *build.split())
    assert_self_contained(library)
    assert not re.search(r"%([xyz]?mm\d|st\b)", output_of("objdump", "-d", library))


@pytest.mark.parametrize("part", PARTS)
def test_a_part_builds_alone_and_can_be_left_out(part, tmp_path):
    needs = {"PROF_WITH_COUNTERS": ["-DPROF_WITH_SECTIONS=1"],
             "PROF_WITH_WAITS": ["-DPROF_WITH_WEIGHTS=1"]}.get(part, [])
    assert_self_contained(build_library(tmp_path, "gcc", "-DPROF_MINIMAL=1", f"-D{part}=1", *needs))
    assert_self_contained(build_library(tmp_path, "gcc", f"-D{part}=0"))


def write_source(folder, text):
    source = folder / "user.c"
    source.write_text(text)
    return source


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_header_is_cplusplus_with_c_linkage(compiler, tmp_path):
    source = write_source(tmp_path, """
        #include "tickprof.h"
        PROF_RESERVE_TABLES(64);
        prof_status start(prof_port *port) {
            PROF_SCOPE("start");
            prof_init(port);
            return prof_command("Prof");
        }""")
    user = tmp_path / "user.o"
    compile_file(compiler, source, "-fno-exceptions", "-std=c++11", "-c", "-o", user, "-xc++")
    assert {"prof_init", "prof_command", "prof_embedded_tables"} <= symbols(user)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_it_builds_beside_an_odd_memset(compiler, tmp_path):
    source = write_source(tmp_path, f"""
        void *memset(void *to, char value, unsigned count);
        void *memcpy(char *to, char *from, int count);
        #include "{SOURCE.name}"
    """)
    compile_file(compiler, source, "-fsyntax-only")


def declared_names(source):
    """Every macro, and every name that clang's syntax tree has at file scope."""
    macros = re.findall(r"^#define (\w+)", compile_file("clang", source, "-E", "-dM"), re.M)
    tree = compile_file("clang", source, "-fsyntax-only", "-Xclang", "-ast-dump")
    declaration = r"^(?:[|`]-(?:Function|Var|Typedef|Record|Enum)|.*-EnumConstant)Decl .*> \S+ (.*)"
    words = {word for rest in re.findall(declaration, tree, re.M)
             for word in re.findall(r"\b[A-Za-z]\w*", rest.partition("'")[0])}
    return set(macros) | words - {"struct", "union", "definition", "referenced", "used", "implicit"}


def test_the_header_declares_nothing_outside_its_prefix(tmp_path):
    standard = declared_names(write_source(tmp_path, STANDARD_HEADERS))
    ours = declared_names(write_source(tmp_path, f'#include "{HEADER.name}"\n')) - standard
    assert {"prof_tick", "prof_port", "PROF_OK", "PROF_MAX_LINE"} <= ours
    assert [name for name in ours if not name.startswith(("prof_", "PROF_"))] == []
