/* The packets in one file: a tar archive's members as they stream past, or else the file itself. */
#pragma once

#include "archive/byte_stream.h"
#include "archive/remote.h"
#include "archive/walk.h"
#include "base/buffer.h"
#include "survey/parquet_packets.h"

/* All of it is borrowed. */
typedef struct {
    sl_chunk_workshop *workshop;
    const atomic_bool *stop; /* once true, reading fails with STARLING_CANCELLED */
    sl_remote_open open_remote;
    const sl_packet_options *packets;
    void (*before_block)(void *context); /* the stream is to give its next, and may have to wait */
    void *context;
} sl_packet_file_setup;

/* Its memory is kept from file to file. Not to be moved while a file is open. */
typedef struct {
    sl_packet_file_setup setup;
    const sl_walk_entry *entry; /* NULL while closed */
    const char *member;         /* the last packet's name in the archive; NULL outside one */
    int descriptor;             /* -1 for a remote file, which has its own */
    sl_remote_file *remote;
    bool finished;
    bool cut_short; /* a fault has hidden the rest of an archive */
    bool lost;      /* looking for a header, after a damaged one */
    sl_byte_stream *stream;
    starling_error stream_fault;
    struct archive *archive;
    sl_parquet_packets *parquet;
    sl_buffer packet;
} sl_packet_file;

typedef enum {
    SL_FILE_PACKET, /* `packet` is set, and borrowed until the next call */
    SL_FILE_OTHER,  /* a file or member that neither is a packet nor is named as one */
    SL_FILE_FAULT,  /* `err` has the cause, without the names; there may be more to read */
    SL_FILE_END
} sl_file_step;

/* False if memory runs out. */
bool sl_packet_file_init(sl_packet_file *file, const sl_packet_file_setup *setup);

/* `entry` is borrowed until the file is closed. */
void sl_packet_file_start(sl_packet_file *file, const sl_walk_entry *entry);
sl_file_step sl_packet_file_next(sl_packet_file *file, sl_bytes *packet, starling_error *err);
void sl_packet_file_close(sl_packet_file *file);
void sl_packet_file_free(sl_packet_file *file);
