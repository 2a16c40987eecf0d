#include "boom/queue/lists.h"

#include "base/text.h"
#include "boom/queue/job.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

/* The files in lua/. */
extern const char sl_asset_prelude_lua[], sl_asset_claim_alerts_lua[], sl_asset_settle_claim_lua[],
    sl_asset_renew_leases_lua[], sl_asset_measure_depths_lua[], sl_asset_list_claims_lua[],
    sl_asset_replay_dead_letters_lua[], sl_asset_restore_set_aside_lua[];

enum { STEP = 1000 }; /* elements in one script, which blocks the whole server */

starling_status sl_lists_init(sl_lists *lists, const sl_config *config, const char *queue,
                              starling_error *err)
{
    const sl_boom_names *names = sl_config_names(config);
    queue = queue ? queue : names->queue;
    if (!*queue || strlen(queue) > SL_MAX_QUEUE_NAME || strchr(queue, '\n'))
        return sl_fail(err, STARLING_BAD_ARGUMENT, "a queue's name is one line of 1 to %d bytes",
                       SL_MAX_QUEUE_NAME);
    for (int survey = 0; survey < SL_SURVEY_COUNT; survey++) {
        const sl_boom_names *other = &sl_surveys[survey]->boom;
        if (strcmp(queue, other->filter_queue) == 0)
            return sl_fail(err, STARLING_BAD_ARGUMENT, "%s is the worker's output", queue);
        if (other != names && strcmp(queue, other->queue) == 0)
            return sl_fail(err, STARLING_BAD_ARGUMENT, "%s needs --survey %s", queue, other->key);
    }
    *lists = (sl_lists){
        .valkey.address = &config->redis,
        .names = names,
        .is_live = strcmp(queue, names->queue) == 0,
        .lease_ms = config->lease_seconds * INT64_C(1000),
    };
    snprintf(lists->queue, sizeof lists->queue, "%s", queue);
    snprintf(lists->leases, sizeof lists->leases, "%s:leases", queue);
    snprintf(lists->attempts, sizeof lists->attempts, "%s:attempts", queue);
    snprintf(lists->set_aside, sizeof lists->set_aside, "%s:set_aside", queue);
    snprintf(lists->dead, sizeof lists->dead, "%s:dead", queue);
    return STARLING_OK;
}

void sl_lists_close(sl_lists *lists) { sl_valkey_close(&lists->valkey); }

/* The script's own arguments follow. */
static sl_valkey *begin_script(sl_lists *lists, const char *script)
{
    const char *keys[] = {
        lists->queue, lists->leases,       lists->attempts,           lists->set_aside,
        lists->dead,  lists->names->queue, lists->names->filter_queue};
    sl_valkey_text(&lists->valkey, "EVAL");
    sl_valkey_joined(&lists->valkey, sl_asset_prelude_lua, script);
    sl_valkey_number(&lists->valkey, SL_COUNT(keys));
    for (size_t i = 0; i < SL_COUNT(keys); i++)
        sl_valkey_text(&lists->valkey, keys[i]);
    return &lists->valkey;
}

static starling_status call_for_integer(sl_valkey *valkey, int64_t *integer, starling_error *err)
{
    redisReply *reply;
    SL_TRY(sl_valkey_call(valkey, REDIS_REPLY_INTEGER, &reply, err));
    *integer = reply->integer;
    freeReplyObject(reply);
    return STARLING_OK;
}

starling_status sl_lists_claim(sl_lists *lists, const char *list, sl_claim_from from, int limit,
                               bool idle, redisReply **reply, starling_error *err)
{
    sl_valkey *valkey = begin_script(lists, sl_asset_claim_alerts_lua);
    sl_valkey_text(valkey, list);
    sl_valkey_number(valkey, limit);
    sl_valkey_number(valkey, lists->lease_ms);
    sl_valkey_number(valkey, idle);
    sl_valkey_number(valkey, SL_SUSPECT_ATTEMPTS);
    sl_valkey_number(valkey, SL_SUSPECTS_IN_A_CLAIM);
    sl_valkey_number(valkey, from == SL_FROM_SET_ASIDE);
    sl_valkey_number(valkey, SL_LONGEST_PAUSE_MS);
    return sl_valkey_call(valkey, REDIS_REPLY_ARRAY, reply, err);
}

starling_status sl_lists_settle(sl_lists *lists, const char *list, const sl_settlement *settlement,
                                bool *held, starling_error *err)
{
    if (settlement->forwarded.failed || settlement->dead.failed || settlement->returned.failed ||
        settlement->set_aside.failed)
        return sl_out_of_memory(err);
    sl_valkey *valkey = begin_script(lists, sl_asset_settle_claim_lua);
    sl_valkey_text(valkey, list);
    sl_valkey_text(valkey, lists->is_live ? sl_buffer_string(&settlement->forwarded) : "");
    sl_valkey_text(valkey, sl_buffer_string(&settlement->dead));
    sl_valkey_text(valkey, sl_buffer_string(&settlement->returned));
    sl_valkey_text(valkey, sl_buffer_string(&settlement->set_aside));
    sl_valkey_number(valkey, settlement->failed);
    char receipt[2 * SL_KEY_SIZE];
    snprintf(receipt, sizeof receipt, "%s:settled:%s", lists->queue,
             list + strlen(lists->queue) + strlen(SL_IN_FLIGHT));
    sl_valkey_text(valkey, receipt);
    int64_t answer;
    SL_TRY(call_for_integer(valkey, &answer, err));
    *held = answer != 0;

    sl_valkey_text(valkey, "DEL");
    sl_valkey_text(valkey, receipt);
    call_for_integer(valkey, &answer, NULL); /* or else it expires */
    return STARLING_OK;
}

starling_status sl_lists_renew(sl_lists *lists, const char *own, sl_renewal how, redisReply **reply,
                               starling_error *err)
{
    sl_valkey *valkey = begin_script(lists, sl_asset_renew_leases_lua);
    sl_valkey_text(valkey, own);
    sl_valkey_number(valkey, lists->lease_ms);
    sl_valkey_number(valkey, how != SL_RENEW_AT_WORK);
    sl_valkey_number(valkey, how == SL_LET_GO);
    return sl_valkey_call(valkey, REDIS_REPLY_ARRAY, reply, err);
}

starling_status sl_lists_depths(sl_lists *lists, sl_depths *depths, starling_error *err)
{
    redisReply *reply;
    SL_TRY(sl_valkey_call(begin_script(lists, sl_asset_measure_depths_lua), REDIS_REPLY_ARRAY,
                          &reply, err));
    int64_t *targets[] = {&depths->queued, &depths->in_flight,    &depths->claims,
                          &depths->dead,   &depths->filter_queue, &depths->set_aside};
    for (size_t i = 0; i < SL_COUNT(targets); i++)
        *targets[i] = i < reply->elements ? reply->element[i]->integer : 0;
    freeReplyObject(reply);
    return STARLING_OK;
}

starling_status sl_lists_in_flight(sl_lists *lists, redisReply **reply, starling_error *err)
{
    return sl_valkey_call(begin_script(lists, sl_asset_list_claims_lua), REDIS_REPLY_ARRAY, reply,
                          err);
}

void sl_dead_letter(sl_buffer *lines, const char *element, const char *reason)
{
    sl_buffer_text(lines, "{\"format\":1,\"candid\":");
    sl_buffer_json_string(lines, element, strlen(element));
    sl_buffer_text(lines, ",\"reason\":");
    sl_buffer_json_string(lines, reason, strlen(reason));
    sl_buffer_printf(lines, ",\"time\":%lld}\n", (long long)time(NULL));
}

starling_status sl_lists_dead_letters(sl_lists *lists, int limit, redisReply **reply,
                                      starling_error *err)
{
    sl_valkey_text(&lists->valkey, "LRANGE");
    sl_valkey_text(&lists->valkey, lists->dead);
    sl_valkey_number(&lists->valkey, 0);
    sl_valkey_number(&lists->valkey, limit - 1);
    return sl_valkey_call(&lists->valkey, REDIS_REPLY_ARRAY, reply, err);
}

starling_status sl_lists_restore(sl_lists *lists, starling_error *err)
{
    for (int64_t moved = STEP; moved == STEP;) {
        sl_valkey *valkey = begin_script(lists, sl_asset_restore_set_aside_lua);
        sl_valkey_number(valkey, STEP);
        SL_TRY(call_for_integer(valkey, &moved, err));
    }
    return STARLING_OK;
}

starling_status sl_lists_replay(sl_lists *lists, int64_t *replayed, starling_error *err)
{
    sl_depths depths;
    SL_TRY(sl_lists_depths(lists, &depths, err));
    *replayed = 0;
    /* Counting down from the first length leaves alone the letters that come straight back. */
    for (int64_t left = depths.dead; left > 0; left -= STEP) {
        sl_valkey *valkey = begin_script(lists, sl_asset_replay_dead_letters_lua);
        sl_valkey_number(valkey, SL_MIN(left, STEP));
        int64_t moved;
        SL_TRY(call_for_integer(valkey, &moved, err));
        *replayed += moved;
    }
    return STARLING_OK;
}
