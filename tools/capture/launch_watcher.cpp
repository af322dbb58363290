// Watches the program's launches for the one that is wanted.
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <span>

#include "tools/capture/injection.hpp"
#include "tools/capture/snapshot.hpp"
#include "tuner/variant/symbol_names.hpp"

namespace warptune::capture {
namespace {

constexpr std::array launch_calls {
    CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz,
#if CUDA_VERSION >= 11080
        CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
#endif
};

constexpr const char* cooperative_launch = "a cooperative launch";

template <class Shape>
LaunchCall shaped_call(const Shape& shape, CUfunction function, void** arguments) {
    return {function,
            {shape.gridDimX, shape.gridDimY, shape.gridDimZ},
            {shape.blockDimX, shape.blockDimY, shape.blockDimZ},
            shape.sharedMemBytes,
            shape.hStream,
            arguments};
}

// A call's parameters are the same with and without the suffix "_ptsz".
LaunchCall read_call(const CUpti_CallbackData& data) {
    const std::string_view name = data.functionName;
    LaunchCall call;
    if (name.starts_with("cuLaunchCooperativeKernel")) {
        const auto& given = *static_cast<const cuLaunchCooperativeKernel_params*>(data.functionParams);
        call = shaped_call(given, given.f, given.kernelParams);
        call.unsupported = cooperative_launch;
#if CUDA_VERSION >= 11080
    } else if (name.starts_with("cuLaunchKernelEx")) {
        const auto& given = *static_cast<const cuLaunchKernelEx_params*>(data.functionParams);
        call = shaped_call(*given.config, given.f, given.kernelParams);
        call.extra = given.extra;
        for (const CUlaunchAttribute& attribute : std::span(given.config->attrs, given.config->numAttrs)) {
            const auto& cluster = attribute.value.clusterDim;
            if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && attribute.value.cooperative)
                call.unsupported = cooperative_launch;
            if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION &&
                cluster.x * cluster.y * cluster.z > 1)
                call.unsupported = "a launch that sets a cluster size";
        }
#endif
    } else {
        const auto& given = *static_cast<const cuLaunchKernel_params*>(data.functionParams);
        call = shaped_call(given, given.f, given.kernelParams);
        call.extra = given.extra;
    }
    if (!call.stream && name.ends_with("_ptsz")) call.stream = CU_STREAM_PER_THREAD;
    return call;
}

class LaunchWatcher {
public:
    explicit LaunchWatcher(Request request) : request_(std::move(request)) {}

    // The lock is held while the wanted kernel runs, so no other thread launches meanwhile.
    void before_launch(const CUpti_CallbackData& data) {
        if (!data.symbolName) return;
        std::unique_lock lock(injection().mutex);
        injection().attempt([&] {
            if (!is_wanted(data.symbolName)) return;
            const LaunchCall call = read_call(data);
            note_changes(read_arguments(request_, call));
            if (finished_ || !is_the_launch(call)) return;
            try {
                const std::lock_guard symbols_lock(symbols_mutex_);
                injection().report.captured = {
                    snapshot_before(request_, call, private_symbols_, injection().folder)};
            } catch (const std::exception&) {
                finished_ = true;
                throw;
            }
            held = std::move(lock);
        });
    }

    void after_launch(const CUpti_CallbackData& data) {
        if (!held) return;
        const std::unique_lock lock = std::move(held);
        injection().attempt([&] {
            check_cuda(*static_cast<const CUresult*>(data.functionReturnValue), "the program's own launch");
            snapshot_after(injection().report.captured.front(), injection().folder);
            injection().save_report();
        });
        finished_ = true;
    }

    // The names lie in the module's string table.
    void module_loaded(const CUpti_ModuleResourceData& module) {
        const std::string_view image(module.pCubin, module.cubinSize);
        const std::lock_guard lock(symbols_mutex_);
        for (std::size_t at = 0; (at = image.find("_INTERNAL_", at)) != std::string_view::npos; at++) {
            const std::size_t start = image.rfind('\0', at) + 1;
            private_symbols_.emplace(image.substr(start, image.find('\0', at) - start));
        }
    }

private:
    bool is_wanted(const std::string& symbol) {
        const auto [entry, is_new] = wanted_.try_emplace(symbol);
        if (!is_new) return entry->second;
        entry->second = is_requested(symbol, request_);
        if (!entry->second && function_name(symbol) == function_name(request_.declaration)) {
            injection().report.namesake = source_name(symbol);
            injection().save_report();
        }
        return entry->second;
    }

    void note_changes(const std::vector<std::vector<std::uint8_t>>& arguments) {
        std::vector<std::vector<std::uint8_t>>& changed = injection().report.changed_bytes;
        if (first_arguments_.empty()) {
            first_arguments_ = arguments;
            for (const auto& argument : arguments) changed.emplace_back(argument.size());
        }
        bool is_news = false;
        for (std::size_t k = 0; k < arguments.size(); k++)
            for (std::size_t at = 0; at < arguments[k].size(); at++)
                if (arguments[k][at] != first_arguments_[k][at]) is_news |= !std::exchange(changed[k][at], 1);
        if (is_news) injection().save_report();
    }

    bool is_the_launch(const LaunchCall& call) {
        Report& report = injection().report;
        int status = CU_STREAM_CAPTURE_STATUS_NONE;
        cuda().is_capturing.unchecked(call.stream, &status);
        ++(status == CU_STREAM_CAPTURE_STATUS_NONE ? report.launches : report.graph_launches);
        if (status != CU_STREAM_CAPTURE_STATUS_NONE || report.launches < request_.launch) {
            injection().save_report();
            return false;
        }
        // Of a program's several processes, the first to get here is taken.
        const int claim = open((injection().folder / claim_file).c_str(), O_WRONLY | O_CREAT | O_EXCL, 0600);
        if (claim >= 0) close(claim);
        finished_ = claim < 0;
        return claim >= 0;
    }

    static inline thread_local std::unique_lock<std::mutex> held;

    const Request request_;
    std::atomic<bool> finished_ = false;
    std::vector<std::vector<std::uint8_t>> first_arguments_;
    std::map<std::string, bool> wanted_;  // by symbol
    std::recursive_mutex symbols_mutex_;  // taking a snapshot can load a module
    std::set<std::string> private_symbols_;
};

void CUPTIAPI on_callback(void* subscriber, CUpti_CallbackDomain domain, CUpti_CallbackId, const void* data) {
    LaunchWatcher& watcher = *static_cast<LaunchWatcher*>(subscriber);
    if (domain == CUPTI_CB_DOMAIN_RESOURCE)
        return watcher.module_loaded(*static_cast<const CUpti_ModuleResourceData*>(
            static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor));
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    call.callbackSite == CUPTI_API_ENTER ? watcher.before_launch(call) : watcher.after_launch(call);
}

}  // namespace

void start_waiting_for_launch(Request request) {
    const bool has_variables = !request.variables.empty();
    static auto* const watcher = new LaunchWatcher(std::move(request));
    CUpti_SubscriberHandle subscriber = nullptr;
    cupti().check(cupti().subscribe(&subscriber, on_callback, watcher), "cuptiSubscribe");
    // An older CUPTI does not know the newer calls, and its programs do not make them.
    for (const auto call : launch_calls)
        cupti().enable_callback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, call);
    if (has_variables)
        cupti().enable_callback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
}

}  // namespace warptune::capture
