/* One picture of ProfTop: each CPU's load and the hottest functions. */
#ifndef PROF_VIEW_TOP_FRAME_H
#define PROF_VIEW_TOP_FRAME_H

#include "profiler/core/panel.h"
#include "profiler/report/tally.h"

struct prof_top_frame {
    enum prof_panel_user place;
    uint64_t window_ms; /* how far back the samples go; 0 for the whole profile */
};

/* A view with a prof_top_frame for options. In line, the footer follows. */
prof_view prof_view_top_frame;

#endif
