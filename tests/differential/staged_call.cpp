#include "tests/differential/staged_call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace warptune::differential {
namespace {

Binary compile_pristine(Harness& harness, const RandomKernel& kernel) {
    CompileRequest request{
        .source = kernel.device_code, .names = {"k"}, .arch = harness.gpu().info().device.arch};
    for (const Variable& variable : kernel.variables) request.names.push_back("&" + variable.name);
    Binary binary = harness.compiler().compile(request);
    if (!binary.built()) throw std::runtime_error("the kernel does not compile:\n" + binary.log);
    return binary;
}

}  // namespace

PristineKernel::PristineKernel(Harness& harness, const RandomKernel& kernel)
    : kernel_(kernel),
      binary_(compile_pristine(harness, kernel)),
      module_(binary_.cubin.empty() ? binary_.ptx : binary_.cubin) {}

void PristineKernel::launch(const Invocation& call) const {
    for (std::size_t k = 0; k < kernel_.variables.size(); k++) {
        const std::string& value = call.symbols.at(kernel_.variables[k].name);
        cuda().upload(module_.variable(binary_.symbols[k + 1]), value.data(), value.size());
    }
    std::vector<const void*> arguments = argument_addresses(call);
    const auto& [grid, block, shared_bytes] = call.geometry;
    cuda().launch(module_.function(binary_.symbols[0]), grid[0], grid[1], grid[2], block[0], block[1],
                  block[2], static_cast<unsigned>(shared_bytes), call.stream,
                  const_cast<void**>(arguments.data()), nullptr);
    cuda().synchronize(call.stream);
}

StagedCall::StagedCall(const RandomKernel& kernel, const Call& signature, const RandomCall& call)
    : kernel_(kernel), call_(call), invocation_{.geometry = call.geometry} {
    for (const std::string& bytes : call.allocations) memory_.push_back(upload(bytes));
    for (const Parameter& parameter : signature.parameters)
        invocation_.arguments.emplace_back(parameter.type.size_bytes, '\0');
    const auto put = [&](const auto& slot, Scalar scalar, std::uint64_t bits) {
        std::memcpy(&invocation_.arguments[slot.parameter][slot.offset_bytes], &bits, size_bytes(scalar));
    };
    // A pointer that was null when tuned is among the settings.
    for (const Setting& setting : signature.settings) {
        const auto number = std::ranges::find(kernel.numbers, setting.name, &Number::argument);
        put(setting, setting.scalar,
            number == kernel.numbers.end() ? address_of(setting.name)
                                           : encode(setting.scalar, call.numbers.at(number->name)));
    }
    for (std::size_t k = 0; k < kernel.arrays.size(); k++) {
        const auto buffer = std::ranges::find(signature.buffers, kernel.arrays[k].name, &Buffer::name);
        if (buffer == signature.buffers.end()) continue;
        put(*buffer, Scalar::pointer, address_of(buffer->name));
        invocation_.lengths[buffer->name] = call.placements[k].length;
    }
}

CUdeviceptr StagedCall::address_of(const std::string& array) const {
    const Placement& placement =
        call_.placements.at(std::ranges::find(kernel_.arrays, array, &Array::name) - kernel_.arrays.begin());
    return placement.allocation ? memory_[*placement.allocation].get() + placement.offset_bytes : 0;
}

void StagedCall::restore() const {
    for (std::size_t k = 0; k < memory_.size(); k++)
        cuda().upload(memory_[k].get(), call_.allocations[k].data(), call_.allocations[k].size());
}

std::vector<std::string> StagedCall::contents() const {
    std::vector<std::string> all;
    all.reserve(memory_.size());
    for (std::size_t k = 0; k < memory_.size(); k++)
        all.push_back(download(memory_[k].get(), call_.allocations[k].size()));
    return all;
}

void StagedCall::require_contents(const std::vector<std::string>& wanted,
                                  const std::string& circumstance) const {
    const std::vector<std::string> got = contents();
    for (std::size_t k = 0; k < got.size(); k++) {
        if (got[k] == wanted[k]) continue;
        const auto [is, should_be] = std::ranges::mismatch(got[k], wanted[k]);
        throw std::runtime_error(
            fmt::format("{}, {} is {:#04x} and not {:#04x}", circumstance, place_text(k, is - got[k].begin()),
                        static_cast<unsigned char>(*is), static_cast<unsigned char>(*should_be)));
    }
}

std::string StagedCall::place_text(std::size_t allocation, std::size_t offset_bytes) const {
    for (std::size_t k = 0; k < kernel_.arrays.size(); k++) {
        const Placement& placement = call_.placements[k];
        if (placement.allocation != allocation || offset_bytes < placement.offset_bytes) continue;
        const std::size_t element_bytes = kernel_.arrays[k].element.size_bytes;
        const std::size_t into = offset_bytes - placement.offset_bytes;
        if (into < placement.length * element_bytes)
            return fmt::format("byte {} of {}[{}]", into % element_bytes, kernel_.arrays[k].name,
                               into / element_bytes);
    }
    return fmt::format("byte {} of allocation {}, in a margin,", offset_bytes, allocation);
}

}  // namespace warptune::differential
