/* Monotonic time, in nanoseconds. */
#pragma once

#include <pthread.h>
#include <stdint.h>

#define SL_US INT64_C(1000)
#define SL_MS INT64_C(1000000)
#define SL_SECOND INT64_C(1000000000)

int64_t sl_now_ns(void);
int64_t sl_thread_cpu_ns(void); /* processor time that the calling thread has used */
void sl_sleep_ns(int64_t duration_ns);

/* A condition whose deadlines are sl_now_ns() times. */
void sl_condition_init(pthread_cond_t *condition);
void sl_condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_ns);
