/* The threads of one block, in plain C. A step is a loop over the team: on a GPU each thread takes
 * its own turn, between two barriers, and on the host one thread takes them all. So the kernel's
 * own code can be tested and fuzzed without a GPU. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { TEAM_THREADS = 128, TEAM_LANES = 32 };

/* clang-format off */
#ifdef __CUDACC__
#define TEAM_FUNCTION static __device__ __forceinline__
#define EACH_THREAD(thread)                                                                        \
    for (unsigned thread = (__syncthreads(), threadIdx.x), turn = 1; turn; turn = 0, __syncthreads())
/* For threads of the first warp, within FIRST_WARP. */
#define FIRST_WARP if (threadIdx.x < TEAM_LANES)
#define EACH_LANE(lane) for (unsigned lane = threadIdx.x, turn = 1; turn; turn = 0, __syncwarp())

TEAM_FUNCTION void team_sync_lanes(void) { __syncwarp(); }
TEAM_FUNCTION void team_or(uint32_t *word, uint32_t bits) { atomicOr(word, bits); }
TEAM_FUNCTION void team_xor(uint32_t *word, uint32_t bits) { atomicXor(word, bits); }
TEAM_FUNCTION void team_min(uint32_t *word, uint32_t value) { atomicMin(word, value); }
TEAM_FUNCTION unsigned lowest_bit(uint32_t word) { return __ffs(word) - 1; }
TEAM_FUNCTION uint32_t swap_bytes(uint32_t word) { return __byte_perm(word, 0, 0x0123); }
#else
#define TEAM_FUNCTION static inline
#define EACH_THREAD(thread) for (unsigned thread = 0; (thread) < TEAM_THREADS; (thread)++)
#define FIRST_WARP
#define EACH_LANE(lane) for (unsigned lane = 0; (lane) < TEAM_LANES; (lane)++)

TEAM_FUNCTION void team_sync_lanes(void) {}
TEAM_FUNCTION void team_or(uint32_t *word, uint32_t bits) { *word |= bits; }
TEAM_FUNCTION void team_xor(uint32_t *word, uint32_t bits) { *word ^= bits; }
TEAM_FUNCTION void team_min(uint32_t *word, uint32_t value) { *word = value < *word ? value : *word; }
TEAM_FUNCTION unsigned lowest_bit(uint32_t word) { return (unsigned)__builtin_ctz(word); }
TEAM_FUNCTION uint32_t swap_bytes(uint32_t word) { return __builtin_bswap32(word); }
#endif

/* Each thread's share of `count` items. */
#define SHARE_OF(item, count, thread)                                                              \
    for (unsigned item = (thread); (item) < (count); (item) += TEAM_THREADS)
/* clang-format on */
