/* The report as one HTML file that needs no other. */
#pragma once

#include "report/digest.h"

typedef struct {
    const char *name; /* of the result file */
    const sl_results_info *results;
    const sl_digest *digest;
    const char *note; /* what the reader should know of missing pictures; may be empty */
} sl_page;

/* Whether starling wrote this file as a report. */
bool sl_is_page(const char *path);

void sl_page_write(sl_buffer *out, const sl_page *page);
