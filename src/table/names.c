#include "table/names.h"

#include "base/text.h"
#include "record/magnitude.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MICRO_SIGN '\xb5' /* its last byte in UTF-8, and its only one in plain Excel CSV */

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

void sl_squeeze(const char *text, size_t length, char word[SL_WORD_SIZE])
{
    size_t used = 0;
    for (size_t i = 0; i < length && used < SL_WORD_SIZE; i++) {
        int c = text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i];
        if (text[i] == MICRO_SIGN ||
            (text[i] == '\xce' && (text[i + 1] == '\xbc' || text[i + 1] == '\x9c'))) /* mu */
            c = 'u';
        if ((c >= 'a' && c <= 'z') || is_digit((char)c))
            word[used++] = (char)c;
    }
    word[used < SL_WORD_SIZE ? used : 0] = '\0';
}

void sl_name_simplify(const char *name, char word[SL_WORD_SIZE])
{
    static const char *const units[] = {"microjansky", "microjy", "millijy", "nanojy",
                                        "ujy",         "mjy",     "njy",     "jy"};
    if (name[0] && name[1] == ':')
        name += 2;
    sl_squeeze(name, strcspn(name, "(["), word);
    const char *flux = strstr(word, "flux");
    for (size_t i = 0; flux && i < SL_COUNT(units); i++) {
        char *unit = strstr(flux, units[i]);
        if (unit) {
            const char *rest = unit + strlen(units[i]);
            memmove(unit, rest, strlen(rest) + 1);
            break;
        }
    }
}

/* The factor that `text` has before `unit`, as "1e-6 ", "10-6", "10**-6 " or "10^{-6}". */
static double factor_before(const char *text, const char *unit)
{
    const char *start = unit;
    while (start > text && (is_digit(start[-1]) || strchr(" .*^{}+-eE", start[-1])))
        start--;
    while (start < unit && !is_digit(*start))
        start++;
    if (start == unit)
        return 1;
    const char *power = start + 2 + strspn(start + 2, "*^{");
    if (strncmp(start, "10", 2) == 0 && (power > start + 2 || *power == '-' || *power == '+'))
        return pow(10, (double)strtol(power, NULL, 10));
    char *end;
    double factor = sl_strtod(start, &end);
    return memchr(start, 'e', (size_t)(end - start)) || start == text ? factor : 1;
}

/* Microjansky in the unit that ends at `jansky`, which `*start` is moved to. 0 if it is unclear. */
static double prefix_size(const char *text, const char *jansky, const char **start)
{
    static const struct {
        const char *prefix;
        double microjansky;
    } prefixes[] = {{"micro", 1},  {"milli", 1e3}, {"nano", 1e-3}, {"\u00b5", 1},
                    {"\u03bc", 1}, {"\u039c", 1},  {"\xb5", 1},    {"mu", 1},
                    {"u", 1},      {"m", 1e3},     {"n", 1e-3}};
    for (size_t i = 0; i < SL_COUNT(prefixes); i++) {
        size_t size = strlen(prefixes[i].prefix);
        const char *end = jansky - (size > 3 && jansky > text && strchr(" _-", jansky[-1]));
        if ((size_t)(end - text) >= size &&
            strncasecmp(end - size, prefixes[i].prefix, size) == 0) {
            *start = end - size;
            return strncmp(*start, "MJy", 3) == 0 ? 0 : prefixes[i].microjansky;
        }
    }
    *start = jansky;
    /* A prefix that was garbled in saving must not leave plain jansky. */
    return jansky > text && (strchr("?kp$}", jansky[-1]) || (unsigned char)jansky[-1] > 0x7f) ? 0
                                                                                              : 1e6;
}

bool sl_name_zero_point(const char *name, double *zero_point)
{
    const char *jansky = strcasestr(name, "jy"), *start = NULL;
    if (!jansky)
        jansky = strcasestr(name, "jansky");
    double microjansky = 0;
    if (jansky) {
        if (!strpbrk(jansky, "/") && !strstr(jansky, "-1")) /* not per beam or steradian */
            microjansky = prefix_size(name, jansky, &start);
    } else if ((start = strcasestr(name, "nanomagg")) || (start = strcasestr(name, "nmgy"))) {
        microjansky = sl_flux_from_mag(22.5);
    } else if (strstr(name, "Hz") && (start = strstr(name, "erg"))) {
        microjansky = 1e29;
    }
    if (microjansky > 0)
        *zero_point = sl_mag_from_flux(microjansky * factor_before(name, start));
    return microjansky > 0 && isfinite(*zero_point);
}

int sl_word_position(const char *word, const char *words)
{
    size_t length = strlen(word);
    for (int position = 0; *words; position++) {
        size_t size = strcspn(words, " ");
        if (size == length && memcmp(word, words, size) == 0)
            return position;
        words += size + (words[size] == ' ');
    }
    return -1;
}

bool sl_word_contains(const char *word, const char *parts)
{
    for (size_t size; *parts; parts += size + (parts[size] == ' ')) {
        size = strcspn(parts, " ");
        if (memmem(word, strlen(word), parts, size))
            return true;
    }
    return false;
}

int sl_truth_from_text(const char *text)
{
    if (sl_word_position(text, "0 0.0 0,0 -1 -1.0 -1,0") >= 0)
        return 0;
    if (sl_word_position(text, "1 +1 1.0 1,0") >= 0)
        return 1;
    char word[SL_WORD_SIZE];
    sl_squeeze(text, strlen(text), word);
    if (sl_word_position(word, "t true y yes") >= 0)
        return 1;
    return sl_word_position(word, "f false n no") >= 0 ? 0 : -1;
}
