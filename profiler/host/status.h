/* The launcher's exit statuses. Its own are high, so that a module's usual ones pass through. */
#ifndef HOST_STATUS_H
#define HOST_STATUS_H

enum exit_status {
    STATUS_OK = 0,
    STATUS_SCRIPT_ERROR = 1,
    STATUS_MODULE_FAILED = 120, /* with a status that cannot be passed on as it is */
    STATUS_REGRESSION = 121,
    STATUS_USAGE = 122,
    STATUS_CRASH = 123,
    STATUS_TIMEOUT = 124,
    STATUS_FAILURE = 125, /* the launcher could not do its job */
    STATUS_SIGNAL = 128,  /* plus the signal's number */
    STATUS_INTERRUPTED = 130
};

#endif
