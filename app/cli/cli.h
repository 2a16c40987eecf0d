/* What the commands share: flags, messages, signals and exit codes. */
#pragma once

#include "engine/engine.h"

enum { SL_EXIT_DONE = 0, SL_EXIT_FAILED = 1, SL_EXIT_USAGE = 2, SL_EXIT_SOME_UNREADABLE = 3 };

/* Words of the command line, borrowed from argv. */
enum { SL_MAX_REPEATS = 64 };
typedef struct {
    const char *items[SL_MAX_REPEATS];
    int count;
} sl_repeated;

typedef enum {
    SL_FLAG_SWITCH,  /* bool */
    SL_FLAG_TEXT,    /* const char * */
    SL_FLAG_INTEGER, /* int, from `min` to `max` */
    SL_FLAG_NUMBER,  /* double, finite */
    SL_FLAG_CHOICE,  /* int or enum: `min` plus the position in `value`, which is "a|b" */
    SL_FLAG_REPEATED /* sl_repeated */
} sl_flag_kind;

typedef struct {
    const char *name; /* without its dashes; NULL ends a list */
    sl_flag_kind kind;
    void *target;      /* left alone unless the flag is given */
    const char *value; /* how --help shows the value, such as "DIR" */
    const char *help;
    char letter; /* its short form, if it has one */
    int min, max;
    bool *given; /* optional: set if the flag is given */
} sl_flag;

typedef struct {
    const char *name;
    const char *summary; /* one line */
    const char *usage;   /* what follows the name, such as "PATH... [-o FILE]" */
    const char *details; /* optional paragraphs */
    const char *example; /* whole command lines */
    /* argv[0] is the command's name. Returns the exit code. */
    int (*run)(int argc, char **argv);
} sl_command;

typedef struct {
    const char *const *items;
    size_t count;
} sl_operands;

/* Parses flags from `lists`, which ends in NULL. Exits after --help or a usage error. */
sl_operands sl_parse(const sl_command *command, int argc, char **argv, const sl_flag *const *lists);

/* Prints the complaint and where to find help. Returns SL_EXIT_USAGE. */
int sl_usage_error(const sl_command *command, const char *format, ...) SL_PRINTF(2, 3);

#define SL_FORMATS_HELP                                                                            \
    "a .sqlite, .csv, .jsonl, .parquet, .fits, .ecsv or .vot file, or - for JSON Lines on "        \
    "standard output"
#define SL_MATCH_HELP                                                                              \
    "add NAME_sep and the columns of this catalogue's nearest row within ARCSEC (default: 2); "    \
    "may repeat"

/* The flags that choose an engine. Not to be moved once initialised. */
typedef struct {
    sl_engine_options options;
    bool objective_given, edge_stamps_given, batch_size_given, gpu_margin_given;
    sl_repeated extra_models;
    sl_flag
        fit[7]; /* --device, --threads, --batch-size, --gpu-margin, --objective, --no-forecast */
    sl_flag classify[7]; /* --models, --btsbot, --model, --edge-stamps, --no-classify, --no-fit */
} sl_engine_flags;

void sl_engine_flags_init(sl_engine_flags *flags);

/* Opens the engine that the parsed flags describe; its notices go to standard error. */
starling_status sl_engine_flags_open(sl_engine_flags *flags, sl_engine **engine,
                                     starling_error *err);

/* One line on standard error, from any thread, with control characters made harmless. */
void sl_log(const char *format, ...) SL_PRINTF(1, 2);
extern const sl_listener sl_log_listener;

/* Logs the cause. Returns SL_EXIT_USAGE for a bad argument, sl_exit_interrupted() for
 * work that a signal cancelled, and else SL_EXIT_FAILED. */
int sl_exit_failure(const starling_error *err);

/* From now on the first SIGINT or SIGTERM only makes sl_stop_requested true; a second one kills. */
void sl_catch_stop_signals(void);
bool sl_stop_requested(void);
int sl_exit_interrupted(void); /* 128 plus that signal's number, as shells report it */

/* The same for a job that --resume can finish. Says so, if the run `began` to write. */
int sl_exit_unfinished(bool began);
