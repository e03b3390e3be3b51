/* What the kernel gave to prof_init: its port, its block of memory and its console.
 * Views and exports never include this; they are handed what they need. */
#ifndef PROF_BASE_PORT_H
#define PROF_BASE_PORT_H

#include "profiler/base/arena.h"
#include "profiler/base/config.h"
#include "profiler/base/sink.h"
#include "profiler/include/tickprof_port.h"

/* `cpu_count` is at least 1. All zero before prof_init. */
extern struct prof_port prof_port;

/* The port's memory. It needs the library's lock, whose release frees the scratch part. */
extern struct prof_arena prof_block;

/* It drops what it gets while there is no port. */
extern struct prof_sink prof_console;

/* Sets up all three. */
void prof_set_port(const struct prof_port *port);

/* prof_put, prof_put_error and prof_put_note on the console. */
#define prof_print(...) prof_put(&prof_console, __VA_ARGS__)
#define prof_fail(...) prof_put_error(&prof_console, __VA_ARGS__)
void prof_note(const char *format, ...) PROF_FORMAT(1);

#endif
