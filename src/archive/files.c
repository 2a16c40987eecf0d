#include "archive/files.h"

#include "archive/parcels.h"

#include <stdlib.h>
#include <string.h>

enum { PASSED_OVER_TO_NAME = 5, MOST_PARCELS = 64 };

typedef struct files files;

/* One place in the input. A thread of its own splits files into packets, ahead of the reader. */
typedef struct {
    files *owner;
    size_t next_entry;
    int64_t counted, size; /* bytes of its file that the progress includes, as read and as total */
    sl_packet_file file;
    pthread_t splitter;
    sl_parcels *parcels;

    bool splitting, ended;
    sl_parcel_item *item;      /* the reader's latest */
    sl_packet_reader *packets; /* reads it, if the pool has not */
} file_reader;

struct files {
    sl_source source;
    sl_files_options options;
    sl_walk walk;
    atomic_bool *taken; /* per entry */
    file_reader *readers;
    sl_chunk_workshop workshop;
    sl_packet_reader **parsers; /* of each thread of the workshop */
    _Atomic int64_t total_bytes, read_bytes, passed_over;
    atomic_bool stop, cut_short;
};

/* Reader 0 takes whatever is next, which keeps loose files in order. The others take archives. */
static bool take_entry(files *self, file_reader *reader)
{
    while (reader->next_entry < self->walk.count) {
        size_t at = reader->next_entry++;
        const sl_walk_entry *entry = &self->walk.entries[at];
        if ((reader == self->readers || sl_walk_is_bulk(entry)) &&
            !atomic_exchange(&self->taken[at], true)) {
            sl_packet_file_start(&reader->file, entry);
            reader->counted = 0;
            reader->size = entry->size;
            return true;
        }
    }
    return false;
}

static void count_progress(files *self, file_reader *reader, int64_t consumed)
{
    if (reader->file.remote && !reader->size) {
        reader->size = reader->file.remote->size;
        self->total_bytes += reader->size;
    }
    consumed = SL_MIN(consumed, reader->size);
    if (consumed != reader->counted)
        self->read_bytes += consumed - reader->counted;
    reader->counted = consumed;
}

static void send_parcel(void *parcels) { sl_parcels_send(parcels); }

static void *split_files(void *argument)
{
    file_reader *reader = argument;
    files *self = reader->owner;
    sl_packet_file *file = &reader->file;
    pthread_setname_np(pthread_self(), "splitter");
    while (!atomic_load(&self->stop) && (file->entry || take_entry(self, reader))) {
        sl_bytes packet = {0};
        starling_error fault;
        sl_file_step step = sl_packet_file_next(file, &packet, &fault);
        count_progress(self, reader,
                       step == SL_FILE_END ? INT64_MAX : sl_byte_stream_consumed(file->stream));
        if (file->cut_short)
            self->cut_short = true;
        if (step == SL_FILE_END) {
            sl_parcels_send(reader->parcels);
            sl_packet_file_close(file);
        } else if ((step == SL_FILE_FAULT && fault.status == STARLING_CANCELLED) ||
                   !sl_parcels_add(reader->parcels, file, step, packet, &fault)) {
            break;
        }
    }
    sl_parcels_end(reader->parcels);
    return NULL;
}

static void name_place(const sl_parcel_item *item, starling_error *err)
{
    if (item->member.size)
        sl_error_prefix(err, "%s", sl_buffer_string(&item->member));
    sl_error_prefix(err, "%s",
                    strcmp(item->entry->path, "-") == 0 ? "standard input" : item->entry->path);
}

static void pass_over(files *self, const sl_parcel_item *item)
{
    int64_t earlier = atomic_fetch_add(&self->passed_over, 1);
    if (earlier >= PASSED_OVER_TO_NAME)
        return;
    starling_error note;
    sl_error_set(&note, STARLING_OK, "passed over, as it is not an Avro file%s",
                 earlier + 1 == PASSED_OVER_TO_NAME ? "; more such files will not be named" : "");
    name_place(item, &note);
    sl_tell(&self->options.listener, "%s", note.message);
}

static sl_read report(const sl_parcel_item *item, const starling_error *fault, starling_error *err)
{
    sl_pass_on(err, fault);
    if (fault->message[0]) /* else it has been told before */
        name_place(item, err);
    return fault->status == STARLING_NO_MEMORY ? SL_READ_FAILED : SL_READ_UNREADABLE;
}

static sl_read read_alert(sl_source *source, int number, sl_alert *alert, starling_error *err)
{
    files *self = (files *)source;
    file_reader *reader = &self->readers[number];
    if (!reader->splitting && pthread_create(&reader->splitter, NULL, split_files, reader) != 0) {
        sl_error_set(err, STARLING_NO_MEMORY, "cannot start a thread");
        return SL_READ_FAILED;
    }
    reader->splitting = true;
    while (!sl_packet_has_more(reader->packets)) {
        reader->ended = reader->ended || atomic_load(&self->stop) ||
                        !(reader->item = sl_parcels_next(reader->parcels));
        if (reader->ended)
            return SL_READ_END;
        sl_parcel_item *item = reader->item;
        if (item->parsed) {
            sl_alert spare = *alert;
            *alert = item->alert;
            item->alert = spare;
            return SL_READ_ALERT;
        }
        if (item->step == SL_FILE_FAULT)
            return report(item, &item->fault, err);
        if (item->step == SL_FILE_PACKET)
            sl_packet_start(reader->packets, item->packet);
        else
            pass_over(self, item);
    }
    starling_error fault;
    if (sl_packet_next(reader->packets, alert, &fault) != STARLING_OK)
        return report(reader->item, &fault, err);
    return SL_READ_ALERT;
}

static double progress(sl_source *source)
{
    files *self = (files *)source;
    int64_t read_bytes = self->read_bytes, total_bytes = self->total_bytes;
    return total_bytes ? (double)read_bytes / (double)total_bytes : 0;
}

static void interrupt(sl_source *source) { atomic_store(&((files *)source)->stop, true); }

static bool was_cut_short(sl_source *source) { return ((files *)source)->cut_short; }

static void join_splitter(file_reader *reader)
{
    if (reader->splitting)
        pthread_join(reader->splitter, NULL);
    reader->splitting = reader->ended = false;
}

static void close_files(sl_source *source)
{
    files *self = (files *)source;
    interrupt(source);
    for (int i = 0; self->readers && i < source->readers; i++) {
        file_reader *reader = &self->readers[i];
        if (reader->splitting)
            sl_parcels_leave(reader->parcels);
        join_splitter(reader);
        sl_parcels_free(reader->parcels);
        sl_packet_file_free(&reader->file);
        sl_packet_reader_free(reader->packets);
    }
    sl_chunk_workshop_free(&self->workshop);
    for (int i = 0; self->parsers && i < self->options.threads; i++)
        sl_packet_reader_free(self->parsers[i]);
    free((void *)self->parsers);
    free(self->readers);
    free((void *)self->taken);
    sl_walk_free(&self->walk);
    free(self);
}

/* A run that could read nothing fails before it has made any output. */
static starling_status check_some_input(const sl_walk *walk, starling_error *err)
{
    for (size_t i = 0; i < walk->count; i++)
        if (!sl_walk_fault(&walk->entries[i]))
            return STARLING_OK;
    if (walk->count == 0)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "no input was named");
    const sl_walk_entry *first = &walk->entries[0];
    return sl_fail(err, STARLING_IO_ERROR, "%s: %s", first->path, sl_walk_fault(first));
}

static void plan(files *self)
{
    size_t archives = 0;
    for (size_t i = 0; i < self->walk.count; i++) {
        const sl_walk_entry *entry = &self->walk.entries[i];
        archives += sl_walk_is_bulk(entry);
        self->total_bytes += entry->size;
        if (entry->size || entry->is_url)
            self->source.progress = progress;
    }
    size_t useful = archives + (archives < self->walk.count);
    size_t most = self->options.in_order ? 1 : (size_t)self->options.threads;
    self->source.readers = (int)SL_MAX(SL_MIN(useful, most), 1);
    sl_chunk_workshop_init(&self->workshop, self->options.threads, self->source.readers,
                           SL_PIECE_BYTES);
}

/* False if memory runs out. */
static bool make_readers(files *self)
{
    const sl_files_options *options = &self->options;
    self->taken = calloc(self->walk.count, sizeof *self->taken);
    self->readers = calloc((size_t)self->source.readers, sizeof *self->readers);
    self->parsers = (sl_packet_reader **)calloc((size_t)options->threads, sizeof(void *));
    if (!self->taken || !self->readers || !self->parsers || !self->workshop.pool)
        return false;
    for (int i = 0; i < options->threads; i++)
        if (!(self->parsers[i] = sl_packet_reader_new(&options->packets)))
            return false;
    int depth = 2 + SL_MIN(3 * options->threads, MOST_PARCELS) / self->source.readers;
    for (file_reader *each = self->readers; each < self->readers + self->source.readers; each++) {
        each->owner = self;
        if (!(each->packets = sl_packet_reader_new(&options->packets)) ||
            !(each->parcels = sl_parcels_new(self->workshop.pool, self->parsers, depth)))
            return false;
        sl_packet_file_setup setup = {&self->workshop,   &self->stop, options->open_remote,
                                      &options->packets, send_parcel, each->parcels};
        if (!sl_packet_file_init(&each->file, &setup))
            return false;
    }
    return true;
}

starling_status sl_files_open(const char *const *paths, size_t count,
                              const sl_files_options *options, sl_source **source,
                              starling_error *err)
{
    files *self = calloc(1, sizeof *self);
    if (!self)
        return sl_out_of_memory(err);
    self->source = (sl_source){.read = read_alert,
                               .close = close_files,
                               .interrupt = interrupt,
                               .was_cut_short = was_cut_short};
    self->options = *options;
    self->options.threads = SL_MAX(options->threads, 1);
    starling_status status = STARLING_OK;
    for (size_t i = 0; i < count && status == STARLING_OK; i++)
        status = sl_walk_add(&self->walk, paths[i], err);
    if (status == STARLING_OK)
        status = check_some_input(&self->walk, err);
    plan(self);
    if (status == STARLING_OK && !make_readers(self))
        status = sl_out_of_memory(err);
    if (status == STARLING_OK)
        *source = &self->source;
    else
        close_files(&self->source);
    return status;
}

void sl_files_rewind(sl_source *source)
{
    files *self = (files *)source;
    for (int i = 0; i < source->readers; i++) {
        join_splitter(&self->readers[i]);
        self->readers[i].next_entry = 0;
    }
    for (size_t i = 0; i < self->walk.count; i++)
        self->taken[i] = false;
    self->read_bytes = 0;
}
