/* Runs its argument on a database in memory, with the system's unmodified SQLite. */
#include <sqlite3.h>
#include <stdio.h>

static int print_row(void *unused, int count, char **values, char **names)
{
    (void)unused, (void)names;
    for (int index = 0; index < count; index++)
        printf("%s%c", values[index], index + 1 < count ? '|' : '\n');
    return 0;
}

int main(int argc, char **argv)
{
    sqlite3 *database;
    if (sqlite3_open(":memory:", &database) ||
        sqlite3_exec(database, argv[argc - 1], print_row, NULL, NULL)) {
        puts(sqlite3_errmsg(database));
        return 1;
    }
    return sqlite3_close(database);
}
