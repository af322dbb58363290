#include "db/library/loaded_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/checks.hpp"
#include "core/input_error.hpp"
#include "db/library/failure.hpp"

namespace warptune::library {
namespace {

Failure no_such_symbol(const Plan& plan, const std::string& name) {
    return {WARPTUNE_ERROR_ARGUMENT, fmt::format("{} was tuned with no symbol '{}'", plan.call.kernel, name)};
}

}  // namespace

LoadedPlan::LoadedPlan(const Plan& plan, Scope stated, int device)
    : plan_(plan), router_(plan, std::move(stated), device) {
    for (const LoadedRoute& loaded : routes_)
        for (const auto& symbol : loaded.route().symbols) unset_symbols_.insert(symbol.first);
    latest_ = &routes_.front();
}

void LoadedPlan::launch(const warptune_call& call, Taken& taken) {
    reader_.check(call);
    const std::lock_guard lock(mutex_);
    if (!unset_symbols_.empty())
        throw Failure(WARPTUNE_ERROR_ARGUMENT,
                      fmt::format("the stored {} has its own '{}', which you have not set", plan_.call.kernel,
                                  *unset_symbols_.begin()));
    const ContextScope scope(module_.context());
    router_.read(call);
    const std::string* refusal = nullptr;
    for (std::size_t k = 0; k < routes_.size(); k++) {
        refusal = routes_[k].try_launch(router_.fit(k), call, router_.places());
        if (!refusal) {
            latest_ = &routes_[k];
            taken.route = latest_->route().label;
            return;
        }
        if (k == 0) taken.reason = *refusal;
    }
    if (plan_.layouts.empty())
        throw Failure(WARPTUNE_ERROR_ARGUMENT,
                      fmt::format("{} cannot be launched so: {}", plan_.call.kernel, *refusal));
    throw Failure(
        WARPTUNE_ERROR_UNSUITABLE,
        fmt::format("the re-laid {} cannot serve this call, and the original cannot read its data: {}",
                    plan_.call.kernel, *refusal));
}

void LoadedPlan::set_symbol(const std::string& name, const void* value, std::size_t size_bytes,
                            void* stream) {
    // One that no route reads is accepted, so that callers need not know which winner they have.
    const auto buffer = std::ranges::find(plan_.call.buffers, name, &Buffer::name);
    if (buffer == plan_.call.buffers.end() || buffer->place != Buffer::Place::symbol)
        throw no_such_symbol(plan_, name);
    const std::lock_guard lock(mutex_);
    const ContextScope scope(module_.context());
    std::set<cu::Address> copies;
    for (const LoadedRoute& loaded : routes_)
        if (const auto symbol = loaded.route().symbols.find(name); symbol != loaded.route().symbols.end())
            copies.insert(module_.variable(symbol->second, size_bytes));
    // The driver reads pinned memory when the copy runs, and in a graph any memory. The caller's may be gone
    // by then.
    const std::string now(static_cast<const char*>(value), copies.empty() ? 0 : size_bytes);
    int capturing = 0;
    driver().is_capturing(static_cast<cu::Stream>(stream), &capturing);
    const std::string& kept = capturing ? *captured_values_.insert(now).first : now;
    for (const cu::Address copy : copies)
        driver().queue_upload(copy, kept.data(), size_bytes, static_cast<cu::Stream>(stream));
    unset_symbols_.erase(name);
}

void LoadedPlan::get_symbol(const std::string& name, void* value, std::size_t size_bytes, void* stream) {
    const std::lock_guard lock(mutex_);
    const auto symbol = latest_->route().symbols.find(name);
    if (symbol == latest_->route().symbols.end()) throw no_such_symbol(plan_, name);
    const ContextScope scope(module_.context());
    driver().queue_download(value, module_.variable(symbol->second, size_bytes), size_bytes,
                            static_cast<cu::Stream>(stream));
}

const Layout& LoadedPlan::layout_of(const std::string& buffer) const {
    const auto layout = std::ranges::find(plan_.layouts, buffer, &Layout::buffer);
    if (layout == plan_.layouts.end())
        throw Failure(WARPTUNE_ERROR_ARGUMENT,
                      fmt::format("this {} does not take '{}' re-laid", plan_.call.kernel, buffer));
    return *layout;
}

std::size_t LoadedPlan::relaid_bytes(const warptune_call& call, const std::string& buffer) const {
    reader_.check(call);
    return buffer_bytes(plan_, buffer_named(plan_.call, layout_of(buffer).buffer), reader_.scope(call))
        .value();
}

// A layout may have its buffer's length built in. A longer one would be cut short, and a launch could not
// tell.
void LoadedPlan::require_convertible(const warptune_call& call, const std::string& name,
                                     const void* plain) const {
    const Buffer& buffer = buffer_named(plan_.call, name);
    const Route& route = plan_.routes.at(0);
    const std::vector<Check> checks = checks_of(plan_.call, route);
    if (!has_check(checks, Check::Kind::known_length, name)) return;
    std::vector<Place> places(plan_.call.buffers.size());
    places[&buffer - plan_.call.buffers.data()] =
        Place(buffer, reinterpret_cast<cu::Address>(plain), allocation_at);
    const Scope scope = reader_.scope(call, places, true);
    if (!scope.contains(name + ".length")) throw Failure(WARPTUNE_ERROR_UNSUITABLE, unknown_length(name));
    for (const Check& check : checks)
        if (check.condition.names().contains(name + ".length") && !check.condition.evaluate(scope).truthy())
            throw Failure(WARPTUNE_ERROR_UNSUITABLE,
                          fmt::format("the layout of '{}' needs {}", name, check.condition.text()));
}

void LoadedPlan::convert(const warptune_call& call, const std::string& buffer, Direction direction,
                         const void* from, void* to) {
    reader_.check(call);
    const Layout& layout = layout_of(buffer);
    const Scope variables = reader_.scope(call);
    std::vector<std::int64_t> numbers{0, layout.rows.evaluate_int(variables)};
    for (const Expression& argument : layout.arguments) numbers.push_back(argument.evaluate_int(variables));
    std::vector<const void*> arguments{&from, &to};
    for (const std::int64_t& number : numbers) arguments.push_back(&number);
    const auto blocks = static_cast<unsigned>(
        std::clamp<std::int64_t>(layout.length.evaluate_int(variables) / 1024, 1, 1 << 16));
    const ContextScope scope(module_.context());
    require_convertible(call, buffer, direction == Direction::to_relaid ? from : to);
    queue_kernel(module_.function(direction == Direction::to_relaid ? layout.to_relaid : layout.to_plain),
                 {.grid = {blocks, 1, 1}, .block = {32, 8, 1}}, call.stream, arguments.data());
}

}  // namespace warptune::library
