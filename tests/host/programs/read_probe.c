/* read_probe GROUP FILE: prints what the calls that read give, to be compared with glibc's. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static volatile int flags = O_RDONLY; /* unknown to the compiler, as _FORTIFY_SOURCE needs */

static int below(int limit)
{
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (int)(state >> 8) % limit;
}

static uint32_t hash(const char *bytes, long count)
{
    uint32_t sum = 0;
    while (count-- > 0)
        sum = sum * 31 + (uint8_t)*bytes++;
    return sum;
}

static long scan_something(FILE *file, char *text)
{
    switch (below(6)) {
    case 0:
        return fscanf(file, "%d", (int *)text);
    case 1:
        return fscanf(file, "%lf%n", (double *)text, (int *)text + 2);
    case 2:
        return fscanf(file, "%9s %c", text, text + 10);
    case 3:
        return fscanf(file, "%20[^,\n],%*c", text);
    case 4:
        return fscanf(file, " %3u , %f", (unsigned *)text, (float *)text + 1);
    default:
        return fscanf(file, "%*[^\n]\n");
    }
}

static long unget_something(FILE *file)
{
    int byte = getc(file);
    return byte == EOF ? ungetc(EOF, file) : ungetc(below(2) ? byte : '7', file);
}

static void streams(const char *path)
{
    FILE *file = fopen(path, "rb");
    char *line = NULL;
    size_t size = 0;
    for (int step = 0; step < 1500; step++) {
        _Alignas(double) char text[48] = "";
        long result;
        int choice = below(14), count = below(24);
        if (choice == 0)
            result = below(2) ? fgetc(file) : getc_unlocked(file);
        else if (choice == 1)
            result = (long)(below(2) ? fread(text, 2, (size_t)count, file)
                                     : fread_unlocked(text, 1, (size_t)count, file));
        else if (choice == 2)
            result = !(below(2) ? fgets(text, count + 2, file) : fgets_unlocked(text, 9, file));
        else if (choice == 3)
            result = getdelim(&line, &size, ',', file);
        else if (choice == 4)
            result = getline(&line, &size, file), result += hash(line, result);
        else if (choice == 5)
            result = fseek(file, below(600), SEEK_SET);
        else if (choice == 6)
            result = fseeko(file, 4 - count, SEEK_END);
        else if (choice < 10)
            result = unget_something(file);
        else
            result = scan_something(file, text);
        printf("%d: %ld %x at %ld %d%d\n", choice, result, hash(text, sizeof(text)), ftell(file),
               feof(file), feof_unlocked(file));
    }
    free(line);
    printf("%d", fputc('x', file));
    printf(" %d%d", ferror(file), ferror_unlocked(file));
    rewind(file);
    printf(" %d %ld", ferror(file), ftell(file));
    printf(" %d\n", fclose(file));
}

#define SHOW(call) (errno = 0, result = (long)(call), printf("%s %ld %d\n", #call, result, errno))

static void descriptors(const char *path)
{
    char text[48];
    long result;
    struct stat status;
    int file = open(path, flags);
    for (int step = 0; step < 200; step++) {
        size_t count = (size_t)below(sizeof(text));
        int whence = below(3);
        SHOW(lseek(file, below(700) - 350, whence));
        SHOW(hash(text, read(file, text, count)));
        SHOW(hash(text, pread(file, text, count, below(700) - 10)));
    }
    SHOW(stat(path, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1);
    SHOW(fstat(file, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1);
    SHOW(access(path, R_OK));
    SHOW(access(path, X_OK));
    SHOW(open(path, flags | O_DIRECTORY));
    SHOW(hash(mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0), 4096));
    SHOW(mmap(NULL, 1, PROT_READ, MAP_PRIVATE, file, 1));
    SHOW(write(file, "x", 1));
    SHOW(lseek(file, 2, SEEK_SET));
    FILE *stream = fdopen(file, "r");
    SHOW(getc(stream));
    SHOW(fclose(stream));
    SHOW(read(file, text, 1));
    SHOW(close(file));
    SHOW(openat(AT_FDCWD, path, flags) == file);
    SHOW(freopen(path, "r", stdin) == stdin);
    SHOW(scanf("%5s", text));
    SHOW(getchar());
    SHOW(getchar_unlocked());
}

int main(int argc, char **argv)
{
    (strcmp(argv[1], "streams") == 0 ? streams : descriptors)(argv[argc - 1]);
    return 0;
}
