/* Parses a command's flags from its tables, and prints its help from the same. */
#include "base/suggest.h"
#include "base/text.h"
#include "cli/cli.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HELP_COLUMN = 30, HELP_WIDTH = 100 };

#define FOR_EACH_FLAG(lists)                                                                       \
    for (const sl_flag *const *list = (lists); *list; list++)                                      \
        for (const sl_flag *flag = *list; flag->name; flag++)

int sl_usage_error(const sl_command *command, const char *format, ...)
{
    char complaint[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(complaint, sizeof complaint, format, arguments);
    va_end(arguments);
    sl_log("%s", complaint);
    fprintf(stderr, "Usage: starling %s %s\n`starling %s --help` says more.\n", command->name,
            command->usage, command->name);
    return SL_EXIT_USAGE;
}

static void print_flag(const sl_flag *flag)
{
    int column = flag->letter ? printf("  -%c, ", flag->letter) : printf("      ");
    column +=
        printf("--%s%s%s", flag->name, flag->value ? " " : "", flag->value ? flag->value : "");
    if (column + 2 > HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }
    column += printf("%*s", HELP_COLUMN - 1 - column, "");
    for (const char *word = flag->help; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (column + 1 + length > HELP_WIDTH)
            column = printf("\n%*s", HELP_COLUMN - 1, "") - 1;
        column += printf(" %.*s", length, word);
        word += length;
    }
    putchar('\n');
}

static void print_help(const sl_command *command, const sl_flag *const *lists)
{
    printf("Usage: starling %s %s\n\n%s\n", command->name, command->usage, command->summary);
    if (command->details)
        printf("\n%s\n", command->details);
    puts("\nOptions:");
    FOR_EACH_FLAG (lists)
        print_flag(flag);
    print_flag(&(sl_flag){.name = "help", .letter = 'h', .help = "show this text"});
    puts("\nExample:");
    for (const char *line = command->example; *line; line += strspn(line, "\n")) {
        line += strspn(line, " ");
        int length = (int)strcspn(line, "\n");
        printf("  %.*s\n", length, line);
        line += length;
    }
}

/* The position of `word` in "a|b|c", or -1. */
static int position_among(const char *choices, const char *word)
{
    for (int position = 0; *choices; position++) {
        size_t length = strcspn(choices, "|");
        if (strlen(word) == length && !strncasecmp(choices, word, length))
            return position;
        choices += length + (choices[length] == '|');
    }
    return -1;
}

static starling_status store(const sl_flag *flag, const char *value, starling_error *err)
{
    switch (flag->kind) {
    case SL_FLAG_SWITCH:
        *(bool *)flag->target = true;
        break;
    case SL_FLAG_TEXT:
        *(const char **)flag->target = value;
        break;
    case SL_FLAG_INTEGER: {
        int64_t number;
        if (!sl_parse_integer(value, &number) || number < flag->min || number > flag->max)
            return sl_fail(err, STARLING_BAD_ARGUMENT,
                           "takes a whole number from %d to %d, not '%s'", flag->min, flag->max,
                           value);
        *(int *)flag->target = (int)number;
        break;
    }
    case SL_FLAG_NUMBER: {
        char *end;
        double number = strtod(value, &end);
        if (end == value || *end || !isfinite(number))
            return sl_fail(err, STARLING_BAD_ARGUMENT, "takes a number, not '%s'", value);
        *(double *)flag->target = number;
        break;
    }
    case SL_FLAG_CHOICE: {
        int position = position_among(flag->value, value);
        if (position < 0)
            return sl_fail(err, STARLING_BAD_ARGUMENT, "takes %s, not '%s'", flag->value, value);
        *(int *)flag->target = flag->min + position;
        break;
    }
    case SL_FLAG_REPEATED: {
        sl_repeated *repeated = flag->target;
        if (repeated->count == SL_MAX_REPEATS)
            return sl_fail(err, STARLING_BAD_ARGUMENT, "is given over %d times", SL_MAX_REPEATS);
        repeated->items[repeated->count++] = value;
        break;
    }
    }
    if (flag->given)
        *flag->given = true;
    return STARLING_OK;
}

/* The flag that a word such as "--threads=4" or "-o" names, and the value attached to it. Flags
 * cannot be abbreviated, as getopt_long would allow: a later release may add a similar one. */
static const sl_flag *find_flag(const sl_command *command, const sl_flag *const *lists,
                                const char *word, const char **attached)
{
    const char *typed = word + strspn(word, "-");
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(typed, "="), typed);
    bool is_long = typed == word + 2;
    sl_suggestion suggestion = {.typed = name};
    FOR_EACH_FLAG (lists) {
        if (is_long && !strcmp(flag->name, name)) {
            *attached = strchr(typed, '=') ? strchr(typed, '=') + 1 : NULL;
            return flag;
        }
        if (word[1] == flag->letter && !word[2])
            return flag;
        sl_suggestion_offer(&suggestion, flag->name);
    }
    if (suggestion.best)
        exit(sl_usage_error(command, "unknown option %s; did you mean --%s?", word,
                            suggestion.best));
    exit(sl_usage_error(command, "unknown option %s", word));
}

sl_operands sl_parse(const sl_command *command, int argc, char **argv, const sl_flag *const *lists)
{
    size_t operand_count = 0; /* operands move to the front of argv */
    bool flags_ended = false;
    for (int at = 1; at < argc; at++) {
        const char *word = argv[at];
        if (flags_ended || word[0] != '-' || !word[1]) {
            argv[++operand_count] = argv[at];
        } else if (!strcmp(word, "--")) {
            flags_ended = true;
        } else if (!strcmp(word, "--help") || !strcmp(word, "-h")) {
            print_help(command, lists);
            exit(SL_EXIT_DONE);
        } else {
            const char *value = NULL;
            const sl_flag *flag = find_flag(command, lists, word, &value);
            if (flag->kind == SL_FLAG_SWITCH && value)
                exit(sl_usage_error(command, "--%s takes no value", flag->name));
            if (flag->kind != SL_FLAG_SWITCH && !value) {
                if (at + 1 == argc || !strncmp(argv[at + 1], "--", 2))
                    exit(sl_usage_error(command, "%s needs a value: %s", word, flag->value));
                value = argv[++at];
            }
            starling_error err;
            if (store(flag, value, &err) != STARLING_OK)
                exit(sl_usage_error(command, "--%s %s", flag->name, err.message));
        }
    }
    return (sl_operands){(const char *const *)argv + 1, operand_count};
}
