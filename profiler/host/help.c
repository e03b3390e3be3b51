/* The text of --help. The man page says more. */
#include <stdio.h>
#include <stdlib.h>

#include "profiler/host/options.h"
#include "profiler/host/status.h"

static const char help[] =
    "Usage: tickprof run FILE... [options] [-- ARGS...]\n"
    "       tickprof boot [FILE...] [options] [-- QEMU-ARGS...]\n"
    "       tickprof boot --iso FILE | --disk FILE [options] [-- QEMU-ARGS...]\n"
    "       tickprof diff OLD-DIR NEW-DIR [--fail-over PERCENT] [--force]\n"
    "       tickprof extract LOG [--out DIR]\n"
    "       tickprof embed KERNEL.elf [--no-lines]\n"
    "       tickprof --help | --version\n"
    "\n"
    "  run      build one module, profile it, print the report, write the exports\n"
    "  boot     boot to the shell, with each FILE as a module or a script\n"
    "  diff     compare two results by the time of each function\n"
    "  extract  take the exports out of a serial log (- is standard input)\n"
    "  embed    put symbols and unwind tables into another kernel's image\n"
    "\n"
    "A FILE is C or assembly source, an object or an archive. Try: tickprof run a.c\n"
    "\n"
    "run and boot:\n"
    "  --out DIR          where exports go (tickprof-out)\n"
    "  --cpus N           1 to 16 (1)\n"
    "  --mode M           exact, fast or kvm (exact with one CPU, else fast)\n"
    "  --uefi             boot by UEFI\n"
    "  --counters         simulate event counters, for the Counters command\n"
    "  --icache, --dcache SIZE[,WAYS[,LINE]]   their L1 caches (32K,8,64)\n"
    "  --timeout SECONDS  stop then, and give the profile so far\n"
    "  --qemu-arg WORD    one more word for QEMU's command line\n"
    "  -l LIB, -L DIR     link a static library\n"
    "  -I -D -U -O -g -f -m -W -std=   for the compiler, $CC (-O2 -g)\n"
    "run:\n"
    "  --rate HZ          50 to 20000 (10000)\n"
    "  --depth N          callers to keep, 0 to 127 (63)\n"
    "  --repeat N         run the module N times in one profile (1)\n"
    "  --events PRESET    count icache, dcache, cache, branch or stalls (cache)\n"
    "boot (Ctrl-C goes to the guest; Ctrl-] leaves at once):\n"
    "  --script FILE      type these lines, stop at the first error, power off\n"
    "  --iso FILE, --disk FILE   boot another kernel\n"
    "  --prompt TEXT      that kernel's prompt, to wait for before each line\n"
    "  --window           also show the screen, where there is a display\n"
    "diff:\n"
    "  --fail-over PERCENT  fail if a function, or the whole, got that much slower\n"
    "  --force              compare different modes, or a run that did not finish\n"
    "\n"
    "Exit status: the module's or Exit's own, or 1 script error, 120 module failed,\n"
    "121 regression, 122 wrong usage, 123 guest crashed, 124 timeout, 125 other\n"
    "failure, 130 interrupted, 134 module faulted. See also: man tickprof\n";

void print_help(void)
{
    fputs(help, stdout);
    exit(STATUS_OK);
}
