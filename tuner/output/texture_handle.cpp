#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "core/checks.hpp"
#include "tuner/output/launcher.hpp"

namespace warptune {
namespace {

auto texture_key(const TextureBinding& texture) {
    return std::tie(texture.buffer, texture.texel_bytes, texture.parts, texture.shift);
}

// Its declaration is the same whichever buffers the winner reads through textures.
HostFunction prepare_for_call(const LauncherInterface& interface, const std::vector<std::size_t>& buffers) {
    const std::string prepared = interface.local("prepared");
    HostArithmetic arithmetic = interface.arithmetic();
    std::vector<std::string> values{prepared};
    for (const std::size_t index : buffers) {
        const Buffer& buffer = interface.plan().call.buffers[index];
        values.insert(values.end(),
                      {interface.address(buffer),
                       fmt::format("static_cast<size_t>({})", arithmetic.number(interface.bytes(buffer)))});
    }
    const std::string prepare = interface.global("prepare");
    return interface.function({.comment = "The same, for the buffers of this call.",
                               .result = "cudaError_t",
                               .name = prepare + "_for",
                               .leading = {fmt::format("{}* {}", interface.global("handle"), prepared)},
                               .whole_call = true},
                              check_statement(interface.local("in_range"), arithmetic.conditions(),
                                              "return cudaErrorInvalidValue;") +
                                  cpp_list(fmt::format("    return ::{}(", prepare), values, ");\n"));
}

}  // namespace

TextureHandle::TextureHandle(const LauncherInterface& interface) {
    const Plan& plan = interface.plan();
    const auto add_route = [&](const Route& route) {
        for (const Check& check : checks_of(plan.call, route))
            if (check.kind == Check::Kind::texture) add(interface, check.texture);
    };
    std::ranges::for_each(plan.routes, add_route);
    add_route(plan.original);
    if (members_.empty()) return;

    const std::string type = interface.global("handle");
    NamePool names;
    std::vector<std::string> parameters{type + "* handle"};
    std::string members;
    std::string binds;
    std::string releases;
    for (const std::size_t index : buffers_) {
        const std::string& buffer = interface.plan().call.buffers[index].name;
        const std::string data = names.fresh(cpp_identifier(buffer) + "_data");
        const std::string bytes = names.fresh(cpp_identifier(buffer) + "_bytes");
        parameters.insert(parameters.end(), {"const void* " + data, "size_t " + bytes});
        for (const auto& [texture, member] : members_) {
            if (texture.buffer != buffer) continue;
            members += fmt::format("    {}<{}, {}, {}> {};\n", interface.helper("Textures"), texture.parts,
                                   texture.texel_bytes, texture.shift, member);
            binds += fmt::format("    {} status = handle->{}.bind({}, {});\n",
                                 binds.empty() ? "cudaError_t" : "if (status == cudaSuccess)", member, data,
                                 bytes);
            releases += fmt::format("    handle->{}.release();\n", member);
        }
    }
    definition_ = fmt::format("struct {} {{\n{}}};\n", type, members);
    if (interface.style().is_beside) return;
    const std::string prepare = fmt::format("cudaError_t {}(", interface.global("prepare"));
    const std::string release = fmt::format("void {}(", interface.global("release"));
    const HostFunction for_call = prepare_for_call(interface, buffers_);
    declarations_ = {cpp_commented_call(prepare, parameters), for_call.declaration,
                     cpp_commented_call(release, {parameters[0]})};
    definition_ += fmt::format("\n{}{}) {{\n{}}}\n\n{}{}    {}(handle);\n{}    return status;\n}}\n", release,
                               parameters[0], releases,
                               cpp_comment("Makes the texture objects, once. They serve only these buffers."),
                               cpp_list(prepare, parameters, ") {\n"), interface.global("release"), binds);
    definition_ = fmt::format("#define {} 1\n\n{}\n{}", interface.macro("USES_TEXTURES"), definition_,
                              for_call.definition);
}

std::string TextureHandle::kept_handle(const LauncherInterface& interface) const {
    if (members_.empty()) return "";
    const std::string& handle = interface.name_of(LauncherInput::Kind::handle);
    std::string text = fmt::format("    {} {};\n", interface.global("handle"), handle);
    for (const auto& [texture, name] : members_) {
        const Buffer& buffer = buffer_named(interface.plan().call, texture.buffer);
        HostArithmetic arithmetic = interface.arithmetic();
        const std::string bytes = arithmetic.number(interface.bytes(buffer));
        if (!arithmetic.conditions().empty())
            text += cpp_list("    if (", arithmetic.conditions(), ")\n    ", " &&");
        text += fmt::format("    {}(&{}.{}, {}, {});\n", interface.helper("keep_textures"), handle, name,
                            interface.address(buffer), bytes);
    }
    return text;
}

void TextureHandle::add(const LauncherInterface& interface, const TextureBinding& texture) {
    for (const auto& member : members_)
        if (texture_key(member.first) == texture_key(texture)) return;
    members_.emplace_back(texture, member_names_.fresh(cpp_identifier(texture.buffer) + "_textures"));
    const std::size_t index = interface.index_of(texture.buffer);
    if (std::find(buffers_.begin(), buffers_.end(), index) == buffers_.end())
        buffers_.insert(std::upper_bound(buffers_.begin(), buffers_.end(), index), index);
}

const std::string& TextureHandle::member(const TextureBinding& texture) const {
    return std::find_if(members_.begin(), members_.end(),
                        [&](const auto& member) { return texture_key(member.first) == texture_key(texture); })
        ->second;
}

}  // namespace warptune
