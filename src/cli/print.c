#include "cli/print.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

starling_status sl_print_and_free(sl_buffer *text, starling_error *err)
{
    starling_status status = STARLING_OK;
    if (text->failed)
        status = sl_out_of_memory(err);
    else if (fputs(sl_buffer_string(text), stdout) == EOF || fflush(stdout) == EOF)
        status = sl_fail(err, STARLING_IO_ERROR, "standard output: %s", strerror(errno));
    sl_buffer_free(text);
    return status;
}
