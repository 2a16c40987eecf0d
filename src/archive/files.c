#include "archive/files.h"

#include "archive/packet_file.h"
#include "survey/packet.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { PASSED_OVER_TO_NAME = 5 };

/* One thread's place in the input. */
typedef struct {
    size_t next_entry;
    int64_t counted; /* bytes of its file that the progress includes */
    sl_packet_file file;
    sl_packet_reader *packets;
} file_reader;

typedef struct {
    sl_source source;
    sl_walk walk;
    atomic_bool *taken; /* per entry */
    file_reader *readers;
    int64_t total_bytes;
    atomic_int_fast64_t read_bytes, passed_over;
    atomic_bool stop;
    sl_listener listener;
} files;

/* Reader 0 takes whatever is next, which keeps loose files in order. The others take archives. */
static bool take_entry(files *self, int number)
{
    file_reader *reader = &self->readers[number];
    while (reader->next_entry < self->walk.count) {
        size_t at = reader->next_entry++;
        const sl_walk_entry *entry = &self->walk.entries[at];
        if ((number == 0 || entry->kind == SL_NAMED_ARCHIVE) &&
            !atomic_exchange(&self->taken[at], true)) {
            sl_packet_file_start(&reader->file, entry);
            reader->counted = 0;
            return true;
        }
    }
    return false;
}

static void count_progress(files *self, file_reader *reader, int64_t consumed)
{
    consumed = SL_MIN(consumed, reader->file.entry->size);
    atomic_fetch_add(&self->read_bytes, consumed - reader->counted);
    reader->counted = consumed;
}

static void name_place(const sl_packet_file *file, starling_error *err)
{
    if (file->member)
        sl_error_prefix(err, "%s", file->member);
    sl_error_prefix(err, "%s",
                    strcmp(file->entry->path, "-") == 0 ? "standard input" : file->entry->path);
}

static void pass_over(files *self, const sl_packet_file *file)
{
    int64_t earlier = atomic_fetch_add(&self->passed_over, 1);
    if (earlier >= PASSED_OVER_TO_NAME)
        return;
    starling_error note;
    sl_error_set(&note, STARLING_OK, "passed over, as it is not an Avro file%s",
                 earlier + 1 == PASSED_OVER_TO_NAME ? "; more such files will not be named" : "");
    name_place(file, &note);
    sl_tell(&self->listener, "%s", note.message);
}

static sl_read report(const sl_packet_file *file, const starling_error *fault, starling_error *err)
{
    sl_pass_on(err, fault);
    name_place(file, err);
    return fault->status == STARLING_NO_MEMORY ? SL_READ_FAILED : SL_READ_UNREADABLE;
}

static sl_read read_alert(sl_source *source, int number, sl_alert *alert, starling_error *err)
{
    files *self = (files *)source;
    file_reader *reader = &self->readers[number];
    sl_packet_file *file = &reader->file;
    starling_error fault;
    while (!sl_packet_has_more(reader->packets)) {
        if (atomic_load(&self->stop) || (!file->entry && !take_entry(self, number)))
            return SL_READ_END;
        sl_bytes packet;
        sl_file_step step = sl_packet_file_next(file, &packet, &fault);
        count_progress(self, reader,
                       step == SL_FILE_END ? INT64_MAX : sl_byte_stream_consumed(file->stream));
        if (step == SL_FILE_FAULT)
            return fault.status == STARLING_CANCELLED ? SL_READ_END : report(file, &fault, err);
        if (step == SL_FILE_PACKET)
            sl_packet_start(reader->packets, packet);
        else if (step == SL_FILE_OTHER)
            pass_over(self, file);
        else
            sl_packet_file_close(file);
    }
    if (sl_packet_next(reader->packets, alert, &fault) != STARLING_OK)
        return report(file, &fault, err);
    return SL_READ_ALERT;
}

static double progress(sl_source *source)
{
    files *self = (files *)source;
    return (double)atomic_load(&self->read_bytes) / (double)self->total_bytes;
}

static void interrupt(sl_source *source) { atomic_store(&((files *)source)->stop, true); }

static void close_files(sl_source *source)
{
    files *self = (files *)source;
    for (int i = 0; self->readers && i < source->readers; i++) {
        sl_packet_file_free(&self->readers[i].file);
        sl_packet_reader_free(self->readers[i].packets);
    }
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

static starling_status plan(files *self, const char *const *paths, size_t count, int max_readers,
                            starling_error *err)
{
    for (size_t i = 0; i < count; i++)
        SL_TRY(sl_walk_add(&self->walk, paths[i], err));
    SL_TRY(check_some_input(&self->walk, err));
    size_t archives = 0;
    for (size_t i = 0; i < self->walk.count; i++) {
        archives += self->walk.entries[i].kind == SL_NAMED_ARCHIVE;
        self->total_bytes += self->walk.entries[i].size;
    }
    size_t useful = archives + (archives < self->walk.count);
    self->source.readers = (int)SL_MIN(useful, (size_t)SL_MAX(max_readers, 1));
    self->source.progress = self->total_bytes > 0 ? progress : NULL;
    self->taken = calloc(self->walk.count, sizeof *self->taken);
    self->readers = calloc((size_t)self->source.readers, sizeof *self->readers);
    if (!self->taken || !self->readers)
        return sl_out_of_memory(err);
    for (int i = 0; i < self->source.readers; i++)
        if (!(self->readers[i].packets = sl_packet_reader_new(NULL)) ||
            !sl_packet_file_init(&self->readers[i].file, &self->stop))
            return sl_out_of_memory(err);
    return STARLING_OK;
}

starling_status sl_files_open(const char *const *paths, size_t count, int max_readers,
                              sl_source **source, starling_error *err)
{
    files *self = calloc(1, sizeof *self);
    if (!self)
        return sl_out_of_memory(err);
    self->source = (sl_source){.read = read_alert, .close = close_files, .interrupt = interrupt};
    starling_status status = plan(self, paths, count, max_readers, err);
    if (status == STARLING_OK)
        *source = &self->source;
    else
        close_files(&self->source);
    return status;
}

void sl_files_listen(sl_source *source, sl_listener listener)
{
    ((files *)source)->listener = listener;
}

void sl_files_rewind(sl_source *source)
{
    files *self = (files *)source;
    for (size_t i = 0; i < self->walk.count; i++)
        self->taken[i] = false;
    for (int i = 0; i < source->readers; i++)
        self->readers[i].next_entry = 0;
    self->read_bytes = 0;
}
