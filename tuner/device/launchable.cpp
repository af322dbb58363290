#include "tuner/device/launchable.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "core/steps.hpp"

namespace warptune {
namespace {

void put_bits(std::string& bytes, std::size_t offset_bytes, std::uint64_t bits, std::size_t count = 8) {
    std::memcpy(bytes.data() + offset_bytes, &bits, count);
}

std::string callers_argument(std::size_t parameter, const Workspace& workspace, const Call& call,
                             const Scope& scope) {
    std::string bytes(call.parameters.at(parameter).type.size_bytes, '\0');
    for (const Setting& setting : call.settings)
        if (setting.parameter == parameter)
            put_bits(bytes, setting.offset_bytes, encode(setting.scalar, setting.value.evaluate(call.sizes)),
                     size_bytes(setting.scalar));
    for (const TextureObject& texture : call.textures)
        if (texture.parameter == parameter)
            put_bits(bytes, texture.offset_bytes, workspace.textures().handle(texture.name));
    for (const Buffer& buffer : call.buffers) {
        if (buffer.place == Buffer::Place::symbol || buffer.parameter != parameter) continue;
        put_bits(bytes, buffer.offset_bytes, workspace.buffer(buffer.name).memory.data() + buffer.lead_bytes);
        if (buffer.place != Buffer::Place::pitched) continue;
        std::size_t offset_bytes = buffer.offset_bytes;
        for (const char* field : {".pitch", ".xsize", ".ysize"})
            put_bits(bytes, offset_bytes += 8, scope.at(buffer.name + field).as_int());
    }
    return bytes;
}

Texture linear_texture(CUdeviceptr data, std::size_t size_bytes, int texel_bytes) {
    CUDA_RESOURCE_DESC resource{.resType = CU_RESOURCE_TYPE_LINEAR};
    resource.res.linear = {.devPtr = data,
                           .format = texel_bytes == 1   ? CU_AD_FORMAT_UNSIGNED_INT8
                                     : texel_bytes == 2 ? CU_AD_FORMAT_UNSIGNED_INT16
                                                        : CU_AD_FORMAT_UNSIGNED_INT32,
                           .numChannels = static_cast<unsigned>(std::max(1, texel_bytes / 4)),
                           .sizeInBytes = size_bytes};
    const CUDA_TEXTURE_DESC sampling{.flags = CU_TRSF_READ_AS_INTEGER};
    Texture texture;
    cuda().create_texture(texture.receiver(), &resource, &sampling,
                          static_cast<const CUDA_RESOURCE_VIEW_DESC*>(nullptr));
    return texture;
}

void set_carveout(CUfunction function, int percent) {
    cuda().set_function_attribute(function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, percent);
}

}  // namespace

Launchable::Launchable(const Gpu& gpu, const LoadedModule& module, const Route& route,
                       const Workspace& workspace, const Call& call)
    : gpu_(gpu),
      workspace_(workspace),
      scope_(workspace.scope_of(call)),
      scratch_(workspace, route, scope_),
      steps_(route.steps) {
    for (const Step& step : steps_) {
        if (step.kind != Step::Kind::launch) continue;
        kernels_.push_back({module.function(step.entry.symbol), evaluate(step.launch, scope_)});
        over_limit = admit(kernels_.back());
        if (over_limit) return;
        for (const Binding& binding : step.bindings)
            kernels_.back().arguments.push_back(argument(binding, workspace, call));
    }
    // A launcher would pass such a route over, so its time would be no call's.
    if (!route.scratch.empty() && !has_memory_pools(gpu.device()))
        over_limit =
            "scratch memory: launchers take it from a memory pool, which this device or driver lacks";
    for (const auto& [name, entry] : route.symbols)
        variables_.push_back({&workspace.buffer(name), module.variable(entry.symbol)});
    queue_inward(true);
}

void Launchable::queue_inward(bool read_only) const {
    for (const auto& [buffer, address] : variables_)
        if (buffer->spec.read_only == read_only)
            cuda().queue_copy(address, buffer->memory.data(), buffer->plain_bytes(), gpu_.stream());
    for (const Buffer& region : workspace_.call().regions)
        if (region.read_only == read_only) workspace_.textures().queue_to_array(region.name, gpu_.stream());
}

// A surface comes back even if the original only reads it, so that a variant's change to it shows.
void Launchable::queue_outward() const {
    for (const auto& [buffer, address] : variables_)
        if (!buffer->spec.read_only)
            cuda().queue_copy(buffer->memory.data(), address, buffer->plain_bytes(), gpu_.stream());
    for (const TextureObject& texture : workspace_.call().textures)
        if (texture.kind == TextureObject::Kind::surface)
            workspace_.textures().queue_from_array(texture.data, gpu_.stream());
}

Timed Launchable::timed(std::function<void()> before) {
    return {[this, before = std::move(before)] {
                if (before) before();
                queue_inward(false);
            },
            [this] { launch(); }, [this] { queue_outward(); }};
}

// Fills in what the driver knows of the kernel, and says why it cannot have its launch, if so.
std::optional<std::string> Launchable::admit(BoundKernel& kernel) const {
    const Geometry& geometry = kernel.geometry;
    int most_threads = 0;
    cuda().function_attribute(&kernel.registers, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel.function);
    cuda().function_attribute(&kernel.static_shared_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                              kernel.function);
    cuda().function_attribute(&kernel.local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, kernel.function);
    cuda().function_attribute(&most_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel.function);
    if (auto limit =
            exceeded_limit(gpu_.info().target, geometry, kernel.registers, kernel.static_shared_bytes))
        return limit;
    const auto threads = static_cast<unsigned>(volume(geometry.block));
    if (threads > static_cast<unsigned>(most_threads))
        return fmt::format(
            "threads per block: needs {}, and its launch bounds or {} registers a thread allow {}", threads,
            kernel.registers, most_threads);
    if (geometry.shared_bytes + kernel.static_shared_bytes <= max_shared_bytes_without_opt_in)
        return std::nullopt;
    // Only ever raised, since another step or variant may launch the same function with more.
    int allowed_bytes = 0;
    cuda().function_attribute(&allowed_bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                              kernel.function);
    cuda().set_function_attribute(kernel.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                  std::max(allowed_bytes, static_cast<int>(geometry.shared_bytes)));
    return std::nullopt;
}

std::string Launchable::argument(const Binding& binding, const Workspace& workspace, const Call& call) {
    if (binding.kind == Binding::Kind::texture) return texture_argument(binding.texture, workspace);
    if (passes_parameter(binding)) return callers_argument(binding.parameter, workspace, call, scope_);
    std::string bytes(8, '\0');
    put_bits(bytes, 0,
             binding.kind == Binding::Kind::scratch ? scratch_.address(binding.scratch)
                                                    : encode(binding.scalar, binding.value.evaluate(scope_)));
    return bytes;
}

std::string Launchable::texture_argument(const TextureBinding& binding, const Workspace& workspace) {
    const GuardedMemory& memory = workspace.buffer(binding.buffer).memory;
    const std::size_t part_bytes = static_cast<std::size_t>(binding.texel_bytes) << binding.shift;
    const std::size_t first = textures_.size();
    std::string bytes(binding.parts * sizeof(CUtexObject), '\0');
    for (std::size_t part = 0; part < static_cast<std::size_t>(binding.parts); part++) {
        const std::size_t begin = part * part_bytes;
        const bool exists = begin < memory.size_bytes();
        if (exists)
            textures_.push_back(linear_texture(memory.data() + begin,
                                               std::min(part_bytes, memory.size_bytes() - begin),
                                               binding.texel_bytes));
        put_bits(bytes, part * sizeof(CUtexObject), (exists ? textures_.back() : textures_[first]).get());
    }
    return bytes;
}

void Launchable::launch() {
    auto kernel = kernels_.begin();
    for (const Step& step : steps_) {
        if (step.kind == Step::Kind::clear) {
            scratch_.queue_clear(step.scratch);
            continue;
        }
        std::vector<void*> pointers;
        pointers.reserve(kernel->arguments.size());
        for (std::string& bytes : kernel->arguments) pointers.push_back(bytes.data());
        // Variants that differ only in this have one function, so it holds for this launch alone.
        if (step.carveout_percent) set_carveout(kernel->function, *step.carveout_percent);
        gpu_.launch(kernel->function, kernel->geometry, pointers.data());
        if (step.carveout_percent) set_carveout(kernel->function, CU_SHAREDMEM_CARVEOUT_DEFAULT);
        ++kernel;
    }
}

}  // namespace warptune
