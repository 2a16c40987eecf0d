/* Which band each name in a table stands for. */
#pragma once

#include "table/photometry/choice.h"

enum { SL_MAX_BAND_NAMES = 128 };

/* A starling_band for one of "ugrizyco", or SL_NO_BAND. */
int sl_band_of_letter(char letter);

/* Whether a word such as "ztf" names an instrument with AB magnitudes in those bands. */
bool sl_is_survey(const char *word);

typedef struct {
    char name[SL_WORD_SIZE];
    int band;         /* or SL_NO_BAND */
    bool doubtful;    /* a bare capital, such as R, which is often Johnson's or Gaia's band */
    int mistaken_for; /* the band that it was kept apart from, or SL_NO_BAND */
    size_t rows;      /* for the caller to count */
} sl_band_name;

/* The names in one table. Start from all zeros but for the aliases, of which the first hold. */
typedef struct {
    const sl_band_aliases *aliases[2];
    sl_band_name names[SL_MAX_BAND_NAMES + 1]; /* the last stands for all those that do not fit */
    size_t count;
} sl_band_map;

/* Finds a name, or adds it. It may be "g", "zg", "ZTF_r", "sdssg", "r'", "g-Sloan", "cyan" or one
 * of ZTF's numbers. */
sl_band_name *sl_band_map_get(sl_band_map *map, const char *name);

/* Once every name is added, decides which capitals are bands of their own. */
void sl_band_map_settle(sl_band_map *map);
