/* In place of the library, so that the second kernel builds with none of it. */
#define prof_start(depth, cpu, rate) ((void)0)
#define prof_stop() ((void)0)
#define prof_command(line) serial_print("?\n")
