/* Hints for gcc and clang. */
#ifndef PROF_BASE_COMPILER_H
#define PROF_BASE_COMPILER_H

#define PROF_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define PROF_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PROF_INLINE static inline __attribute__((always_inline, unused))
#define PROF_NOINLINE __attribute__((noinline))
#define PROF_FORMAT(at) __attribute__((format(printf, at, (at) + 1)))
#define PROF_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#ifdef __OPTIMIZE_SIZE__
#define PROF_FOR_SIZE 1
#else
#define PROF_FOR_SIZE 0
#endif

/* For a word that another CPU reads or writes without a lock. On x86 each is a plain move. */
#define PROF_LOAD(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)
#define PROF_STORE(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELEASE)

#endif
