// One route of a loaded plan: decides whether it can serve a call, and launches it.
#pragma once

#include <string>
#include <vector>

#include "db/library/call_reader.hpp"
#include "db/library/module.hpp"

namespace warptune::library {

// What follows from a call's numbers alone, and so holds for any buffers.
struct Fit {
    std::string refusal;  // empty if the route applies
    Geometry geometry;
    std::vector<std::uint64_t> computed;  // by binding
    // By buffer: known for textures, and where the call tells it for the check of overlap.
    std::vector<std::optional<std::size_t>> buffer_bytes;
};

class LoadedRoute {
public:
    LoadedRoute(const Plan& plan, const Route& route, DeviceModule& module);

    const Route& route() const { return route_; }
    Fit fit(const Scope& scope) const;
    // Null if it launched, else why the call does not suit it.
    const std::string* try_launch(const Fit& fit, const warptune_call& call,
                                  const std::vector<Place>& places);

private:
    struct BufferCheck {
        enum class Kind { aligned, same, apart } kind;
        std::size_t first = 0;
        std::size_t second = 0;  // another buffer, or the alignment
        std::string refusal;
    };

    std::size_t index_of(const std::string& buffer) const;
    void check_pair(std::size_t first, std::size_t second);
    const std::string* refusal_of(const BufferCheck& check, const Fit& fit, const warptune_call& call,
                                  const std::vector<Place>& places);

    const Plan& plan_;
    const Route& route_;
    DeviceModule& module_;
    cu::Function function_;
    std::vector<BufferCheck> checks_;
    std::set<std::size_t> textured_;  // the buffers that it reads through textures
    std::vector<const void*> arguments_;
    std::string refusal_;
};

}  // namespace warptune::library
