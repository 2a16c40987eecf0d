/* Threads that run jobs in the order given. They start as they are needed. */
#pragma once

#include "base/base.h"

#include <semaphore.h>

typedef struct sl_pool sl_pool;
typedef struct sl_job sl_job;

/* The first member of each job's own state. All zeros but `run` is a job that is not under way. */
struct sl_job {
    void (*run)(sl_job *self, int thread); /* `thread` counts from 0 */
    bool under_way;
    sl_job *next;
    sem_t finished;
};

sl_pool *sl_pool_new(int threads); /* NULL if memory runs out */
void sl_pool_free(sl_pool *pool);  /* accepts NULL; every job has been awaited */
int sl_pool_threads(const sl_pool *pool);

/* Urgent jobs go before all others. */
void sl_pool_submit(sl_pool *pool, sl_job *job, bool urgent);

/* For one thread at a time. A job that is not under way counts as finished. */
bool sl_job_finished(sl_job *job);
void sl_job_await(sl_job *job);
