// The host code of an export: the launcher, and the functions that it and its caller need.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tuner/output/launcher_interface.hpp"
#include "tuner/output/merge.hpp"

namespace warptune {

// The texture objects that a plan's routes read through.
class TextureHandle {
public:
    explicit TextureHandle(const LauncherInterface& interface);

    // NAME_prepare takes the address and size of each of these, by their places in the call.
    const std::vector<std::size_t>& buffers() const { return buffers_; }
    const std::string& member(const TextureBinding& texture) const;
    const std::string& definition() const { return definition_; }                   // empty with no textures
    const std::vector<std::string>& declarations() const { return declarations_; }  // as comments
    // Statements that define a launcher's handle, with textures that are kept from call to call.
    std::string kept_handle(const LauncherInterface& interface) const;

private:
    void add(const LauncherInterface& interface, const TextureBinding& texture);

    std::vector<std::pair<TextureBinding, std::string>> members_;
    NamePool member_names_;
    std::vector<std::size_t> buffers_;
    std::string definition_;
    std::vector<std::string> declarations_;
};

struct Conversion {
    HostFunction relaid_bytes;
    HostFunction to_relaid;  // these two take (from, to) first
    HostFunction to_plain;
};

struct Launcher {
    // `plan` must outlive this. `winners` are its parts, if it is merged.
    Launcher(const Plan& plan, std::string_view name, std::span<const MergedWinner> winners = {},
             LauncherStyle style = {});

    // Without `run_original` where the plan is re-laid, since only a self-test then runs it.
    std::string text() const;
    // The lines for the system's headers that the text needs, and then those of `others` that they lack.
    std::string includes(std::string_view others) const;
    // Of `own_launch`, under a guard that the text has too.
    std::string declarations() const;

    LauncherInterface interface;
    TextureHandle handle;
    HostFunction set_symbols;
    std::vector<HostFunction> routes;
    HostFunction run_original;
    HostFunction launch;  // takes all that the routes need
    // Takes the kernel's own arguments, whatever won. It may be `launch`. Empty where the plan is re-laid.
    HostFunction own_launch;
    std::vector<Conversion> conversions;  // one for each layout
};

// Launches the route's kernel if its assumptions hold, and says whether it did; it takes first where to put
// the launch's status. With `least_arch`, one of them is that the kernel was built for that architecture or a
// later one.
HostFunction route_function(const LauncherInterface& interface, const TextureHandle& handle,
                            const Route& route, int least_arch = 0);
// Gives the launch's status.
HostFunction original_function(const LauncherInterface& interface, const TextureHandle& handle);

// Makes the same checks as route_function, and then gives the launch and does not make it.
HostFunction geometry_function(const LauncherInterface& interface, const Route& route);

// Tries the route's function, and returns if that launches. `condition` is empty or ends with "&& ".
std::string attempt_statement(const LauncherInterface& interface, const HostFunction& route,
                              const std::string& indent, const std::string& condition);
// Tries the winners that were tuned on this architecture, nearest first.
std::string dispatch_statements(const Launcher& launcher, std::span<const MergedWinner> winners);

// Measures what the launcher's `launch` takes beyond the kernel's own inputs, and calls it.
HostFunction measuring_function(const Launcher& launcher, LauncherInterface::Head head);
// An overload for calls that give 0 for an unknown length, where that could be a stream. Empty if none can.
std::string zero_length_overload(const Launcher& launcher);

// The paragraphs of helpers.cuh that the code uses, in their namespace.
std::string helpers_for(const LauncherInterface& interface, const std::string& code);

// A statement that starts with `lead` and ends with the launch's status. `shape` is the grid, the block and
// the shared bytes. `types` are the kernel's parameters', if it may have overloads.
std::string kernel_launch(const LauncherInterface& interface, std::string_view lead, const Entry& kernel,
                          const std::array<std::string, 3>& shape, const std::vector<std::string>& arguments,
                          const std::vector<std::string>& types = {});

// Qualified, so that no parameter can hide it.
std::string global_name(const Entry& entry);

// True of `cols % 1 == 0`, which is left over where a param is 1.
bool always_holds(const Expression& assumption, const Call& call);

// A statement that runs `refusal` unless all the conditions hold. Empty if there are none.
std::string check_statement(const std::string& name, const std::vector<std::string>& conditions,
                            std::string_view refusal);

}  // namespace warptune
