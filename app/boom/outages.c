#include "boom/outages.h"

#include <string.h>

#define MIN_BACK_OFF_NS (200 * SL_MS)
#define MAX_BACK_OFF_NS (2 * SL_SECOND)
#define REMINDER_NS (30 * SL_SECOND)

const char *const sl_operation_names[SL_OPERATION_COUNT] = {
    [SL_OPERATION_CLAIM] = "valkey_rpop",     [SL_OPERATION_FORWARD] = "valkey_lpush",
    [SL_OPERATION_RENEW] = "valkey_renew",    [SL_OPERATION_READ] = "mongo_read",
    [SL_OPERATION_CUTOUTS] = "cutouts_read",  [SL_OPERATION_WRITE] = "mongo_write",
    [SL_OPERATION_PUBLISH] = "kafka_produce",
};

void sl_outages_init(sl_outages *outages, sl_listener listener)
{
    memset(outages, 0, sizeof *outages);
    outages->listener = listener;
    pthread_mutex_init(&outages->lock, NULL);
}

void sl_outages_destroy(sl_outages *outages) { pthread_mutex_destroy(&outages->lock); }

void sl_outages_succeeded(sl_outages *outages, sl_operation operation)
{
    pthread_mutex_lock(&outages->lock);
    int64_t since_ns = outages->failing[operation].since_ns;
    outages->failing[operation].since_ns = 0;
    pthread_mutex_unlock(&outages->lock);
    if (since_ns)
        sl_tell(&outages->listener, "%s works again after %.1f s", sl_operation_names[operation],
                (double)(sl_now_ns() - since_ns) / SL_SECOND);
}

int64_t sl_outages_failed(sl_outages *outages, sl_operation operation, const starling_error *cause)
{
    outages->retries[operation]++;
    pthread_mutex_lock(&outages->lock);
    int64_t now_ns = sl_now_ns();
    bool fresh = outages->failing[operation].since_ns == 0;
    bool tell = fresh || now_ns - outages->failing[operation].told_ns > REMINDER_NS;
    if (fresh)
        outages->failing[operation].since_ns = now_ns;
    if (tell)
        outages->failing[operation].told_ns = now_ns;
    outages->failing[operation].cause = *cause;
    int64_t lasted_ns = now_ns - outages->failing[operation].since_ns;
    pthread_mutex_unlock(&outages->lock);

    if (tell)
        sl_tell(&outages->listener, "%s failed and will be retried: %s",
                sl_operation_names[operation], cause->message);
    return SL_MIN(MIN_BACK_OFF_NS + lasted_ns, MAX_BACK_OFF_NS);
}

starling_status sl_outages_retry(sl_outages *outages, sl_operation operation,
                                 starling_status (*attempt)(void *context, starling_error *err),
                                 void *context, starling_error *err)
{
    for (;;) {
        starling_error cause;
        starling_status status = attempt(context, &cause);
        if (status == STARLING_OK) {
            sl_outages_succeeded(outages, operation);
            return status;
        }
        if (status != STARLING_IO_ERROR)
            return sl_pass_on(err, &cause);
        if (outages->stopping)
            return sl_fail(err, STARLING_CANCELLED, "stopped during an outage: %s", cause.message);
        int64_t retry_ns = sl_now_ns() + sl_outages_failed(outages, operation, &cause);
        while (sl_now_ns() < retry_ns && !outages->stopping)
            sl_sleep_ns(50 * SL_MS);
    }
}

int64_t sl_outages_blocked_ns(sl_outages *outages)
{
    int64_t longest_ns = 0;
    pthread_mutex_lock(&outages->lock);
    int64_t now_ns = sl_now_ns();
    for (int operation = SL_OPERATION_READ; operation < SL_OPERATION_COUNT; operation++)
        if (outages->failing[operation].since_ns)
            longest_ns = SL_MAX(longest_ns, now_ns - outages->failing[operation].since_ns + 1);
    pthread_mutex_unlock(&outages->lock);
    return longest_ns;
}

bool sl_outages_describe(sl_outages *outages, sl_buffer *text)
{
    bool any = false;
    pthread_mutex_lock(&outages->lock);
    for (int operation = 0; operation < SL_OPERATION_COUNT; operation++) {
        if (!outages->failing[operation].since_ns)
            continue;
        any = true;
        sl_buffer_printf(text, "%s: %s\n", sl_operation_names[operation],
                         outages->failing[operation].cause.message);
    }
    pthread_mutex_unlock(&outages->lock);
    return any;
}
