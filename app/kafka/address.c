#include "kafka/address.h"

#include "base/julian.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char scheme[] = "kafka://", date_mark[] = "{date";

bool sl_is_kafka_address(const char *text)
{
    return strncasecmp(text, scheme, strlen(scheme)) == 0;
}

bool sl_kafka_topic_character(char c)
{
    return isalnum((unsigned char)c) || c == '.' || c == '_' || c == '-';
}

/* Both "*" and ".*" stand for any text, since people write either. */
static void wildcards_to_expression(const char *pattern, char *expression)
{
    *expression++ = '^';
    for (const char *c = pattern; *c; c++) {
        if (*c == '*')
            expression = stpcpy(expression, ".*");
        else if (*c != '.')
            *expression++ = *c;
        else if (c[1] != '*')
            expression = stpcpy(expression, "\\.");
    }
    stpcpy(expression, "$");
}

/* `*end` is just past the closing brace. */
static starling_status parse_date(const char *date, const char **end, int *nights_back,
                                  starling_error *err)
{
    char *rest = (char *)date + strlen(date_mark);
    long nights =
        rest[0] == '-' && isdigit((unsigned char)rest[1]) ? strtol(rest + 1, &rest, 10) : 1;
    if (*rest != '}' || nights > SL_KAFKA_MOST_NIGHTS_BACK || strstr(rest, date_mark))
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "a topic may hold one {date}, or one {date-N} with N from 0 to %d",
                       SL_KAFKA_MOST_NIGHTS_BACK);
    *nights_back = (int)nights;
    *end = rest + 1;
    return STARLING_OK;
}

static starling_status parse_topic(const char *topic, sl_kafka_address *address,
                                   starling_error *err)
{
    stpcpy(address->topic, topic);
    address->nights_back = 0;
    const char *date = strstr(topic, date_mark), *after_date = NULL;
    if (date)
        SL_TRY(parse_date(date, &after_date, &address->nights_back, err));
    if (topic[0] == '^')
        return STARLING_OK;
    for (const char *c = topic; *c; c = c == date ? after_date : c + 1)
        if (c != date && *c != '*' && !sl_kafka_topic_character(*c))
            return sl_fail(err, STARLING_BAD_ARGUMENT,
                           "%s: a topic's name holds only letters, digits, \".\", \"_\" and \"-\"; "
                           "a pattern uses \"*\" or \"{date}\", or is a regular expression that "
                           "starts with \"^\"",
                           topic);
    if (strlen(topic) > SL_KAFKA_MAX_TOPIC_BYTES)
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "the topic's name is longer than Kafka's limit of %d bytes",
                       SL_KAFKA_MAX_TOPIC_BYTES);
    if (date || strchr(topic, '*'))
        wildcards_to_expression(topic, address->topic);
    return STARLING_OK;
}

starling_status sl_kafka_address_parse(const char *text, sl_kafka_address *address,
                                       starling_error *err)
{
    if (strlen(text) >= SL_KAFKA_MAX_ADDRESS_BYTES)
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "the Kafka address is longer than the limit of %d bytes",
                       SL_KAFKA_MAX_ADDRESS_BYTES - 1);
    const char *brokers = text + strlen(sl_is_kafka_address(text) ? scheme : text);
    size_t length = strcspn(brokers, "/");
    if (strchr(brokers, '@'))
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "a Kafka address takes no user or password: set sasl.username and "
                       "sasl.password in a file for --kafka-config");
    if (length == 0 || brokers[length] != '/' || brokers[length + 1] == '\0')
        return sl_fail(err, STARLING_BAD_ARGUMENT, "%s: expected kafka://HOST:PORT/TOPIC", text);
    memcpy(address->brokers, brokers, length);
    address->brokers[length] = '\0';
    return parse_topic(brokers + length + 1, address, err);
}

void sl_kafka_address_topic(const sl_kafka_address *address, int64_t first_day, int64_t last_day,
                            sl_buffer *topic)
{
    const char *date = strstr(address->topic, date_mark);
    if (!date) {
        sl_buffer_text(topic, address->topic);
        return;
    }
    sl_buffer_append(topic, address->topic, (size_t)(date - address->topic));
    for (int64_t day = first_day; day <= last_day; day++) {
        char digits[16] = "";
        struct tm parts;
        if (gmtime_r(&(time_t){day * (time_t)SL_SECONDS_PER_DAY}, &parts))
            strftime(digits, sizeof digits, "%Y%m%d", &parts);
        sl_buffer_printf(topic, "%c%s", day == first_day ? '(' : '|', digits);
    }
    sl_buffer_printf(topic, ")%s", strchr(date, '}') + 1);
}
