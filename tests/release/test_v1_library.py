"""A port, a header and tables of release 1.0, with today's library."""

import json
import re

import pytest

from blocks import files_in
from machine import BUILD
from release import BUILT, HERE, V1, run
from second_kernel import assert_share, boot, hits_by_function


@pytest.mark.parametrize("library", ["full", "minimal"])
def test_the_port_gives_its_known_split(library):
    with boot(BUILT / f"{library}.img") as kernel:
        assert "ERROR" not in kernel.banner
        hits = hits_by_function(kernel.type("Prof", "split 1500", "ProfRep"))
    total = sum(hits.values())
    assert total >= 1400
    assert_share(hits["shade"], total, 0.6)
    assert_share(hits["blend"], total, 0.4)


def test_the_port_gives_its_known_stacks():
    with boot(BUILT / "full.img") as kernel:
        kernel.type("Prof 5", "split 500", "ProfStop")
        stacks = kernel.stacks()
    assert {stack for stack in stacks if re.search("shade|blend", stack)} == {
        f"shell;start;kernel_main;split;{stack}"
        for stack in ("render;shade", "render;blend", "simulate;blend")}


def declarations():
    """What the 1.0 header declares, as nodes of clang's syntax tree."""
    tree = json.loads(run("clang", "-fsyntax-only", "-Xclang", "-ast-dump=json", "-ffreestanding",
                          "-xc", V1 / "include/tickprof.h"))
    return [node for node in tree["inner"] if node.get("name", "").startswith("prof_")]


def is_private(struct, field):
    return (struct == "prof_task_counts" or (struct == "prof_editor" and field != "line")
            or (struct == "prof_task" and field in ("sections", "counts")))


def header_facts():
    """C expressions whose values a user of the header may rely on."""
    header = (V1 / "include/tickprof.h").read_text()
    facts = re.findall(r"^#define (PROF_\w+) +\d", header, re.M)
    for node in declarations():
        name, members = node["name"], node.get("inner", [])
        if node["kind"] == "EnumDecl":
            facts += [member["name"] for member in members if member["kind"] == "EnumConstantDecl"]
        elif node["kind"] == "FunctionDecl":
            facts += [f"HAS_TYPE({name}, {node['type']['qualType']}) && is_defined({name})"]
        elif node["kind"] == "RecordDecl":
            for field in members:
                if field["kind"] == "FieldDecl" and not is_private(name, field["name"]):
                    facts += [f"offsetof(struct {name}, {field['name']})",
                              f"HAS_TYPE(((struct {name} *)0)->{field['name']},"
                              f" {field['type']['qualType']})"]
    return [*facts, "sizeof(struct prof_marker)"]  # compiled modules hold these


def test_every_function_constant_and_field_of_the_header_holds(tmp_path):
    facts = header_facts()
    assert len(facts) == 187
    (tmp_path / "facts.c").write_text("""
        #include <stdio.h>
        #include "tickprof.h"
        #define HAS_TYPE(thing, ...) __builtin_types_compatible_p(__typeof__(thing), __VA_ARGS__)
        #define SHOW(fact) printf("%s = %lld\\n", #fact, (long long)(fact));
        static int is_defined(void *volatile function) { return function != NULL; }
        int main(void) {""" + "".join(f"SHOW({fact})\n" for fact in facts) + "}")

    def values(folder):
        run("gcc", "-no-pie", "-I", folder, "facts.c", BUILT / "library-full.o", cwd=tmp_path)
        return run(tmp_path / "a.out").splitlines()

    then = values(V1 / "include")
    assert not [line for line in then if re.fullmatch("HAS_TYPE.* = 0", line)]
    assert values(BUILD / "dist") == then


def test_every_macro_of_the_header_is_still_defined():
    def macros(folder):
        defined = run("gcc", "-E", "-dM", "-xc", folder / "tickprof.h")
        return set(re.findall(r"^#define (PROF_\w+)", defined, re.M))

    helpers = {"PROF_NOTHROW", "PROF_WITH_SITE", "PROF_SCOPE_NAMED", "PROF_SCOPE_NUMBERED",
               "PROF_SCOPE_EXPANDED"}
    public = {name for name in macros(V1 / "include") - helpers if not name.endswith("_H")}
    assert "PROF_SCOPE_AT" in public and public <= macros(BUILD / "dist")


def run_image(folder, library, *commands):
    run("gcc", "-no-pie", "-I", BUILD / "dist", HERE / "run_image.c",
        BUILT / f"library-{library}.o", "-o", folder / "run_image")
    return run(folder / "run_image", *commands, typed=(V1 / "tables/image.bin").read_bytes())


@pytest.mark.parametrize("library", ["full", "minimal"])
def test_embedded_tables_give_names_and_unwind(tmp_path, library):
    assert hits_by_function(run_image(tmp_path, library, "ProfRep")) == {
        "leaf": 3, "middle": 1 + 2, "outer": 4}


def test_embedded_tables_give_stacks_and_lines(tmp_path):
    output = run_image(tmp_path, "full", "ProfExport folded", "ProfLines")
    folded = files_in(output)["profile.folded"].decode()
    assert sorted(re.findall(r"outer.*", folded)) == [
        "outer;leaf 1", "outer;middle 1", "outer;middle;leaf 2"]
    lines = re.findall(r"([\d.]+) +(\d+) +\S*image\.c:(\d+)", output)
    assert {int(line): (float(total), int(own)) for total, own, line in lines} == {
        8: (75, 3), 16: (25, 0), 17: (25, 0), 18: (25, 1), 24: (75, 0), 25: (25, 0)}
