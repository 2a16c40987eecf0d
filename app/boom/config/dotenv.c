#include "boom/config/dotenv.h"

#include <ctype.h>
#include <string.h>

enum { MAX_NAME = 255, MAX_SUBSTITUTIONS = 4096, MAX_NESTING = 64 };

typedef struct {
    const char *at, *end;
    int line, substitutions;
    char quote; /* around the value being read; NUL if none */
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
    const char *last = NULL;
    for (int i = 0; i < environment->file_count; i++) {
        const char *value = entry + strlen(entry) + 1;
        if (strcmp(entry, name) == 0)
            last = value;
        entry = value + strlen(value) + 1;
    }
    return last;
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

static bool is_blank(char character) { return character == ' ' || character == '\t'; }

static void skip_blanks(parser *p)
{
    while (is_blank(peek(p)))
        p->at++;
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

/* `marks` are what it may hold besides letters and digits. */
static bool read_name(parser *p, char name[MAX_NAME + 1], const char *marks)
{
    size_t length = 0;
    while (length < MAX_NAME && peek(p) &&
           (isalnum((unsigned char)peek(p)) || strchr(marks, peek(p))))
        name[length++] = *p->at++;
    name[length] = '\0';
    return length > 0;
}

static starling_status expand(parser *p, int depth, bool used, starling_error *err);

/* After "${": NAME}, or NAME, an optional colon, one of - + ?, and a word up to the brace. With
 * the colon, an empty variable counts as unset. */
/* NOLINTNEXTLINE(misc-no-recursion): to MAX_NESTING */
static starling_status substitute_braced(parser *p, int depth, bool used, starling_error *err)
{
    char name[MAX_NAME + 1];
    bool named = read_name(p, name, "_.");
    const char *value = sl_environment_get(p->environment, name);
    bool colon = take(p, ":");
    bool set = value && (*value || !colon);
    bool alternative = take(p, "+"), required = !alternative && take(p, "?");
    bool has_word = alternative || required || take(p, "-");
    if (named && required && !set && used)
        return sl_fail(err, STARLING_BAD_INPUT, "%s is required, and is not set", name);

    size_t before = p->value.size;
    bool word_used = has_word && set == alternative;
    if (has_word)
        SL_TRY(expand(p, depth + 1, used && word_used, err));
    if (!named || (colon && !has_word) || !take(p, "}"))
        return sl_fail(err, STARLING_BAD_INPUT,
                       "expected ${NAME} or ${NAME:-default}; write a literal $ as $$");
    if (!word_used) {
        p->value.size = before;
        sl_buffer_text(&p->value, set ? value : "");
    }
    return STARLING_OK;
}

/* After a dollar sign. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static starling_status substitute(parser *p, int depth, bool used, starling_error *err)
{
    if (++p->substitutions > MAX_SUBSTITUTIONS || depth == MAX_NESTING)
        return sl_fail(err, STARLING_BAD_INPUT, "more than %d substitutions, or %d levels of them",
                       MAX_SUBSTITUTIONS, MAX_NESTING);
    if (take(p, "{"))
        return substitute_braced(p, depth, used, err);
    char name[MAX_NAME + 1];
    bool named = !take(p, "$") && !isdigit((unsigned char)peek(p)) && read_name(p, name, "_");
    const char *value = named ? sl_environment_get(p->environment, name) : "$";
    sl_buffer_text(&p->value, value ? value : "");
    return STARLING_OK;
}

/* One character, which may be a line's end or an escape. */
static char take_character(parser *p)
{
    static const char written[] = "nrt\\\"$", meant[] = "\n\r\t\\\"$";
    if (take_line_end(p))
        return '\n';
    if (p->quote == '\'' && take(p, "\\'"))
        return '\'';
    char character = *p->at++;
    const char *escape =
        p->quote == '"' && character == '\\' && peek(p) ? strchr(written, peek(p)) : NULL;
    if (!escape)
        return character;
    p->at++;
    return meant[escape - written];
}

/* Appends the text up to `p->end`, or up to a closing brace within a substitution. A word that is
 * not `used` is only stepped over. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static starling_status expand(parser *p, int depth, bool used, starling_error *err)
{
    while (p->at < p->end && (depth == 0 || peek(p) != '}')) {
        if (p->quote != '\'' && take(p, "$"))
            SL_TRY(substitute(p, depth, used, err));
        else
            sl_buffer_append(&p->value, &(char){take_character(p)}, 1);
        if (p->value.size > SL_MAX_DOTENV_VALUE)
            return sl_fail(err, STARLING_BAD_INPUT, "a value is longer than %d bytes",
                           SL_MAX_DOTENV_VALUE);
    }
    return STARLING_OK;
}

/* NULL if there is none. */
static const char *find_closing_quote(const parser *p)
{
    for (const char *at = p->at; at < p->end; at++) {
        if (*at == p->quote)
            return at;
        at += *at == '\\' && at + 1 < p->end && (p->quote == '"' || at[1] == '\'');
    }
    return NULL;
}

/* Before any blanks and comment. */
static const char *find_unquoted_end(parser ahead)
{
    const char *end = ahead.at;
    for (; !at_line_end(&ahead) && !(peek(&ahead) == '#' && is_blank(ahead.at[-1])); ahead.at++)
        if (!is_blank(peek(&ahead)))
            end = ahead.at + 1;
    return end;
}

static starling_status read_value(parser *p, starling_error *err)
{
    sl_buffer_clear(&p->value);
    skip_blanks(p);
    p->quote = '\0';
    if (peek(p) == '"' || peek(p) == '\'')
        p->quote = *p->at++;
    const char *value_end = p->quote ? find_closing_quote(p) : find_unquoted_end(*p);
    if (!value_end)
        return sl_fail(err, STARLING_BAD_INPUT, "a quote is not closed");

    const char *file_end = p->end;
    p->end = value_end;
    SL_TRY(expand(p, 0, true, err));
    p->end = file_end;
    p->at += p->quote != '\0';
    return rest_is_blank(p) ? STARLING_OK
                            : sl_fail(err, STARLING_BAD_INPUT, "text follows the closing quote");
}

static starling_status read_setting(parser *p, starling_error *err)
{
    if (take(p, "export ") || take(p, "export\t"))
        skip_blanks(p);
    char name[MAX_NAME + 1];
    bool named = read_name(p, name, "_.-");
    if (named && rest_is_blank(p))
        return STARLING_OK; /* a name alone leaves the variable to the environment */
    if (!named || !(take(p, "=") || take(p, ":")))
        return sl_fail(err, STARLING_BAD_INPUT, "expected NAME=value");
    SL_TRY(read_value(p, err));

    sl_environment *environment = p->environment;
    if (environment->file_count == SL_MAX_DOTENV_VARIABLES ||
        environment->file.size > SL_MAX_DOTENV_TOTAL)
        return sl_fail(err, STARLING_BAD_INPUT, "more than %d variables or %d bytes of them",
                       SL_MAX_DOTENV_VARIABLES, SL_MAX_DOTENV_TOTAL);
    sl_buffer_append(&environment->file, name, strlen(name) + 1);
    sl_buffer_append(&environment->file, sl_buffer_string(&p->value), p->value.size);
    sl_buffer_append(&environment->file, "", 1);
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
