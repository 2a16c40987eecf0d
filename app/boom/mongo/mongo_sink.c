/* The server applies one bulk write on one of its threads, at about 10,000 updates a second. So
 * several are under way at once, each on a lane of its own, and a flush waits for them all. */
#include "boom/mongo/mongo_sink.h"

#include "base/julian.h"
#include "boom/mongo/results.h"
#include "boom/queue/job.h"

#include <time.h>

enum {
    LANES = 4,
    WORTH_A_WRITE = 256, /* alerts; smaller batches share a bulk write */
    /* The driver splits a bulk write at 48 MB, and a refusal in one part then hides that a later
     * part was never sent. */
    MOST_BYTES_IN_A_WRITE = 16 << 20
};

typedef struct {
    sl_job *job;
    size_t offset, size; /* of its operators in `sets` */
} update;

typedef struct {
    sl_mongo *database;
    sl_outages *outages;
    update *updates;
    size_t count, capacity;
    sl_buffer sets;
    bool running;
    pthread_t thread;
    starling_error failure;
} lane;

typedef struct {
    sl_sink sink;
    sl_schema *schema;
    sl_result_writer writer;
    bson_t *set;
    lane lanes[LANES];
    int filling;
} mongo_sink;

static sl_bytes describe(void *context, size_t index, int64_t *candid)
{
    const lane *from = context;
    const update *one = &from->updates[index];
    *candid = one->job->candid;
    return (sl_bytes){from->sets.data + one->offset, one->size};
}

static void refused(void *context, size_t index, const char *cause)
{
    sl_job *job = ((lane *)context)->updates[index].job;
    sl_job_condemn(job, "write_refused: %s", cause);
}

static starling_status try_write(void *context, starling_error *err)
{
    lane *self = context;
    sl_mongo_updates updates = {self->count, describe, refused, self};
    return sl_mongo_update_alerts(self->database, &updates, err);
}

static void *run_lane(void *context)
{
    lane *self = context;
    sl_outages_retry(self->outages, SL_OPERATION_WRITE, try_write, self, &self->failure);
    self->count = 0;
    sl_buffer_clear(&self->sets);
    return NULL;
}

static starling_status await_lane(lane *self, starling_error *err)
{
    if (self->running)
        pthread_join(self->thread, NULL);
    self->running = false;
    return sl_pass_on(err, &self->failure);
}

/* Sends off the lane being filled, and waits until the next one is free. */
static starling_status launch(mongo_sink *self, starling_error *err)
{
    lane *full = &self->lanes[self->filling];
    if (pthread_create(&full->thread, NULL, run_lane, full) != 0)
        return sl_fail(err, STARLING_NO_MEMORY, "cannot start a thread");
    full->running = true;
    self->filling = (self->filling + 1) % LANES;
    return await_lane(&self->lanes[self->filling], err);
}

static double julian_date_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return ((double)now.tv_sec + (double)now.tv_nsec / SL_SECOND) / SL_SECONDS_PER_DAY +
           SL_UNIX_EPOCH_JD;
}

static starling_status write_results(sl_sink *sink, const sl_alert *alerts,
                                     const sl_result *results, size_t count, starling_error *err)
{
    mongo_sink *self = (mongo_sink *)sink;
    double now_jd = julian_date_now();
    for (size_t i = 0; i < count; i++) {
        sl_job *job = alerts[i].receipt;
        if (!sl_job_is_wanted(job))
            continue;
        lane *into = &self->lanes[self->filling];
        bson_reinit(self->set);
        if (!sl_reserve((void *)&into->updates, &into->capacity, into->count + 1, sizeof(update)) ||
            !sl_result_write(&self->writer, &alerts[i], &results[i], sl_buffer_bytes(&job->earlier),
                             now_jd, self->set))
            return sl_out_of_memory(err);
        into->updates[into->count++] = (update){job, into->sets.size, self->set->len};
        sl_buffer_append(&into->sets, bson_get_data(self->set), self->set->len);
        if (into->sets.failed)
            return sl_out_of_memory(err);
        if (into->sets.size >= MOST_BYTES_IN_A_WRITE)
            SL_TRY(launch(self, err));
    }
    return self->lanes[self->filling].count >= WORTH_A_WRITE ? launch(self, err) : STARLING_OK;
}

static starling_status flush(sl_sink *sink, starling_error *err)
{
    mongo_sink *self = (mongo_sink *)sink;
    if (self->lanes[self->filling].count > 0)
        SL_TRY(launch(self, err));
    for (int i = 0; i < LANES; i++)
        SL_TRY(await_lane(&self->lanes[i], err));
    return STARLING_OK;
}

static starling_status close_sink(sl_sink *sink, starling_error *err)
{
    (void)err;
    mongo_sink *self = (mongo_sink *)sink;
    for (int i = 0; i < LANES; i++) {
        await_lane(&self->lanes[i], NULL);
        free(self->lanes[i].updates);
        sl_buffer_free(&self->lanes[i].sets);
    }
    bson_destroy(self->set);
    sl_result_writer_free(&self->writer);
    sl_schema_free(self->schema);
    free(self);
    return STARLING_OK;
}

starling_status sl_mongo_sink_open(const sl_databases *databases, const sl_engine_info *engine,
                                   int64_t enrichment_set, sl_outages *outages, sl_sink **sink,
                                   starling_error *err)
{
    sl_schema *schema;
    SL_TRY(sl_stored_schema(engine, databases->config->survey, true, &schema, err));
    mongo_sink *self = malloc(sizeof *self);
    if (!self) {
        sl_schema_free(schema);
        return sl_out_of_memory(err);
    }
    *self = (mongo_sink){
        .sink = {write_results, flush, close_sink},
        .schema = schema,
        .writer = sl_result_writer_new(schema, databases->dialect.version, enrichment_set),
        .set = bson_new(),
    };
    for (int i = 0; i < LANES; i++)
        self->lanes[i] = (lane){.database = databases->database, .outages = outages};
    *sink = &self->sink;
    return STARLING_OK;
}
