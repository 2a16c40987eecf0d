#include "kafka/address.h"

#include <ctype.h>
#include <string.h>

static const char scheme[] = "kafka://";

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

static starling_status parse_topic(const char *topic, char *result, starling_error *err)
{
    stpcpy(result, topic);
    if (topic[0] == '^')
        return STARLING_OK;
    for (const char *c = topic; *c; c++)
        if (*c != '*' && !sl_kafka_topic_character(*c))
            return sl_fail(
                err, STARLING_BAD_ARGUMENT,
                "%s: a topic's name holds only letters, digits, \".\", \"_\" and \"-\"; "
                "a pattern uses \"*\", or is a regular expression that starts with \"^\"",
                topic);
    if (strlen(topic) > SL_KAFKA_MAX_TOPIC_BYTES)
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "the topic's name is longer than Kafka's limit of %d bytes",
                       SL_KAFKA_MAX_TOPIC_BYTES);
    if (strchr(topic, '*'))
        wildcards_to_expression(topic, result);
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
    return parse_topic(brokers + length + 1, address->topic, err);
}
