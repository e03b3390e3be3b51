/* The body of a function such as printf, whose last named parameter is `format`. */
#ifndef KERNEL_LIBC_VARIADIC_H
#define KERNEL_LIBC_VARIADIC_H

#include <stdarg.h>

/* Returns function(..., the variable arguments). */
#define RETURN_WITH_ARGUMENTS(function, ...)                                                       \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    int returned = function(__VA_ARGS__, arguments);                                               \
    va_end(arguments);                                                                             \
    return returned

#endif
