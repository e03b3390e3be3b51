/* What the functions that read numbers share. */
#ifndef KERNEL_LIBC_PARSE_H
#define KERNEL_LIBC_PARSE_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_BASE 36

/* 0 to 35 for a digit or letter, else MAX_BASE. */
uint32_t parse_digit(char character);

/* Steps over a sign. True if it was a minus. */
bool parse_sign(const char **at);

const char *parse_skip_spaces(const char *at);

long libc_strtol(const char *text, char **end, int base);
unsigned long libc_strtoul(const char *text, char **end, int base);

#endif
