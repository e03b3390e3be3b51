/* Counts the different words of a text. It has a hot spot, which docs/tutorial.md finds. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TEXT_SIZE 12000
#define BUCKETS 4096

static char text[TEXT_SIZE + 1];
static const char *buckets[BUCKETS];

static void make_text(void)
{
    for (size_t i = 0; i < TEXT_SIZE; i++)
        text[i] = " etaoinETAOIN "[rand() % 14];
}

static void lower_case(void)
{
    for (size_t i = 0; i < strlen(text); i++)
        text[i] = (char)tolower(text[i]);
}

/* Returns 1 if the word is new. */
static int remember(const char *word)
{
    unsigned hash = 0;
    for (const char *letter = word; *letter; letter++)
        hash = hash * 31 + (unsigned char)*letter;
    while (buckets[hash % BUCKETS] && strcmp(buckets[hash % BUCKETS], word) != 0)
        hash++;
    int is_new = !buckets[hash % BUCKETS];
    buckets[hash % BUCKETS] = word;
    return is_new;
}

int main(void)
{
    int different = 0;
    make_text();
    lower_case();
    for (char *word = strtok(text, " "); word; word = strtok(NULL, " "))
        different += remember(word);
    printf("%d different words\n", different);
    return 0;
}
