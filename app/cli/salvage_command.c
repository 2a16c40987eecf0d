#include "base/path.h"
#include "cli/cli.h"
#include "history/salvage.h"

extern const sl_command sl_salvage_command;

static int run_command(int argc, char **argv)
{
    const char *output = NULL;
    const sl_flag flags[] = {
        {"output", SL_FLAG_TEXT, (void *)&output, "FILE", "the history to make, or to add to",
         .letter = 'o'},
        {0},
    };
    sl_operands operands =
        sl_parse(&sl_salvage_command, argc, argv, (const sl_flag *const[]){flags, NULL});
    if (operands.count != 1 || !output || sl_same_file(operands.items[0], output))
        return sl_usage_error(&sl_salvage_command, "name one history, and another file with -o");

    starling_error err;
    sl_salvage_tally tally;
    if (sl_history_salvage(operands.items[0], output, &tally, &err) != STARLING_OK)
        return sl_exit_failure(&err);
    sl_log("saved %zu objects in %s%s", tally.saved, output,
           tally.met_damage ? "; the damaged ones start afresh with their next alerts" : "");
    return tally.met_damage ? SL_EXIT_SOME_UNREADABLE : SL_EXIT_DONE;
}

const sl_command sl_salvage_command = {
    .name = "salvage",
    .summary = "Copy the sound objects of a damaged history to a new file",
    .usage = "HISTORY -o FILE",
    .details = "HISTORY is a file from `starling enrich --history`, and is left as it is.",
    .example = "starling salvage history.sqlite -o saved.sqlite",
    .run = run_command,
};
