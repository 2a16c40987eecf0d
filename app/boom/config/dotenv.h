/* Environment variables: the process's own, and under them those of a .env file. */
#pragma once

#include "base/buffer.h"

enum {
    SL_MAX_DOTENV_VARIABLES = 4096,
    SL_MAX_DOTENV_VALUE = 1 << 16,
    SL_MAX_DOTENV_TOTAL = 1 << 22
};

/* All zeros has no variables. */
typedef struct {
    const char *const *process; /* borrowed "NAME=value" strings that end in NULL; may be NULL */
    sl_buffer file;             /* a name and a value in turn, each with its NUL */
    int file_count;
} sl_environment;

/* Reads the file by Docker Compose's rules, since Compose reads it for a deployment: comments,
 * `export`, quotes, substitution with defaults, and the last setting of a name wins. An error gives
 * a line number and never a value. */
starling_status sl_environment_parse(sl_environment *environment, sl_bytes dotenv,
                                     starling_error *err);

const char *sl_environment_get(const sl_environment *environment, const char *name); /* or NULL */
void sl_environment_free(sl_environment *environment);
