/* Valkey does not roll back a script that fails half way. So the scripts check the types of their
 * keys before they write, and move elements one at a time: Lua's unpack() fails on long lists. */
#include "boom/queue/lists.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

/* Every script gets the same keys. They only move elements, and a server whose memory is full of
 * queued alerts needs them to, hence the flag. */
#define PRELUDE                                                                                    \
    "#!lua flags=allow-oom\n"                                                                      \
    "local queue, leases, attempts, dead, live, filter = unpack(KEYS)\n"                           \
    "local clock = redis.call('TIME')\n"                                                           \
    "local now = clock[1] * 1000 + math.floor(clock[2] / 1000)\n"                                  \
    "local function lines(text) return string.gmatch(text, '[^\\n]+') end\n"                       \
    "local any_failed, blamed = redis.call('HLEN', attempts) > 0, {}\n"                            \
    "local function blame(element)\n"                                                              \
    "  if not blamed[element] then redis.call('HINCRBY', attempts, element, 1) end\n"              \
    "  blamed[element] = true\n"                                                                   \
    "end\n"                                                                                        \
    "local function acquit(list, except)\n"                                                        \
    "  for _, element in ipairs(any_failed and redis.call('LRANGE', list, 0, -1) or {}) do\n"      \
    "    if not except[element] then redis.call('HDEL', attempts, element) end\n"                  \
    "  end\n"                                                                                      \
    "end\n"

/* One failed attempt is usually a kill, and changes nothing. */
static const char claim_script[] =
    PRELUDE "local list, limit, lease = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])\n"
            "local idle, suspect, group = ARGV[4] == '1', tonumber(ARGV[5]), tonumber(ARGV[6])\n"
            "local function suspicion_of_next(key)\n"
            "  if not any_failed then return 0 end\n"
            "  local failed = redis.call('HGET', attempts, redis.call('LINDEX', key, -1))\n"
            "  failed = tonumber(failed) or 0\n"
            "  return failed >= suspect and failed or 0\n"
            "end\n"
            "if redis.call('EXISTS', list) == 0 then\n"
            "  local count = math.min(limit, redis.call('LLEN', queue))\n"
            "  if count == 0 or (queue ~= live and redis.call('LLEN', live) > 0) then\n"
            "    return {0, {}}\n"
            "  end\n"
            "  local suspicion = suspicion_of_next(queue)\n"
            "  if suspicion > 0 then\n"
            "    if not idle then return {0, {}} end\n"
            "    count = math.min(count, suspicion == suspect and group or 1)\n"
            "  end\n"
            "  redis.call('ZADD', leases, now + lease, list)\n"
            "  for i = 1, count do\n"
            "    if suspicion_of_next(queue) ~= suspicion then break end\n"
            "    redis.call('LMOVE', queue, list, 'RIGHT', 'LEFT')\n"
            "  end\n"
            "end\n"
            "return {suspicion_of_next(list), redis.call('LRANGE', list, 0, -1)}";

static const char settle_script[] =
    PRELUDE "local list, returned = ARGV[1], {}\n"
            "if not redis.call('ZSCORE', leases, list) then return 0 end\n"
            "for _, key in ipairs({queue, dead, filter}) do redis.call('LLEN', key) end\n"
            "for line in lines(ARGV[5] == '1' and ARGV[4] or '') do blame(line) end\n"
            "for line in lines(ARGV[2]) do redis.call('LPUSH', filter, line) end\n"
            "for line in lines(ARGV[3]) do redis.call('LPUSH', dead, line) end\n"
            "for line in lines(ARGV[4]) do\n"
            "  redis.call('RPUSH', queue, line)\n"
            "  returned[line] = true\n"
            "end\n"
            "acquit(list, returned)\n"
            "redis.call('DEL', list)\n"
            "redis.call('ZREM', leases, list)\n"
            "return 1";

/* BOOM's own workers may finish a returned alert, so counts that nothing can use are dropped. */
static const char renew_script[] =
    PRELUDE "local reply, lease = {0}, tonumber(ARGV[2])\n"
            "for list in lines(ARGV[1]) do\n"
            "  if lease > 0 then redis.call('ZADD', leases, 'XX', now + lease, list) end\n"
            "  if ARGV[3] == '1' then acquit(list, {}) end\n"
            "end\n"
            "for _, list in ipairs(redis.call('ZRANGEBYSCORE', leases, '-inf', now)) do\n"
            "  for i = 1, redis.call('LLEN', list) do\n"
            "    blame(redis.call('LMOVE', list, queue, 'LEFT', 'RIGHT'))\n"
            "    reply[1] = reply[1] + 1\n"
            "  end\n"
            "  redis.call('ZREM', leases, list)\n"
            "end\n"
            "if any_failed and redis.call('EXISTS', queue, leases) == 0 then\n"
            "  redis.call('DEL', attempts)\n"
            "end\n"
            "for list in lines(ARGV[1]) do\n"
            "  if not redis.call('ZSCORE', leases, list) then table.insert(reply, list) end\n"
            "end\n"
            "return reply";

static const char depths_script[] =
    PRELUDE "local lists, in_flight = redis.call('ZRANGE', leases, 0, -1), 0\n"
            "for _, list in ipairs(lists) do in_flight = in_flight + redis.call('LLEN', list) end\n"
            "return {redis.call('LLEN', queue), in_flight, #lists, redis.call('LLEN', dead),\n"
            "        redis.call('LLEN', filter)}";

static const char in_flight_script[] =
    PRELUDE "local reply = {}\n"
            "for _, list in ipairs(redis.call('ZRANGE', leases, 0, -1)) do\n"
            "  local left = redis.call('ZSCORE', leases, list) - now\n"
            "  table.insert(reply, {list, redis.call('LLEN', list), left})\n"
            "end\n"
            "return reply";

static const char replay_script[] =
    PRELUDE "local replayed = 0\n"
            "for i = 1, math.min(tonumber(ARGV[1]), redis.call('LLEN', dead)) do\n"
            "  local ok, letter = pcall(cjson.decode, redis.call('LINDEX', dead, -1))\n"
            "  if ok and type(letter) == 'table' and letter.format == 1\n"
            "      and type(letter.candid) == 'string' then\n"
            "    redis.call('LPUSH', queue, letter.candid)\n"
            "    redis.call('RPOP', dead)\n"
            "    replayed = replayed + 1\n"
            "  else\n"
            "    redis.call('LMOVE', dead, dead, 'RIGHT', 'LEFT')\n"
            "  end\n"
            "end\n"
            "return replayed";

starling_status sl_lists_init(sl_lists *lists, const sl_config *config, const char *queue,
                              starling_error *err)
{
    if (!*queue || strlen(queue) > SL_MAX_QUEUE_NAME || strchr(queue, '\n'))
        return sl_fail(err, STARLING_BAD_ARGUMENT, "a queue's name is one line of 1 to %d bytes",
                       SL_MAX_QUEUE_NAME);
    if (strcmp(queue, SL_FILTER_QUEUE) == 0)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "%s is the worker's output", SL_FILTER_QUEUE);
    *lists = (sl_lists){
        .valkey.address = &config->redis,
        .is_live = strcmp(queue, SL_LIVE_QUEUE) == 0,
        .lease_ms = config->lease_seconds * INT64_C(1000),
    };
    snprintf(lists->queue, sizeof lists->queue, "%s", queue);
    snprintf(lists->leases, sizeof lists->leases, "%s:leases", queue);
    snprintf(lists->attempts, sizeof lists->attempts, "%s:attempts", queue);
    snprintf(lists->dead, sizeof lists->dead, "%s:dead", queue);
    return STARLING_OK;
}

void sl_lists_close(sl_lists *lists) { sl_valkey_close(&lists->valkey); }

/* The script's own arguments follow. */
static sl_valkey *begin_script(sl_lists *lists, const char *script)
{
    const char *words[] = {"EVAL",       script,        "6",
                           lists->queue, lists->leases, lists->attempts,
                           lists->dead,  SL_LIVE_QUEUE, SL_FILTER_QUEUE};
    for (size_t i = 0; i < SL_COUNT(words); i++)
        sl_valkey_text(&lists->valkey, words[i]);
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

starling_status sl_lists_claim(sl_lists *lists, const char *list, int limit, bool idle,
                               redisReply **reply, starling_error *err)
{
    sl_valkey *valkey = begin_script(lists, claim_script);
    sl_valkey_text(valkey, list);
    sl_valkey_number(valkey, limit);
    sl_valkey_number(valkey, lists->lease_ms);
    sl_valkey_number(valkey, idle);
    sl_valkey_number(valkey, SL_SUSPECT_ATTEMPTS);
    sl_valkey_number(valkey, SL_SUSPECTS_IN_A_CLAIM);
    return sl_valkey_call(valkey, REDIS_REPLY_ARRAY, reply, err);
}

starling_status sl_lists_settle(sl_lists *lists, const char *list, const sl_settlement *settlement,
                                bool *held, starling_error *err)
{
    if (settlement->forwarded.failed || settlement->dead.failed || settlement->returned.failed)
        return sl_out_of_memory(err);
    sl_valkey *valkey = begin_script(lists, settle_script);
    sl_valkey_text(valkey, list);
    sl_valkey_text(valkey, lists->is_live ? sl_buffer_string(&settlement->forwarded) : "");
    sl_valkey_text(valkey, sl_buffer_string(&settlement->dead));
    sl_valkey_text(valkey, sl_buffer_string(&settlement->returned));
    sl_valkey_number(valkey, settlement->failed);
    int64_t answer;
    SL_TRY(call_for_integer(valkey, &answer, err));
    *held = answer != 0;
    return STARLING_OK;
}

starling_status sl_lists_renew(sl_lists *lists, const char *own, sl_renewal how, redisReply **reply,
                               starling_error *err)
{
    sl_valkey *valkey = begin_script(lists, renew_script);
    sl_valkey_text(valkey, own);
    sl_valkey_number(valkey, how == SL_LET_GO ? 0 : lists->lease_ms);
    sl_valkey_number(valkey, how != SL_RENEW_AT_WORK);
    return sl_valkey_call(valkey, REDIS_REPLY_ARRAY, reply, err);
}

starling_status sl_lists_depths(sl_lists *lists, sl_depths *depths, starling_error *err)
{
    redisReply *reply;
    SL_TRY(sl_valkey_call(begin_script(lists, depths_script), REDIS_REPLY_ARRAY, &reply, err));
    int64_t *targets[] = {&depths->queued, &depths->in_flight, &depths->claims, &depths->dead,
                          &depths->filter_queue};
    for (size_t i = 0; i < SL_COUNT(targets); i++)
        *targets[i] = i < reply->elements ? reply->element[i]->integer : 0;
    freeReplyObject(reply);
    return STARLING_OK;
}

starling_status sl_lists_in_flight(sl_lists *lists, redisReply **reply, starling_error *err)
{
    return sl_valkey_call(begin_script(lists, in_flight_script), REDIS_REPLY_ARRAY, reply, err);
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

starling_status sl_lists_replay(sl_lists *lists, int64_t *replayed, starling_error *err)
{
    enum { STEP = 1000 }; /* a script blocks the whole server */
    sl_depths depths;
    SL_TRY(sl_lists_depths(lists, &depths, err));
    *replayed = 0;
    /* Counting down from the first length leaves alone the letters that come straight back. */
    for (int64_t left = depths.dead; left > 0; left -= STEP) {
        sl_valkey *valkey = begin_script(lists, replay_script);
        sl_valkey_number(valkey, SL_MIN(left, STEP));
        int64_t moved;
        SL_TRY(call_for_integer(valkey, &moved, err));
        *replayed += moved;
    }
    return STARLING_OK;
}
