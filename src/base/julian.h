/* Julian Dates and Unix time. */
#pragma once

#define SL_UNIX_EPOCH_JD 2440587.5

enum { SL_SECONDS_PER_DAY = 86400 };
