// Reads a texture or surface object from its entry.
#pragma once

#include "core/call.hpp"
#include "tuner/problem/node.hpp"

namespace warptune {

bool describes_texture(const Node& entry);

// The texture comes with its name and place. The call has all its buffers and regions, with aliases resolved.
TextureObject read_texture(const Node& entry, const Call& call, TextureObject texture);

}  // namespace warptune
