#include "profiler/host/cli/commands.h"

const struct command_row command_rows[] = {
    {"run", COMMAND_RUN, run_command, "tickprof run FILE... [options] [-- ARGS...]\n",
     "build one module, profile it, print the report, write the exports"},
    {"record", COMMAND_RECORD, record_command,
     "tickprof record --symbols ELF... --iso FILE | --disk FILE [options]\n"
     "       tickprof record --symbols ELF... [options] -- qemu-system-x86_64 ARGS...\n",
     "profile any kernel as it is, from the emulator, with exact counts"},
    {"report", COMMAND_REPORT, report_command,
     "tickprof report [SOURCE] [--symbols ELF[@ADDRESS]]...\n"
     "                       [-c COMMANDS | --shell] [--out DIR]\n",
     "any view or export of a result folder, .tick file or serial log"},
    {"annotate", COMMAND_ANNOTATE, annotate_command,
     "tickprof annotate [SOURCE] FUNCTION [--symbols ELF[@ADDRESS]]...\n",
     "one function's source and instructions, with their shares"},
    {"boot", COMMAND_BOOT, boot_command,
     "tickprof boot [FILE...] [options] [-- QEMU-ARGS...]\n"
     "       tickprof boot --iso FILE | --disk FILE [options] [-- QEMU-ARGS...]\n",
     "boot to the shell, with each FILE as a module or a script"},
    {"diff", COMMAND_DIFF, diff_command, "tickprof diff OLD-DIR NEW-DIR [options]\n",
     "compare two results by the time of each function"},
    {"extract", COMMAND_EXTRACT, extract_command, "tickprof extract LOG [--out DIR]\n",
     "take the exports out of a serial log (- is standard input)"},
    {"embed", COMMAND_EMBED, embed_command,
     "tickprof embed KERNEL.elf | MODULE.o [--no-lines] [--debug FILE]\n",
     "put names, inlined calls and unwind tables into a kernel's image"},
    {.name = NULL},
};

const struct command_row *find_command(const char *name)
{
    for (const struct command_row *row = command_rows; row->name; row++)
        if (g_strcmp0(name, row->name) == 0)
            return row;
    return NULL;
}
