; Every name that a module may use without defining it. docs/modules.md describes them.

%include "kernel/cpu/unwind.inc"

%define ENOSYS 38

extern libc_refuse

; export_as TARGET, NAME...: each NAME stands for TARGET.
%macro export_as 2-*
    extern %1
    %define %%target $%1        ; abs and div are also NASM's own words
    %rep %0 - 1
        %rotate 1
        export_entry %%target, %1
    %endrep
%endmacro

%macro export_entry 2
    %defstr %%text %2
    section .rodata.export_names
%%name:
    db %%text, 0
    section .rodata
    dq %%name, %1
%endmacro

; export NAME...
%macro export 1-*
    %rep %0
        export_as %1, %1
        %rotate 1
    %endrep
%endmacro

; export_also TARGET, NAME...: TARGET under its own name too.
%macro export_also 2+
    export_as %1, %1, %2
%endmacro

; export_math NAME...: NAME, NAMEf and NAMEl.
%macro export_math 1-*
    %rep %0
        export %1, %1f, %1l
        %rotate 1
    %endrep
%endmacro

; export_scanf NAME...: NAME, and what glibc's headers make of it.
%macro export_scanf 1-*
    %rep %0
        export_as libc_%1, %1, __isoc99_%1, __isoc23_%1
        %rotate 1
    %endrep
%endmacro

; export_refused RESULT, NAME...: defines each NAME as a function that fails with RESULT.
%macro export_refused 2-*
    %assign %%result %1
    %rep %0 - 1
        %rotate 1
        %defstr %%text %1
        section .rodata.export_names
        ..@name_of_%1: db %%text, 0
        section .text
        function %1
            mov edi, ..@name_of_%1
            mov rsi, %%result
            jmp libc_refuse
        end_function
        export_entry %1, %1
    %endrep
%endmacro

section .rodata.export_names progbits alloc noexec nowrite align=1
section .rodata align=8
global libc_exports, libc_exports_end
libc_exports:

; <tickprof.h>
export prof_section_begin, prof_section_end, prof_section_note

; A stack that is nearly full must fault here, and not under the profiler's lock.
extern prof_sample_add
section .text
function sample_add_for_module
    test [rsp - 2048], eax
    jmp prof_sample_add
end_function
export_entry sample_add_for_module, prof_sample_add

; Starting and ending
export exit, atexit, __cxa_atexit, __dso_handle, abort, __assert_fail, __errno_location, getpid
; Code built for C++ exceptions or Rust's panics refers to these, but nothing here can throw.
export_as abort, _Unwind_Resume, __gxx_personality_v0, rust_eh_personality
export __tls_get_addr, getopt, __posix_getopt, getopt_long, getopt_long_only
export err, errx, warn, warnx, vwarn, vwarnx
export_also _Exit, _exit
export_also __stack_chk_fail, __stack_chk_fail_local
export_also getenv, secure_getenv
export_as environ_of_program, environ, __environ
export_also setjmp, _setjmp, __sigsetjmp
export_also longjmp, _longjmp, siglongjmp, __longjmp_chk

; Memory
export malloc, free, calloc, realloc, reallocarray, posix_memalign, valloc, malloc_usable_size
export_also aligned_alloc, memalign

; Strings and characters
export memcpy, memmove, memset, mempcpy, memccpy, memchr, memrchr, rawmemchr, memmem, bcopy
export strlen, strnlen, strchrnul, strncmp, strcasecmp, strncasecmp, strspn, strcspn, strpbrk
export strstr, strcasestr, strcpy, stpcpy, strncpy, stpncpy, strcat, strncat, strlcat
export strdup, strndup, strsep, strtok, strtok_r, strerror
export_also memcmp, bcmp, __memcmpeq
export_also bzero, explicit_bzero
export_also strchr, index
export_also strrchr, rindex
export_also strcmp, strcoll
export_also strlcpy, strxfrm
export __ctype_b_loc, __ctype_tolower_loc, __ctype_toupper_loc, tolower, toupper, isascii
export isalnum, isalpha, isblank, iscntrl, isdigit, isgraph, islower, isprint, ispunct, isspace
export isupper, isxdigit, setlocale, localeconv

; Numbers
export atoi, atof, strtof, strtod, strtold, abs, div, ffs
export_also atol, atoll
export_also labs, llabs, imaxabs
export_also ldiv, lldiv, imaxdiv
export_also ffsl, ffsll
export_as libc_strtol, strtol, strtoll, strtoimax
export_as libc_strtoul, strtoul, strtoull, strtoumax
export_as libc_strtol_c23, __isoc23_strtol, __isoc23_strtoll, __isoc23_strtoimax
export_as libc_strtoul_c23, __isoc23_strtoul, __isoc23_strtoull, __isoc23_strtoumax
export qsort, qsort_r, bsearch, rand, rand_r, random, srand48, drand48, lrand48, mrand48
export_also srand, srandom

; Output
export stdout, stderr, write, puts, perror, __overflow
export printf, fprintf, dprintf, sprintf, snprintf, asprintf
export vprintf, vfprintf, vdprintf, vsprintf, vsnprintf, vasprintf
export_also fwrite, fwrite_unlocked
export_also fputs, fputs_unlocked
export_also fputc, fputc_unlocked, putc, putc_unlocked, _IO_putc
export_also putchar, putchar_unlocked
export_also fflush, fflush_unlocked
export_as libc_return_zero, setvbuf, setbuf, setbuffer, setlinebuf, isatty
export_as libc_return_zero, flockfile, ftrylockfile, funlockfile

; Input. Each run has its own stdin, which exports.c finds.
export fdopen, fclose, ungetc, getline, rewind, __uflow
export_scanf scanf, fscanf, sscanf, vscanf, vfscanf, vsscanf
export_also fopen, fopen64
export_also freopen, freopen64
export_also getc, getc_unlocked, fgetc, fgetc_unlocked, _IO_getc
export_also getchar, getchar_unlocked
export_also fread, fread_unlocked
export_also fgets, fgets_unlocked
export_also getdelim, __getdelim
export_also fseek, fseeko, fseeko64
export_also ftell, ftello, ftello64
export_also fgetpos, fgetpos64
export_also fsetpos, fsetpos64
export_also feof, feof_unlocked
export_also ferror, ferror_unlocked
export_also clearerr, clearerr_unlocked
export_also fileno, fileno_unlocked
export read, close, access, getpagesize, sysconf
export_also open, open64, __open_2, __open64_2
export_also openat, openat64, __openat_2, __openat64_2
export_also pread, pread64
export_also lseek, lseek64
export_also stat, stat64, lstat, lstat64
export_also fstat, fstat64
export_also mmap, mmap64
export_as libc_return_zero, munmap, madvise, posix_madvise, posix_fadvise, posix_fadvise64

; _FORTIFY_SOURCE
export __chk_fail, __memcpy_chk, __mempcpy_chk, __memmove_chk, __memset_chk, __explicit_bzero_chk
export __strcpy_chk, __stpcpy_chk, __strncpy_chk, __stpncpy_chk, __strcat_chk, __strncat_chk
export __printf_chk, __fprintf_chk, __dprintf_chk, __sprintf_chk, __snprintf_chk, __asprintf_chk
export __vprintf_chk, __vfprintf_chk, __vdprintf_chk, __vsprintf_chk, __vsnprintf_chk
export __vasprintf_chk, __strlcpy_chk, __strlcat_chk, __read_chk
export_also __pread_chk, __pread64_chk
export_also __fread_chk, __fread_unlocked_chk
export_also __fgets_chk, __fgets_unlocked_chk

; Time
export clock, clock_gettime, clock_getres, timespec_get, time, gettimeofday, getrusage
export sleep, usleep, nanosleep, difftime, strftime, asctime, ctime
export_also gmtime, localtime
export_also gmtime_r, localtime_r
export_also mktime, timegm

; <math.h>
export_math fabs, rint, floor, ceil, trunc, round, lrint, lround, sqrt, cbrt, hypot, pow
export_math exp, exp2, expm1, log, log2, log10, log1p, sin, cos, tan, sincos
export_math asin, acos, atan, atan2, sinh, cosh, tanh, asinh, acosh, atanh
export_math fmod, remainder, copysign, fmin, fmax, fdim, ldexp, frexp, modf
export_as rint, nearbyint
export_as rintf, nearbyintf
export_as lrint, llrint
export_as lrintf, llrintf
export_as lround, llround
export_as lroundf, llroundf
export_as ldexp, scalbn
export_as ldexpf, scalbnf

; A run has one thread, and is the superuser
export_as libc_return_zero, pthread_mutex_init, pthread_mutex_destroy, pthread_mutex_lock
export_as libc_return_zero, pthread_mutex_trylock, pthread_mutex_unlock, pthread_mutexattr_init
export_as libc_return_zero, pthread_mutexattr_destroy, pthread_mutexattr_settype, sched_yield
export_as libc_return_zero, getuid, geteuid

; Calls that always fail. Libraries such as zlib, stb, Lua and SQLite refer to folders, processes and
; threads even when the program uses none. With these they load unchanged.
export dlerror
export_refused -1, closedir, dlclose, fchmod, fchown, fcntl, fsync, ftruncate, mkdir, mkstemp
export_refused -1, mremap, pclose, pwrite, readlink, remove, rename, rmdir, sigaction, signal
export_refused -1, system, unlink, utime
export_refused 0, dlopen, dlsym, getcwd, opendir, popen, readdir, tmpfile
export_refused ENOSYS, pthread_create, pthread_join
export_as fcntl, fcntl64
export_as fsync, fdatasync
export_as ftruncate, ftruncate64
export_as getcwd, __getcwd_chk
export_as mkstemp, mkstemp64
export_as pwrite, pwrite64
export_as readdir, readdir64
export_as readlink, __readlink_chk
export_as signal, __sysv_signal
export_as tmpfile, tmpfile64

; What compilers call for plain C, from libgcc.a
export __cpu_model, __cpu_indicator_init, __popcountdi2, __clrsbdi2
export __divti3, __modti3, __udivti3, __umodti3, __divmodti4, __udivmodti4
export __fixsfti, __fixdfti, __fixxfti, __fixunssfti, __fixunsdfti, __fixunsxfti
export __floattisf, __floattidf, __floattixf, __floatuntisf, __floatuntidf, __floatuntixf
export __powisf2, __powidf2, __powixf2, __mulsc3, __muldc3, __mulxc3, __divsc3, __divdc3, __divxc3
export __addvsi3, __addvdi3, __subvsi3, __subvdi3, __mulvsi3, __mulvdi3, __negvsi2, __negvdi2
export __absvsi2, __absvdi2

libc_exports_end:
