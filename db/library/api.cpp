// The C interface: copies versioned structs in and out, and lets no exception through.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "core/environment.hpp"
#include "db/library/loaded_plan.hpp"
#include "db/library/lookup.hpp"
#include "db/sqlite.hpp"

using namespace warptune;
using namespace warptune::library;

// NOLINTBEGIN(readability-identifier-naming): the C interface's names
struct warptune_database {
    std::shared_ptr<Lookup> lookup;
};

struct warptune_kernel {
    std::shared_ptr<Lookup> owner;  // of the plan, and of its answer's text
    LoadedPlan loaded;
};
// NOLINTEND(readability-identifier-naming)

namespace {

// Each struct as first released ends with this member. These never change.
template <class Struct>
constexpr std::size_t least_bytes = 0;
template <>
constexpr std::size_t least_bytes<warptune_query> = offsetof(warptune_query, nvrtc_version) +
                                                    sizeof(std::int64_t);
template <>
constexpr std::size_t least_bytes<warptune_answer> = offsetof(warptune_answer, reorders_sums) +
                                                     sizeof(std::int32_t);
template <>
constexpr std::size_t least_bytes<warptune_call> = offsetof(warptune_call, length_count) +
                                                   sizeof(std::size_t);

// Plain arrays, which have no destructors, so that an application's own destructors can still call us.
thread_local std::array<char, 2048> last_error;
thread_local std::array<char, 32> last_route;
thread_local std::array<char, 512> last_reason;

template <std::size_t Size>
void copy_text(std::array<char, Size>& to, std::string_view text) {
    to[text.copy(to.data(), Size - 1)] = '\0';
}

warptune_status report(warptune_status status, const char* message) {
    copy_text(last_error, message);
    return status;
}

// `bad_input` is what an InputError means in this call.
template <class Body>
warptune_status guarded(warptune_status bad_input, Body body) noexcept {
    try {
        if constexpr (std::is_void_v<decltype(body())>) {
            body();
            return WARPTUNE_OK;
        } else {
            return body();
        }
    } catch (const Failure& failure) {
        return report(failure.status, failure.what());
    } catch (const CudaError& error) {
        return report(WARPTUNE_ERROR_CUDA, error.what());
    } catch (const InputError& error) {
        return report(bad_input, error.what());
    } catch (const sql::Error& error) {
        return report(WARPTUNE_ERROR_DATABASE, error.what());
    } catch (const std::filesystem::filesystem_error& error) {
        return report(WARPTUNE_ERROR_DATABASE, error.what());
    } catch (const std::bad_alloc&) {
        return report(WARPTUNE_ERROR_MEMORY, "out of memory");
    } catch (const std::exception& error) {
        return report(WARPTUNE_ERROR_INTERNAL, error.what());
    }
}

template <class Struct>
void check_size(const Struct* given) {
    require(given && given->struct_size >= least_bytes<Struct> && given->struct_size <= 4096,
            "a struct is null, or its struct_size is not set; start it from its _INIT macro");
}

template <class Struct>
Struct copy_in(const Struct* given) {
    check_size(given);
    Struct copy{};
    std::memcpy(&copy, given, std::min(given->struct_size, sizeof copy));
    const auto* bytes = reinterpret_cast<const unsigned char*>(given);
    for (std::size_t k = sizeof copy; k < given->struct_size; k++)
        require(bytes[k] == 0, "a struct asks for something that needs a newer libwarptune");
    return copy;
}

void copy_out(warptune_answer from, warptune_answer* to) {
    from.struct_size = to->struct_size;
    std::memset(to, 0, from.struct_size);
    std::memcpy(to, &from, std::min(from.struct_size, sizeof from));
}

// Leaves the fallback in `answer`, unless a winner is found and `use` takes it without throwing.
template <class Use>
warptune_status answer_query(warptune_database* database, const warptune_query* given,
                             warptune_answer* answer, Use use) {
    return guarded(WARPTUNE_ERROR_DATABASE, [&] {
        check_size(answer);
        copy_out(WARPTUNE_ANSWER_INIT, answer);
        check_size(given);
        if (given->fallback) answer->geometry = answer->original = *given->fallback;
        const warptune_query query = copy_in(given);
        require(database, "the database is null");
        const Outcome outcome = database->lookup->find(query);
        if (const auto* failure = std::get_if<Failure>(&outcome))
            return report(failure->status, failure->what());
        use(query, *std::get<Found>(outcome).plan);
        copy_out(std::get<Found>(outcome).answer, answer);
        return WARPTUNE_OK;
    });
}

template <class Body>
warptune_status with_kernel(warptune_kernel* kernel, std::initializer_list<const void*> needed, Body body) {
    return guarded(WARPTUNE_ERROR_ARGUMENT, [&] {
        require(kernel, "the kernel is not loaded");
        for (const void* pointer : needed) require(pointer, "a name or an address is null");
        body(kernel->loaded);
    });
}

const Value* param(const warptune_params* params, const char* name) {
    if (!params || !name) return nullptr;
    const auto found = params->values.find(std::string_view(name));
    return found == params->values.end() ? nullptr : &found->second;
}

}  // namespace

const char* warptune_error_message() {
    return last_error.data();
}

const char* warptune_version() {
    return WARPTUNE_VERSION;
}

warptune_status warptune_open(const char* path, warptune_database** database) {
    return guarded(WARPTUNE_ERROR_DATABASE, [&] {
        require(database, "there is nowhere to put the database");
        *database = nullptr;
        if (!path) path = secure_getenv(warptune::database_variable);
        // Absolute, since the file is opened again for each new question.
        auto lookup =
            std::make_shared<Lookup>(std::filesystem::absolute(path && *path ? path : "warptune.db"));
        *database = std::make_unique<warptune_database>(warptune_database{lookup}).release();
        lookup->refresh();
    });
}

warptune_status warptune_refresh(warptune_database* database) {
    return guarded(WARPTUNE_ERROR_DATABASE, [&] {
        require(database, "the database is null");
        database->lookup->refresh();
    });
}

void warptune_close(warptune_database* database) {
    delete database;
}

const char* warptune_match_name(std::int32_t match) {
    constexpr std::array names{"none", "exact", "nearest", "other_device", "default"};
    return static_cast<std::size_t>(match) < names.size() ? names[static_cast<std::size_t>(match)]
                                                          : "unknown";
}

warptune_status warptune_lookup(warptune_database* database, const warptune_query* query,
                                warptune_answer* answer) {
    return answer_query(database, query, answer, [](const warptune_query&, const Plan&) {});
}

std::int64_t warptune_param_int(const warptune_params* params, const char* name, std::int64_t otherwise) {
    const Value* value = param(params, name);
    return value && (value->is_int() || value->is_bool()) ? value->as_int() : otherwise;
}

double warptune_param_real(const warptune_params* params, const char* name, double otherwise) {
    const Value* value = param(params, name);
    return value && value->is_number() ? value->as_float() : otherwise;
}

const char* warptune_param_text(const warptune_params* params, const char* name, const char* otherwise) {
    return param(params, name) ? params->texts.find(std::string_view(name))->second.c_str() : otherwise;
}

const char* warptune_param_name(const warptune_params* params, std::size_t index) {
    if (!params || index >= params->texts.size()) return nullptr;
    return std::next(params->texts.begin(), static_cast<std::ptrdiff_t>(index))->first.c_str();
}

warptune_status warptune_load(warptune_database* database, const warptune_query* query,
                              warptune_kernel** kernel, warptune_answer* answer) {
    if (kernel) *kernel = nullptr;
    warptune_answer unwanted = WARPTUNE_ANSWER_INIT;
    return answer_query(
        database, query, answer ? answer : &unwanted, [&](const warptune_query& asked, const Plan& plan) {
            require(kernel, "there is nowhere to put the kernel");
            if (const auto reason = built_for_other_sizes(plan.call, sizes_in(asked)))
                throw Failure(WARPTUNE_ERROR_NOT_FOUND, *reason);
            if (const auto written = written_variables(plan.call); !written.empty())
                throw Failure(
                    WARPTUNE_ERROR_NOT_FOUND,
                    "the kernel writes the variable '" + written.front() +
                        "', and stored code would write a copy of its own; use `warptune run`, or pass "
                        "the variable as a pointer argument");
            const int device = choose_device(ordinal_in(asked));
            if (plan.arch > identify(device).arch)
                throw Failure(WARPTUNE_ERROR_NOT_FOUND, "the stored code is for sm_" +
                                                            std::to_string(plan.arch) +
                                                            ", which this device cannot run; tune on it");
            const BesideCapture beside;
            *kernel = new warptune_kernel{database->lookup, LoadedPlan(plan, sizes_in(asked), device)};
        });
}

void warptune_unload(warptune_kernel* kernel) {
    delete kernel;
}

warptune_status warptune_launch(warptune_kernel* kernel, const warptune_call* call) {
    Taken taken;
    const warptune_status status =
        with_kernel(kernel, {}, [&](LoadedPlan& loaded) { loaded.launch(copy_in(call), taken); });
    copy_text(last_route, taken.route);
    copy_text(last_reason, taken.reason);
    return status;
}

const char* warptune_last_route() {
    return last_route[0] ? last_route.data() : "none";
}

const char* warptune_last_route_reason() {
    return last_reason.data();
}

warptune_status warptune_set_symbol(warptune_kernel* kernel, const char* name, const void* value,
                                    std::size_t size_bytes, void* stream) {
    return with_kernel(kernel, {name, value},
                       [&](LoadedPlan& loaded) { loaded.set_symbol(name, value, size_bytes, stream); });
}

warptune_status warptune_get_symbol(warptune_kernel* kernel, const char* name, void* value,
                                    std::size_t size_bytes, void* stream) {
    return with_kernel(kernel, {name, value},
                       [&](LoadedPlan& loaded) { loaded.get_symbol(name, value, size_bytes, stream); });
}

const char* warptune_relaid_buffer(const warptune_kernel* kernel, std::size_t index) {
    if (!kernel || index >= kernel->loaded.plan().layouts.size()) return nullptr;
    return kernel->loaded.plan().layouts[index].buffer.c_str();
}

warptune_status warptune_relaid_bytes(warptune_kernel* kernel, const warptune_call* call, const char* buffer,
                                      std::size_t* size_bytes) {
    return with_kernel(kernel, {buffer, size_bytes},
                       [&](LoadedPlan& loaded) { *size_bytes = loaded.relaid_bytes(copy_in(call), buffer); });
}

warptune_status warptune_to_relaid(warptune_kernel* kernel, const warptune_call* call, const char* buffer,
                                   const void* from, void* to) {
    return with_kernel(kernel, {buffer, from, to}, [&](LoadedPlan& loaded) {
        loaded.convert(copy_in(call), buffer, LoadedPlan::Direction::to_relaid, from, to);
    });
}

warptune_status warptune_to_plain(warptune_kernel* kernel, const warptune_call* call, const char* buffer,
                                  const void* from, void* to) {
    return with_kernel(kernel, {buffer, from, to}, [&](LoadedPlan& loaded) {
        loaded.convert(copy_in(call), buffer, LoadedPlan::Direction::to_plain, from, to);
    });
}
