#include "tools/capture/snapshot.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>

#include "tuner/variant/symbol_names.hpp"

namespace warptune::capture {
namespace {

constexpr std::size_t piece_bytes = 16 << 20;

void save_memory(CUdeviceptr from, std::size_t size_bytes, const std::filesystem::path& path) {
    std::ofstream file(path, std::ios::binary);
    std::vector<char> piece(std::min(size_bytes, piece_bytes));
    for (std::size_t done = 0; file && done < size_bytes; done += piece.size()) {
        piece.resize(std::min(piece_bytes, size_bytes - done));
        check_cuda(cuda().download.unchecked(piece.data(), from + done, piece.size()),
                   "reading device memory");
        file.write(piece.data(), static_cast<std::streamsize>(piece.size()));
    }
    if (file.flush()) return;
    const std::string cause = std::strerror(errno);
    // On a full disk, this makes room for the report.
    std::filesystem::remove(path);
    throw std::runtime_error(
        fmt::format("cannot write {} bytes to {}: {}", size_bytes, path.string(), cause));
}

std::optional<Allocation> allocation_at(CUdeviceptr address) {
    CUdeviceptr start = 0;
    std::size_t size_bytes = 0;
    if (cuda().address_range.unchecked(&start, &size_bytes, address) != CUDA_SUCCESS) return std::nullopt;
    unsigned type = CU_MEMORYTYPE_DEVICE;
    cuda().pointer_attribute.unchecked(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
    unsigned managed = 0;
    cuda().pointer_attribute.unchecked(&managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, address);
    return Allocation{.address = start,
                      .size_bytes = size_bytes,
                      .on_host = type == CU_MEMORYTYPE_HOST,
                      .is_managed = managed != 0};
}

void find_allocations(const Request& request, CapturedLaunch& launch) {
    for (const WantedPointer& pointer : request.pointers) {
        const CUdeviceptr address = pointer_value(launch, pointer);
        if (!pointer.is_used || address == 0) continue;
        std::optional<Allocation> found = allocation_at(address);
        if (!found) found = allocation_at(address - 1);  // a pointer to the end
        if (!found)
            throw std::runtime_error(fmt::format(
                "'{}' is {:#x}, which lies in no memory that CUDA has allocated", pointer.name, address));
        auto known = std::ranges::find(launch.allocations, found->address, &Allocation::address);
        if (known == launch.allocations.end()) known = launch.allocations.insert(known, *found);
        known->before = fmt::format("{:x}.before", known->address);
        if (pointer.is_written) known->after = fmt::format("{:x}.after", known->address);
    }
}

// Since CUDA 12, the runtime may launch by a handle that belongs to no context.
CUmodule module_of(CUfunction function) {
    if (!cuda().module_of)
        throw std::runtime_error("reading its __constant__ data needs a driver for CUDA 11 or later");
    CUmodule module = nullptr;
    if (cuda().module_of.unchecked(&module, function) == CUDA_SUCCESS) return module;
    if (cuda().function_of_kernel)
        cuda().function_of_kernel.unchecked(&function, reinterpret_cast<cu::Kernel>(function));
    cuda().module_of(&module, function);
    return module;
}

void save_variable(const WantedVariable& variable, CUmodule module,
                   const std::set<std::string>& private_symbols, const std::filesystem::path& folder,
                   CapturedLaunch& launch) {
    std::vector<std::string> symbols{variable.symbol};
    for (const std::string& symbol : private_symbols)
        if (source_name(symbol) == variable.name) symbols.push_back(symbol);
    for (const std::string& symbol : symbols) {
        CUdeviceptr address = 0;
        std::size_t size_bytes = 0;
        if (cuda().variable.unchecked(&address, &size_bytes, module, symbol.c_str()) != CUDA_SUCCESS)
            continue;
        const std::string file = fmt::format("{:x}.variable", address);
        save_memory(address, size_bytes, folder / file);
        launch.variables[variable.name] = file;
        return;
    }
}

}  // namespace

std::vector<std::vector<std::uint8_t>> read_arguments(const Request& request, const LaunchCall& call) {
    const std::uint8_t* packed = nullptr;
    for (void** entry = call.extra; entry && *entry != CU_LAUNCH_PARAM_END; entry += 2)
        if (*entry == CU_LAUNCH_PARAM_BUFFER_POINTER) packed = static_cast<const std::uint8_t*>(entry[1]);
    std::vector<std::vector<std::uint8_t>> arguments;
    std::size_t offset_bytes = 0;
    for (std::size_t k = 0; k < request.parameter_bytes.size(); k++) {
        if (!packed && !call.arguments) throw std::runtime_error("the program launches it with no arguments");
        const std::size_t align_bytes = request.parameter_aligns[k];
        offset_bytes = (offset_bytes + align_bytes - 1) / align_bytes * align_bytes;
        const auto* bytes =
            packed ? packed + offset_bytes : static_cast<const std::uint8_t*>(call.arguments[k]);
        arguments.emplace_back(bytes, bytes + request.parameter_bytes[k]);
        offset_bytes += request.parameter_bytes[k];
    }
    return arguments;
}

CapturedLaunch snapshot_before(const Request& request, const LaunchCall& call,
                               const std::set<std::string>& private_symbols,
                               const std::filesystem::path& folder) {
    if (call.unsupported) throw std::runtime_error(fmt::format("{} cannot be replayed", call.unsupported));
    CapturedLaunch launch{.grid = call.grid,
                          .block = call.block,
                          .shared_bytes = call.shared_bytes,
                          .arguments = read_arguments(request, call)};
    cuda().context_device.unchecked(&launch.device);
    check_cuda(cuda().synchronize_context.unchecked(), "the program's earlier work");
    find_allocations(request, launch);
    for (const Allocation& allocation : launch.allocations)
        save_memory(allocation.address, allocation.size_bytes, folder / allocation.before);
    for (const WantedVariable& variable : request.variables)
        save_variable(variable, module_of(call.function), private_symbols, folder, launch);
    return launch;
}

void snapshot_after(const CapturedLaunch& launch, const std::filesystem::path& folder) {
    check_cuda(cuda().synchronize_context.unchecked(), "the program's own launch");
    for (const Allocation& allocation : launch.allocations)
        if (!allocation.after.empty())
            save_memory(allocation.address, allocation.size_bytes, folder / allocation.after);
}

}  // namespace warptune::capture
