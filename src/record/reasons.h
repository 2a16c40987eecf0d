/* Why a result lacks a value. */
#pragma once

#include "base/base.h"

typedef enum {
    SL_REASON_MISSING_STAMP,
    SL_REASON_BAD_STAMP,
    SL_REASON_BLANK_STAMP,
    SL_REASON_MISSING_FEATURE,
    SL_REASON_SCORE_FAILED,
    SL_REASON_NO_PHOTOMETRY,
    SL_REASON_TOO_FEW_POINTS,
    SL_REASON_FIT_FAILED,
    SL_REASON_NOT_ASKED,
    SL_REASON_BAD_HISTORY,
    SL_REASON_TOO_FEW_DETECTIONS,
    SL_REASON_OUTSIDE_TRAINING,
    SL_REASON_OTHER_SURVEY,
    SL_REASON_UNREAD_POINTS,
    SL_REASON_NO_DETECTION,
    SL_REASON_COUNT
} sl_reason;

/* "missing_stamp" and so on: the word that starts each line, and the key that summaries count. */
extern const char *const sl_reason_names[SL_REASON_COUNT];

typedef struct {
    uint32_t kinds;  /* a bit per sl_reason */
    char text[1020]; /* "name: detail" lines, joined by newlines; the last may be cut short */
} sl_reasons;

void sl_reasons_add(sl_reasons *reasons, sl_reason kind, const char *format, ...) SL_PRINTF(3, 4);
