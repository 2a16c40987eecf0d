#include "table/names.h"

#include "record/magnitude.h"

#include <string.h>

#define MICRO_SIGN                                                                                 \
    '\xb5' /* its last byte in UTF-8, and its only one in a spreadsheet's plain CSV */

/* Keeps the letters and digits of `length` bytes, in lower case, with "u" for a micro sign. */
static void squeeze(const char *text, size_t length, char word[SL_WORD_SIZE])
{
    size_t used = 0;
    for (size_t i = 0; i < length && used < SL_WORD_SIZE; i++) {
        int c = text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i];
        if (text[i] == MICRO_SIGN || strncmp(text + i, "\u03bc", 2) == 0 ||
            strncmp(text + i, "\u039c", 2) == 0)
            c = 'u';
        if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'))
            word[used++] = (char)c;
    }
    word[used < SL_WORD_SIZE ? used : 0] = '\0';
}

/* Takes a unit off the end of a word. */
static bool strip_unit(char *word, double *zero_point)
{
    static const struct {
        const char *name;
        double microjansky;
    } units[] = {{"microjy", 1},   {"ujy", 1},    {"millijy", 1e3}, {"mjy", 1e3},
                 {"nanojy", 1e-3}, {"njy", 1e-3}, {"jy", 1e6}};
    size_t length = strlen(word);
    for (size_t i = 0; i < SL_COUNT(units); i++) {
        size_t size = strlen(units[i].name);
        if (length >= size && strcmp(word + length - size, units[i].name) == 0) {
            word[length - size] = '\0';
            *zero_point = sl_mag_from_flux(units[i].microjansky);
            return true;
        }
    }
    return false;
}

void sl_name_simplify(const char *name, char word[SL_WORD_SIZE])
{
    if (name[0] && name[1] == ':')
        name += 2;
    squeeze(name, strcspn(name, "(["), word);
    double zero_point;
    if (strncmp(word, "flux", 4) == 0)
        strip_unit(word, &zero_point);
}

bool sl_name_zero_point(const char *name, double *zero_point)
{
    /* A prefix that was garbled in saving must not leave plain jansky. */
    const char *unit = strcasestr(name, "jy");
    bool garbled = unit && unit > name && (unit[-1] == '?' || (unsigned char)unit[-1] > 0x7f);
    char word[SL_WORD_SIZE];
    squeeze(name, strlen(name), word);
    return (!garbled || strstr(word, "ujy")) && strip_unit(word, zero_point);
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

bool sl_band_from_text(const char *text, starling_band *band)
{
    int number = sl_word_position(text, "1 2 1.0 2.0 1,0 2,0");
    if (number >= 0) {
        *band = number % 2 ? STARLING_BAND_R : STARLING_BAND_G;
        return true;
    }
    static const char surveys[] = "z ztf p48 p48ztf sdss sloan lsst ps ps1 des decam";
    char word[SL_WORD_SIZE];
    squeeze(text, strlen(text), word);
    size_t length = strlen(word);
    if (length == 0)
        return false;
    char letter = word[0];
    if (length > 1 && sl_word_position(word + 1, surveys) < 0 &&
        sl_word_position(word + 1, "p band") < 0) {
        letter = word[length - 1];
        word[length - 1] = '\0';
        if (sl_word_position(word, surveys) < 0)
            return false;
    }
    *band = letter == 'g' ? STARLING_BAND_G : STARLING_BAND_R;
    return letter == 'g' || letter == 'r';
}

int sl_truth_from_text(const char *text)
{
    if (sl_word_position(text, "0 0.0 0,0 -1 -1.0 -1,0") >= 0)
        return 0;
    if (sl_word_position(text, "1 +1 1.0 1,0") >= 0)
        return 1;
    char word[SL_WORD_SIZE];
    squeeze(text, strlen(text), word);
    if (sl_word_position(word, "t true y yes") >= 0)
        return 1;
    return sl_word_position(word, "f false n no") >= 0 ? 0 : -1;
}
