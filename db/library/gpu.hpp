// The application's GPU, context and allocations, as the driver tells of them.
#pragma once

#include <optional>

#include "core/driver.hpp"
#include "db/records.hpp"

namespace warptune::library {

// cuda(), started on first use.
const Driver& driver();

// The GPU of this number; else that of the thread's context; else the first.
int choose_device(std::optional<int> ordinal);
int device_attribute(int device, cu::DeviceAttribute which);
Device identify(int device);

// A stretch of device memory.
struct Span {
    cu::Address start = 0;
    std::size_t size_bytes = 0;
};

// All that a kernel could reach from the address: its allocation, or its reserved range where that is mapped
// piece by piece. Empty if the driver knows of neither.
Span allocation_at(cu::Address address);

// Lets this thread make objects while a stream is being captured, which would otherwise spoil the capture.
class BesideCapture {
public:
    BesideCapture() = default;
    BesideCapture(const BesideCapture&) = delete;
    BesideCapture& operator=(const BesideCapture&) = delete;
    ~BesideCapture() {
        if (exchanged_) api_.exchange_capture_mode.unchecked(&mode_);
    }

private:
    const Driver& api_ = driver();
    int mode_ = cu::relaxed;
    const bool exchanged_ = api_.exchange_capture_mode.unchecked(&mode_) == cu::success;
};

// Makes a context current, and then the thread's own again if it had one.
class ContextScope {
public:
    explicit ContextScope(cu::Context context);
    ContextScope(const ContextScope&) = delete;
    ContextScope& operator=(const ContextScope&) = delete;
    ~ContextScope();

private:
    const Driver& api_ = driver();
    cu::Context displaced_ = nullptr;
};

}  // namespace warptune::library
