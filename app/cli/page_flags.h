/* The flags that shape a report, for `report` and for `enrich --report`. */
#pragma once

#include "cli/cli.h"
#include "report/page.h"

/* Not to be moved once initialised. */
typedef struct {
    sl_page page;
    const char *site;
    bool given;
    sl_flag list[3];
} sl_page_flags;

void sl_page_flags_init(sl_page_flags *flags);

/* Completes `page` from the parsed flags, and checks that its `path` can be written. */
starling_status sl_page_flags_check(sl_page_flags *flags, starling_error *err);
