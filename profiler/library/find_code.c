/* What tickprof_probe.h offers of the tables: the way from a name or a line to code. */
#include "profiler/image/lookup.h"
#include "profiler/image/name.h"
#include "profiler/include/tickprof_probe.h"
#include "profiler/record/session.h"

bool prof_code_at(uint64_t address, struct prof_code *code)
{
    const struct prof_mapping *mapping = prof_mapping_at(&prof_live.map, address);
    if (!mapping)
        return false;
    const struct prof_tables *tables = mapping->image->tables;
    uint32_t offset = (uint32_t)(address - mapping->start);
    *code = (struct prof_code){.tables = tables,
                               .image = mapping->image->name,
                               .link_address = mapping->image->code_address + offset,
                               .is_instruction = prof_tables_is_boundary(tables, offset)};
    struct prof_symbol symbol;
    if (!prof_tables_find_symbol(tables, offset, &symbol))
        return true;

    struct prof_rule rule = prof_tables_find_rule(tables, offset);
    bool has_rule = rule.kind <= PROF_RULE_OUTERMOST;
    code->is_entry = offset == symbol.start &&
                     (!has_rule || (rule.kind == PROF_RULE_RSP && rule.cfa_offset == PROF_WORD));
    while (offset > symbol.start && !prof_tables_is_boundary(tables, offset))
        offset--;
    code->previous_instruction = offset - symbol.start;
    code->symbol = symbol.name;
    code->symbol_size = symbol.size;
    return true;
}

static bool is_cold_clone(const char *name)
{
    for (; *name; name++)
        if (prof_text_starts_with(prof_text_of(name), ".cold"))
            return true;
    return false;
}

uint32_t prof_find_function(const void *tables, struct prof_text name, uint64_t *link_address)
{
    struct prof_tables_summary summary = prof_tables_summarize(tables);
    struct prof_symbol symbol = {0};
    uint32_t count = prof_tables_find_name(tables, name, &symbol);
    for (uint32_t left = count ? 0 : summary.symbol_count; left--;) {
        struct prof_symbol clone = prof_tables_symbol(tables, left);
        if (prof_match_name(clone.function_name, name) && !is_cold_clone(clone.name)) {
            symbol = clone;
            count++;
        }
    }
    *link_address = summary.code_address + symbol.start;
    return count;
}

bool prof_find_line(const void *tables, struct prof_text file, uint32_t line,
                    uint64_t *link_address)
{
    uint32_t offset = 0;
    bool found = prof_tables_find_source(tables, file, line, &offset);
    *link_address = prof_tables_summarize(tables).code_address + offset;
    return found;
}
