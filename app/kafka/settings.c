#include "kafka/settings.h"

#include "base/buffer.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static starling_status set_one(rd_kafka_conf_t *conf, const char *key, const char *value,
                               starling_error *err)
{
    char cause[512];
    if (rd_kafka_conf_set(conf, key, value, cause, sizeof cause) != RD_KAFKA_CONF_OK)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "%s", cause);
    return STARLING_OK;
}

starling_status sl_kafka_set(rd_kafka_conf_t *conf, const sl_kafka_setting *list,
                             starling_error *err)
{
    for (; list && list->key; list++)
        SL_TRY(set_one(conf, list->key, list->value, err));
    return STARLING_OK;
}

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

/* Cuts `pair` up. It may hold a password, so no message repeats it. */
static starling_status set_pair(rd_kafka_conf_t *conf, rd_kafka_type_t side, char *pair,
                                starling_error *err)
{
    static const char *const prefixes[] = {[RD_KAFKA_PRODUCER] = "producer.",
                                           [RD_KAFKA_CONSUMER] = "consumer."};
    char *separator = strpbrk(pair, "=:");
    if (!separator)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "expected KEY=VALUE");
    *separator = '\0';
    const char *key = trim(pair);
    for (size_t i = 0; i < SL_COUNT(prefixes); i++) {
        if (strncmp(key, prefixes[i], strlen(prefixes[i])) != 0)
            continue;
        if (i != side)
            return STARLING_OK;
        key += strlen(prefixes[i]);
    }
    return set_one(conf, key, trim(separator + 1), err);
}

static starling_status set_lines(rd_kafka_conf_t *conf, rd_kafka_type_t side, const char *path,
                                 char *text, starling_error *err)
{
    for (int number = 1; *text; number++) {
        char *line = text;
        text += strcspn(text, "\r\n");
        size_t ending = text[0] == '\r' && text[1] == '\n' ? 2 : text[0] != '\0';
        *text = '\0';
        text += ending;
        line = trim(line);
        if (!line[0] || line[0] == '#' || line[0] == '!')
            continue;
        starling_status status = set_pair(conf, side, line, err);
        if (status != STARLING_OK)
            return sl_wrap(err, status, "%s, line %d", path, number);
    }
    return STARLING_OK;
}

static starling_status set_file(rd_kafka_conf_t *conf, rd_kafka_type_t side, const char *path,
                                starling_error *err)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    sl_buffer file = {0};
    starling_status status = sl_buffer_read_file(&file, path, SL_KAFKA_MAX_PROPERTIES_BYTES, err);
    char *text = (char *)file.data;
    if (status == STARLING_OK && strlen(text) != file.size)
        status = sl_fail(err, STARLING_BAD_ARGUMENT, "%s: not UTF-8 text", path);
    if (status == STARLING_OK)
        status =
            set_lines(conf, side, path, text + (strncmp(text, byte_order_mark, 3) ? 0 : 3), err);
    sl_buffer_free(&file);
    return status;
}

starling_status sl_kafka_set_user(rd_kafka_conf_t *conf, rd_kafka_type_t side,
                                  const sl_kafka_user_settings *user, starling_error *err)
{
    if (user->file)
        SL_TRY(set_file(conf, side, user->file, err));
    for (size_t i = 0; i < user->pair_count; i++) {
        char *pair = strdup(user->pairs[i]);
        starling_status status = pair ? set_pair(conf, side, pair, err) : sl_out_of_memory(err);
        free(pair);
        if (status != STARLING_OK)
            return sl_wrap(err, status, "--kafka");
    }
    return STARLING_OK;
}
