#include "codec/packed_stamp.h"
#include "fuzz/targets.h"
#include "support/gzip_samples.h"

/* A byte that sets the size of the pieces, and a gzip stream. */
void fuzz_gzip(sl_bytes input)
{
    if (input.size == 0)
        return;
    size_t piece_bytes = 64 + (size_t)input.data[0] * input.data[0] / 4;
    int64_t skipped;
    REQUIRE(inflates_as_zlib((sl_bytes){input.data + 1, input.size - 1}, piece_bytes,
                             input.data[0] % 2, &skipped));
}

/* A gzipped stamp, through the host's build of the GPU's decoder. */
void fuzz_stamp(sl_bytes input)
{
    static float plane[SL_STAMP_FLOATS];
    starling_edge_stamps edge = (starling_edge_stamps)(input.size % 2);
    REQUIRE(!decode_as_gpu(input, edge, plane) || host_gives_plane(input, edge, plane));
}
