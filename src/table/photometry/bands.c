#include "table/photometry/bands.h"

#include "record/photometry.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const char surveys[] = "ztf p48 p48ztf sdss sloan lsst rubin ps ps1 ps2 panstarrs des decam "
                              "hsc sedm p60 lco atlas asassn skymapper megacam";

/* Their bands share letters with ours, and are others, or are given in Vega magnitudes. */
static const char other_systems[] = "uvot swift xmm om bessel bessell johnson cousins landolt gaia "
                                    "standard vega stromgren";

int sl_band_of_letter(char letter)
{
    starling_band band;
    const char name[] = {letter, '\0'};
    if (letter == 'c' || letter == 'o')
        return letter == 'c' ? STARLING_BAND_C : STARLING_BAND_O;
    return letter && strchr("ugrizy", letter) && sl_band_from_name(name, &band) ? (int)band
                                                                                : SL_NO_BAND;
}

bool sl_is_survey(const char *word) { return sl_word_position(word, surveys) >= 0; }

/* The band's letter in one part of a name, in its own case; or 0. */
static char letter_in(const char *part, size_t size, bool *surveyed)
{
    char word[SL_WORD_SIZE];
    sl_squeeze(part, size, word);
    if (sl_word_position(word, "cyan orange") >= 0 || sl_is_survey(word)) {
        *surveyed = true;
        return sl_is_survey(word) ? '\0' : *word;
    }
    if (!*word || !isalpha((unsigned char)*part))
        return '\0';
    if (!word[1] || sl_word_position(word + 1, "band prime") >= 0 || strcmp(word, "zs") == 0 ||
        (strcmp(word + 1, "p") == 0 && islower((unsigned char)*part))) /* Gaia has an RP */
        return *part;
    char first = *word, last = word[strlen(word) - 1];
    bool after = sl_is_survey(word + 1);
    word[strlen(word) - 1] = '\0';
    if (!after && !sl_is_survey(word) && !(strcmp(word, "z") == 0 && strchr("gri", last)))
        return '\0';
    *surveyed = true;
    return after ? first : last;
}

/* A name is a band's if exactly one of its parts names one, whatever instrument the others are. */
static void read_name(sl_band_name *entry)
{
    int number = sl_word_position(entry->name, "1 2 3 1.0 2.0 3.0 1,0 2,0 3,0");
    if (number >= 0) {
        entry->band = sl_band_of_letter("gri"[number % 3]);
        return;
    }
    char letter = 0, word[SL_WORD_SIZE];
    size_t letters = 0, parts = 0;
    bool surveyed = strchr(entry->name, '\'') != NULL;
    for (const char *part = entry->name, *end; *part; part = end + (*end != '\0')) {
        for (end = part; isalnum((unsigned char)*end);)
            end++;
        sl_squeeze(part, (size_t)(end - part), word);
        if (sl_word_position(word, other_systems) >= 0)
            return;
        char found = letter_in(part, (size_t)(end - part), &surveyed);
        /* SNANA adds a one-letter alias, as in "CSP-g/n". */
        if (found && !(letters && part[-1] == '/' && end == part + 1 && parts > 1)) {
            letter = found;
            letters++;
        }
        parts += *word && strcmp(word, "band") != 0;
    }
    bool capital = isupper((unsigned char)letter), atlas = strchr("coCO", letter) != NULL;
    if (letters != 1 || (!surveyed && (capital || atlas) && (parts > 1 || (capital && atlas))))
        return;
    entry->band = sl_band_of_letter((char)tolower((unsigned char)letter));
    entry->doubtful = capital && !surveyed && entry->band != SL_NO_BAND;
}

static bool apply_alias(const sl_band_aliases *aliases, sl_band_name *entry)
{
    for (size_t i = aliases ? aliases->count : 0; i-- > 0;) {
        const char *name = aliases->items[i].name;
        size_t size = strlen(name);
        if (strncmp(entry->name, name, size) == 0 &&
            (!entry->name[size] || strcmp(entry->name + size, ".0") == 0)) {
            entry->band = aliases->items[i].band;
            return true;
        }
    }
    return false;
}

sl_band_name *sl_band_map_get(sl_band_map *map, const char *name)
{
    for (size_t i = 0; i < SL_MIN(map->count, SL_MAX_BAND_NAMES); i++)
        if (*name == *map->names[i].name &&
            strncmp(name, map->names[i].name, SL_WORD_SIZE - 1) == 0)
            return &map->names[i];
    if (map->count > SL_MAX_BAND_NAMES)
        return &map->names[SL_MAX_BAND_NAMES];
    sl_band_name *entry = &map->names[map->count++];
    *entry = (sl_band_name){"...", SL_NO_BAND, .mistaken_for = SL_NO_BAND};
    if (map->count > SL_MAX_BAND_NAMES)
        return entry;
    snprintf(entry->name, sizeof entry->name, "%s", name);
    if (!apply_alias(map->aliases[0], entry) && !apply_alias(map->aliases[1], entry))
        read_name(entry);
    return entry;
}

/* ANTARES calls ZTF's r "R", DES has a Y, and some tables are all in capitals. But R beside r, or
 * beside B or V, is another filter, and G beside any small letter is Gaia's. */
void sl_band_map_settle(sl_band_map *map)
{
    unsigned certain = 0;
    bool johnson = false, lettered = false;
    for (const sl_band_name *entry = map->names; entry < map->names + map->count; entry++) {
        if (entry->band != SL_NO_BAND && !entry->doubtful)
            certain |= 1u << entry->band;
        johnson |= sl_word_position(entry->name, "B V BP RP") >= 0;
        lettered |= strcmp(entry->name, "X") == 0; /* a survey ran out of letters */
    }
    for (sl_band_name *entry = map->names; entry < map->names + map->count; entry++) {
        if (!entry->doubtful || entry->band < 0)
            continue;
        bool apart = certain >> entry->band & 1;
        if (entry->band == STARLING_BAND_Y || entry->band == STARLING_BAND_Z)
            apart |= lettered;
        else
            apart |= johnson || (entry->band != STARLING_BAND_R && certain);
        if (apart) {
            entry->mistaken_for = entry->band;
            entry->band = SL_NO_BAND;
        }
    }
}
