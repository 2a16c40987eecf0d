/* Tries each server that a configuration names, and says what to mend. Changes no data. */
#pragma once

#include "boom/config/config.h"

typedef enum { SL_FINDING_OK, SL_FINDING_WARNING, SL_FINDING_FAILED } sl_verdict;

/* `advice` is NULL when all is well. */
typedef void sl_finding(void *context, sl_verdict verdict, const char *part, const char *found,
                        const char *advice);

void sl_check_servers(const sl_config *config, sl_finding *report, void *context);
