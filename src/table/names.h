/* The many spellings of a column's name, a unit and a truth value. */
#pragma once

#include "base/base.h"

enum { SL_WORD_SIZE = 48 };

/* The letters and digits of `length` bytes, in lower case, with "u" for a micro sign. Empty if they
 * are too many to be a word that we know. */
void sl_squeeze(const char *text, size_t length, char word[SL_WORD_SIZE]);

/* A column's name as such a word, without a prefix such as "i:" or the unit of a flux, and without
 * what stands in brackets. */
void sl_name_simplify(const char *name, char word[SL_WORD_SIZE]);

/* If a unit such as "1e-6 Jy", or a name such as "flux (mJy)" or "flux_uJy", states a unit of flux
 * density, gives that unit's AB zero point. */
bool sl_name_zero_point(const char *name, double *zero_point);

/* The position of `word` among the space-separated `words`, or -1. */
int sl_word_position(const char *word, const char *words);

/* Whether one of the space-separated `parts` occurs in `word`. */
bool sl_word_contains(const char *word, const char *parts);

/* 1 or 0 for "t", "False", "yes", "-1" and the like; -1 for any other text. */
int sl_truth_from_text(const char *text);
