/* The many spellings of a column's name, a band and a truth value. */
#pragma once

#include "base/base.h"
#include "starling.h"

enum { SL_WORD_SIZE = 48 };

/* A column's name in lower-case letters and digits, without a prefix such as "i:" or a unit in
 * brackets. Empty if it is too long to be one that we know. */
void sl_name_simplify(const char *name, char word[SL_WORD_SIZE]);

/* If a name such as "flux (mJy)" or "flux_uJy" states a unit, gives that unit's AB zero point. */
bool sl_name_zero_point(const char *name, double *zero_point);

/* The position of `word` among the space-separated `words`, or -1. */
int sl_word_position(const char *word, const char *words);

/* True for g and r, as in "g", "R", "zg", "ZTF_r", "sdssg", "r'" and ZTF's numbers 1 and 2. */
bool sl_band_from_text(const char *text, starling_band *band);

/* 1 or 0 for "t", "False", "yes", "-1" and the like; -1 for any other text. */
int sl_truth_from_text(const char *text);
