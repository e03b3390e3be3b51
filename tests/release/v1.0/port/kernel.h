/* A second kernel, as unlike the reference one as may be, to show that the library fits any.
 * profiler.c is all that it has to do for that. */
#ifndef SECOND_KERNEL_H
#define SECOND_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define STACK_SIZE 4096
#define TIMER_HZ 100

struct trap_frame {
    uint64_t rbp, other_registers[14];
    uint64_t rip, cs, rflags, rsp, ss;
};

struct __attribute__((packed)) table_pointer {
    uint16_t limit;
    const void *base;
};

struct task {
    uint32_t id;
    const char *name;
    char *stack;
    volatile bool runnable, halted;
    struct trap_frame *frame;
};

extern struct task *current;
extern struct task shell_task, user_task;
extern volatile uint64_t ticks;

static inline void out8(uint16_t port, uint8_t value)
{
    __asm__ volatile("outb %0, %1" : : "a"(value), "Nd"(port));
}

static inline uint8_t in8(uint16_t port)
{
    uint8_t value;
    __asm__ volatile("inb %1, %0" : "=a"(value) : "Nd"(port));
    return value;
}

/* bytes.c. The lengths are not the standard's size_t. */
void *memset(void *to, int value, unsigned count);
void *memcpy(void *to, const void *from, unsigned count);
void *memmove(void *to, const void *from, unsigned count);
int memcmp(const void *left, const void *right, unsigned count);

/* serial.c */
void serial_write(const char *bytes, size_t count);
void serial_print(const char *text);
void serial_read_line(char *line, size_t size);

/* tasks.c */
void tasks_start(void);
void sleep_until(uint64_t end);
struct trap_frame *on_timer(struct trap_frame *frame);

/* gates.c */
void load_gates(int timer_vector);
void on_fault(void);

/* work.c. Each works until `ticks` reaches `end`. */
void check_memory(uint64_t end);
void split(uint64_t end);
void frameless(uint64_t end);

/* profiler.c */
void profiler_setup(void);
void profiler_tick(const struct trap_frame *frame);

void kernel_main(void);

#endif
