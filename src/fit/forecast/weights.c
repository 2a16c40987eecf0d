#include "fit/forecast/network.h"

#include "fit/forecast/version.h"

/* The assembler finds the file on the include path. New weights come with a new version.h, which
 * is what makes the build compile this again. */
__asm__(".pushsection .rodata\n"
        ".balign 64\n"
        ".globl sl_forecast_trained\n"
        ".hidden sl_forecast_trained\n"
        "sl_forecast_trained: .incbin \"fit/forecast/weights.bin\"\n"
        ".popsection");
