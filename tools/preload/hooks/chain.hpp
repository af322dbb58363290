// A function with layers around it, each of which decides whether and how to call the next.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "core/driver_types.hpp"

namespace warptune::hooks {

// The driver's own function of that name. Null if it has none, or if there is no driver.
void* driver_address(const char* symbol) noexcept;

// CU_STREAM_PER_THREAD.
inline cu::Stream per_thread_stream() {
    return reinterpret_cast<cu::Stream>(std::uintptr_t{2});  // NOLINT(performance-no-int-to-ptr)
}

struct ChainFacts {
    const char* symbol = "";     // that the driver exports
    int since = 0;               // the version at which cuGetProcAddress gives this very function
    bool is_per_thread = false;  // its name ends in _ptsz or _ptds
    std::size_t depth = 0;
    mutable std::atomic<void*> address = nullptr;

    // The driver's function, which is looked up once. That takes some microseconds.
    void* find() const {
        void* found = address.load(std::memory_order_acquire);
        if (!found) address = found = driver_address(symbol);
        return found;
    }
};

template <class Signature>
class Chain;

// Needs no constructor at run time, since a program can call CUDA before this library's have run.
template <class... Parameters>
class Chain<int(Parameters...)> : public ChainFacts {
public:
    // The layers that were there before one, and then the driver. It stays valid, so a layer may keep it.
    class Next {
    public:
        int operator()(Parameters... arguments) const {
            if (depth_ > 0) return chain_->layers_[depth_ - 1](Next(chain_, depth_ - 1), arguments...);
            return chain_->direct(arguments...);
        }
        // The stream that this entry point means by that handle, in a form that every entry point takes.
        cu::Stream stream(cu::Stream given) const {
            return !given && chain_->is_per_thread ? per_thread_stream() : given;
        }

    private:
        friend Chain;
        Next(const Chain* chain, std::size_t depth) : chain_(chain), depth_(depth) {}
        const Chain* chain_;
        std::size_t depth_;
    };

    // It must not throw.
    using Layer = int (*)(Next, Parameters...);
    using Function = int (*)(Parameters...);

    constexpr Chain(const char* name, int version)
        : ChainFacts{name, version, std::string_view(name).find("_pt") != std::string_view::npos} {}
    constexpr explicit Chain(Function innermost) : innermost_(innermost) {}

    // Only from start_clients. The layer that is added last is called first.
    Next wrap(Layer layer) {
        layers_.at(depth) = layer;
        return Next(this, depth++);
    }

    int operator()(Parameters... arguments) const { return Next(this, depth)(arguments...); }

    // Past all the layers.
    int direct(Parameters... arguments) const {
        const Function function = innermost_ ? innermost_ : reinterpret_cast<Function>(find());
        return function ? function(arguments...) : cu::not_found;
    }

private:
    std::array<Layer, 6> layers_{};
    Function innermost_ = nullptr;  // in place of the driver's
};

// Puts one generic lambda around several entry points.
template <class Layer, class... Chains>
void wrap_each(Layer layer, Chains&... chains) {
    (chains.wrap(layer), ...);
}

}  // namespace warptune::hooks
