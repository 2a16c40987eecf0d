#include "bench/replay.h"

#include "archive/files.h"
#include "base/clock.h"
#include "base/random.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    sl_source *files; /* kept from pass to pass, like the schemas that a real run has parsed */
    bool found_alert;
    int64_t end_ns;
} replay_reader;

typedef struct {
    sl_source source;
    sl_replay_options options;
    replay_reader readers[];
} replay_source;

int64_t sl_replay_new_candid(void)
{
    static _Atomic uint64_t issued;
    return (int64_t)(sl_mix64(++issued) >> 1);
}

static sl_read read_again(sl_source *self, int number, sl_alert *alert, starling_error *err)
{
    replay_source *replay = (replay_source *)self;
    const sl_replay_options *options = &replay->options;
    replay_reader *reader = &replay->readers[number];
    if (!reader->end_ns)
        reader->end_ns = sl_now_ns() + options->duration_ns;
    if (reader->found_alert && sl_now_ns() >= reader->end_ns)
        return SL_READ_END;
    if (options->pause_ns)
        sl_sleep_ns(options->pause_ns);

    for (;;) {
        if (!reader->files && sl_files_open(options->paths, options->path_count,
                                            &(sl_files_options){0}, &reader->files, err))
            return SL_READ_FAILED;
        sl_read outcome = reader->files->read(reader->files, 0, alert, err);
        if (outcome == SL_READ_ALERT) {
            alert->candid = sl_replay_new_candid();
            reader->found_alert = true;
        }
        if (outcome != SL_READ_END)
            return outcome;
        sl_files_rewind(reader->files);
        if (!reader->found_alert) {
            sl_error_set(err, STARLING_BAD_INPUT, "the input has no readable alert");
            return SL_READ_FAILED;
        }
    }
}

static void close_replay(sl_source *self)
{
    replay_source *replay = (replay_source *)self;
    for (int i = 0; i < self->readers; i++)
        if (replay->readers[i].files)
            replay->readers[i].files->close(replay->readers[i].files);
    free(replay);
}

starling_status sl_replay_open(const sl_replay_options *options, sl_source **source,
                               starling_error *err)
{
    replay_source *replay =
        calloc(1, sizeof *replay + (size_t)options->readers * sizeof(replay_reader));
    if (!replay)
        return sl_out_of_memory(err);
    replay->source =
        (sl_source){.readers = options->readers, .read = read_again, .close = close_replay};
    replay->options = *options;
    *source = &replay->source;
    return STARLING_OK;
}
