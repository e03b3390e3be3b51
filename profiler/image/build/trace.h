/* Follows every path through a function's code, to learn its frame at each instruction. */
#ifndef PROF_IMAGE_BUILD_TRACE_H
#define PROF_IMAGE_BUILD_TRACE_H

#include "profiler/image/build/decode.h"

enum prof_shape_kind {
    PROF_SHAPE_UNREACHED,
    PROF_SHAPE_COUNTED,   /* the CFA is `height` words above rsp */
    PROF_SHAPE_FRAMED,    /* the CFA is `height` words above rbp, which points to the saved rbp */
    PROF_SHAPE_COPIED,    /* the CFA is in `cfa_register`; realign.c describes these two */
    PROF_SHAPE_REALIGNED, /* the CFA is stored `height` words below rbp */
    PROF_SHAPE_LOST       /* rsp was loaded, and there is no frame pointer */
};

/* A frame, just before one instruction. */
struct prof_shape {
    int16_t height;
    uint8_t rbp_depth; /* words from the CFA down to the saved rbp; 0 if it is not saved */
    uint8_t kind : 3;
    uint8_t in_retpoline : 1; /* so `ret` is a jump */
    uint8_t is_pending : 1;   /* what follows it has yet to be traced */
};

#define PROF_ENTRY_SHAPE ((struct prof_shape){.height = 1, .kind = PROF_SHAPE_COUNTED})
#define PROF_LOST_SHAPE ((struct prof_shape){.kind = PROF_SHAPE_LOST})

struct prof_trace {
    struct prof_bytes code;
    struct prof_shape *shapes;      /* one for each byte of code */
    int64_t watch_start, watch_end; /* a range outside the code, counted from its start */

    bool has_retpoline;
    uint8_t cfa_register; /* 0 until the CFA is copied to one */

    /* Results. */
    bool failed;         /* the paths disagree, or one does not add up */
    bool returns;        /* by ret */
    bool has_other_exit; /* any other way out, except with rsp lost */
    bool calls;
    bool ends_with_frame; /* some path leaves the code in any way with its frame still open */
    /* Some path goes on to other code with its frame open; the range of its targets follows. */
    bool leaves_with_frame;
    int64_t lowest_target, highest_target;
    struct prof_shape at_watch;      /* on jumps into the watched range; lost if they differ */
    struct prof_shape at_iret;       /* likewise, at iretq */
    struct prof_shape at_table_jump; /* likewise, at indirect jumps with an open frame */
    bool has_table_jump;
};

/* Give `code`, `shapes` and any range to watch, and zero the rest. */
void prof_trace_code(struct prof_trace *trace, struct prof_shape entry);

bool prof_trace_ends_an_interrupt(const struct prof_trace *trace);

bool prof_code_has_retpoline(struct prof_bytes code);

/* The shape after the instruction at `at`, in a frame that is realigned or about to be. */
struct prof_shape prof_realigned_shape_after(const struct prof_trace *trace, uint32_t at,
                                             struct prof_instruction instruction);

#endif
