// What the entry points share: the simulated device's state, and the checks that precede every call.
#pragma once

#include <cuda.h>

#include <algorithm>
#include <list>
#include <memory>

#include "tests/driver/loaded_module.hpp"
#include "tests/driver/queue.hpp"
#include "tests/driver/settings.hpp"

// Newer headers turn these names into ones that older drivers lack.
#undef cuDeviceGetUuid
#undef cuEventElapsedTime

#define WARPTUNE_ENTRY extern "C" __attribute__((visibility("default"))) CUresult

namespace warptune::sim {

constexpr int max_block_threads = 1024;
constexpr Dimensions max_block{1024, 1024, 64};
constexpr Dimensions max_grid{0x7fffffff, 65535, 65535};
constexpr int optin_shared_limit_bytes = 96 << 10;
constexpr int max_texels = 1 << 14;
constexpr int texture_alignment_bytes = 512;

// Objects whose addresses are the caller's handles.
template <typename Object>
class Handles {
public:
    template <typename Handle, typename... Arguments>
    void create(Handle* handle, Arguments&&... arguments) {
        require(handle != nullptr);
        *handle = reinterpret_cast<Handle>(&objects_.emplace_back(std::forward<Arguments>(arguments)...));
    }

    Object& at(const void* handle) { return *find(handle); }
    void destroy(const void* handle) { objects_.erase(find(handle)); }
    std::list<Object>& all() { return objects_; }

private:
    auto find(const void* handle) {
        const auto found =
            std::ranges::find_if(objects_, [&](const Object& object) { return &object == handle; });
        require(found != objects_.end(), CUDA_ERROR_INVALID_HANDLE);
        return found;
    }

    std::list<Object> objects_;
};

// Its work runs at once all the same, and no graph is made.
struct Stream {
    bool is_capturing = false;
};

struct Pool {};

// Of one or two dimensions.
struct Array {
    CUDA_ARRAY3D_DESCRIPTOR shape{};
    Texture texels;
};

struct Event {
    Queue::Ticket ticket = 0;
    std::shared_ptr<std::uint64_t> time_ns;  // null until recorded; the queue may outlive the event
};

// All the devices of a process are this one.
struct Driver {
    Memory memory{settings().memory_bytes};
    Queue queue;
    Handles<LoadedModule> modules;
    Handles<Stream> streams;
    Handles<Event> events;
    Handles<Pool> pools;
    Handles<Array> arrays;
    std::vector<CUdeviceptr> freed_in_order;  // still allocated, until no kernel is running

    Stream check_stream(CUstream stream);
    void wait_for(Queue::Ticket ticket);  // throws the sticky error, if there is one by then
    void synchronise() { wait_for(queue.last_ticket()); }
};

enum class Needs { nothing, initialisation, context };

// These work inside an entry point only.
Driver& driver();
void initialise_driver();
CUcontext& current_context();

// Runs an entry point's body, one at a time, and turns a Failure into its result.
CUresult enter(std::string_view entry_point, Needs needs, const std::function<void()>& body);

template <typename Result, typename Value>
void give(Result* result, const Value& value) {
    require(result != nullptr);
    *result = static_cast<Result>(value);
}

}  // namespace warptune::sim
