#include "base/pool.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct {
    sl_job *first, *last;
} job_queue;

struct sl_pool {
    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t has_work;
    job_queue urgent, ordinary;
    int most, started, numbered, idle; /* threads */
    int queued;
    bool closing;
    pthread_t threads[];
};

static sl_job *await_job(sl_pool *pool)
{
    pool->idle++;
    while (!pool->queued && !pool->closing)
        pthread_cond_wait(&pool->has_work, &pool->lock);
    pool->idle--;
    job_queue *queue = pool->urgent.first ? &pool->urgent : &pool->ordinary;
    sl_job *job = queue->first;
    if (job) {
        queue->first = job->next;
        pool->queued--;
    }
    return job;
}

static void *run_jobs(void *argument)
{
    sl_pool *pool = argument;
    pthread_setname_np(pthread_self(), "pool");
    pthread_mutex_lock(&pool->lock);
    int number = pool->numbered++;
    for (sl_job *job; (job = await_job(pool));) {
        pthread_mutex_unlock(&pool->lock);
        job->run(job, number);
        sem_post(&job->finished);
        pthread_mutex_lock(&pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void add_thread(sl_pool *pool)
{
    pool->started += pthread_create(&pool->threads[pool->started], NULL, run_jobs, pool) == 0;
}

sl_pool *sl_pool_new(int threads)
{
    sl_pool *pool = calloc(1, sizeof *pool + (size_t)threads * sizeof(pthread_t));
    if (!pool)
        return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    pool->most = threads;
    add_thread(pool);
    if (pool->started)
        return pool;
    sl_pool_free(pool);
    return NULL;
}

void sl_pool_free(sl_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->started; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->has_work);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

int sl_pool_threads(const sl_pool *pool) { return pool->most; }

void sl_pool_submit(sl_pool *pool, sl_job *job, bool urgent)
{
    sem_init(&job->finished, 0, 0);
    job->under_way = true;
    job->next = NULL;
    pthread_mutex_lock(&pool->lock);
    job_queue *queue = urgent ? &pool->urgent : &pool->ordinary;
    *(queue->first ? &queue->last->next : &queue->first) = job;
    queue->last = job;
    if (++pool->queued > pool->idle && pool->started < pool->most)
        add_thread(pool);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->has_work);
}

static bool settle(sl_job *job, int (*wait)(sem_t *))
{
    if (job->under_way && wait(&job->finished) == 0) {
        job->under_way = false;
        sem_destroy(&job->finished);
    }
    return !job->under_way;
}

bool sl_job_finished(sl_job *job) { return settle(job, sem_trywait); }

void sl_job_await(sl_job *job)
{
    while (!settle(job, sem_wait)) {
    } /* a signal ends the wait */
}
