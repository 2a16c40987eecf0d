#include "results/packing.h"

#include <string.h>

enum { WORD = 8, WORDS = sizeof(sl_result) / WORD, MASK_BYTES = (WORDS + 7) / 8 };

void sl_result_pack(sl_buffer *packed, const sl_result *blank, const sl_result *result,
                    int added_count)
{
    const uint8_t *row = (const uint8_t *)result, *usual = (const uint8_t *)blank;
    uint8_t words[MASK_BYTES + sizeof(sl_result)];
    size_t size = MASK_BYTES;
    memset(words, 0, size);
    for (size_t word = 0; word < WORDS; word++)
        if (memcmp(row + word * WORD, usual + word * WORD, WORD) != 0) {
            words[word / 8] |= 1u << word % 8;
            memcpy(words + size, row + word * WORD, WORD);
            size += WORD;
        }
    sl_buffer_append(packed, words, size);
    for (int i = 0; i < added_count; i++) {
        sl_buffer_append(packed, &result->added[i], sizeof(sl_value));
        if (result->added[i].text)
            sl_buffer_append(packed, result->added[i].text, strlen(result->added[i].text) + 1);
    }
}

void sl_result_unpack(const uint8_t *packed, const sl_result *blank, sl_result *result,
                      sl_value *added, int added_count)
{
    memcpy(result, blank, sizeof *result);
    const uint8_t *next = packed + MASK_BYTES;
    for (size_t word = 0; word < WORDS; word++)
        if (packed[word / 8] >> word % 8 & 1) {
            memcpy((uint8_t *)result + word * WORD, next, WORD);
            next += WORD;
        }
    result->added = added;
    for (int i = 0; i < added_count; i++) {
        memcpy(&added[i], next, sizeof(sl_value));
        next += sizeof(sl_value);
        if (added[i].text) {
            added[i].text = (const char *)next;
            next += strlen(added[i].text) + 1;
        }
    }
}
