/* The report as one HTML file that needs no other. */
#pragma once

#include "report/digest.h"
#include "report/site.h"

/* Strings are borrowed. */
typedef struct {
    const char *path;
    const char *source; /* the name of the results */
    const char *device; /* may be empty, as may `note` */
    const char *note;   /* what the reader should know of this page's gaps */
    sl_site site;
    int top, threads;
    bool stream; /* it is rewritten as alerts come */
} sl_page;

/* Refuses a path that cannot be written, or that holds something other than a report. */
starling_status sl_page_check(const sl_page *page, starling_error *err);

/* Draws what is still undrawn, and appends the page. */
void sl_page_compose(sl_buffer *out, const sl_page *page, sl_digest *digest);

/* Puts what was composed in place, whole or not at all. */
starling_status sl_page_save(const sl_page *page, const sl_buffer *html, starling_error *err);
