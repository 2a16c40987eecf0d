#include "backend/cuda/stamps/stamps.cuh"

extern "C" {
#include "codec/packed_stamp.h"
}

#include "backend/cuda/stamps/decode.h"

/* A plane's job is its packed bytes, or one of these. Its outcome is DONE, or else the job. */
enum { DONE = 0, CLEAR = 1 /* too short for a stamp, which leaves zeros */ };

static __global__
__launch_bounds__(TEAM_THREADS) void decode_stamps(float *planes, uint16_t *jobs,
                                                   const stamp_constants *constants, bool centre)
{
    __shared__ stamp_state state;
    float *plane = planes + (size_t)blockIdx.x * SL_STAMP_FLOATS;
    uint32_t bytes = jobs[blockIdx.x];
    if (bytes != DONE &&
        stamp_decode(&state, constants, (const uint32_t *)plane, bytes, centre, plane) &&
        threadIdx.x == 0)
        jobs[blockIdx.x] = DONE;
}

static size_t job_bytes(int alerts) { return (size_t)alerts * SL_STAMP_COUNT * sizeof(uint16_t); }

size_t sl_cuda_stamps_device_bytes(int batch_size)
{
    return sizeof(stamp_constants) + job_bytes(batch_size);
}

starling_status sl_cuda_stamps_open(sl_cuda_stamps *stamps, const sl_backend_plan *plan,
                                    void *device_memory, cudaStream_t stream, starling_error *err)
{
    stamps->constants = device_memory;
    stamps->device = (uint16_t *)((stamp_constants *)device_memory + 1);
    stamps->centre = plan->edge_stamps == STARLING_EDGE_CENTRE;
    stamps->stream = stream;
    if (cudaMallocHost(&stamps->host, job_bytes(plan->batch_size)) != cudaSuccess)
        return sl_out_of_memory(err);
    stamp_constants constants;
    stamp_constants_fill(&constants);
    SL_CUDA_TRY(cudaFuncSetAttribute(decode_stamps, cudaFuncAttributePreferredSharedMemoryCarveout,
                                     cudaSharedmemCarveoutMaxShared));
    SL_CUDA_TRY(cudaMemcpyAsync(stamps->constants, &constants, sizeof constants,
                                cudaMemcpyHostToDevice, stream));
    SL_CUDA_TRY(cudaStreamSynchronize(stream));
    return STARLING_OK;
}

void sl_cuda_stamps_close(sl_cuda_stamps *stamps)
{
    if (stamps->host)
        cudaFreeHost(stamps->host);
}

cudaError_t sl_cuda_stamps_submit(sl_cuda_stamps *stamps, const sl_batch *batch, float *images)
{
    stamps->launched = false;
    for (int plane = 0; batch->packed && plane < batch->count * SL_STAMP_COUNT; plane++) {
        int slot = plane / SL_STAMP_COUNT;
        uint16_t bytes = batch->packed[slot].bytes[plane % SL_STAMP_COUNT];
        stamps->host[plane] = bytes ? bytes : batch->usable[slot] ? DONE : CLEAR;
        stamps->launched |= stamps->host[plane] != DONE;
    }
    if (!stamps->launched)
        return cudaSuccess;
    SL_CUDA_PASS(cudaMemcpyAsync(stamps->device, stamps->host, job_bytes(batch->count),
                                 cudaMemcpyHostToDevice, stamps->stream));
    decode_stamps<<<batch->count * SL_STAMP_COUNT, TEAM_THREADS, 0, stamps->stream>>>(
        images, stamps->device, (const stamp_constants *)stamps->constants, stamps->centre);
    SL_CUDA_PASS(cudaGetLastError());
    return cudaMemcpyAsync(stamps->host, stamps->device, job_bytes(batch->count),
                           cudaMemcpyDeviceToHost, stamps->stream);
}

void sl_cuda_stamps_collect(const sl_cuda_stamps *stamps, sl_batch *batch)
{
    for (int plane = 0; stamps->launched && plane < batch->count * SL_STAMP_COUNT; plane++)
        if (stamps->host[plane] > CLEAR)
            batch->packed[plane / SL_STAMP_COUNT].refused = true;
}
