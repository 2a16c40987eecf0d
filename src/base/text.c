#include "base/text.h"

#include <errno.h>
#include <iconv.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DIGITS = 20 };

/* Writes backwards from `end`; returns the first digit. */
static char *write_digits(char *end, uint64_t value)
{
    do
        *--end = (char)('0' + value % 10);
    while ((value /= 10) != 0);
    return end;
}

void sl_buffer_integer(sl_buffer *buffer, int64_t value)
{
    char text[MAX_DIGITS + 1], *end = text + sizeof text;
    char *first = write_digits(end, value < 0 ? -(uint64_t)value : (uint64_t)value);
    if (value < 0)
        *--first = '-';
    sl_buffer_append(buffer, first, (size_t)(end - first));
}

__extension__ typedef unsigned __int128 uint128;

/* Rounds `value`, from 1e-11 to 1e14, to `*digits` / 10^`*places`, with 15 significant digits if
 * they read back as `value`, and else with the one or two more that do. In that range every step
 * is exact in 128 bits. */
static void to_decimal(double value, uint64_t *digits, int *places)
{
    int exponent;
    uint64_t mantissa = (uint64_t)(frexp(value, &exponent) * 0x1p53);
    *places = 14 - (int)floor(exponent * 0.3010299956639812);
    uint128 power_of_5 = 1;
    for (int i = 0; i < *places; i++)
        power_of_5 *= 5;
    for (;; ++*places, power_of_5 *= 5) {
        int shift = 53 - exponent - *places;
        uint128 exact = mantissa * power_of_5; /* value * 10^places * 2^shift */
        *digits = (uint64_t)((exact + ((uint128)1 << (shift - 1))) >> shift);
        uint128 rounded = (uint128)*digits << shift;
        /* The next double is power_of_5 away, or half of that below a power of two. */
        unsigned share = mantissa == UINT64_C(1) << 52 && rounded < exact ? 4 : 2;
        if ((rounded > exact ? rounded - exact : exact - rounded) * share < power_of_5)
            return;
    }
}

/* printf has no shortest form, and its "%.17g" alone would cost a JSON row most of its time. */
void sl_buffer_number(sl_buffer *buffer, double value)
{
    double size = fabs(value);
    if (!(size >= 1e-11 && size < 1e13)) {
        sl_buffer_printf(buffer, size == 0 ? "%.1f" : "%.16e", value);
        return;
    }
    uint64_t digits;
    int places;
    to_decimal(size, &digits, &places);
    for (; places > 1 && digits % 10 == 0; places--)
        digits /= 10;

    char text[48], *end = text + sizeof text;
    char *first = write_digits(end, digits);
    while (end - first <= places)
        *--first = '0';
    memmove(first - 1, first, (size_t)(end - first - places));
    end[-places - 1] = '.';
    first--;
    if (value < 0)
        *--first = '-';
    sl_buffer_append(buffer, first, (size_t)(end - first));
}

void sl_buffer_json_number(sl_buffer *buffer, double value)
{
    if (isfinite(value))
        sl_buffer_number(buffer, value);
    else
        sl_buffer_text(buffer, "null");
}

bool sl_parse_integer(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return errno == 0 && end != text && *end == '\0';
}

static locale_t c_locale;
static pthread_once_t c_locale_once = PTHREAD_ONCE_INIT;

static void make_c_locale(void) { c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0); }

double sl_strtod(const char *text, char **end)
{
    pthread_once(&c_locale_once, make_c_locale);
    return strtod_l(text, end, c_locale);
}

sl_bytes sl_text_bytes(const char *text) { return (sl_bytes){(const uint8_t *)text, strlen(text)}; }

bool sl_bytes_equal(sl_bytes bytes, const char *text)
{
    return bytes.size == strlen(text) && memcmp(bytes.data, text, bytes.size) == 0;
}

/* Bytes in the UTF-8 character at `text`, or 0 if there is none. */
static size_t character_size(const char *text, size_t left)
{
    if ((uint8_t)*text < 0x80)
        return 1;
    iconv_t decoder = iconv_open("UTF-32LE", "UTF-8");
    if ((intptr_t)decoder == -1)
        return 0;
    char character[4], *in = (char *)text, *out = character;
    size_t room = sizeof character; /* for one, so that it stops after the first */
    iconv(decoder, &in, &left, &out, &room);
    iconv_close(decoder);
    return (size_t)(in - text);
}

bool sl_is_utf8(const char *text)
{
    size_t left = strlen(text);
    for (size_t step; left > 0 && (step = character_size(text, left)) > 0; left -= step)
        text += step;
    return left == 0;
}

void sl_buffer_utf8(sl_buffer *buffer, const char *text, size_t size)
{
    char *copy = (char *)sl_buffer_extend(buffer, size);
    if (!copy)
        return;
    memcpy(copy, text, size);
    for (size_t at = 0; at < size;) {
        size_t step = character_size(text + at, size - at);
        if (step == 0)
            copy[at] = '?';
        at += SL_MAX(step, 1);
    }
}

void sl_buffer_json_string(sl_buffer *buffer, const char *text, size_t size)
{
    sl_buffer_text(buffer, "\"");
    size_t plain = 0;
    for (size_t at = 0; at < size; at++) {
        uint8_t byte = (uint8_t)text[at];
        if (byte >= ' ' && byte != '"' && byte != '\\' && byte != '<' && byte != 0x7f)
            continue;
        sl_buffer_utf8(buffer, text + plain, at - plain);
        sl_buffer_printf(buffer, byte == '"' || byte == '\\' ? "\\%c" : "\\u%04x", byte);
        plain = at + 1;
    }
    sl_buffer_utf8(buffer, text + plain, size - plain);
    sl_buffer_text(buffer, "\"");
}

void sl_text_for_terminal(char *text)
{
    for (size_t left = strlen(text), step; left > 0; left -= step, text += step) {
        const uint8_t *bytes = (const uint8_t *)text;
        size_t size = character_size(text, left);
        step = SL_MAX(size, 1);
        /* U+0080 to U+009F are control characters too. */
        if (size == 0 || bytes[0] < ' ' || bytes[0] == 0x7f ||
            (bytes[0] == 0xc2 && bytes[1] < 0xa0))
            memset(text, '?', step);
    }
}

void sl_buffer_terminal_text(sl_buffer *buffer, const char *text)
{
    size_t from = buffer->size;
    sl_buffer_text(buffer, text);
    if (buffer->size > from)
        sl_text_for_terminal((char *)buffer->data + from);
}
