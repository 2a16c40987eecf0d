/* The threads of one block, in plain C. A step is a loop over the team: on a GPU each thread takes
 * its own turn, between two barriers, and on the host one thread takes them all. So the kernel's
 * own code can be tested and fuzzed without a GPU. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { TEAM_THREADS = 256, TEAM_LANES = 32 };

/* clang-format off */
#ifdef __CUDACC__
#define TEAM_FUNCTION static __device__ __forceinline__
#define EACH_THREAD(thread)                                                                        \
    for (unsigned thread = (__syncthreads(), threadIdx.x), turn = 1; turn; turn = 0, __syncthreads())

TEAM_FUNCTION void team_add(uint32_t *word, uint32_t value) { atomicAdd(word, value); }
TEAM_FUNCTION void team_or(uint32_t *word, uint32_t bits) { atomicOr(word, bits); }
TEAM_FUNCTION void team_xor(uint32_t *word, uint32_t bits) { atomicXor(word, bits); }
TEAM_FUNCTION void team_min(uint32_t *word, uint32_t value) { atomicMin(word, value); }
TEAM_FUNCTION unsigned lowest_bit(uint32_t word) { return __ffs(word) - 1; }
TEAM_FUNCTION uint32_t swap_bytes(uint32_t word) { return __byte_perm(word, 0, 0x0123); }
TEAM_FUNCTION uint32_t reverse_bits(uint32_t word) { return __brev(word); }
#else
#define TEAM_FUNCTION static inline
#define EACH_THREAD(thread) for (unsigned(thread) = 0; (thread) < TEAM_THREADS; (thread)++)

TEAM_FUNCTION void team_add(uint32_t *word, uint32_t value) { *word += value; }
TEAM_FUNCTION void team_or(uint32_t *word, uint32_t bits) { *word |= bits; }
TEAM_FUNCTION void team_xor(uint32_t *word, uint32_t bits) { *word ^= bits; }
TEAM_FUNCTION void team_min(uint32_t *word, uint32_t value) { *word = value < *word ? value : *word; }
TEAM_FUNCTION unsigned lowest_bit(uint32_t word) { return (unsigned)__builtin_ctz(word); }
TEAM_FUNCTION uint32_t swap_bytes(uint32_t word) { return __builtin_bswap32(word); }
TEAM_FUNCTION uint32_t reverse_bits(uint32_t word)
{
    word = (word & 0x55555555) << 1 | (word >> 1 & 0x55555555);
    word = (word & 0x33333333) << 2 | (word >> 2 & 0x33333333);
    return swap_bytes((word & 0x0f0f0f0f) << 4 | (word >> 4 & 0x0f0f0f0f));
}
#endif

/* Each thread's share of `count` items. */
#define SHARE_OF(item, count, thread)                                                              \
    for (unsigned(item) = (thread); (item) < (count); (item) += TEAM_THREADS)
/* clang-format on */
