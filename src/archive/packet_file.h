/* The packets in one file: a tar archive's members as they stream past, or else the file itself. */
#pragma once

#include "archive/byte_stream.h"
#include "archive/walk.h"
#include "base/buffer.h"

/* Its memory is kept from file to file. Not to be moved while a file is open. */
typedef struct {
    const sl_walk_entry *entry; /* NULL while closed */
    const char *member;         /* the last packet's name in the archive; NULL outside one */
    int descriptor;
    bool finished;
    bool lost; /* looking for a header, after a damaged one */
    sl_byte_stream *stream;
    starling_error stream_fault;
    struct archive *archive;
    sl_buffer packet;
} sl_packet_file;

typedef enum {
    SL_FILE_PACKET, /* `packet` is set, and borrowed until the next call */
    SL_FILE_OTHER,  /* a file or member that neither is an Avro container nor is named as one */
    SL_FILE_FAULT,  /* `err` has the cause, without the names; there may be more to read */
    SL_FILE_END
} sl_file_step;

/* Once `*stop` is true, reading fails with STARLING_CANCELLED. False if memory runs out. */
bool sl_packet_file_init(sl_packet_file *file, const atomic_bool *stop);

/* `entry` is borrowed until the file is closed. */
void sl_packet_file_start(sl_packet_file *file, const sl_walk_entry *entry);
sl_file_step sl_packet_file_next(sl_packet_file *file, sl_bytes *packet, starling_error *err);
void sl_packet_file_close(sl_packet_file *file);
void sl_packet_file_free(sl_packet_file *file);
