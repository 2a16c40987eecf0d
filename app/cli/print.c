#include "cli/print.h"

#include "base/path.h"

#include <stdio.h>

starling_status sl_print_and_free(sl_buffer *text, starling_error *err)
{
    starling_status status = STARLING_OK;
    if (text->failed)
        status = sl_out_of_memory(err);
    else if (fputs(sl_buffer_string(text), stdout) == EOF || fflush(stdout) == EOF)
        status = sl_file_fault(err, "standard output");
    sl_buffer_free(text);
    return status;
}
