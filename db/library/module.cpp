#include "db/library/module.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "db/library/failure.hpp"

namespace warptune::library {
namespace {

// None is destroyed before the module, since queued launches and captured graphs may hold any of them.
constexpr std::size_t most_texture_sets = 4096;

}  // namespace

DeviceModule::DeviceModule(const Plan& plan, int device)
    : texture_align_bytes_(
          static_cast<std::size_t>(std::max(1, device_attribute(device, cu::texture_alignment)))),
      most_texels_(static_cast<std::size_t>(device_attribute(device, cu::linear_texture_texels))),
      scratch_pool_(std::make_shared<ScratchPool>(device)) {
    driver().current_context(&context_);
    int result = context_ && choose_device(std::nullopt) == device ? load(plan, device) : cu::invalid_context;
    // Before CUDA 12, cudaSetDevice makes a primary context current without starting it.
    if (result == cu::invalid_context || result == cu::context_is_destroyed) {
        driver().retain_context(&context_, device);
        result = load(plan, device);
    }
    check_cuda(result, fmt::format("loading {}, built for sm_{}", plan.call.kernel, plan.arch));
}

int DeviceModule::load(const Plan& plan, int device) {
    const ContextScope scope(context_);
    if (!plan.cubin.empty() && plan.arch == identify(device).arch &&
        driver().load_module.unchecked(&module_, plan.cubin.c_str()) == cu::success)
        return cu::success;
    return driver().load_module.unchecked(&module_, plan.ptx.c_str());
}

DeviceModule::~DeviceModule() {
    if (!module_) return;
    try {
        const ContextScope scope(context_);
        driver().synchronize_context();
        for (const cu::Texture texture : textures_) driver().destroy_texture(texture);
        driver().unload_module(module_);
    } catch (const std::exception&) {
        return;  // the context has faulted or is gone, and all of these go with it
    }
}

cu::Function DeviceModule::function(const Entry& entry) const {
    cu::Function function = nullptr;
    driver().function(&function, module_, entry.symbol.c_str());
    return function;
}

cu::Address DeviceModule::variable(const Entry& entry, std::size_t size_bytes) const {
    cu::Address address = 0;
    std::size_t declared_bytes = 0;
    driver().variable(&address, &declared_bytes, module_, entry.symbol.c_str());
    if (size_bytes != declared_bytes)
        throw Failure(WARPTUNE_ERROR_ARGUMENT,
                      fmt::format("{} has {} bytes, not {}", entry.name, declared_bytes, size_bytes));
    return address;
}

const cu::Texture* DeviceModule::textures(const TextureBinding& binding, cu::Address data,
                                          std::size_t size_bytes) {
    const std::tuple key(data, size_bytes, binding.texel_bytes, binding.parts, binding.shift);
    if (const auto made = texture_sets_.find(key); made != texture_sets_.end()) return made->second.data();

    const auto texel_bytes = static_cast<std::size_t>(binding.texel_bytes);
    const auto parts = static_cast<std::size_t>(binding.parts);
    const std::size_t part_bytes = texel_bytes << binding.shift;
    if (data == 0 || data % texture_align_bytes_ != 0 || size_bytes == 0 || size_bytes % texel_bytes != 0 ||
        size_bytes > parts * part_bytes || std::min(size_bytes, part_bytes) / texel_bytes > most_texels_ ||
        texture_sets_.size() >= most_texture_sets)
        return nullptr;
    const BesideCapture beside;
    std::vector<cu::Texture> set;
    for (std::size_t first = 0; first < size_bytes; first += part_bytes) {
        const cu::LinearResource resource{
            .data = data + first,
            .format = texel_bytes == 1   ? cu::u8
                      : texel_bytes == 2 ? cu::u16
                                         : cu::u32,
            .channels = static_cast<std::uint32_t>(std::max(1, binding.texel_bytes / 4)),
            .size_bytes = std::min(part_bytes, size_bytes - first)};
        const cu::IntegerSampling sampling;
        if (driver().create_texture.unchecked(
                &set.emplace_back(), reinterpret_cast<const CUDA_RESOURCE_DESC_st*>(&resource),
                reinterpret_cast<const CUDA_TEXTURE_DESC_st*>(&sampling), nullptr) != cu::success)
            return nullptr;
        textures_.push_back(set.back());
    }
    set.resize(parts, cu::Texture{set.front()});
    return texture_sets_.emplace(key, std::move(set)).first->second.data();
}

bool admit(cu::Function function, const Geometry& geometry) {
    const auto attribute = [&](cu::FunctionAttribute which) {
        int value = 0;
        driver().function_attribute(&value, which, function);
        return static_cast<std::size_t>(value);
    };
    if (!launchable(geometry) || geometry.shared_bytes > INT_MAX ||
        volume(geometry.block) > attribute(cu::most_threads))
        return false;
    // Only ever raised, since launches that were admitted before will come again.
    return geometry.shared_bytes == 0 || geometry.shared_bytes <= attribute(cu::most_dynamic_shared_bytes) ||
           driver().set_function_attribute.unchecked(function, cu::most_dynamic_shared_bytes,
                                                     static_cast<int>(geometry.shared_bytes)) == cu::success;
}

void queue_kernel(cu::Function function, const Geometry& geometry, void* stream,
                  const void* const* arguments) {
    const auto& [grid, block, shared_bytes] = geometry;
    driver().launch(function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                    static_cast<unsigned>(shared_bytes), static_cast<cu::Stream>(stream),
                    const_cast<void**>(arguments), nullptr);
}

}  // namespace warptune::library
