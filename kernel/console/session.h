/* The shell's thread: the banner, the startup script, then one line after another. */
#ifndef KERNEL_CONSOLE_SESSION_H
#define KERNEL_CONSOLE_SESSION_H

void session_start(void);

/* Tells the launcher the status, and powers off. */
_Noreturn void session_exit(int status);

#endif
