#include "base/text.h"
#include "boom/queue/lists.h"
#include "cli/deployment.h"
#include "cli/print.h"

#include <inttypes.h>

extern const sl_command sl_queue_command;

static starling_status show_in_flight(sl_lists *lists, sl_buffer *text, starling_error *err)
{
    redisReply *reply;
    SL_TRY(sl_lists_in_flight(lists, &reply, err));
    for (size_t i = 0; i < reply->elements; i++) {
        redisReply *const *list = reply->element[i]->element;
        long long left_ms = list[2]->integer;
        sl_buffer_printf(text, "%9lld  ", list[1]->integer);
        sl_buffer_terminal_text(text, list[0]->str);
        if (left_ms > 0)
            sl_buffer_printf(text, "  (lease: %.1f s)\n", (double)left_ms / 1000);
        else
            sl_buffer_text(text, "  (overdue: the next worker takes it over)\n");
    }
    freeReplyObject(reply);
    return STARLING_OK;
}

static starling_status show_dead(sl_lists *lists, int limit, int64_t total, sl_buffer *text,
                                 starling_error *err)
{
    if (limit == 0 || total == 0)
        return STARLING_OK;
    redisReply *reply;
    SL_TRY(sl_lists_dead_letters(lists, limit, &reply, err));
    sl_buffer_printf(text, "\nDead letters, newest first (%zu of %" PRId64 "):\n", reply->elements,
                     total);
    for (size_t i = 0; i < reply->elements; i++) {
        sl_buffer_terminal_text(text, reply->element[i]->str);
        sl_buffer_text(text, "\n");
    }
    freeReplyObject(reply);
    return STARLING_OK;
}

static starling_status show(sl_lists *lists, int limit, sl_buffer *text, starling_error *err)
{
    sl_depths depths;
    SL_TRY(sl_lists_depths(lists, &depths, err));
    sl_buffer_printf(text, "%9" PRId64 "  %s\n", depths.queued, lists->queue);
    SL_TRY(show_in_flight(lists, text, err));
    sl_buffer_printf(text, "%9" PRId64 "  %s\n", depths.set_aside, lists->set_aside);
    sl_buffer_printf(text, "%9" PRId64 "  %s\n", depths.dead, lists->dead);
    if (lists->is_live)
        sl_buffer_printf(text, "%9" PRId64 "  %s\n", depths.filter_queue,
                         lists->names->filter_queue);
    return show_dead(lists, limit, depths.dead, text, err);
}

static starling_status replay(sl_lists *lists, sl_buffer *text, starling_error *err)
{
    int64_t replayed;
    SL_TRY(sl_lists_replay(lists, &replayed, err));
    sl_buffer_printf(text, "Replayed %" PRId64 " dead letters.\n", replayed);
    return STARLING_OK;
}

static int run(int argc, char **argv)
{
    sl_deployment_flags deployment;
    sl_deployment_flags_init(&deployment);
    const char *queue = NULL;
    bool replaying = false;
    int limit = 20;
    const sl_flag flags[] = {
        {"queue", SL_FLAG_TEXT, (void *)&queue, "NAME", "a backfill's queue, not the live one"},
        {"list", SL_FLAG_INTEGER, &limit, "N", "show up to N dead letters (default: 20)",
         .max = INT32_MAX},
        {"replay", SL_FLAG_SWITCH, &replaying, NULL, "put the dead letters back in the queue"},
        {0},
    };
    sl_operands operands =
        sl_parse(&sl_queue_command, argc, argv, (const sl_flag *[]){deployment.list, flags, NULL});
    if (operands.count > 0)
        return sl_usage_error(&sl_queue_command, "unexpected '%s'", operands.items[0]);

    sl_config config;
    sl_lists lists;
    starling_error err;
    if (sl_deployment_load(&deployment, &config, &err) != STARLING_OK ||
        sl_lists_init(&lists, &config, queue, &err) != STARLING_OK)
        return sl_exit_failure(&err);
    sl_buffer text = {0};
    starling_status status = replaying ? replay(&lists, &text, &err) : STARLING_OK;
    if (status == STARLING_OK)
        status = show(&lists, limit, &text, &err);
    if (status == STARLING_OK)
        status = sl_print_and_free(&text, &err);
    sl_buffer_free(&text);
    sl_lists_close(&lists);
    return status == STARLING_OK ? SL_EXIT_DONE : sl_exit_failure(&err);
}

const sl_command sl_queue_command = {
    .name = "queue",
    .summary = "Show the worker's lists, and replay dead letters",
    .usage = "[--config FILE] [--replay] [OPTIONS]",
    .example = "starling queue --config config.yaml --replay",
    .run = run,
};
