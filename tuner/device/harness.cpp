#include "tuner/device/harness.hpp"

#include <algorithm>

namespace warptune {
namespace {

std::uint64_t words_in(const Noise& noise) {
    return (noise.end_bytes - noise.begin_bytes) / 8 + 2;
}

}  // namespace

Harness::Harness(const Gpu& gpu, const std::string& image, const std::string& comparing_image,
                 std::size_t most_checks)
    : gpu_(gpu),
      module_(image),
      comparing_(comparing_image),
      gate_(module_.function("gate")),
      flush_(module_.function("flush")),
      checksum_(module_.function("checksum")),
      hash_records_(comparing_.function("hash_records")),
      stir_(module_.function("stir")),
      write_noise_(module_.function("write_noise")),
      check_noise_(module_.function("check_noise")),
      compare_(comparing_.function("compare")),
      staging_(allocate(staging_bytes(gpu.info().device))),
      findings_(allocate(most_checks * sizeof(Finding))),
      most_checks_(most_checks) {}

std::size_t Harness::staging_bytes(const Device& device) {
    return std::max(2 * device.l2_bytes, std::min<std::uint64_t>(device.memory_bytes / 256, 32 << 20));
}

std::span<char> Harness::host_staging(std::size_t size_bytes) const {
    if (size_bytes > host_staging_bytes_) {
        HostMemory larger;
        cuda().allocate_host(larger.receiver(), size_bytes, 0U);
        host_staging_ = std::move(larger);
        host_staging_bytes_ = size_bytes;
    }
    return {static_cast<char*>(host_staging_.get()), size_bytes};
}

void Harness::write_noise(const Noise& noise) const {
    gpu_.launch_over(write_noise_, words_in(noise), noise);
}

void Harness::stir(const Floats& floats) const {
    gpu_.launch_over(stir_, floats.count * floats.scalars, floats);
}

void Harness::queue_gate(CUdeviceptr released, unsigned ticket) const {
    std::array<void*, 2> arguments{&released, &ticket};
    gpu_.launch(gate_, {}, arguments.data());
}

void Harness::flush_l2() const {
    const std::uint64_t pieces = 2 * gpu_.info().device.l2_bytes / 16;
    gpu_.launch_over(flush_, pieces, staging_.get(), pieces,
                     findings_.get() + (most_checks_ - 1) * sizeof(Finding));
}

// The last slot takes the flushes' sums, which nobody reads.
CUdeviceptr Harness::next_finding() {
    if (queued_ + 1 >= most_checks_) throw std::logic_error("too many checks are queued");
    if (queued_ == 0)
        cuda().queue_set(findings_.get(), static_cast<unsigned char>(0), most_checks_ * sizeof(Finding),
                         gpu_.stream());
    return findings_.get() + queued_++ * sizeof(Finding);
}

void Harness::check_noise(const Noise& noise) {
    gpu_.launch_over(check_noise_, words_in(noise), noise, next_finding());
}

void Harness::checksum(CUdeviceptr data, std::size_t size_bytes) {
    const std::uint64_t pieces = (size_bytes + 15) / 16;
    gpu_.launch_over(checksum_, pieces, data, pieces, next_finding());
}

void Harness::hash_records(const warptune_compare::List& list) {
    gpu_.launch_over(hash_records_, list.records, list, next_finding());
}

void Harness::compare(const warptune_compare::Comparison& comparison) {
    gpu_.launch_over(compare_, (comparison.size_bytes + 15) / 16, comparison, next_finding());
}

std::vector<Finding> Harness::findings() {
    std::vector<Finding> found(std::exchange(queued_, 0));
    if (!found.empty())
        cuda().download(static_cast<void*>(found.data()), findings_.get(), found.size() * sizeof(Finding));
    return found;
}

}  // namespace warptune
