#include "record/reasons.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *const sl_reason_names[SL_REASON_COUNT] = {
    [SL_REASON_MISSING_STAMP] = "missing_stamp",
    [SL_REASON_BAD_STAMP] = "bad_stamp",
    [SL_REASON_BLANK_STAMP] = "blank_stamp",
    [SL_REASON_MISSING_FEATURE] = "missing_feature",
    [SL_REASON_SCORE_FAILED] = "score_failed",
    [SL_REASON_NO_PHOTOMETRY] = "no_photometry",
    [SL_REASON_TOO_FEW_POINTS] = "too_few_points",
    [SL_REASON_FIT_FAILED] = "fit_failed",
    [SL_REASON_NOT_ASKED] = "not_asked",
    [SL_REASON_BAD_HISTORY] = "bad_history",
    [SL_REASON_TOO_FEW_DETECTIONS] = "too_few_detections",
    [SL_REASON_OUTSIDE_TRAINING] = "outside_training",
    [SL_REASON_OTHER_SURVEY] = "other_survey",
    [SL_REASON_UNREAD_POINTS] = "unread_points",
    [SL_REASON_NO_DETECTION] = "no_detection",
};

void sl_reasons_add(sl_reasons *reasons, sl_reason kind, const char *format, ...)
{
    char detail[320];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);

    size_t used = strlen(reasons->text);
    snprintf(reasons->text + used, sizeof reasons->text - used, "%s%s: %s", used ? "\n" : "",
             sl_reason_names[kind], detail);
    reasons->kinds |= 1u << kind;
}
