/* The named members of a BSON document, found in one pass. */
#pragma once

#include "base/base.h"

#include <bson/bson.h>

typedef enum {
    SL_MEMBER_ABSENT, /* also a null, and any type that BOOM does not store */
    SL_MEMBER_NUMBER,
    SL_MEMBER_BOOL,
    SL_MEMBER_TEXT,
    SL_MEMBER_BINARY,
    SL_MEMBER_DOCUMENT,
    SL_MEMBER_ARRAY
} sl_member_kind;

typedef struct {
    sl_member_kind kind;
    double number;   /* NaN unless it is a number */
    int64_t integer; /* a number, truncated, or a bool; else 0 */
    sl_bytes bytes;  /* of the other kinds, borrowed; a NUL follows text */
} sl_member;

sl_member sl_member_at(const bson_iter_t *at);

/* False unless the member is a document or an array. */
bool sl_member_iterate(const sl_member *member, bson_iter_t *at);

static inline sl_member sl_member_of_document(const bson_t *document)
{
    return (sl_member){.kind = SL_MEMBER_DOCUMENT,
                       .bytes = {bson_get_data(document), document->len}};
}

/* Fills members[i] for each names[i]. Quickest when the names are in their stored order. */
void sl_members_pick(const sl_member *document, const char *const *names, size_t count,
                     sl_member *members);

/* Follows a dotted path, in which an array's keys are "0", "1" and so on. */
sl_member sl_member_find(const sl_member *document, const char *path);

/* NULL unless it is text that holds no NUL. */
const char *sl_member_text(const sl_member *member);
