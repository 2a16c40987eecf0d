#include "table/formats/aligned.h"

#include <string.h>

typedef struct {
    sl_span span;
    size_t first_byte, end_byte;
} word;

/* Moves `found` to the next word. False at the end of the line. */
static bool next_word(sl_bytes line, const char *gaps, word *found)
{
    size_t at = found->end_byte, place = found->span.end;
    for (; at < line.size && strchr(gaps, line.data[at]); at++)
        place++;
    found->first_byte = at;
    found->span.start = place;
    for (; at < line.size && !strchr(gaps, line.data[at]); at++)
        place += (line.data[at] & 0xc0) != 0x80;
    found->end_byte = at;
    found->span.end = place;
    return at > found->first_byte;
}

bool sl_alignment_from(sl_alignment *alignment, sl_bytes line, const char *gaps)
{
    alignment->count = 0;
    for (word found = {0}; alignment->count < SL_MAX_COLUMNS && next_word(line, gaps, &found);) {
        if (!sl_reserve((void *)&alignment->spans, &alignment->capacity, alignment->count + 1,
                        sizeof *alignment->spans))
            return false;
        alignment->spans[alignment->count++] = found.span;
    }
    return true;
}

bool sl_is_ruler(sl_bytes line)
{
    size_t marks = 0;
    for (size_t i = 0; i < line.size; i++) {
        if (!strchr("-=_+|:# \t", line.data[i]))
            return false;
        marks += strchr("-=_", line.data[i]) != NULL;
    }
    return marks >= 3;
}

/* Words that one blank parts belong together, unless they stand under different columns. So a word
 * between two columns goes with the phrase that it is part of, or else to the nearer. */
static size_t column_between(const sl_alignment *alignment, size_t next, sl_bytes line, word found,
                             bool follows_closely)
{
    if (next == 0 || next == alignment->count)
        return next ? next - 1 : 0;
    const sl_span *spans = alignment->spans;
    word last = found;
    for (word after = found; last.span.end <= spans[next].start && next_word(line, " ", &after) &&
                             after.span.start == last.span.end + 1;)
        last = after;
    bool leads_on = last.span.end > spans[next].start;
    if (leads_on != follows_closely)
        return next - follows_closely;
    return next - (found.span.start - spans[next - 1].end <= spans[next].start - found.span.end);
}

bool sl_alignment_cut(const sl_alignment *alignment, sl_bytes line, sl_csv_row *row)
{
    enum { LONGEST_LINE = 8192 };
    if (line.size > LONGEST_LINE || memchr(line.data, '\t', line.size))
        return false;
    const char *text = (const char *)line.data;
    const sl_span *spans = alignment->spans;
    sl_csv_row_start(row, row->line);
    size_t next = 0, from = 0; /* the first column not left of the word; its cell's first byte */
    for (word found = {0}, before = {0}; next_word(line, " ", &found); before = found) {
        while (next < alignment->count && spans[next].end <= found.span.start)
            next++;
        if (next + 1 < alignment->count && spans[next + 1].start < found.span.end)
            return false;
        size_t column = next;
        if (next == alignment->count || found.span.end <= spans[next].start)
            column = column_between(alignment, next, line, found,
                                    before.end_byte && found.span.start == before.span.end + 1);
        for (; row->count < column && !row->text.failed; from = found.first_byte)
            sl_csv_row_add(row, text + from, text + found.first_byte);
    }
    for (; row->count < alignment->count && !row->text.failed; from = line.size)
        sl_csv_row_add(row, text + from, text + line.size);
    return true;
}
