/* Dates in the Gregorian calendar. The only time zone is UTC. */
#include "kernel/libc/libc.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define SECONDS_PER_MINUTE 60L
#define SECONDS_PER_HOUR 3600L
#define SECONDS_PER_DAY 86400L
#define DAYS_PER_400_YEARS 146097
#define MONTHS 12
#define WEEKDAYS 7
#define EPOCH_YEAR 1970
#define EPOCH_WEEKDAY 4
#define TM_YEAR_ZERO 1900

static int64_t divide_down(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

static int64_t leap_days_before(int64_t year)
{
    return divide_down(year - 1, 4) - divide_down(year - 1, 100) + divide_down(year - 1, 400);
}

/* From the epoch to the first of the month, which counts from 0. */
static int64_t days_until(int64_t year, int64_t month)
{
    static const int16_t starts[MONTHS] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    return (year - EPOCH_YEAR) * 365 + leap_days_before(year + (month >= 2)) -
           leap_days_before(EPOCH_YEAR) + starts[month];
}

struct tm *gmtime_r(const time_t *when, struct tm *date)
{
    int64_t day = divide_down(*when, SECONDS_PER_DAY);
    int64_t year = EPOCH_YEAR + 1 + divide_down(day * 400, DAYS_PER_400_YEARS);
    while (days_until(year, 0) > day)
        year--;
    if (year - TM_YEAR_ZERO > INT_MAX || year - TM_YEAR_ZERO < INT_MIN) {
        errno = EOVERFLOW;
        return NULL;
    }
    int month = MONTHS - 1;
    while (month > 0 && days_until(year, month) > day)
        month--;
    int64_t second = *when - day * SECONDS_PER_DAY;
    *date = (struct tm){.tm_sec = (int)(second % SECONDS_PER_MINUTE),
                        .tm_min = (int)(second % SECONDS_PER_HOUR / SECONDS_PER_MINUTE),
                        .tm_hour = (int)(second / SECONDS_PER_HOUR),
                        .tm_mday = (int)(day - days_until(year, month)) + 1,
                        .tm_mon = month,
                        .tm_year = (int)(year - TM_YEAR_ZERO),
                        .tm_wday = (int)((day % WEEKDAYS + WEEKDAYS + EPOCH_WEEKDAY) % WEEKDAYS),
                        .tm_yday = (int)(day - days_until(year, 0)),
                        .tm_zone = "UTC"};
    return date;
}

struct tm *gmtime(const time_t *when)
{
    return gmtime_r(when, &libc()->calendar);
}

time_t mktime(struct tm *date)
{
    int64_t more_years = divide_down(date->tm_mon, MONTHS);
    int64_t day =
        days_until(TM_YEAR_ZERO + more_years + date->tm_year, date->tm_mon - more_years * MONTHS) +
        date->tm_mday - 1;
    time_t when = day * SECONDS_PER_DAY + date->tm_hour * SECONDS_PER_HOUR +
                  date->tm_min * SECONDS_PER_MINUTE + date->tm_sec;
    return gmtime_r(&when, date) ? when : -1;
}

double difftime(time_t later, time_t earlier)
{
    return (double)((long double)later - earlier);
}

/* What a conversion stands for, if it is short for others or for fixed text. */
static const char *expansion_of(char letter)
{
    static const char *const expansions[] = {"c%a %b %e %H:%M:%S %Y",
                                             "D%m/%d/%y",
                                             "F%Y-%m-%d",
                                             "h%b",
                                             "n\n",
                                             "r%I:%M:%S %p",
                                             "R%H:%M",
                                             "T%H:%M:%S",
                                             "x%m/%d/%y",
                                             "X%H:%M:%S",
                                             "t\t",
                                             "z+0000",
                                             "ZUTC"};
    for (size_t index = 0; index < sizeof(expansions) / sizeof(expansions[0]); index++)
        if (expansions[index][0] == letter)
            return expansions[index] + 1;
    return NULL;
}

static int put_field(char *to, size_t size, char letter, const struct tm *date)
{
    static const char *const days[WEEKDAYS] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                               "Thursday", "Friday", "Saturday"};
    static const char *const months[MONTHS] = {"January",   "February", "March",    "April",
                                               "May",       "June",     "July",     "August",
                                               "September", "October",  "November", "December"};
    const struct {
        char letter, format[sizeof("%02d")];
        int value;
    } numbers[] = {{'d', "%02d", date->tm_mday},
                   {'e', "%2d", date->tm_mday},
                   {'H', "%02d", date->tm_hour},
                   {'I', "%02d", (date->tm_hour + 11) % 12 + 1},
                   {'j', "%03d", date->tm_yday + 1},
                   {'m', "%02d", date->tm_mon + 1},
                   {'M', "%02d", date->tm_min},
                   {'S', "%02d", date->tm_sec},
                   {'u', "%d", date->tm_wday ? date->tm_wday : WEEKDAYS},
                   {'w', "%d", date->tm_wday},
                   {'y', "%02d", (date->tm_year % 100 + 100) % 100},
                   {'Y', "%d", date->tm_year + TM_YEAR_ZERO}};
    for (size_t index = 0; index < sizeof(numbers) / sizeof(numbers[0]); index++)
        if (numbers[index].letter == letter)
            return snprintf(to, size, numbers[index].format, numbers[index].value);
    if (letter == 'a' || letter == 'A')
        return snprintf(to, size, letter == 'a' ? "%.3s" : "%s",
                        days[(unsigned)date->tm_wday % WEEKDAYS]);
    if (letter == 'b' || letter == 'B')
        return snprintf(to, size, letter == 'b' ? "%.3s" : "%s",
                        months[(unsigned)date->tm_mon % MONTHS]);
    if (letter == 'p')
        return snprintf(to, size, date->tm_hour < 12 ? "AM" : "PM");
    return letter == '%' ? snprintf(to, size, "%%") : snprintf(to, size, "%%%c", letter);
}

size_t strftime(char *to, size_t size, const char *format, const struct tm *date)
{
    const char *after_expansion = "";
    size_t length = 0;
    while (length < size && (*format || *after_expansion)) {
        if (!*format) {
            format = after_expansion;
            after_expansion = "";
        } else if (*format != '%' || !format[1]) {
            to[length++] = *format++;
        } else if (expansion_of(format[1])) {
            after_expansion = format + 2;
            format = expansion_of(format[1]);
        } else {
            length += (size_t)put_field(to + length, size - length, format[1], date);
            format += 2;
        }
    }
    if (length >= size)
        return 0;
    to[length] = '\0';
    return length;
}

char *asctime(const struct tm *date)
{
    struct libc *state = libc();
    return strftime(state->date_text, sizeof(state->date_text), "%c\n", date) ? state->date_text
                                                                              : NULL;
}

char *ctime(const time_t *when)
{
    const struct tm *date = gmtime(when);
    return date ? asctime(date) : NULL;
}
