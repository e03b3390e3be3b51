/* The text of --help, for all commands or for one. The man page says more. */
#include "profiler/host/cli/commands.h"

struct help_part {
    unsigned commands;
    const char *text;
};

static const struct help_part notes[] = {
    {MACHINE_COMMANDS, "A FILE is source in C, C++ (.cpp) or assembly, an object or an archive.\n"},
    {READING_COMMANDS, "SOURCE is tickprof-out unless given.\n"},
    {COMMAND_RECORD,
     "Ctrl-C ends a recording, and gives the report. QEMU's status is passed on.\n"},
    {COMMAND_BOOT, "In boot, Ctrl-C goes to the guest; Ctrl-] leaves at once.\n"},
    {COMMAND_RUN, "Try: tickprof run a.c\n"},
    {ALL_COMMANDS, "Exit status: 122 wrong usage, 125 other failure, 130 interrupted.\n"},
    {QEMU_COMMANDS, "  With a guest: 123 it crashed, 124 timeout.\n"},
    {MACHINE_COMMANDS, "  With a module: its own or Exit's, 120 it failed, 134 it faulted.\n"},
    {COMMAND_BOOT | READING_COMMANDS, "  At a failed command: 1.\n"},
    {COMMAND_DIFF, "  At a regression: 121.\n"},
    {ALL_COMMANDS, "See also: man tickprof\n"},
};

static const struct help_part option_groups[] = {
    {QEMU_COMMANDS | COMMAND_EXTRACT, "  --out DIR          where exports go (tickprof-out)\n"},
    {QEMU_COMMANDS, "  --timeout SECONDS  stop then, and give the profile so far\n"
                    "  --uefi             boot by UEFI\n"
                    "  --icache, --dcache SIZE[,WAYS[,LINE]]   the simulated L1 caches (32K,8,64)\n"
                    "  --qemu-arg WORD    one more word for QEMU's command line\n"},
    {MACHINE_COMMANDS,
     "  --input FILE       a file that modules may read; run also gives the files\n"
     "                     that ARGS name, and its standard input\n"
     "  --cpus N           1 to 16 (1)\n"
     "  --mode M           exact, fast or kvm (exact; fast for --cpus before QEMU 8.1)\n"
     "  --counters         simulate event counters, for the Counters command\n"
     "  -l LIB, -L DIR     link a static library\n"
     "  -I -D -U -O -g -f -m -W -std= -pthread   for the compiler, $CC (-O2 -g)\n"},
    {COMMAND_RUN, "  --rate HZ          50 to 20000 (10000)\n"
                  "  --repeat N         run the module N times in one profile (1)\n"
                  "  --with KIND+KIND   also waits, ready, locks, alloc, PROF_SAMPLE's, or all\n"
                  "  --events PRESET    count icache, dcache, cache, branch or stalls (cache)\n"},
    {RECORDING_COMMANDS,
     "  --depth N          callers to keep, 0 to 127 (63)\n"
     "  --by EVENT         record instructions, as record does; or simulated cycles,\n"
     "                     dcache-misses, icache-misses, dtlb-misses, branch-misses\n"
     "  --period N         events a sample, on average (one that suits the event)\n"
     "  --from FUNCTION, --until FUNCTION   record between their first calls\n"},
    {COMMAND_RECORD,
     "  --symbols ELF[@ADDRESS]...   the kernel, then any modules and user programs\n"
     "  --cpus N           1 to 255 (1)\n"
     "  --mode M           fast or exact (fast)\n"},
    {OTHER_KERNEL_COMMANDS,
     "  --iso FILE, --disk FILE   boot your own kernel\n"
     "  --script FILE      type these lines, stop at the first error, power off\n"
     "  --prompt TEXT      your kernel's prompt, to wait for before each line\n"
     "  --window           also show the screen, where there is a display\n"},
    {COMMAND_REPORT,
     "  -c COMMANDS        as in -c 'ProfTree min=2; ProfExport svg' (ProfFuncs)\n"
     "  --shell            a prompt for such commands; Help lists them\n"
     "  --out DIR          where exports go (the result folder, or tickprof-out)\n"},
    {READING_COMMANDS,
     "  --symbols ELF[@ADDRESS]   another kernel or module, and where it was moved to\n"
     "  --symbols [TASK=]ELF      a user program: that task's, or the one of its name\n"},
    {READING_COMMANDS | COMMAND_RECORD | COMMAND_EMBED,
     "  --debug FILE       a separate debug file that is not found beside its ELF file\n"},
    {COMMAND_ANNOTATE | COMMAND_DIFF,
     "  --of KIND          irqoff, or a kind that --with recorded (time)\n"},
    {COMMAND_ANNOTATE,
     "  --sources DIR      a folder that holds source files which are not found\n"
     "  --all              also long stretches with no samples, and all inlined copies\n"},
    {COMMAND_DIFF,
     "  --fail-over PERCENT  fail if a function, or the whole, got that much slower\n"
     "  --time self|total    a function's own time, or that with all it calls (self)\n"
     "  --force              compare despite modes, warnings or an unfinished run\n"},
    {COMMAND_EMBED, "  --no-lines         leave out the source lines and inlined calls\n"},
};

static void print_usage(unsigned commands)
{
    const char *start = "Usage:";
    for (const struct command_row *row = command_rows; row->name; row++) {
        if (row->command & commands) {
            printf("%6s %s", start, row->usage);
            start = "";
        }
    }
    puts(commands == ALL_COMMANDS ? "       tickprof [COMMAND] --help\n"
                                    "       tickprof --version\n"
                                  : "");
    for (const struct command_row *row = command_rows; row->name; row++)
        if (row->command & commands)
            printf("  %-9s %s\n", row->name, row->summary);
    putchar('\n');
}

static void print_group_heading(unsigned commands)
{
    for (const struct command_row *row = command_rows; row->name; row++) {
        if (row->command & commands) {
            commands &= ~(unsigned)row->command;
            printf("%s%s", row->name, commands ? ", " : ":\n");
        }
    }
}

void print_help(unsigned commands)
{
    print_usage(commands);
    for (size_t i = 0; i < G_N_ELEMENTS(option_groups); i++) {
        if (commands == ALL_COMMANDS)
            print_group_heading(option_groups[i].commands);
        if (option_groups[i].commands & commands)
            fputs(option_groups[i].text, stdout);
    }
    putchar('\n');
    for (size_t i = 0; i < G_N_ELEMENTS(notes); i++)
        if (notes[i].commands & commands)
            fputs(notes[i].text, stdout);
    exit(STATUS_OK);
}
