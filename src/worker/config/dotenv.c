#include "worker/config/dotenv.h"

#include <ctype.h>
#include <string.h>

enum { MAX_NAME = 255, MAX_SUBSTITUTIONS = 4096 };

typedef struct {
    const char *at, *end;
    int line, substitutions;
    sl_environment *environment;
    sl_buffer value;
} parser;

const char *sl_environment_get(const sl_environment *environment, const char *name)
{
    size_t length = strlen(name);
    for (const char *const *entry = environment->process; entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;

    const char *entry = sl_buffer_string(&environment->file);
    for (int i = 0; i < environment->file_count; i++) {
        const char *value = entry + strlen(entry) + 1;
        if (strcmp(entry, name) == 0)
            return value;
        entry = value + strlen(value) + 1;
    }
    return NULL;
}

void sl_environment_free(sl_environment *environment)
{
    sl_buffer_free(&environment->file);
    environment->file_count = 0;
}

/* NUL at the end. */
static char peek(const parser *p) { return p->at < p->end ? *p->at : (char)0; }

static bool take(parser *p, const char *text)
{
    size_t length = strlen(text);
    if ((size_t)(p->end - p->at) < length || memcmp(p->at, text, length) != 0)
        return false;
    p->at += length;
    return true;
}

static bool take_line_end(parser *p)
{
    bool ended = take(p, "\r\n") || take(p, "\n") || take(p, "\r");
    p->line += ended;
    return ended;
}

static bool at_line_end(const parser *p)
{
    return peek(p) == '\0' || peek(p) == '\n' || peek(p) == '\r';
}

static bool skip_blanks(parser *p)
{
    const char *start = p->at;
    while (peek(p) == ' ' || peek(p) == '\t')
        p->at++;
    return p->at != start;
}

/* Skips a comment too. True if nothing else is left on the line. */
static bool rest_is_blank(parser *p)
{
    skip_blanks(p);
    if (peek(p) == '#')
        while (!at_line_end(p))
            p->at++;
    return at_line_end(p);
}

static bool read_name(parser *p, char name[MAX_NAME + 1], bool with_dots)
{
    size_t length = 0;
    while (length < MAX_NAME &&
           (isalnum((unsigned char)peek(p)) || peek(p) == '_' || (with_dots && peek(p) == '.')))
        name[length++] = *p->at++;
    name[length] = '\0';
    return length > 0;
}

/* After a dollar sign. */
static starling_status substitute(parser *p, starling_error *err)
{
    if (++p->substitutions > MAX_SUBSTITUTIONS)
        return sl_fail(err, STARLING_BAD_INPUT, "more than %d substitutions", MAX_SUBSTITUTIONS);
    char name[MAX_NAME + 1];
    bool braced = take(p, "{");
    bool named = read_name(p, name, braced);
    if (braced && !take(p, "}"))
        return sl_fail(err, STARLING_BAD_INPUT,
                       "only ${NAME} is substituted; put a literal $ within single quotes");
    const char *value = named ? sl_environment_get(p->environment, name) : "$";
    sl_buffer_text(&p->value, value ? value : "");
    return STARLING_OK;
}

/* One character, escape or substitution, within `quote` (NUL if none). */
static starling_status read_piece(parser *p, char quote, starling_error *err)
{
    if (take_line_end(p) || (quote != '\'' && take(p, "\\n"))) {
        sl_buffer_text(&p->value, "\n");
    } else if (quote != '\'' && take(p, "$")) {
        SL_TRY(substitute(p, err));
    } else {
        if (quote != '\'' && peek(p) == '\\' && p->at + 1 < p->end && strchr("\\'\"$ ", p->at[1]))
            p->at++;
        sl_buffer_append(&p->value, p->at++, 1);
    }
    if (p->value.size > SL_MAX_DOTENV_VALUE)
        return sl_fail(err, STARLING_BAD_INPUT, "a value is longer than %d bytes",
                       SL_MAX_DOTENV_VALUE);
    return STARLING_OK;
}

static starling_status read_quoted(parser *p, starling_error *err)
{
    char quote = *p->at++;
    while (peek(p) != quote) {
        if (p->at == p->end)
            return sl_fail(err, STARLING_BAD_INPUT, "a quote is not closed");
        SL_TRY(read_piece(p, quote, err));
    }
    p->at++;
    return STARLING_OK;
}

static starling_status read_value(parser *p, starling_error *err)
{
    sl_buffer_clear(&p->value);
    if (rest_is_blank(p))
        return STARLING_OK;
    while (!at_line_end(p)) {
        const char *blanks = p->at;
        if (skip_blanks(p)) {
            if (!rest_is_blank(p))
                sl_buffer_append(&p->value, blanks, (size_t)(p->at - blanks));
        } else if (peek(p) == '"' || peek(p) == '\'') {
            SL_TRY(read_quoted(p, err));
        } else {
            SL_TRY(read_piece(p, '\0', err));
        }
    }
    return STARLING_OK;
}

static starling_status read_setting(parser *p, starling_error *err)
{
    if (take(p, "export ") || take(p, "export\t"))
        skip_blanks(p);
    char name[MAX_NAME + 1];
    bool named = read_name(p, name, true);
    skip_blanks(p);
    if (!named || !take(p, "="))
        return sl_fail(err, STARLING_BAD_INPUT, "expected NAME=value");
    SL_TRY(read_value(p, err));

    sl_environment *environment = p->environment;
    if (environment->file_count == SL_MAX_DOTENV_VARIABLES ||
        environment->file.size > SL_MAX_DOTENV_TOTAL)
        return sl_fail(err, STARLING_BAD_INPUT, "more than %d variables or %d bytes of them",
                       SL_MAX_DOTENV_VARIABLES, SL_MAX_DOTENV_TOTAL);
    sl_buffer_append(&environment->file, name, strlen(name) + 1);
    sl_buffer_append(&environment->file, sl_buffer_string(&p->value), p->value.size + 1);
    if (environment->file.failed || p->value.failed)
        return sl_out_of_memory(err);
    environment->file_count++;
    return STARLING_OK;
}

starling_status sl_environment_parse(sl_environment *environment, sl_bytes dotenv,
                                     starling_error *err)
{
    if (dotenv.size == 0)
        return STARLING_OK;
    if (memchr(dotenv.data, 0, dotenv.size))
        return sl_fail(err, STARLING_BAD_INPUT, "holds NUL bytes; save it as UTF-8 text");

    const char *text = (const char *)dotenv.data;
    parser p = {.at = text, .end = text + dotenv.size, .line = 1, .environment = environment};
    take(&p, "\xEF\xBB\xBF");
    starling_status status = STARLING_OK;
    while (status == STARLING_OK && p.at < p.end) {
        int line = p.line;
        if (!rest_is_blank(&p))
            status = read_setting(&p, err);
        if (status != STARLING_OK)
            sl_error_prefix(err, "line %d", line);
        take_line_end(&p);
    }
    sl_buffer_free(&p.value);
    return status;
}
