#include "base/clock.h"

#include <time.h>

static int64_t read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SL_SECOND + now.tv_nsec;
}

static struct timespec to_timespec(int64_t ns)
{
    return (struct timespec){.tv_sec = ns / SL_SECOND, .tv_nsec = ns % SL_SECOND};
}

int64_t sl_now_ns(void) { return read_ns(CLOCK_MONOTONIC); }

int64_t sl_thread_cpu_ns(void) { return read_ns(CLOCK_THREAD_CPUTIME_ID); }

void sl_sleep_ns(int64_t duration_ns)
{
    struct timespec duration = to_timespec(duration_ns);
    nanosleep(&duration, NULL);
}

void sl_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

void sl_condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_ns)
{
    struct timespec deadline = to_timespec(deadline_ns);
    pthread_cond_timedwait(condition, lock, &deadline);
}
