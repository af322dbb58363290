// One route of a loaded plan: makes its checks on a call, and takes its steps.
#pragma once

#include <string>
#include <vector>

#include "db/library/call_reader.hpp"
#include "db/library/module.hpp"
#include "db/library/small_array.hpp"

namespace warptune::library {

// What follows from a call's numbers alone, and so holds for any buffers.
struct Fit {
    struct Launch {
        Geometry geometry;
        std::vector<std::uint64_t> computed;  // by binding
    };

    std::string refusal;           // empty if the route applies
    std::vector<Launch> launches;  // by step
    // By buffer: known for textures, and where the call tells it for the check of overlap.
    std::vector<std::optional<std::size_t>> buffer_bytes;
    std::vector<std::size_t> scratch_bytes;
};

// A launch with its arguments, which stays good when the route has gone on to other calls.
struct ReadyLaunch {
    cu::Function function = nullptr;  // null for a step that is no launch
    Geometry geometry;
    SmallArray<std::uint64_t, 24> computed;
    SmallArray<const void*, 24> arguments;
};

class LoadedRoute {
public:
    // A check with its buffers' places in the call.
    struct LoadedCheck : Check {
        std::size_t first = 0;
        std::size_t second = 0;
    };

    // Conditions on the `guards` are left to the caller.
    LoadedRoute(const Plan& plan, const Route& route, DeviceModule& module,
                const std::vector<const Setting*>& guards);

    const Route& route() const { return route_; }
    const std::vector<Check>& guard_checks() const { return guard_checks_; }
    Fit fit(const Scope& scope) const;

    // The first check that these buffers fail, for a fit with no refusal. If there is none, `scratch` is
    // taken.
    const LoadedCheck* failed_check(const Fit& fit, const warptune_call& call,
                                    const std::vector<Place>& places, Scratch& scratch);
    std::string refusal_of(const LoadedCheck& check, const Fit& fit) const;
    void prepare(std::size_t step, const Fit& fit, const warptune_call& call,
                 const std::vector<Place>& places, const Scratch& scratch, ReadyLaunch& ready);

    // All of the above. Null if it launched, else why the call does not suit it.
    const std::string* try_launch(const Fit& fit, const warptune_call& call,
                                  const std::vector<Place>& places);

private:
    std::optional<std::string> add_to_fit(const LoadedCheck& check, const Scope& scope, Fit& fit) const;
    bool passes(const LoadedCheck& check, const Fit& fit, const warptune_call& call,
                const std::vector<Place>& places, Scratch& scratch);

    const Plan& plan_;
    const Route& route_;
    DeviceModule& module_;
    std::vector<LoadedCheck> checks_;
    std::vector<std::size_t> checks_of_places_;  // among them, those that a fit does not settle
    std::vector<Check> guard_checks_;
    std::vector<cu::Function> functions_;  // by step
    ReadyLaunch ready_;
    std::string refusal_;
};

}  // namespace warptune::library
