#include "tools/preload/hooks/kernels.hpp"

#include <array>
#include <atomic>
#include <deque>
#include <map>
#include <shared_mutex>
#include <unordered_map>

#include "core/driver.hpp"
#include "core/hash.hpp"
#include "tools/preload/hooks/contexts.hpp"
#include "tools/preload/hooks/entry_points.hpp"
#include "tools/preload/hooks/loaded_objects.hpp"
#include "tuner/variant/symbol_names.hpp"

namespace warptune::hooks {
namespace {

// A module or a library.
struct Loaded {
    std::shared_ptr<CodeImage> image;  // null if it was loaded out of sight
    cu::Module module = nullptr;
    cu::Library library = nullptr;
    std::map<std::string, const Kernel*> kernels;
};

// What a handle means, until its context ends or its code is unloaded.
template <class Meaning>
struct Known {
    Meaning meaning;
    const void* owner = nullptr;    // the module or library whose unloading ends it
    cu::Context context = nullptr;  // null for a library and its CUkernels
};

// Grows when a handle gets a meaning, or loses it.
constinit std::atomic<std::uint64_t> handles_epoch = 1;

class KernelTable {
public:
    void add_code(const void* handle, Loaded loaded) {
        cu::Context context = loaded.module ? current_context() : nullptr;
        const std::unique_lock lock(mutex_);
        code_[handle] = {std::make_shared<Loaded>(std::move(loaded)), handle, context};
    }

    void add_module_of(cu::Library library, cu::Module module) {
        const std::unique_lock lock(mutex_);
        code_[module] = {code_of(nullptr, library).meaning, library, current_context()};
    }

    const Kernel* add_kernel(const void* handle, cu::Module module, cu::Library library, const char* name) {
        const std::unique_lock lock(mutex_);
        const auto& [loaded, owner, context] = code_of(module, library);
        const Kernel*& kernel = loaded->kernels[name];
        if (!kernel) kernel = &kernels_.emplace_back(name, loaded->image, loaded->module, loaded->library);
        handles_[handle] = {kernel, owner, context};
        handles_epoch++;
        return kernel;
    }

    void add_function_of(cu::Kernel kernel, cu::Function function) {
        const std::unique_lock lock(mutex_);
        if (const auto known = handles_.find(kernel); known != handles_.end())
            handles_[function] = {known->second.meaning, known->second.owner, current_context()};
        handles_epoch++;
    }

    const Kernel* find(const void* handle) {
        const std::shared_lock lock(mutex_);
        const auto known = handles_.find(handle);
        return known == handles_.end() ? nullptr : known->second.meaning;
    }

    // Of a module, a library or a context.
    void forget(const void* ended) {
        const auto is_ended = [&](const auto& pair) {
            return pair.second.owner == ended || pair.second.context == ended;
        };
        const std::unique_lock lock(mutex_);
        for (const auto& pair : code_) {
            if (!is_ended(pair) || pair.first != pair.second.owner) continue;
            const Loaded& loaded = *pair.second.meaning;
            if (loaded.image) loaded.image->release();
            for (const auto& [name, kernel] : loaded.kernels) kernel->is_unloaded = true;
        }
        std::erase_if(code_, is_ended);
        std::erase_if(handles_, is_ended);
        handles_epoch++;
    }

private:
    const Known<std::shared_ptr<Loaded>>& code_of(cu::Module module, cu::Library library) {
        const void* handle = module ? static_cast<const void*>(module) : library;
        auto& known = code_[handle];
        if (!known.meaning)
            known = {std::make_shared<Loaded>(Loaded{.module = module, .library = library}), handle,
                     module ? current_context() : nullptr};
        return known;
    }

    std::shared_mutex mutex_;
    std::deque<Kernel> kernels_;
    std::unordered_map<const void*, Known<std::shared_ptr<Loaded>>> code_;
    std::unordered_map<const void*, Known<const Kernel*>> handles_;
};

KernelTable& kernel_table() {
    static auto* const only = new KernelTable;
    return *only;
}

std::shared_ptr<CodeImage> image_of(const void* memory) {
    return std::make_shared<CodeImage>(memory);
}

std::shared_ptr<CodeImage> image_of(const char* file) {
    return std::make_shared<CodeImage>(std::filesystem::path(file));
}

// For handles that came from enumerating a module, or from a graph's node.
const Kernel* ask_driver_about(cu::Function handle) {
    static constinit Chain<int(const char**, cu::Function)> function_name{"cuFuncGetName", 12030};
    static constinit Chain<int(const char**, cu::Function)> kernel_name{"cuKernelGetName", 12030};
    static constinit Chain<int(cu::Library*, cu::Function)> library_of{"cuKernelGetLibrary", 12050};
    const char* name = nullptr;
    cu::Module module = nullptr;
    cu::Library library = nullptr;
    const bool is_known =
        (function_name(&name, handle) == cu::success && cuda().module_of &&
         cuda().module_of.unchecked(&module, handle) == cu::success) ||
        (kernel_name(&name, handle) == cu::success && library_of(&library, handle) == cu::success);
    return is_known ? kernel_table().add_kernel(handle, module, library, name) : nullptr;
}

}  // namespace

// Several images can define one symbol. Where it is not known which was loaded, the code is all of theirs.
void Kernel::identify() const {
    std::call_once(identified_, [&] {
        std::set<std::string> codes;
        for (const auto& image : image_ ? std::vector{image_} : images_that_define(loaded_symbol)) {
            const fatbin::CodeDigest* digest = image->digest();
            if (!digest) return;
            codes.insert(digest->code_of(symbol));
            binary_ = image->binary();
            variables_.insert(variables_.end(), digest->variables.begin(), digest->variables.end());
        }
        for (const std::string& code : codes) code_ = code_.empty() ? code : hash_text(code_ + code);
    });
}

const std::string& Kernel::code() const {
    identify();
    return code_;
}

const std::string& Kernel::binary() const {
    if (image_) return image_->binary();
    identify();
    return binary_;
}

cu::Module Kernel::module() const {
    cu::Module found = module_;
    if (!found) check_cuda(entry::cuLibraryGetModule.direct(&found, library_), "cuLibraryGetModule");
    return found;
}

cu::Function Kernel::function() const {
    cu::Function found = nullptr;
    cuda().function(&found, module(), loaded_symbol.c_str());
    return found;
}

std::optional<DeviceVariable> Kernel::variable(const std::string& name) const {
    identify();
    std::optional<DeviceVariable> found;
    for (const std::string& candidate : variables_) {
        DeviceVariable each{candidate};
        if (source_name(candidate) != name ||
            cuda().variable.unchecked(&each.address, &each.size_bytes, module(), candidate.c_str()) !=
                cu::success)
            continue;
        if (found && found->address != each.address) return std::nullopt;
        found = each;
    }
    return found;
}

const Kernel* kernel_of(cu::Function handle) {
    struct Remembered {
        cu::Function handle = nullptr;
        const Kernel* kernel = nullptr;
        std::uint64_t epoch = 0;
    };
    // Each launch asks, and this needs no lock.
    static constinit thread_local std::array<Remembered, 16> slots{};
    Remembered& slot = slots[reinterpret_cast<std::uintptr_t>(handle) * 0x9E3779B97F4A7C15ULL >> 60];
    const std::uint64_t epoch = handles_epoch;
    if (slot.handle == handle && slot.epoch == epoch) return slot.kernel;
    const Kernel* kernel = kernel_table().find(handle);
    if (kernel) slot = {handle, kernel, epoch};
    return kernel || !handle ? kernel : ask_driver_about(handle);
}

const Kernel* kernel_of(const cu::KernelNode& node) {
    if (!node.function) return kernel_of(reinterpret_cast<cu::Function>(node.kernel));
    // A program can change the function in what it has read from a node, and leave the rest.
    if (cu::Function function = nullptr;
        node.kernel && !kernel_table().find(node.function) && kernel_table().find(node.kernel) &&
        entry::cuKernelGetFunction.direct(&function, node.kernel) == cu::success)
        kernel_table().add_function_of(node.kernel, function);
    return kernel_of(node.function);
}

void watch_kernels() {
    on_context_end([](cu::Context context) { kernel_table().forget(context); });
    wrap_each(
        [](auto next, cu::Module* module, auto source, auto... rest) {
            return on_success(next(module, source, rest...), [&] {
                kernel_table().add_code(*module, {.image = image_of(source), .module = *module});
            });
        },
        entry::cuModuleLoad, entry::cuModuleLoadData, entry::cuModuleLoadDataEx,
        entry::cuModuleLoadFatBinary);
    wrap_each(
        [](auto next, cu::Library* library, auto source, auto... rest) {
            return on_success(next(library, source, rest...), [&] {
                kernel_table().add_code(*library, {.image = image_of(source), .library = *library});
            });
        },
        entry::cuLibraryLoadData, entry::cuLibraryLoadFromFile);
    // Forgotten first, since another thread can be given the same handles as soon as the driver has returned.
    wrap_each(
        [](auto next, auto handle) {
            if (handle) quietly([&] { kernel_table().forget(handle); });
            return next(handle);
        },
        entry::cuModuleUnload, entry::cuLibraryUnload);
    entry::cuModuleGetFunction.wrap(
        [](auto next, cu::Function* function, cu::Module module, const char* name) {
            return on_success(next(function, module, name),
                              [&] { kernel_table().add_kernel(*function, module, nullptr, name); });
        });
    entry::cuLibraryGetKernel.wrap([](auto next, cu::Kernel* kernel, cu::Library library, const char* name) {
        return on_success(next(kernel, library, name),
                          [&] { kernel_table().add_kernel(*kernel, nullptr, library, name); });
    });
    entry::cuLibraryGetModule.wrap([](auto next, cu::Module* module, cu::Library library) {
        return on_success(next(module, library), [&] { kernel_table().add_module_of(library, *module); });
    });
    entry::cuKernelGetFunction.wrap([](auto next, cu::Function* function, cu::Kernel kernel) {
        return on_success(next(function, kernel), [&] { kernel_table().add_function_of(kernel, *function); });
    });
}

}  // namespace warptune::hooks
