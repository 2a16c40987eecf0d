#include "base/suggest.h"
#include "cli/cli.h"
#include "files/certificates.h"

#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

/* In the order that --help lists them. */
/* clang-format off */
#define COMMANDS(X)                                                                                \
    X(enrich) X(fit) X(select) X(report) X(explain) X(compare) X(fields) X(models) X(simulate)     \
    X(bench) X(salvage) X(worker) X(queue) X(doctor)
/* clang-format on */

#define DECLARE(name) extern const sl_command sl_##name##_command;
#define LIST(name) &sl_##name##_command,
COMMANDS(DECLARE)
static const sl_command *const commands[] = {COMMANDS(LIST) NULL};

static void print_overview(FILE *out)
{
    fputs("starling gives ZTF's and Rubin's alerts scores, light-curve properties, fits and "
          "forecasts.\n\n"
          "Usage: starling COMMAND [OPTIONS]\n\nCommands:\n",
          out);
    for (const sl_command *const *command = commands; *command; command++)
        fprintf(out, "  %-10s %s\n", (*command)->name, (*command)->summary);
    fputs("\n`starling help COMMAND` gives a command's options and an example.\n", out);
}

/* Packets and server replies are freed as fast as they come; glibc would hand each one back to the
 * kernel and fault it in again. */
static void keep_freed_memory(void)
{
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return SL_EXIT_USAGE;
    }
    if (argc > 2 && !strcmp(argv[1], "help") && strcmp(argv[2], "help") != 0) {
        static char help[] = "--help";
        argv[1] = argv[2];
        argv[2] = help;
    }
    const char *word = argv[1];
    if (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help")) {
        print_overview(stdout);
        return SL_EXIT_DONE;
    }
    if (!strcmp(word, "--version")) {
        puts("starling " STARLING_VERSION);
        return SL_EXIT_DONE;
    }

    /* A closed pipe or a file-size limit then fails the write, which says why. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    keep_freed_memory();
    sl_certificates_init();

    sl_suggestion suggestion = {.typed = word};
    for (const sl_command *const *command = commands; *command; command++) {
        if (!strcmp(word, (*command)->name))
            return (*command)->run(argc - 1, argv + 1);
        sl_suggestion_offer(&suggestion, (*command)->name);
    }
    if (suggestion.best)
        sl_log("unknown command '%s'; did you mean '%s'?", word, suggestion.best);
    else
        sl_log("unknown command '%s'; `starling --help` lists them", word);
    return SL_EXIT_USAGE;
}
