#include "boom/mongo/members.h"

#include <math.h>

static const sl_member absent = {.number = NAN};

sl_member sl_member_at(const bson_iter_t *at)
{
    sl_member member = absent;
    uint32_t size = 0;
    switch (bson_iter_type(at)) {
    case BSON_TYPE_DOUBLE:
        member.kind = SL_MEMBER_NUMBER;
        member.number = bson_iter_double(at);
        member.integer = fabs(member.number) < 0x1p63 ? (int64_t)member.number : 0;
        break;
    case BSON_TYPE_INT32:
    case BSON_TYPE_INT64:
        member.kind = SL_MEMBER_NUMBER;
        member.integer = bson_iter_as_int64(at);
        member.number = (double)member.integer;
        break;
    case BSON_TYPE_BOOL:
        member.kind = SL_MEMBER_BOOL;
        member.integer = bson_iter_bool(at);
        break;
    case BSON_TYPE_UTF8:
        member.kind = SL_MEMBER_TEXT;
        member.bytes.data = (const uint8_t *)bson_iter_utf8(at, &size);
        break;
    case BSON_TYPE_BINARY:
        member.kind = SL_MEMBER_BINARY;
        bson_iter_binary(at, NULL, &size, &member.bytes.data);
        break;
    case BSON_TYPE_DOCUMENT:
        member.kind = SL_MEMBER_DOCUMENT;
        bson_iter_document(at, &size, &member.bytes.data);
        break;
    case BSON_TYPE_ARRAY:
        member.kind = SL_MEMBER_ARRAY;
        bson_iter_array(at, &size, &member.bytes.data);
        break;
    default:
        break;
    }
    member.bytes.size = size;
    return member;
}

bool sl_member_iterate(const sl_member *member, bson_iter_t *at)
{
    return (member->kind == SL_MEMBER_DOCUMENT || member->kind == SL_MEMBER_ARRAY) &&
           bson_iter_init_from_data(at, member->bytes.data, member->bytes.size);
}

void sl_members_pick(const sl_member *document, const char *const *names, size_t count,
                     sl_member *members)
{
    for (size_t i = 0; i < count; i++)
        members[i] = absent;
    bson_iter_t at;
    if (!sl_member_iterate(document, &at))
        return;
    size_t next = 0; /* each search starts after the last match */
    while (bson_iter_next(&at)) {
        const char *key = bson_iter_key(&at);
        for (size_t tried = 0; tried < count; tried++) {
            size_t i = next;
            next = next + 1 == count ? 0 : next + 1;
            if (names[i][0] == key[0] && strcmp(names[i], key) == 0) {
                members[i] = sl_member_at(&at);
                break;
            }
        }
    }
}

sl_member sl_member_find(const sl_member *document, const char *path)
{
    bson_iter_t at;
    bson_iter_t found;
    bool exists = sl_member_iterate(document, &at) && bson_iter_find_descendant(&at, path, &found);
    return exists ? sl_member_at(&found) : absent;
}

const char *sl_member_text(const sl_member *member)
{
    const char *text = (const char *)member->bytes.data;
    return member->kind == SL_MEMBER_TEXT && strlen(text) == member->bytes.size ? text : NULL;
}
