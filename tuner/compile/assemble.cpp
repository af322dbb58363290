#include "tuner/compile/assemble.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace warptune {
namespace {

std::string escaped_for_literal(std::string_view text) {
    std::string escaped;
    for (const char letter : text) {
        const auto code = static_cast<unsigned char>(letter);
        // A question mark could begin a trigraph.
        const bool is_plain = code >= ' ' && code <= '~' && letter != '"' && letter != '\\' && letter != '?';
        escaped += is_plain ? std::string(1, letter) : fmt::format("\\{:03o}", code);
    }
    return escaped;
}

// NVRTC takes no PTX, and drops an `asm` outside a function. But it pastes one inside a function unread, so
// this one ends its kernel, goes on with the module, and opens another kernel for the closing brace.
// That needs only NVRTC: nvJitLink came with CUDA 12, and a ptxas may be absent, or of another release.
std::string as_inline_assembly(std::string_view ptx) {
    const std::size_t heading_end = ptx.find('\n', ptx.find(".address_size"));
    if (heading_end == std::string_view::npos) throw std::runtime_error("its PTX has no .address_size");
    return fmt::format(
        R"(extern "C" __global__ void warptune_before() {{ asm volatile("ret; }}{}\n.entry warptune_after() {{"); }})",
        escaped_for_literal(ptx.substr(heading_end)));
}

}  // namespace

std::string assemble(Compiler& compiler, std::string_view ptx, int arch) {
    if (!compiler.info().makes_cubin) return std::string(ptx);
    CompileRequest request{.source = as_inline_assembly(ptx), .arch = arch};
    for (const char suffix : {'a', 'f'})
        if (ptx.find(fmt::format(".target sm_{}{}", arch, suffix)) != std::string_view::npos)
            request.options = {fmt::format("-arch=sm_{}{}", arch, suffix)};
    Binary binary = compiler.compile(request);
    if (!binary.built())
        throw std::runtime_error("it does not assemble: " + binary.log.substr(0, binary.log.find('\n')));
    return std::move(binary.cubin);
}

}  // namespace warptune
