// The C++14 face of warptune.h, whose comments say what everything means.
//
//     warptune::Database database("warptune.db");
//     auto gather = database.load({"gather", {{"cols", cols}, {"rows", rows}}});
//     warptune::check(gather.launch(grid, block, stream, level, table, image, cols, rows, levels));
//
// Only check() throws.
#ifndef WARPTUNE_WARPTUNE_HPP
#define WARPTUNE_WARPTUNE_HPP

// NOLINTBEGIN(modernize-*): this is C++14
#include <warptune/warptune.h>

#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#if defined(__GNUC__)
#define WARPTUNE_MUST_USE __attribute__((warn_unused_result))
#else
#define WARPTUNE_MUST_USE
#endif

namespace warptune {
inline namespace v1 {

class Error : public std::runtime_error {
public:
    Error(warptune_status status, const char* message) : std::runtime_error(message), status_(status) {}
    warptune_status status() const { return status_; }

private:
    warptune_status status_;
};

// For the status of the call that this thread has just made.
inline void check(warptune_status status) {
    if (status != WARPTUNE_OK) throw Error(status, warptune_error_message());
}

// A name and an integer of any type. Like a Query, it refers to its text and does not copy it.
struct Size : warptune_size {
    template <class Integer, class = std::enable_if_t<std::is_integral<Integer>::value>>
    Size(const char* size_name, Integer number) : warptune_size{size_name, static_cast<int64_t>(number)} {}
};

// A grid or a block: a number, {x, y}, {x, y, z} or a dim3.
struct Dim3 {
    template <class X, class Y = unsigned, class Z = unsigned,
              class = std::enable_if_t<std::is_integral<X>::value>>
    Dim3(X first, Y second = 1, Z third = 1)
        : x(static_cast<uint32_t>(first)),
          y(static_cast<uint32_t>(second)),
          z(static_cast<uint32_t>(third)) {}
    template <class Dims, class = decltype(Dims::z)>
    Dim3(const Dims& dims) : x(dims.x), y(dims.y), z(dims.z) {}

    uint32_t x, y, z;
};

namespace detail {

inline warptune_geometry geometry_of(Dim3 grid, Dim3 block, size_t shared_bytes) {
    return {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes};
}

}  // namespace detail

class Query {
public:
    Query(const char* name, std::initializer_list<Size> sizes = {}) : sizes_(sizes.begin(), sizes.end()) {
        query_.name = name;
    }

    Query& size(Size one_more) {
        sizes_.push_back(one_more);
        return *this;
    }
    Query& use(warptune_use what) { return set(query_.use, what); }
    Query& cache(warptune_cache mode) { return set(query_.cache, mode); }
    Query& device(const char* number_or_name) { return set(query_.device, number_or_name); }
    Query& input(const char* name) { return set(query_.input, name); }
    Query& nvrtc_version(int version) { return set(query_.nvrtc_version, version); }
    Query& fallback(Dim3 grid, Dim3 block, size_t shared_bytes = 0) {
        return set(fallback_, detail::geometry_of(grid, block, shared_bytes));
    }

    // Points into this object.
    warptune_query c_query() const {
        warptune_query query = query_;
        query.sizes = sizes_.data();
        query.size_count = sizes_.size();
        query.fallback = &fallback_;
        return query;
    }

private:
    template <class Field, class Given>
    Query& set(Field& field, Given value) {
        field = value;
        return *this;
    }

    warptune_query query_ = WARPTUNE_QUERY_INIT;
    std::vector<warptune_size> sizes_;
    warptune_geometry fallback_ = {};
};

// Its text and params last as long as the Database, or the StoredKernel, that it came from.
struct Best : warptune_answer {
    Best() : warptune_answer WARPTUNE_ANSWER_INIT {}

    warptune_status status = WARPTUNE_ERROR_NOT_FOUND;
    explicit operator bool() const { return status == WARPTUNE_OK; }

    // As in best.grid<dim3>().
    template <class Dims = Dim3>
    Dims grid() const {
        return Dims{geometry.grid[0], geometry.grid[1], geometry.grid[2]};
    }
    template <class Dims = Dim3>
    Dims block() const {
        return Dims{geometry.block[0], geometry.block[1], geometry.block[2]};
    }
    const char* match_name() const { return warptune_match_name(match); }
    int64_t integer(const char* name, int64_t otherwise = 0) const {
        return warptune_param_int(params, name, otherwise);
    }
    double real(const char* name, double otherwise = 0) const {
        return warptune_param_real(params, name, otherwise);
    }
    const char* text(const char* name, const char* otherwise = "") const {
        return warptune_param_text(params, name, otherwise);
    }
};

// What stands between <<< and >>> in the original's launch, and any buffer lengths that the winner needs.
class LaunchConfig {
public:
    LaunchConfig(Dim3 grid, Dim3 block, size_t shared_bytes = 0, void* stream = nullptr)
        : geometry_(detail::geometry_of(grid, block, shared_bytes)), stream_(stream) {}

    LaunchConfig& length(Size buffer_and_length) {
        lengths_.push_back(buffer_and_length);
        return *this;
    }

    // Hands `use` the C form of this launch with these arguments.
    template <class Use, class... Arguments>
    warptune_status with_call(Use use, const Arguments&... arguments) const {
        const void* const addresses[] = {std::addressof(arguments)..., nullptr};
        const size_t sizes[] = {sizeof(Arguments)..., 0};
        warptune_call call = WARPTUNE_CALL_INIT;
        call.geometry = geometry_;
        call.stream = stream_;
        call.arguments = addresses;
        call.argument_bytes = sizes;
        call.argument_count = sizeof...(Arguments);
        call.lengths = lengths_.data();
        call.length_count = lengths_.size();
        return use(&call);
    }

private:
    warptune_geometry geometry_;
    void* stream_;
    std::vector<warptune_size> lengths_;
};

// A loaded winner. Copies share it. Arguments are passed as their bytes, with no conversion, so each must
// have the type that the original declares; one of another size is refused.
class StoredKernel {
public:
    explicit operator bool() const { return kernel_ != nullptr; }
    const Best& best() const { return best_; }
    warptune_kernel* c_kernel() const { return kernel_.get(); }

    template <class... Arguments>
    WARPTUNE_MUST_USE warptune_status launch(const LaunchConfig& config, Arguments... arguments) const {
        return config.with_call([&](const warptune_call* call) { return warptune_launch(c_kernel(), call); },
                                arguments...);
    }
    template <class... Arguments>
    WARPTUNE_MUST_USE warptune_status launch(Dim3 grid, Dim3 block, void* stream,
                                             Arguments... arguments) const {
        return launch(LaunchConfig(grid, block, 0, stream), arguments...);
    }

    WARPTUNE_MUST_USE warptune_status set_symbol(const char* name, const void* value, size_t size_bytes,
                                                 void* stream = nullptr) const {
        return warptune_set_symbol(c_kernel(), name, value, size_bytes, stream);
    }
    WARPTUNE_MUST_USE warptune_status get_symbol(const char* name, void* value, size_t size_bytes,
                                                 void* stream = nullptr) const {
        return warptune_get_symbol(c_kernel(), name, value, size_bytes, stream);
    }

    const char* relaid_buffer(size_t index) const { return warptune_relaid_buffer(c_kernel(), index); }
    template <class... Arguments>
    WARPTUNE_MUST_USE warptune_status relaid_bytes(const char* buffer, size_t* size_bytes,
                                                   const LaunchConfig& config, Arguments... arguments) const {
        return config.with_call(
            [&](const warptune_call* call) {
                return warptune_relaid_bytes(c_kernel(), call, buffer, size_bytes);
            },
            arguments...);
    }
    template <class... Arguments>
    WARPTUNE_MUST_USE warptune_status to_relaid(const char* buffer, const void* from, void* to,
                                                const LaunchConfig& config, Arguments... arguments) const {
        return config.with_call(
            [&](const warptune_call* call) { return warptune_to_relaid(c_kernel(), call, buffer, from, to); },
            arguments...);
    }
    template <class... Arguments>
    WARPTUNE_MUST_USE warptune_status to_plain(const char* buffer, const void* from, void* to,
                                               const LaunchConfig& config, Arguments... arguments) const {
        return config.with_call(
            [&](const warptune_call* call) { return warptune_to_plain(c_kernel(), call, buffer, from, to); },
            arguments...);
    }

private:
    friend class Database;
    std::shared_ptr<warptune_kernel> kernel_;
    Best best_;
};

// Copies share one handle.
class Database {
public:
    explicit Database(const char* path = nullptr) {
        warptune_database* opened = nullptr;
        status_ = warptune_open(path, &opened);
        database_.reset(opened, warptune_close);
    }
    explicit Database(const std::string& path) : Database(path.c_str()) {}

    // Of opening it.
    warptune_status status() const { return status_; }
    warptune_status refresh() const { return warptune_refresh(c_database()); }
    warptune_database* c_database() const { return database_.get(); }

    // Look at `needs` before launching anything with its geometry.
    Best lookup(const Query& query) const { return ask(query.c_query()); }

    // The best geometry for the caller's own kernel, or the query's fallback.
    Best own_launch(const Query& query) const {
        warptune_query own = query.c_query();
        own.use = WARPTUNE_USE_OWN_KERNEL;
        return ask(own);
    }

    // If this fails the kernel is false, and its best().status says why.
    StoredKernel load(const Query& query) const {
        const warptune_query asked = query.c_query();
        warptune_kernel* loaded = nullptr;
        StoredKernel kernel;
        kernel.best_.status = warptune_load(c_database(), &asked, &loaded, &kernel.best_);
        if (loaded) kernel.kernel_.reset(loaded, warptune_unload);
        return kernel;
    }

private:
    Best ask(const warptune_query& query) const {
        Best best;
        best.status = warptune_lookup(c_database(), &query, &best);
        return best;
    }

    std::shared_ptr<warptune_database> database_;
    warptune_status status_ = WARPTUNE_OK;
};

}  // namespace v1
}  // namespace warptune

#undef WARPTUNE_MUST_USE
// NOLINTEND(modernize-*)

#endif
