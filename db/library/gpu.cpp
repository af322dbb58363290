#include "db/library/gpu.hpp"

#include <fmt/format.h>

#include "db/library/failure.hpp"

namespace warptune::library {

const Driver& driver() try {
    static const Driver* const started = [] {
        cuda().init(0);
        return &cuda();
    }();
    return *started;
} catch (const std::runtime_error& error) {
    throw Failure(WARPTUNE_ERROR_NO_DEVICE,
                  fmt::format("the NVIDIA driver does not start: {}", error.what()));
}

int choose_device(std::optional<int> ordinal) {
    const Driver& api = driver();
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
    std::array<int, 2> asked{cu::range_start, cu::range_bytes};
    std::array<void*, 2> answers{&span.start, &span.size_bytes};
    driver().pointer_attributes.unchecked(asked.size(), asked.data(), answers.data(), address);
    return span;
}

ContextScope::ContextScope(cu::Context context) {
    cu::Context current = nullptr;
    api_.current_context(&current);
    if (current == context) return;
    api_.set_context(context);
    displaced_ = current;
}

ContextScope::~ContextScope() {
    if (displaced_) api_.set_context.unchecked(displaced_);
}

}  // namespace warptune::library
