#include "archive/packet_file.h"

#include "codec/avro_container.h"
#include "survey/packet.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { TAR_BLOCK_BYTES = 512 };

bool sl_packet_file_init(sl_packet_file *file, const sl_packet_file_setup *setup)
{
    *file = (sl_packet_file){*setup, .descriptor = -1,
                             .stream = sl_byte_stream_new(setup->workshop, setup->stop)};
    return file->stream != NULL;
}

void sl_packet_file_start(sl_packet_file *file, const sl_walk_entry *entry) { file->entry = entry; }

void sl_packet_file_close(sl_packet_file *file)
{
    if (!file->entry)
        return;
    archive_read_free(file->archive);
    sl_parquet_packets_close(file->parquet);
    sl_byte_stream_start(file->stream, -1);
    if (file->remote)
        file->remote->close(file->remote);
    if (file->descriptor >= 0)
        close(file->descriptor);
    *file = (sl_packet_file){file->setup, .descriptor = -1, .stream = file->stream,
                             .packet = file->packet};
}

void sl_packet_file_free(sl_packet_file *file)
{
    sl_packet_file_close(file);
    sl_byte_stream_free(file->stream);
    sl_buffer_free(&file->packet);
}

static sl_file_step give_up(sl_packet_file *file, const char *cause, starling_error *err)
{
    file->finished = true;
    sl_error_set(err, STARLING_BAD_INPUT, "%s", cause);
    return SL_FILE_FAULT;
}

static sl_file_step archive_fault(sl_packet_file *file, starling_error *err)
{
    const char *cause = archive_error_string(file->archive);
    file->cut_short =
        file->entry->kind == SL_NAMED_ARCHIVE || file->remote ||
        (archive_format(file->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
    give_up(file, cause ? cause : "damaged data", err);
    sl_pass_on(err, &file->stream_fault);
    int64_t consumed = sl_byte_stream_consumed(file->stream);
    if (consumed)
        sl_error_prefix(err, "cannot be read beyond byte %" PRId64, consumed);
    return SL_FILE_FAULT;
}

static sl_file_step refuse_large(starling_error *err)
{
    sl_error_set(err, STARLING_BAD_INPUT, "larger than the limit of %d MiB",
                 SL_MAX_PACKET_BYTES >> 20);
    return SL_FILE_FAULT;
}

static sl_file_step no_memory(starling_error *err)
{
    (void)sl_out_of_memory(err);
    return SL_FILE_FAULT;
}

/* `size` is -1 if unknown. A member that lies whole in libarchive's block is not copied, and one
 * that is no packet is read only far enough to tell. */
static sl_file_step read_member(sl_packet_file *file, int64_t size, sl_bytes *packet,
                                starling_error *err)
{
    sl_buffer *whole = &file->packet;
    sl_buffer_clear(whole);
    while (size < 0 || whole->size < (size_t)size) {
        const void *data;
        size_t length;
        la_int64_t offset;
        int result = archive_read_data_block(file->archive, &data, &length, &offset);
        if (result == ARCHIVE_EOF)
            break;
        if (result < ARCHIVE_WARN)
            return archive_fault(file, err);
        if (offset == 0 && (int64_t)length == size) {
            *packet = (sl_bytes){data, length};
            return SL_FILE_PACKET;
        }
        if (offset < (int64_t)whole->size || (size_t)offset + length > SL_MAX_PACKET_BYTES)
            return refuse_large(err);
        size_t hole = (size_t)offset - whole->size; /* in a sparse member */
        uint8_t *added = sl_buffer_extend(whole, hole + length);
        if (!added)
            return no_memory(err);
        memset(added, 0, hole);
        if (length)
            memcpy(added + hole, data, length);
        if (whole->size >= SL_PACKET_SNIFF_BYTES && !sl_packet_could_start(sl_buffer_bytes(whole)))
            break;
        if (size > SL_MAX_PACKET_BYTES)
            return refuse_large(err);
    }
    *packet = sl_buffer_bytes(whole);
    return SL_FILE_PACKET;
}

static sl_file_step lose_place(sl_packet_file *file, starling_error *err)
{
    file->lost = true;
    sl_error_set(err, STARLING_BAD_INPUT,
                 "a damaged header at byte %" PRId64 " of the tar hides its member",
                 archive_read_header_position(file->archive));
    return SL_FILE_FAULT;
}

/* A tar ends in blocks of zeros, which alone tell it from one that was cut between two members.
 * gzip has an end of its own, and some published .tar.gz files lack the zeros. */
static sl_file_step check_end(sl_packet_file *file, starling_error *err)
{
    int64_t last_header = archive_read_header_position(file->archive);
    if (sl_byte_stream_is_gzipped(file->stream) ||
        archive_filter_bytes(file->archive, 0) - last_header >= TAR_BLOCK_BYTES)
        return SL_FILE_END;
    file->cut_short = true;
    return give_up(file, "the tar has no end mark, so it was cut off and may lack alerts", err);
}

/* Finds the next member that could be a packet. After a damaged header, libarchive tries each
 * block in turn as the next. */
static sl_file_step next_header(sl_packet_file *file, struct archive_entry **header,
                                starling_error *err)
{
    for (;;) {
        file->member = NULL;
        int result = archive_read_next_header(file->archive, header);
        if (result == ARCHIVE_RETRY && file->lost)
            continue;
        if (result == ARCHIVE_RETRY)
            return lose_place(file, err);
        file->lost = false;
        if (result == ARCHIVE_EOF && file->stream_fault.status == STARLING_OK)
            return check_end(file, err);
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            return archive_fault(file, err);
        if (archive_format(file->archive) == ARCHIVE_FORMAT_RAW)
            return SL_FILE_PACKET;
        const char *name = archive_entry_pathname(*header);
        file->member = name ? name : "(a member with no name)";
        if (archive_entry_filetype(*header) == AE_IFREG && !archive_entry_hardlink(*header) &&
            sl_name_kind(file->member) != SL_NAMED_HIDDEN)
            return SL_FILE_PACKET;
    }
}

static sl_file_step next_member(sl_packet_file *file, sl_bytes *packet, starling_error *err)
{
    struct archive_entry *header;
    sl_file_step step = next_header(file, &header, err);
    if (step != SL_FILE_PACKET)
        return step;
    file->finished = !file->member; /* a file that is no archive is its own only member */
    step = read_member(file, file->member ? archive_entry_size(header) : -1, packet, err);
    sl_named kind = file->member ? sl_name_kind(file->member) : file->entry->kind;
    if (step != SL_FILE_PACKET || sl_avro_has_magic(*packet) ||
        (kind != SL_NAMED_ARCHIVE && sl_packet_could_start(*packet)))
        return step;
    if (kind == SL_NAMED_ARCHIVE) {
        sl_error_set(err, STARLING_BAD_INPUT,
                     file->member ? "an archive within an archive: unpack the outer one first"
                                  : "not a tar archive, either plain or gzipped");
        return SL_FILE_FAULT;
    }
    return kind == SL_NAMED_OTHER ? SL_FILE_OTHER : SL_FILE_PACKET;
}

static la_ssize_t read_block(struct archive *archive, void *context, const void **data)
{
    (void)archive;
    sl_packet_file *file = context;
    file->setup.before_block(file->setup.context);
    sl_bytes block = {0};
    starling_status status = sl_byte_stream_next(file->stream, &block, &file->stream_fault);
    if (file->remote && block.size == 0 && status != STARLING_CANCELLED &&
        file->remote->outcome(file->remote, &file->stream_fault) != STARLING_OK)
        return ARCHIVE_FATAL;
    if (status != STARLING_OK)
        return ARCHIVE_FATAL;
    *data = block.data;
    return (la_ssize_t)block.size;
}

static sl_file_step open_archive(sl_packet_file *file, sl_bytes *packet, starling_error *err)
{
    if (!(file->archive = archive_read_new()))
        return no_memory(err);
    sl_byte_stream_start(file->stream, file->remote ? file->remote->descriptor : file->descriptor);
    archive_read_support_format_tar(file->archive);
    archive_read_support_format_raw(file->archive);
    /* Without this, whatever follows the first of several joined archives is silently lost. */
    archive_read_set_format_option(file->archive, "tar", "read_concatenated_archives", "1");
    if (archive_read_open(file->archive, file, NULL, read_block, NULL) != ARCHIVE_OK)
        return archive_fault(file, err);
    return next_member(file, packet, err);
}

static sl_file_step next_from_parquet(sl_packet_file *file, sl_bytes *packet, starling_error *err)
{
    file->finished = file->cut_short =
        (!file->parquet && sl_parquet_packets_open(file->descriptor, file->setup.packets,
                                                   &file->parquet, err) != STARLING_OK) ||
        sl_parquet_packets_next(file->parquet, packet, err) != STARLING_OK;
    return file->finished ? SL_FILE_FAULT : packet->size ? SL_FILE_PACKET : SL_FILE_END;
}

/* Goes by a file's size and first bytes, without reading on. */
static sl_file_step open_by_content(sl_packet_file *file, sl_bytes *packet, starling_error *err)
{
    uint8_t first[SL_PACKET_SNIFF_BYTES];
    ssize_t got = pread(file->descriptor, first, sizeof first, 0); /* fails on a pipe */
    sl_bytes start = {first, (size_t)SL_MAX(got, 0)};
    if (got >= 4 && memcmp(first, "PAR1", 4) == 0)
        return next_from_parquet(file, packet, err);
    file->finished = true;
    if (file->entry->kind == SL_NAMED_OTHER && !sl_packet_could_start(start))
        return SL_FILE_OTHER;
    if (got == 0)
        return give_up(file, "it is empty", err);
    if (sl_avro_has_magic(start) && file->entry->size > SL_MAX_PACKET_BYTES)
        return refuse_large(err);
    file->finished = false;
    return open_archive(file, packet, err);
}

static sl_file_step open_remote(sl_packet_file *file, sl_bytes *packet, starling_error *err)
{
    if (!file->setup.open_remote)
        return give_up(file, "only the starling command reads addresses; download it first", err);
    if (file->setup.open_remote(file->entry->path, &file->remote, err) == STARLING_OK)
        return open_archive(file, packet, err);
    file->finished = true;
    return SL_FILE_FAULT;
}

static sl_file_step open_file(sl_packet_file *file, sl_bytes *packet, starling_error *err)
{
    const sl_walk_entry *entry = file->entry;
    if (sl_walk_fault(entry) && entry->kind != SL_NAMED_OTHER)
        return give_up(file, sl_walk_fault(entry), err);
    if (entry->is_url)
        return open_remote(file, packet, err);
    /* Opening a named pipe must not wait for its writer. */
    file->descriptor = strcmp(entry->path, "-") == 0
                           ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                           : open(entry->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->descriptor >= 0)
        return open_by_content(file, packet, err);
    file->finished = true;
    return entry->kind == SL_NAMED_OTHER ? SL_FILE_OTHER : give_up(file, strerror(errno), err);
}

sl_file_step sl_packet_file_next(sl_packet_file *file, sl_bytes *packet, starling_error *err)
{
    if (file->finished)
        return SL_FILE_END;
    if (file->parquet)
        return next_from_parquet(file, packet, err);
    return file->archive ? next_member(file, packet, err) : open_file(file, packet, err);
}
