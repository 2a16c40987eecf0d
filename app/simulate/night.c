#include "simulate/night.h"

#include "base/julian.h"
#include "files/whole_file.h"
#include "simulate/packet.h"
#include "simulate/rubin.h"

#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Each thread makes whole chunks of the archive, and in a .tar.gz each chunk is a gzip member. */
enum { CHUNK_ALERTS = 32, TAR_END_BYTES = 1024 };

/* Owns each entry, which is how a later run knows the archive as its own. */
static const char owner[] = "starling-simulate";

typedef struct {
    const sl_night_options *options;
    uint64_t chunks;
    _Atomic uint64_t next_to_make;

    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t turn;
    uint64_t next_to_write;
    sl_whole_file file;
    uint64_t *kinds;
    starling_status status;
    starling_error *err;
} night_job;

typedef struct {
    sl_packet_maker *maker;
    sl_buffer packet, fits, tar, gzipped;
    uint64_t kinds[SL_SIM_KINDS];
} chunk_maker;

static bool is_simulated(const char *path)
{
    struct archive *archive = archive_read_new();
    archive_read_support_filter_gzip(archive);
    archive_read_support_format_tar(archive);
    struct archive_entry *entry;
    bool ours = archive_read_open_filename(archive, path, 1 << 16) == ARCHIVE_OK &&
                archive_read_next_header(archive, &entry) == ARCHIVE_OK &&
                archive_entry_uname(entry) && strcmp(archive_entry_uname(entry), owner) == 0;
    archive_read_free(archive);
    return ours;
}

static la_ssize_t append_to_buffer(struct archive *archive, void *buffer, const void *bytes,
                                   size_t size)
{
    (void)archive;
    sl_buffer_append(buffer, bytes, size);
    return (la_ssize_t)size;
}

static bool add_entry(struct archive *archive, const sl_sim_label *label, const sl_buffer *packet)
{
    struct archive_entry *entry = archive_entry_new();
    if (!entry)
        return false;
    char name[32];
    snprintf(name, sizeof name, "%" PRId64 ".avro", label->candid);
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_uname(entry, owner);
    archive_entry_set_mtime(entry, (time_t)((label->jd - SL_UNIX_EPOCH_JD) * SL_SECONDS_PER_DAY),
                            0);
    archive_entry_set_size(entry, (la_int64_t)packet->size);
    bool added = archive_write_header(archive, entry) == ARCHIVE_OK &&
                 archive_write_data(archive, packet->data, packet->size) >= 0;
    archive_entry_free(entry);
    return added;
}

/* False if memory runs out. */
static bool make_packet(const sl_night_options *options, uint64_t index, chunk_maker *work,
                        sl_sim_label *label)
{
    if (options->survey == SL_SURVEY_RUBIN)
        return sl_sim_rubin_packet(options->night, index, &work->fits, &work->packet, label);
    sl_sim_alert alert;
    sl_sim_alert_draw(options->night, index, &alert);
    *label =
        (sl_sim_label){alert.kind, sl_sim_own_visit(&alert)->candid, sl_sim_own_visit(&alert)->jd};
    return sl_packet_make(work->maker, &alert, &work->packet);
}

static bool make_chunk(const night_job *job, uint64_t chunk, chunk_maker *work)
{
    sl_buffer_clear(&work->tar);
    struct archive *archive = archive_write_new();
    bool made = archive && work->maker && archive_write_set_format_ustar(archive) == ARCHIVE_OK &&
                archive_write_set_bytes_per_block(archive, 0) == ARCHIVE_OK &&
                archive_write_open(archive, &work->tar, NULL, append_to_buffer, NULL) == ARCHIVE_OK;
    uint64_t end = SL_MIN((chunk + 1) * CHUNK_ALERTS, job->options->alerts);
    for (uint64_t index = chunk * CHUNK_ALERTS; made && index < end; index++) {
        sl_sim_label label;
        made = make_packet(job->options, index, work, &label) &&
               add_entry(archive, &label, &work->packet);
        work->kinds[label.kind]++;
    }
    archive_write_free(archive);
    if (!made || work->tar.failed)
        return false;
    if (chunk + 1 < job->chunks)
        work->tar.size -= TAR_END_BYTES;
    if (job->options->gzip) {
        sl_buffer_clear(&work->gzipped);
        sl_packet_maker_gzip(work->maker, sl_buffer_bytes(&work->tar), &work->gzipped);
    }
    return !work->gzipped.failed;
}

/* Waits for the chunk's turn. `bytes` is NULL if it could not be made. False once the job fails. */
static bool write_chunk(night_job *job, uint64_t chunk, const sl_buffer *bytes)
{
    pthread_mutex_lock(&job->lock);
    while (job->status == STARLING_OK && job->next_to_write != chunk)
        pthread_cond_wait(&job->turn, &job->lock);
    if (job->status == STARLING_OK) {
        if (!bytes)
            job->status = sl_out_of_memory(job->err);
        else if (job->options->cancelled && job->options->cancelled())
            job->status = sl_fail(job->err, STARLING_CANCELLED, "stopped: nothing was written");
        else
            job->status = sl_whole_file_append(&job->file, sl_buffer_bytes(bytes), job->err);
    }
    job->next_to_write++;
    bool going = job->status == STARLING_OK;
    pthread_cond_broadcast(&job->turn);
    pthread_mutex_unlock(&job->lock);
    return going;
}

static void *make_chunks(void *context)
{
    night_job *job = context;
    chunk_maker work = {.maker = sl_packet_maker_new()};
    const sl_buffer *bytes = job->options->gzip ? &work.gzipped : &work.tar;
    for (uint64_t chunk = job->next_to_make++; chunk < job->chunks; chunk = job->next_to_make++)
        if (!write_chunk(job, chunk, make_chunk(job, chunk, &work) ? bytes : NULL))
            break;

    pthread_mutex_lock(&job->lock);
    for (int kind = 0; kind < SL_SIM_KINDS; kind++)
        job->kinds[kind] += work.kinds[kind];
    pthread_mutex_unlock(&job->lock);
    sl_packet_maker_free(work.maker);
    sl_buffer_free(&work.packet);
    sl_buffer_free(&work.fits);
    sl_buffer_free(&work.tar);
    sl_buffer_free(&work.gzipped);
    return NULL;
}

starling_status sl_night_write(const sl_night_options *options, uint64_t kinds[SL_SIM_KINDS],
                               starling_error *err)
{
    night_job job = {.options = options,
                     .chunks = (options->alerts + CHUNK_ALERTS - 1) / CHUNK_ALERTS,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .turn = PTHREAD_COND_INITIALIZER,
                     .err = err};
    job.kinds = kinds;
    SL_TRY(sl_whole_file_begin(&job.file, options->path, is_simulated, err));

    /* This thread works too, so the night is made even if no other starts. */
    pthread_t *threads = calloc((size_t)options->threads, sizeof *threads);
    int started = 0;
    while (threads && started + 1 < options->threads &&
           pthread_create(&threads[started], NULL, make_chunks, &job) == 0)
        started++;
    make_chunks(&job);
    for (int i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    return sl_whole_file_end(&job.file, job.status, err);
}
