#include "tuner/explain/row_lengths.hpp"

#include "tuner/explain/transposing.hpp"

namespace warptune {

std::map<std::string, std::int64_t> row_lengths(const Generator& generator, Bench& bench) {
    const std::optional<Trace> trace = trace_original(build_tracer(generator), bench);
    std::map<std::string, std::int64_t> lengths;
    for (const Buffer& buffer : generator.call().buffers)
        if (const auto transposing = trace ? best_transposing(*trace, buffer) : std::nullopt)
            lengths[buffer.name] = transposing->row_length;
    return lengths;
}

}  // namespace warptune
