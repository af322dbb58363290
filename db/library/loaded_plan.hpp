// A stored winner that is ready to launch: its routes, its symbols and its conversions.
#pragma once

#include <mutex>

#include "db/library/router.hpp"

namespace warptune::library {

// The route that a launch took, and why the first one was passed over.
struct Taken {
    std::string route = "none";
    std::string reason;
};

// Safe to share between threads.
class LoadedPlan {
public:
    enum class Direction { to_relaid, to_plain };

    // `plan` must outlive this. `stated` are the query's sizes.
    LoadedPlan(const Plan& plan, Scope stated, int device);

    const Plan& plan() const { return plan_; }
    void launch(const warptune_call& call, Taken& taken);

    void set_symbol(const std::string& name, const void* value, std::size_t size_bytes, void* stream);
    void get_symbol(const std::string& name, void* value, std::size_t size_bytes, void* stream);

    std::size_t relaid_bytes(const warptune_call& call, const std::string& buffer) const;
    void convert(const warptune_call& call, const std::string& buffer, Direction direction, const void* from,
                 void* to);

private:
    const Layout& layout_of(const std::string& buffer) const;
    void require_convertible(const warptune_call& call, const std::string& name, const void* plain) const;

    const Plan& plan_;
    Router router_;
    const CallReader& reader_ = router_.reader();
    DeviceModule& module_ = router_.module();
    std::deque<LoadedRoute>& routes_ = router_.routes();

    std::mutex mutex_;
    std::set<std::string> unset_symbols_;
    std::set<std::string> captured_values_;  // of symbols, which graphs read at each replay
    // Routes may each have a copy of a variable. This one's copies have been launched on or set last.
    const LoadedRoute* latest_ = nullptr;
};

}  // namespace warptune::library
