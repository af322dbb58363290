#include "db/library/driver.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <variant>

#include "db/library/failure.hpp"

namespace warptune::library {
namespace {

std::string error_text(const DriverApi& api, int result) {
    const char* text = nullptr;
    api.error_string.unchecked(result, &text);
    return fmt::format("{} (CUDA error {})", text ? text : "unknown error", result);
}

std::variant<DriverApi, Failure> start_driver() try {
    const char* chosen = secure_getenv("WARPTUNE_LIBCUDA");
    const char* file = chosen && *chosen ? chosen : "libcuda.so.1";
    void* library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return Failure(WARPTUNE_ERROR_NO_DEVICE, fmt::format("cannot open the NVIDIA driver: {}", dlerror()));
    const DriverApi api{library};
    if (const int result = api.init.unchecked(0))
        return Failure(WARPTUNE_ERROR_NO_DEVICE, "the driver does not start: " + error_text(api, result));
    return api;
} catch (const Failure& failure) {
    return failure;
}

}  // namespace

void* driver_symbol(void* library, const char* name) {
    if (void* address = dlsym(library, name)) return address;
    throw Failure(WARPTUNE_ERROR_NO_DEVICE,
                  fmt::format("the driver lacks {}; it must support CUDA 10.2", name));
}

void fail_in_driver(int result, const char* call) {
    throw Failure(WARPTUNE_ERROR_CUDA, fmt::format("{}: {}", call, error_text(driver(), result)));
}

const DriverApi& driver() {
    // Never destroyed, since an application's own statics may unload kernels as it exits.
    static const auto* const started = new auto(start_driver());
    if (const auto* failure = std::get_if<Failure>(started)) throw *failure;
    return std::get<DriverApi>(*started);
}

int choose_device(std::optional<int> ordinal) {
    const DriverApi& api = driver();
    int device = 0;
    if (!ordinal && api.context_device.unchecked(&device) == cu::success) return device;
    if (api.device.unchecked(&device, ordinal.value_or(0)) != cu::success)
        throw Failure(WARPTUNE_ERROR_NO_DEVICE,
                      fmt::format("this machine has no GPU {}", ordinal.value_or(0)));
    return device;
}

int device_attribute(int device, cu::DeviceAttribute which) {
    int value = 0;
    driver().device_attribute(&value, which, device);
    return value;
}

Device identify(int device) {
    std::array<char, 256> name{};
    driver().device_name(name.data(), static_cast<int>(name.size() - 1), device);
    std::size_t memory_bytes = 0;
    driver().device_memory(&memory_bytes, device);
    return {.name = name.data(),
            .arch = 10 * device_attribute(device, cu::capability_major) +
                    device_attribute(device, cu::capability_minor),
            .multiprocessors = device_attribute(device, cu::multiprocessors),
            .memory_bytes = memory_bytes};
}

Span allocation_at(cu::Address address) {
    Span span;
    constexpr std::array asked{cu::range_start, cu::range_bytes};
    const std::array<void*, 2> answers{&span.start, &span.size_bytes};
    driver().pointer_attributes.unchecked(asked.size(), asked.data(), answers.data(), address);
    return span;
}

ContextScope::ContextScope(cu::Handle context) {
    cu::Handle current = nullptr;
    api_.current_context(&current);
    if (current == context) return;
    api_.set_context(context);
    displaced_ = current;
}

ContextScope::~ContextScope() {
    if (displaced_) api_.set_context.unchecked(displaced_);
}

}  // namespace warptune::library
