#include "cli/page_flags.h"

#include "base/cpu.h"

enum { DEFAULT_TOP = 500, MAX_TOP = 20000 };

void sl_page_flags_init(sl_page_flags *flags)
{
    *flags = (sl_page_flags){
        .page = {.device = "", .note = "", .top = DEFAULT_TOP, .threads = sl_cpu_count()},
        .list = {
            {"top", SL_FLAG_INTEGER, &flags->page.top, "N",
             "how many objects the page lists (default: 500)", .min = 1, .max = MAX_TOP,
             .given = &flags->given},
            {"site", SL_FLAG_TEXT, (void *)&flags->site, "NAME|LAT,LON",
             "show on the page how long each object is up tonight, and the Moon's distance, at "
             "an observatory such as palomar, or at degrees north and east",
             .given = &flags->given},
        }};
}

starling_status sl_page_flags_check(sl_page_flags *flags, starling_error *err)
{
    if (flags->site)
        SL_TRY(sl_site_parse(flags->site, &flags->page.site, err));
    return sl_page_check(&flags->page, err);
}
