#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void sl_error_set(starling_error *err, starling_status status, const char *format, ...)
{
    if (!err)
        return;
    char message[sizeof err->message]; /* the arguments may point into err->message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    err->status = status;
    memcpy(err->message, message, strlen(message) + 1);
}

void sl_error_prefix(starling_error *err, const char *format, ...)
{
    if (!err || !err->message[0])
        return;
    char context[sizeof err->message / 2]; /* a long path must leave room for the cause */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    sl_error_set(err, err->status, "%s: %s", context, err->message);
}

void sl_tell(const sl_listener *listener, const char *format, ...)
{
    if (!listener || !listener->say)
        return;
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    listener->say(listener->context, line);
}
