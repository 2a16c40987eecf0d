/* Messages on standard error. */
#include "base/text.h"
#include "cli/cli.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void sl_log(const char *format, ...)
{
    char line[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    /* File names and packet text must not steer the terminal or forge a line. */
    sl_text_for_terminal(line);
    const char *erase_progress_bar = isatty(STDERR_FILENO) ? "\r\033[K" : "";
    fprintf(stderr, "%sstarling: %s\n", erase_progress_bar, line);
}

static void say(void *context, const char *line)
{
    (void)context;
    sl_log("%s", line);
}

const sl_listener sl_log_listener = {.say = say};

int sl_exit_failure(const starling_error *err)
{
    sl_log("%s", err->message);
    if (err->status == STARLING_CANCELLED && sl_stop_requested())
        return sl_exit_interrupted();
    return err->status == STARLING_BAD_ARGUMENT ? SL_EXIT_USAGE : SL_EXIT_FAILED;
}

int sl_exit_unfinished(bool began)
{
    sl_log("stopped before the end of the input%s", began ? "; --resume finishes the job" : "");
    return sl_exit_interrupted();
}
