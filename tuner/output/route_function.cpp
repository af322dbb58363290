#include <fmt/format.h>

#include <algorithm>

#include "core/arguments.hpp"
#include "core/expression/node.hpp"
#include "core/lengths.hpp"
#include "core/sizes.hpp"
#include "tuner/output/launcher.hpp"

namespace warptune {
namespace {

class RouteWriter {
    using Kind = LauncherInput::Kind;

public:
    RouteWriter(const LauncherInterface& interface, const TextureHandle& handle, const Route& route)
        : interface_(interface),
          handle_(handle),
          route_(route),
          call_(interface.plan().call),
          arithmetic_(interface.arithmetic()) {}

    // Runs `refusal` if the route does not apply, and else launches its kernel and gives the status to
    // `lead`.
    std::string body(std::string_view refusal, std::string_view lead, int least_arch = 0) {
        check_call();
        if (least_arch > 0)
            launch_checks_.push_back(fmt::format("{}({}, {})", interface_.helper("built_for"),
                                                 global_name(route_.entry), least_arch));
        const std::string launch = launch_statement(lead);
        return checks(refusal) +
               fmt::format("    {} = {};\n", interface_.global("route"), cpp_string(route_.label)) + launch;
    }

    // Returns false if the route does not apply, and else sets `*result` to its launch.
    std::string geometry_body(const std::string& result) {
        check_call();
        const std::vector<std::string> parts{
            dimensions(route_.launch.grid, Kind::grid), dimensions(route_.launch.block, Kind::block),
            fmt::format("static_cast<size_t>({})",
                        arithmetic_.number(interface_.resolve(route_.launch.shared_bytes)))};
        return checks("return false;") + cpp_list(fmt::format("    *{} = {{", result), parts, "};\n") +
               "    return true;\n";
    }

private:
    void check_call() {
        for (const Expression& assumption : route_.assumptions)
            if (!always_holds(assumption, call_))
                assumed_.push_back(arithmetic_.truth(interface_.resolve(assumption)));
        std::erase(assumed_, "true");
        for (const Buffer& buffer : call_.buffers)
            if (assumes_length(route_, buffer))
                buffer_checks_.push_back(interface_.address(buffer) + " != nullptr");
        check_alignment();
        if (route_.distinct_buffers) check_overlap();
    }

    std::string checks(std::string_view refusal) const {
        const auto check = [&](std::string_view name, const std::vector<std::string>& conditions) {
            return check_statement(interface_.local(name), conditions, refusal);
        };
        return check("in_range", arithmetic_.conditions()) + check("as_tuned", assumed_) + extents_ +
               check("buffers_suit", buffer_checks_) + geometry_ + check("launchable", launch_checks_);
    }

    void check_alignment() {
        for (const auto& [name, bytes] : route_.align_bytes) {
            const Buffer& buffer = buffer_named(call_, name);
            if (bytes <= 1 || buffer.place == Buffer::Place::symbol) continue;
            buffer_checks_.push_back(
                fmt::format("{}({}, {})", interface_.helper("aligned"), interface_.address(buffer), bytes));
            if (buffer.place == Buffer::Place::pitched)
                buffer_checks_.push_back(fmt::format("{} % {} == 0", interface_.pitch(buffer), bytes));
        }
    }

    void check_overlap() {
        for (auto a = call_.buffers.begin(); a != call_.buffers.end(); ++a)
            for (auto b = a + 1; b != call_.buffers.end(); ++b)
                if (a->place != Buffer::Place::symbol && b->place != Buffer::Place::symbol)
                    check_pair(*a, *b);
    }

    void check_pair(const Buffer& a, const Buffer& b) {
        if (&owner_of(call_, a) == &owner_of(call_, b)) {
            buffer_checks_.push_back(
                fmt::format("{}({}, {})", interface_.helper("same"), start(a), start(b)));
        } else if (!a.read_only || !b.read_only) {
            const std::string first = start(a) + ", " + extent(a);
            buffer_checks_.push_back(
                fmt::format("{}({}, {}, {})", interface_.helper("apart"), first, start(b), extent(b)));
        }
    }

    std::string start(const Buffer& buffer) const {
        if (buffer.lead_bytes == 0) return interface_.address(buffer);
        return fmt::format("{}({}, {})", interface_.helper("start_of"), interface_.address(buffer),
                           buffer.lead_bytes);
    }

    // A local that holds the buffer's size in bytes.
    std::string extent(const Buffer& buffer) {
        const auto [entry, is_new] = extent_names_.try_emplace(buffer.name);
        if (is_new) {
            entry->second = interface_.local(extent_pool_.fresh(cpp_identifier(buffer.name)) + "_bytes");
            extents_ += fmt::format("    const long long {} = {};\n", entry->second,
                                    arithmetic_.number(interface_.bytes(buffer)));
        }
        return entry->second;
    }

    std::string textures(const TextureBinding& texture) {
        const Buffer& buffer = buffer_named(call_, texture.buffer);
        const std::string member = interface_.name_of(Kind::handle) + "." + handle_.member(texture);
        // Where the arguments do not tell the buffer's length, the caller told it to NAME_prepare.
        const bool told = interface_.bytes(buffer).names().contains(buffer.name + ".length");
        buffer_checks_.push_back(fmt::format("{}.covers({}, {})", member, interface_.address(buffer),
                                             told ? "0" : extent(buffer)));
        std::vector<std::string> parts;
        parts.reserve(static_cast<std::size_t>(texture.parts));
        for (int k = 0; k < texture.parts; k++) parts.push_back(fmt::format("{}.part[{}]", member, k));
        return fmt::format("{{{{{}}}}}", fmt::join(parts, ", "));
    }

    std::string argument(const Binding& binding) {
        switch (binding.kind) {
            case Binding::Kind::forward: return interface_.name_of(Kind::argument, binding.parameter);
            case Binding::Kind::wrapped:
                return "{" + interface_.name_of(Kind::argument, binding.parameter) + "}";
            case Binding::Kind::texture: return textures(binding.texture);
            default: return arithmetic_.converted(interface_.resolve(binding.value), binding.scalar);
        }
    }

    std::string dimensions(const std::array<Expression, 3>& axes, Kind kind) {
        const std::string what = kind == Kind::grid ? "grid" : "block";
        std::vector<std::string> numbers;
        bool callers = true;
        bool constant = true;
        for (std::size_t axis = 0; axis < 3; axis++) {
            const Expression number = interface_.resolve(axes[axis]);
            callers = callers && number.as_name() == what + "Dim." + "xyz"[axis];
            constant = constant && number.constant() && number.constant()->is_int();
            numbers.push_back(arithmetic_.number(number));
        }
        if (callers) return interface_.name_of(kind);
        if (constant) {
            while (numbers.size() > 1 && numbers.back() == "1") numbers.pop_back();
            return fmt::format("dim3({})", fmt::join(numbers, ", "));
        }
        std::string name = interface_.local("own_" + what);
        geometry_ += cpp_list(fmt::format("    const dim3 {} = {}(", name, interface_.helper(what + "_of")),
                              numbers, ");\n");
        launch_checks_.push_back(name + ".x != 0");
        return name;
    }

    std::string launch_statement(std::string_view lead) {
        const std::string kernel = global_name(route_.entry);
        const std::string grid = dimensions(route_.launch.grid, Kind::grid);
        const std::string block = dimensions(route_.launch.block, Kind::block);
        const std::string shared = arithmetic_.number(interface_.resolve(route_.launch.shared_bytes));
        if (shared != "0")
            launch_checks_.push_back(
                fmt::format("{}({}, {})", interface_.helper("allow_shared"), kernel, shared));
        std::vector<std::string> arguments;
        arguments.reserve(route_.bindings.size());
        for (const Binding& binding : route_.bindings) arguments.push_back(argument(binding));
        return kernel_launch(interface_, lead, route_.entry, {grid, block, shared}, arguments);
    }

    const LauncherInterface& interface_;
    const TextureHandle& handle_;
    const Route& route_;
    const Call& call_;
    HostArithmetic arithmetic_;
    std::vector<std::string> assumed_;
    NamePool extent_pool_;
    std::map<std::string, std::string> extent_names_;
    std::string extents_;
    std::vector<std::string> buffer_checks_;
    std::string geometry_;
    std::vector<std::string> launch_checks_;
};

}  // namespace

std::string kernel_launch(const LauncherInterface& interface, std::string_view lead, const Entry& kernel,
                          const std::array<std::string, 3>& shape,
                          const std::vector<std::string>& arguments) {
    return cpp_list(fmt::format("{}{}({}, {}, {})(", lead, interface.helper("launch"), global_name(kernel),
                                fmt::join(shape, ", "), interface.name_of(LauncherInput::Kind::stream)),
                    arguments, ");\n");
}

std::string global_name(const Entry& entry) {
    return entry.name.starts_with("::") ? entry.name : "::" + entry.name;
}

bool always_holds(const Expression& assumption, const Call& call) {
    const ExpressionNode& root = assumption.root();
    if (root.comparisons != std::vector{Operator::equal} || expression_text(root[1]) != "0") return false;
    const ExpressionNode& left = root[0];
    if (left.kind != ExpressionNode::Kind::binary || left.op != Operator::modulo ||
        expression_text(left[1]) != "1")
        return false;
    return Expression(left.children[0], "").evaluate(launcher_scope(call, call.sizes)).is_int();
}

std::string check_statement(const std::string& name, const std::vector<std::string>& conditions,
                            std::string_view refusal) {
    if (conditions.empty()) return "";
    return cpp_list(fmt::format("    const bool {} = ", name), conditions, ";\n", " &&") +
           fmt::format("    if (!{}) {}\n", name, refusal);
}

HostFunction route_function(const LauncherInterface& interface, const TextureHandle& handle,
                            const Route& route, int least_arch) {
    const std::string status = interface.local("status");
    return interface.function({.comment = describe(route.config),
                               .result = "static bool",
                               .name = interface.global("try_" + cpp_identifier(route.label)),
                               .leading = {"cudaError_t* " + status}},
                              RouteWriter(interface, handle, route)
                                      .body("return false;", fmt::format("    *{} = ", status), least_arch) +
                                  "    return true;\n");
}

HostFunction original_function(const LauncherInterface& interface, const TextureHandle& handle) {
    return interface.function({.result = "static cudaError_t", .name = interface.global("run_original")},
                              RouteWriter(interface, handle, interface.plan().original)
                                  .body("return cudaErrorInvalidValue;", "    return "));
}

HostFunction geometry_function(const LauncherInterface& interface, const Route& route) {
    const std::string result = interface.local("tuned");
    const TextureHandle no_textures(interface);
    return interface.function({.result = "inline bool",
                               .name = interface.global("tuned_geometry"),
                               .leading = {fmt::format("{}* {}", interface.global("geometry"), result)},
                               .whole_call = true},
                              RouteWriter(interface, no_textures, route).geometry_body(result));
}

}  // namespace warptune
