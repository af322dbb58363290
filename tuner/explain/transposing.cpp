#include "tuner/explain/transposing.hpp"

#include <algorithm>
#include <cstdlib>

#include "tuner/explain/pattern.hpp"

namespace warptune {
namespace {

constexpr std::size_t most_row_candidates = 16;
constexpr std::size_t most_tried_requests = 512;
constexpr double gaining_sector_ratio = 0.75;
constexpr double own_row_share = 0.99;

// The divisors of `length` within a factor of two of `stride`, nearest first.
std::vector<std::int64_t> row_candidates(std::int64_t length, std::int64_t stride) {
    std::vector<std::int64_t> found;
    for (std::int64_t divisor = 2; divisor * divisor <= length; divisor++)
        if (length % divisor == 0) found.insert(found.end(), {divisor, length / divisor});
    std::erase_if(found, [&](std::int64_t row) { return row > 2 * stride || 2 * row < stride; });
    std::ranges::sort(found, {}, [&](std::int64_t row) { return std::pair(std::abs(row - stride), row); });
    found.resize(std::min(found.size(), most_row_candidates));
    return found;
}

std::vector<WarpRequest> spread_sample(const std::vector<WarpRequest>& requests) {
    std::vector<WarpRequest> sample;
    // Odd, since loops are unrolled by even factors.
    const std::size_t step = requests.size() / most_tried_requests | 1;
    for (std::size_t k = 0; k < requests.size(); k += step) sample.push_back(requests[k]);
    return sample;
}

template <class Move>
std::vector<WarpRequest> moved(std::vector<WarpRequest> requests, const Move& move) {
    for (WarpRequest& request : requests)
        for (LaneAccess& access : request.lanes) access.offset_bytes = move(access.offset_bytes);
    return requests;
}

double mean_sectors(const std::vector<WarpRequest>& requests) {
    std::int64_t sectors = 0;
    for (const WarpRequest& request : requests) sectors += units_touched(request, sector_bytes);
    return static_cast<double>(sectors) / static_cast<double>(requests.size());
}

// Whether neighbouring threads read neighbouring rows. Where a warp spans several rows of a block, a few do
// not.
bool gives_each_a_row(const std::vector<WarpRequest>& requests, std::int64_t row_bytes) {
    std::vector<std::int64_t> rows_apart = neighbour_strides(
        moved(requests, [&](std::int64_t offset_bytes) { return offset_bytes / row_bytes; }));
    const std::size_t pairs = rows_apart.size();
    std::erase_if(rows_apart, [](std::int64_t rows) { return std::abs(rows) > 2; });
    return 2 * rows_apart.size() > pairs && static_cast<double>(std::ranges::count(rows_apart, 1)) >=
                                                own_row_share * static_cast<double>(rows_apart.size());
}

}  // namespace

std::optional<Transposing> best_transposing(const Trace& trace, const Buffer& buffer) {
    const auto loads = trace.requests.find({buffer.name, false});
    if (loads == trace.requests.end() || buffer.place != Buffer::Place::pointer || !buffer.read_only)
        return std::nullopt;
    const std::vector<WarpRequest> requests = spread_sample(loads->second);
    const auto element_bytes = static_cast<std::int64_t>(buffer.element.size_bytes);
    const auto length = static_cast<std::int64_t>(trace.buffers.at(buffer.name).size_bytes) / element_bytes;
    const std::int64_t stride = std::abs(median_of(neighbour_strides(requests)).value_or(0)) / element_bytes;
    // A load of several elements at once could not be made from the transposed buffer.
    const auto is_wide = [&](const WarpRequest& request) { return request.size_bytes > element_bytes; };
    if (stride < 2 || std::ranges::any_of(requests, is_wide)) return std::nullopt;

    const double plain_sectors = mean_sectors(requests);
    std::optional<Transposing> best;
    for (const std::int64_t row_length : row_candidates(length, stride)) {
        const double sectors = mean_sectors(moved(requests, [&](std::int64_t offset_bytes) {
            const std::int64_t element = offset_bytes / element_bytes;
            return (element % row_length * (length / row_length) + element / row_length) * element_bytes +
                   offset_bytes % element_bytes;
        }));
        const bool gains = sectors <= gaining_sector_ratio * plain_sectors;
        const bool fits = sectors <= plain_sectors && gives_each_a_row(requests, row_length * element_bytes);
        if ((gains || fits) && (!best || sectors < best->sectors_per_request))
            best = {row_length, sectors, gains};
    }
    return best;
}

}  // namespace warptune
