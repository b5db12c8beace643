// Hands paths from strip to strip, four bytes of a volume's row to a thread.
#include "kernels/sgm/lanes.cuh"

namespace {

constexpr int BLOCK_THREADS = 256;

__global__ void pass_seam(const __grid_constant__ SgmSeamJob job) {
    const SgmMatchJob &match = job.match;
    const size_t words = match.gpu.row_bytes / sizeof(unsigned), word = thread_x();
    if (word >= words)
        return;
    unsigned *top = static_cast<unsigned *>(match.gpu.volumes) +
                    size_t{blockIdx.y + 1} * match.rows * words + word;
    const size_t place = blockIdx.y * words + word;
    // The top row still lacks the downward paths. No cell overflows into the next.
    if (match.gpu.above)
        *top += reinterpret_cast<const unsigned *>(match.gpu.above)[place];
    reinterpret_cast<unsigned *>(job.outgoing)[place] =
        top[match.first_pass ? 0 : (match.rows - 1) * words];
}

} // namespace

void sgm_pass_seam_cuda(Device *device, const SgmSeamJob *job) {
    const SgmMatchJob &match = job->match;
    launch(device, pass_seam,
           cover(match.gpu.row_bytes / sizeof(unsigned), axis_count(&match.params) - 1,
                 dim3(BLOCK_THREADS)),
           *job);
}
