// What the entry points share: the simulated device's state, and the checks that precede every call.
#pragma once

#include <cuda.h>

#include <algorithm>
#include <list>
#include <memory>
#include <set>

#include "tests/driver/graph.hpp"
#include "tests/driver/loaded_module.hpp"
#include "tests/driver/queue.hpp"
#include "tests/driver/settings.hpp"

// Newer headers turn these names into ones that older drivers lack.
#undef cuDeviceGetUuid
#undef cuEventElapsedTime
#undef cuDevicePrimaryCtxRelease
#undef cuDevicePrimaryCtxReset
#undef cuGraphAddDependencies
#undef cuGraphGetEdges
#undef cuGraphKernelNodeGetParams
#undef cuGraphKernelNodeSetParams
#undef cuGraphExecKernelNodeSetParams
#undef cuGraphNodeGetDependencies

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

struct Stream {
    Graph* capture = nullptr;  // that its work goes into, each piece after the last
};

// Code that belongs to no context, and is loaded in each at its first use there.
struct Library {
    std::string ptx;
    std::map<std::string, Library*> kernels;  // a CUkernel is the address of one of these pairs
    std::map<CUcontext, CUmodule> modules;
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
    Handles<Library> libraries;
    Handles<Graph> graphs;  // executable ones too
    std::set<CUdevice> active_devices;
    Handles<Stream> streams;
    Handles<Event> events;
    Handles<Pool> pools;
    Handles<Array> arrays;
    std::vector<CUdeviceptr> freed_in_order;  // still allocated, until no kernel is running

    Stream check_stream(CUstream stream);
    // Queues it, or adds it to the graph that the stream is being captured into.
    void submit(CUstream stream, Node work);
    void wait_for(Queue::Ticket ticket);  // throws the sticky error, if there is one by then
    void synchronise() { wait_for(queue.last_ticket()); }
};

enum class Needs { nothing, initialisation, context };

// These work inside an entry point only.
Driver& driver();
void initialise_driver();
CUcontext& current_context();

struct FoundKernel {
    LoadedModule& module;
    const std::string& name;
    Kernel& kernel;
};
// Of a CUfunction, or of a CUkernel in the thread's context.
FoundKernel find_kernel(CUfunction function);
void unload_modules_of(CUcontext context);
// Throws what the launch would fail with.
Node kernel_node(const NodeLaunch& launch);

// Runs an entry point's body, one at a time, and turns a Failure into its result.
CUresult enter(std::string_view entry_point, Needs needs, const std::function<void()>& body);

template <typename Result, typename Value>
void give(Result* result, const Value& value) {
    require(result != nullptr);
    *result = static_cast<Result>(value);
}

}  // namespace warptune::sim
