#include "base/suggest.h"

#include "base/base.h"

#include <string.h>

enum { LONGEST_WORD = 40 };

/* Levenshtein distance. */
static int edits_between(const char *a, int a_length, const char *b, int b_length)
{
    int row[LONGEST_WORD + 1];
    for (int j = 0; j <= b_length; j++)
        row[j] = j;
    for (int i = 1; i <= a_length; i++) {
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= b_length; j++) {
            int substitute = diagonal + (a[i - 1] != b[j - 1]);
            int insert_or_delete = SL_MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = SL_MIN(substitute, insert_or_delete);
        }
    }
    return row[b_length];
}

void sl_suggestion_offer(sl_suggestion *suggestion, const char *known)
{
    int typed_length = (int)strnlen(suggestion->typed, LONGEST_WORD);
    int known_length = (int)strnlen(known, LONGEST_WORD);
    bool abbreviates = typed_length >= 3 && strstr(known, suggestion->typed);
    int distance =
        abbreviates ? 1 : edits_between(suggestion->typed, typed_length, known, known_length);
    bool near = distance <= 2 && distance < typed_length;
    if (near && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = known;
        suggestion->distance = distance;
    }
}
