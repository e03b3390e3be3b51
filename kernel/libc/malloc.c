/* The malloc family, on the run's arena. Its members call the arena and not one another, since a
 * module may define some of them itself. */
#include "kernel/libc/libc.h"

#include "kernel/memory/pages.h"
#include "profiler/base/compiler.h"
#include "profiler/include/tickprof_port.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

/* Tells the profiler, for the caller of the function that this is inlined into. */
PROF_INLINE void *reported(void *memory, size_t size)
{
    if (memory) {
        /* A stack that is nearly full must fault here, and not under the profiler's lock. */
        __asm__ volatile("testb $0, -2048(%%rsp)" : : : "cc", "memory");
        prof_allocated(size, __builtin_return_address(0));
    }
    return memory;
}

PROF_INLINE void *checked(void *memory, size_t size)
{
    if (!memory)
        libc()->error_number = ENOMEM;
    return reported(memory, size);
}

static size_t product_or_too_much(size_t count, size_t size)
{
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

static bool is_power_of_two(size_t number)
{
    return number && !(number & (number - 1));
}

void *malloc(size_t size)
{
    return checked(arena_allocate(&libc()->arena, size), size);
}

void free(void *memory)
{
    if (memory)
        arena_free(&libc()->arena, memory);
}

void *calloc(size_t count, size_t size)
{
    size_t total = product_or_too_much(count, size);
    void *memory = checked(arena_allocate(&libc()->arena, total), total);
    return memory ? memset(memory, 0, total) : NULL;
}

void *realloc(void *memory, size_t size)
{
    struct arena *arena = &libc()->arena;
    if (!memory)
        return checked(arena_allocate(arena, size), size);
    if (size == 0) {
        arena_free(arena, memory);
        return NULL;
    }
    if (arena_resize_in_place(arena, memory, size))
        return reported(memory, size);
    void *moved = checked(arena_allocate(arena, size), size);
    if (moved) {
        memcpy(moved, memory, arena_usable_size(arena, memory));
        arena_free(arena, memory);
    }
    return moved;
}

void *reallocarray(void *memory, size_t count, size_t size)
{
    return realloc(memory, product_or_too_much(count, size));
}

void *aligned_alloc(size_t alignment, size_t size)
{
    if (is_power_of_two(alignment))
        return checked(arena_allocate_aligned(&libc()->arena, alignment, size), size);
    errno = EINVAL;
    return NULL;
}

int posix_memalign(void **result, size_t alignment, size_t size)
{
    if (!is_power_of_two(alignment) || alignment < sizeof(void *))
        return EINVAL;
    void *memory = arena_allocate_aligned(&libc()->arena, alignment, size);
    if (!memory)
        return ENOMEM;
    *result = reported(memory, size);
    return 0;
}

void *valloc(size_t size)
{
    return aligned_alloc(PAGE_SIZE, size);
}

size_t malloc_usable_size(void *memory)
{
    return memory ? arena_usable_size(&libc()->arena, memory) : 0;
}

void *libc_allocate_for_program(size_t size)
{
    void *(*own_malloc)(size_t) = libc()->program.malloc;
    return own_malloc ? own_malloc(size) : malloc(size);
}

void *libc_reallocate_for_program(void *memory, size_t size)
{
    void *(*own_realloc)(void *, size_t) = libc()->program.realloc;
    if (!memory)
        return libc_allocate_for_program(size);
    return own_realloc ? own_realloc(memory, size) : realloc(memory, size);
}
