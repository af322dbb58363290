#include <fmt/format.h>

#include <algorithm>

#include "core/arguments.hpp"
#include "core/checks.hpp"
#include "core/expression/node.hpp"
#include "core/sizes.hpp"
#include "core/steps.hpp"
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

    // Runs `refusal` if the route does not apply, and else takes its steps and gives the status to `status`,
    // or returns it if that is empty.
    std::string body(std::string_view refusal, const std::string& status, int least_arch = 0) {
        if (least_arch > 0)
            launch_checks_.push_back(fmt::format("{}({}, {})", interface_.helper("built_for"),
                                                 global_name(first_launch(route_).entry), least_arch));
        for (const Check& check : checks_of(call_, route_)) {
            add_check(check);
            if (check.kind != Check::Kind::launch) continue;
            if (!status.empty()) check_registers(check.step);
            if (!is_users_kernel()) allow_shared_memory(check.step);
        }
        std::string steps;
        for (std::size_t k = 0; k < route_.steps.size(); k++)
            steps += step_statement(
                k, status.empty() ? "    return "
                   : k == 0       ? fmt::format("    {} = ", status)
                                  : fmt::format("    if ({0} == cudaSuccess)\n        {0} = ", status));
        return checks(refusal) +
               fmt::format("    {} = {};\n", interface_.global("route"), cpp_string(route_.label)) + steps;
    }

    // Returns false if the route does not apply, and else sets `*result` to its launch.
    std::string geometry_body(const std::string& result) {
        for (const Check& check : checks_of(call_, route_)) add_check(check);
        const auto& [grid, block, shared] = shapes_.at(0);
        return checks("return false;") +
               cpp_list(fmt::format("    *{} = {{", result),
                        {grid, block, "static_cast<size_t>(" + shared + ")"}, "};\n") +
               "    return true;\n";
    }

private:
    bool is_users_kernel() const {
        return interface_.style().is_beside && &route_ == &interface_.plan().original;
    }

    void add_check(const Check& check) {
        const auto buffer = [&]() -> const Buffer& { return buffer_named(call_, check.buffer); };
        switch (check.kind) {
            case Check::Kind::known_length:
                buffer_checks_.push_back(interface_.address(buffer()) + " != nullptr");
                break;
            case Check::Kind::condition:
                if (always_holds(check.condition, call_)) break;
                assumed_.push_back(arithmetic_.truth(interface_.resolve(check.condition)));
                std::erase(assumed_, "true");
                break;
            case Check::Kind::aligned: check_alignment(buffer(), check.align_bytes); break;
            case Check::Kind::same_start:
                buffer_checks_.push_back(fmt::format("{}({}, {})", interface_.helper("same"), start(buffer()),
                                                     start(buffer_named(call_, check.other))));
                break;
            case Check::Kind::apart: check_apart(buffer(), buffer_named(call_, check.other)); break;
            case Check::Kind::texture: check_textures(buffer(), check.texture); break;
            case Check::Kind::launch: check_launch(check.step); break;
            case Check::Kind::scratch:
                for (const ScratchBuffer& scratch : route_.scratch)
                    scratch_sizes_.push_back(
                        arithmetic_.converted(interface_.resolve(scratch.size_bytes), Scalar::i64));
                break;
        }
    }

    std::string checks(std::string_view refusal) const {
        const auto check = [&](std::string_view name, const std::vector<std::string>& conditions) {
            return check_statement(interface_.local(name), conditions, refusal);
        };
        return check("in_range", arithmetic_.conditions()) + check("as_tuned", assumed_) + extents_ +
               check("buffers_suit", buffer_checks_) + geometry_ + check("launchable", launch_checks_) +
               take_scratch(refusal);
    }

    std::string take_scratch(std::string_view refusal) const {
        if (scratch_sizes_.empty()) return "";
        const std::string name = interface_.local("scratch");
        return cpp_list(fmt::format("    const {}<{}> {}({}, {{", interface_.helper("Scratch"),
                                    scratch_sizes_.size(), name, interface_.name_of(Kind::stream)),
                        scratch_sizes_, "});\n") +
               fmt::format("    if (!{}.taken()) {}\n", name, refusal);
    }

    void check_alignment(const Buffer& buffer, std::size_t bytes) {
        buffer_checks_.push_back(
            fmt::format("{}({}, {})", interface_.helper("aligned"), interface_.address(buffer), bytes));
        if (buffer.place == Buffer::Place::pitched)
            buffer_checks_.push_back(fmt::format("{} % {} == 0", interface_.pitch(buffer), bytes));
    }

    void check_apart(const Buffer& a, const Buffer& b) {
        const std::string first = start(a) + ", " + extent(a);
        buffer_checks_.push_back(
            fmt::format("{}({}, {}, {})", interface_.helper("apart"), first, start(b), extent(b)));
    }

    std::string start(const Buffer& buffer) const { return interface_.start(buffer); }

    // A local that holds the buffer's size in bytes.
    std::string extent(const Buffer& buffer) {
        const auto [entry, is_new] = extent_names_.try_emplace(buffer.name);
        if (is_new) {
            entry->second = interface_.local(local_names_.fresh(cpp_identifier(buffer.name) + "_bytes"));
            extents_ += fmt::format("    const long long {} = {};\n", entry->second,
                                    arithmetic_.number(interface_.bytes(buffer)));
        }
        return entry->second;
    }

    std::string member_for(const TextureBinding& texture) const {
        return interface_.name_of(Kind::handle) + "." + handle_.member(texture);
    }

    void check_textures(const Buffer& buffer, const TextureBinding& texture) {
        // Where the arguments do not tell the buffer's length, the caller told it to NAME_prepare.
        const bool told = interface_.bytes(buffer).names().contains(buffer.name + ".length");
        buffer_checks_.push_back(fmt::format("{}.covers({}, {})", member_for(texture),
                                             interface_.address(buffer), told ? "0" : extent(buffer)));
    }

    std::string textures(const TextureBinding& texture) const {
        const std::string member = member_for(texture);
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
            case Binding::Kind::scratch:
                return fmt::format("{}[{}]", interface_.local("scratch"), binding.scratch);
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
        std::string name = interface_.local(local_names_.fresh("own_" + what));
        geometry_ += cpp_list(fmt::format("    const dim3 {} = {}(", name, interface_.helper(what + "_of")),
                              numbers, ");\n");
        launch_checks_.push_back(name + ".x != 0");
        return name;
    }

    void check_launch(std::size_t step) {
        const Launch& launch = route_.steps[step].launch;
        shapes_[step] = {dimensions(launch.grid, Kind::grid), dimensions(launch.block, Kind::block),
                         arithmetic_.number(interface_.resolve(launch.shared_bytes))};
    }

    // A winner may need more than the original, and more in the user's build or on another device than when
    // it was tuned.
    void check_registers(std::size_t step) {
        launch_checks_.push_back(fmt::format("{}({}, {})", interface_.helper("takes_block"),
                                             global_name(route_.steps[step].entry), shapes_.at(step)[1]));
    }

    void allow_shared_memory(std::size_t step) {
        if (const std::string& shared = shapes_.at(step)[2]; shared != "0")
            launch_checks_.push_back(fmt::format("{}({}, {})", interface_.helper("allow_shared"),
                                                 global_name(route_.steps[step].entry), shared));
        if (const std::optional<int>& percent = route_.steps[step].carveout_percent)
            launch_checks_.push_back(fmt::format("{}({}, {})", interface_.helper("prefer_shared"),
                                                 global_name(route_.steps[step].entry), *percent));
    }

    std::string step_statement(std::size_t index, const std::string& lead) {
        const Step& step = route_.steps[index];
        // A list's layout goes by the start of its own line.
        const std::size_t line = lead.rfind('\n') + 1;
        if (step.kind == Step::Kind::clear)
            return fmt::format("{}{}.clear({});\n", lead, interface_.local("scratch"), step.scratch);
        std::vector<std::string> arguments;
        arguments.reserve(step.bindings.size());
        for (const Binding& binding : step.bindings) arguments.push_back(argument(binding));
        // The user's kernel may have overloads, among which these choose.
        std::vector<std::string> types;
        for (std::size_t k = 0; is_users_kernel() && k < arguments.size(); k++)
            types.push_back(interface_.find(Kind::argument, k)->type);
        return lead.substr(0, line) +
               kernel_launch(interface_, lead.substr(line), step.entry, shapes_.at(index), arguments, types);
    }

    const LauncherInterface& interface_;
    const TextureHandle& handle_;
    const Route& route_;
    const Call& call_;
    HostArithmetic arithmetic_;
    std::vector<std::string> assumed_;
    NamePool local_names_;
    std::map<std::string, std::string> extent_names_;
    std::string extents_;
    std::vector<std::string> buffer_checks_;
    std::string geometry_;
    std::vector<std::string> launch_checks_;
    std::map<std::size_t, std::array<std::string, 3>> shapes_;  // by step: grid, block and shared bytes
    std::vector<std::string> scratch_sizes_;
};

}  // namespace

std::string kernel_launch(const LauncherInterface& interface, std::string_view lead, const Entry& kernel,
                          const std::array<std::string, 3>& shape, const std::vector<std::string>& arguments,
                          const std::vector<std::string>& types) {
    return cpp_list(
        fmt::format("{}{}{}({}, {}, {})(", lead, interface.helper("launch"),
                    types.empty() ? "" : fmt::format("<{}>", fmt::join(types, ", ")), global_name(kernel),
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
    return interface.function(
        {.comment = describe(route.config),
         .result = "static bool",
         .name = interface.global("try_" + cpp_identifier(route.label)),
         .leading = {"cudaError_t* " + status}},
        RouteWriter(interface, handle, route).body("return false;", "*" + status, least_arch) +
            "    return true;\n");
}

HostFunction original_function(const LauncherInterface& interface, const TextureHandle& handle) {
    return interface.function(
        {.result = "static cudaError_t", .name = interface.global("run_original")},
        RouteWriter(interface, handle, interface.plan().original).body("return cudaErrorInvalidValue;", ""));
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
