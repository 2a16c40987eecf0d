#include "report/page_sink.h"

#include "base/clock.h"
#include "base/julian.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* A stream's page comes soon after its first alerts, and then ever less often, down to this. */
#define FIRST_PAUSE_NS SL_SECOND
#define LONGEST_PAUSE_NS (30 * SL_SECOND)

/* Once a stream has run for this long, objects with no alert for as long make way. */
enum { STALE_DAYS = 3 };

/* A batch this large is digested on the composer's thread while the output writes it. */
enum { LEAST_HANDED_OVER = 32 };

typedef struct {
    const sl_alert *alerts; /* may be NULL */
    const sl_result *results;
    size_t count;
} batch;

typedef struct {
    sl_sink sink;
    sl_sink *output;
    sl_page page;
    sl_schema *schema;
    sl_listener listener;
    bool has_composer;
    pthread_t composer;
    sl_buffer html;       /* the composer's, until it ends */
    pthread_mutex_t lock; /* of what follows */
    pthread_cond_t changed;
    batch handed; /* its count is 0 once it is digested */
    bool out_of_memory;
    sl_digest *digest;
    bool closing;
    bool replaces, withheld; /* an earlier run's page; this run's, as it is unfinished */
} page_sink;

static void digest_handed(page_sink *self)
{
    const batch *rows = &self->handed;
    for (size_t i = 0; i < rows->count && !self->out_of_memory; i++)
        self->out_of_memory =
            !sl_digest_add(self->digest, &rows->results[i], rows->alerts ? &rows->alerts[i] : NULL);
    self->handed.count = 0;
}

static starling_status write_batch(sl_sink *sink, const sl_alert *alerts, const sl_result *results,
                                   size_t count, starling_error *err)
{
    page_sink *self = (page_sink *)sink;
    pthread_mutex_lock(&self->lock);
    self->handed = (batch){alerts, results, count};
    pthread_mutex_unlock(&self->lock);
    if (count >= LEAST_HANDED_OVER)
        pthread_cond_signal(&self->changed);
    starling_status status = self->output->write(self->output, alerts, results, count, err);
    pthread_mutex_lock(&self->lock);
    digest_handed(self); /* if the composer has not */
    bool failed = self->out_of_memory;
    pthread_mutex_unlock(&self->lock);
    return status == STARLING_OK && failed ? sl_out_of_memory(err) : status;
}

static starling_status flush(sl_sink *sink, starling_error *err)
{
    return sl_sink_flush(((page_sink *)sink)->output, err);
}

/* The clock bounds the present, so that one alert from the future cannot empty the list. */
static void drop_stale(sl_digest *digest)
{
    double today = SL_UNIX_EPOCH_JD + (double)time(NULL) / SL_SECONDS_PER_DAY;
    sl_shortlist_drop_before(digest->shortlist, fmin(digest->last_jd, today) - STALE_DAYS);
}

/* Entered and left with the lock held, which is free while the file is written. */
static bool rewrite(page_sink *self)
{
    starling_error fault;
    sl_page_compose(&self->html, &self->page, self->digest);
    pthread_mutex_unlock(&self->lock);
    bool saved = sl_page_save(&self->page, &self->html, &fault) == STARLING_OK;
    if (!saved)
        sl_tell(&self->listener, "%s; the page will be tried again", fault.message);
    sl_buffer_free(&self->html);
    pthread_mutex_lock(&self->lock);
    self->replaces = self->replaces && !saved;
    return saved;
}

/* Digests batches, and rewrites a stream's page. The last is composed while the output closes. */
static void *compose(void *argument)
{
    page_sink *self = argument;
    int64_t began_ns = sl_now_ns(), pause_ns = FIRST_PAUSE_NS, due_ns = began_ns + pause_ns;
    uint64_t published = 0;
    pthread_mutex_lock(&self->lock);
    while (!self->closing) {
        sl_condition_wait_until(&self->changed, &self->lock, due_ns);
        digest_handed(self);
        if (self->closing || sl_now_ns() < due_ns)
            continue;
        uint64_t alerts = self->digest->alerts;
        if (self->page.stream && alerts != published) {
            if (due_ns - began_ns > SL_SECOND * SL_SECONDS_PER_DAY * STALE_DAYS)
                drop_stale(self->digest);
            published = rewrite(self) ? alerts : published;
            pause_ns = SL_MIN(2 * pause_ns, LONGEST_PAUSE_NS);
        }
        due_ns = sl_now_ns() + pause_ns;
    }
    if (!self->withheld)
        sl_page_compose(&self->html, &self->page, self->digest);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static void abandon(sl_sink *sink)
{
    page_sink *self = (page_sink *)sink;
    pthread_mutex_lock(&self->lock);
    bool began = self->has_composer && self->digest->alerts > 0;
    self->withheld = self->replaces || !began;
    self->page.note = "The run did not get to the end of its input, so alerts are missing here.";
    if (self->replaces && began)
        sl_tell(&self->listener, "%s stays as it was, as this run is unfinished", self->page.path);
    pthread_mutex_unlock(&self->lock);
    sl_sink_abandon(self->output);
}

static starling_status close_page(sl_sink *sink, starling_error *err)
{
    page_sink *self = (page_sink *)sink;
    pthread_mutex_lock(&self->lock);
    self->closing = true;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
    starling_status status = self->output->close(self->output, err);
    if (self->has_composer)
        pthread_join(self->composer, NULL);
    if (status == STARLING_OK && !self->withheld)
        status = sl_page_save(&self->page, &self->html, err);
    sl_buffer_free(&self->html);
    sl_digest_free(self->digest);
    sl_schema_free(self->schema);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    free(self);
    return status;
}

starling_status sl_page_sink_open(const sl_page *page, sl_schema *schema, sl_listener listener,
                                  sl_sink **output, starling_error *err)
{
    page_sink *self = calloc(1, sizeof *self);
    if (!self) {
        sl_schema_free(schema);
        return sl_out_of_memory(err);
    }
    *self = (page_sink){
        {write_batch, flush, close_page, abandon},         *output, *page, schema, listener,
        .digest = sl_digest_new(schema, (size_t)page->top)};
    self->replaces = access(page->path, F_OK) == 0;
    *output = &self->sink;
    pthread_mutex_init(&self->lock, NULL);
    sl_condition_init(&self->changed);
    self->has_composer = self->digest && pthread_create(&self->composer, NULL, compose, self) == 0;
    return self->has_composer ? STARLING_OK : sl_out_of_memory(err);
}
