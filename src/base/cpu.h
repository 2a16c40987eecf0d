/* What this machine's processor offers. */
#pragma once

#include <stdbool.h>

/* Marks a function that may be called only where sl_cpu_has_avx2() is true. */
#define SL_AVX2 __attribute__((target("avx2,fma")))

bool sl_cpu_has_avx2(void); /* and FMA */
int sl_cpu_count(void);     /* cores that this process may run on, within its quota */
