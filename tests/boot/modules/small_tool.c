/* The calls with which a Unix command usually starts and ends. */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    const char *number = "";
    for (int option; (option = getopt(argc, argv, "n:")) != -1; number = optarg)
        if (option != 'n')
            errx(2, "bad option %c", optopt);
    char *line = NULL;
    size_t size = 0;
    errno = EINVAL;
    if (optind == argc && getline(&line, &size, stdin) < 0)
        err(1, "no %s", "input");
    struct rusage usage;
    do {
        if (getrusage(RUSAGE_SELF, &usage) != 0)
            err(1, "getrusage");
    } while (usage.ru_utime.tv_usec == 0);
    printf("n=%s, then %s; some time used\n", number, argv[optind]);
    return 0;
}
