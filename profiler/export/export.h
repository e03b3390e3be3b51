/* The exports of the samples. Each is a view, for prof_show, and takes no options. */
#ifndef PROF_EXPORT_EXPORT_H
#define PROF_EXPORT_EXPORT_H

#include "profiler/report/tally.h"

prof_view prof_export_folded, prof_export_pprof, prof_export_svg, prof_export_csv,
    prof_export_trace;

#endif
