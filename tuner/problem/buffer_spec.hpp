// Reads a buffer's shape and contents from its entry.
#pragma once

#include "core/call.hpp"
#include "tuner/problem/node.hpp"

namespace warptune {

// The buffer comes with its name and element type.
void read_buffer(const Node& entry, const Scope& sizes, Buffer& buffer);

// The buffer's `expect` entry, once it has its file. The path is relative to `folder`.
void read_expectation(const Node& entry, const std::filesystem::path& folder, const Scope& sizes,
                      Buffer& buffer);

// A recorded pointer must lead to one place. `where` is as below.
void require_distinct_addresses(const Call& call, const std::map<std::string, std::string>& where);

// Makes each `same_as` name an earlier buffer that owns the memory and its contents, and gives the
// aliases their shapes. `where` has each buffer's position in the problem file.
void resolve_aliases(std::vector<Buffer>& buffers, const std::map<std::string, std::string>& where,
                     const Scope& sizes);

}  // namespace warptune
