// What the engine knows of the load strategies in kernel_templates/access.cuh.
#pragma once

#include <string>
#include <vector>

#include "core/plan.hpp"
#include "tuner/variant/target.hpp"

namespace warptune {

// Those that the architecture and the CUDA version (13000) have. Without either, all of them.
std::vector<std::string> load_strategies(int arch = 1 << 30, int cuda_version = 1 << 30);

// For a buffer of `units` units, each of which a kernel loads whole.
TextureBinding bind_texture(const std::string& buffer, std::size_t unit_bytes, std::int64_t units,
                            const Target& target);

// The strategy's name in source code: "texture<2, 28>".
std::string texture_strategy(const TextureBinding& binding);

// Says so if the binding has too many parts; else empty.
std::string exceeded_texture_limit(const TextureBinding& binding);

// Assumes that `units` units fit in the binding's parts.
void assume_texture_covers(Route& route, const TextureBinding& texture, const Expression& units,
                           std::size_t unit_bytes);

}  // namespace warptune
