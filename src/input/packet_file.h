/* The packets in one file: a tar archive's members as they stream past, or else the file itself. */
#pragma once

#include "base/buffer.h"
#include "input/walk.h"

/* All zeros is a closed file. Its memory is kept from file to file. */
typedef struct {
    const sl_walk_entry *entry; /* NULL while closed */
    const char *member;         /* the last packet's name in the archive; NULL outside one */
    int64_t consumed;           /* bytes of the file read so far */
    bool finished;
    struct gzFile_s *stream;
    struct archive *archive;
    sl_buffer block, packet;
} sl_packet_file;

typedef enum {
    SL_FILE_PACKET, /* `packet` is set, and borrowed until the next call */
    SL_FILE_OTHER,  /* a file or member that neither is an Avro container nor is named as one */
    SL_FILE_FAULT,  /* `err` has the cause, without the names; there may be more to read */
    SL_FILE_END
} sl_file_step;

/* `entry` is borrowed until the file is closed. */
void sl_packet_file_start(sl_packet_file *file, const sl_walk_entry *entry);
sl_file_step sl_packet_file_next(sl_packet_file *file, sl_bytes *packet, starling_error *err);
void sl_packet_file_close(sl_packet_file *file);
void sl_packet_file_free(sl_packet_file *file);
