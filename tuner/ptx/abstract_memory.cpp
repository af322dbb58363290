#include "tuner/ptx/abstract_memory.hpp"

#include <algorithm>

namespace warptune::ptx {
namespace {

constexpr std::size_t max_parameter_bytes = 1 << 16;

// The words that an access touches, from the first to before the second.
std::pair<std::int64_t, std::int64_t> word_span(std::int64_t offset, std::size_t size_bytes) {
    return {offset >> 3, (offset >> 3) + ((offset & 7) + static_cast<std::int64_t>(size_bytes) + 7) / 8};
}

std::size_t word_count(const Variable& parameter) {
    return parameter.size_bytes < 8 ? 0 : (std::min(parameter.size_bytes, max_parameter_bytes) + 7) / 8;
}

bool on_stack(StateSpace space) {
    return space == StateSpace::local || space == StateSpace::parameter;
}

// String literals, the tables of the maths library, and a trait that NVRTC leaves behind after an atomicExch.
bool made_by_compiler(std::string_view name) {
    return name.find('$') != std::string_view::npos || name.starts_with("__unnamed_") ||
           name.starts_with("__cudart_") || name.find("__nv_atomic_") != std::string_view::npos;
}

// An access through an unknown address may be to any object.
MemoryUse with_unknown(MemoryUse use, const MemoryUse& unknown) {
    use.read |= unknown.read;
    use.written |= unknown.written;
    use.ordered |= unknown.ordered;
    return use;
}

}  // namespace

AbstractMemory::AbstractMemory(const Module& module, const Function& kernel)
    : module_(module), kernel_(kernel), objects_(first_variable) {
    for (const Variable& variable : module.variables)
        objects_.push_back({.space = variable.space, .is_address = true});
    for (const std::size_t parameter : kernel.parameters) {
        const Object first = first_words_.emplace_back(objects_.size());
        const std::size_t words = word_count(module.variables[parameter]);
        objects_.resize(first + words);
        State& state = objects_[variable_object(parameter)];
        if (words == 0) state.anywhere = narrowed(outside_data());
        for (std::size_t word = 0; word < words; word++)
            state.words[static_cast<std::int64_t>(word)] = scrambled({.origins = {{first + word, 0}}});
    }
}

// Only the objects that lie in the space which the instruction names.
Taint AbstractMemory::targets(const Access& access) const {
    Taint found;
    if (access.space == StateSpace::shared) return found;
    for (const auto& [object, offset] : access.address.origins) {
        const bool fits = object == unknown_object || !on_stack(access.space) || objects_[object].followed();
        if (fits) found.origins.emplace(object, offset);
    }
    return found.origins.empty() && settled_ ? outside_data() : found;
}

Taint AbstractMemory::contents(const State& state, std::optional<std::int64_t> offset,
                               std::size_t size_bytes) const {
    Taint value = state.anywhere;
    value.merge(stray_);
    auto word = state.words.begin();
    auto end = state.words.end();
    if (offset) {
        const auto [first, last] = word_span(*offset, size_bytes);
        word = state.words.lower_bound(first);
        end = state.words.lower_bound(last);
    }
    for (; word != end; ++word) value.merge(word->second);
    return value;
}

void AbstractMemory::note_use(State& state, const Access& access, bool writes) {
    if (state.space == StateSpace::shared || on_stack(access.space)) return;
    (writes ? state.use.written : state.use.read) = true;
    state.use.ordered |= access.ordered;
    state.read_as_constant |= access.as_constant;
    if (writes) state.use.stored_by.merge(access.slot);
    state.use.loaded_by_slot |= !writes && access.slot.step != 0;
    writes_anything_ |= writes;
}

Taint AbstractMemory::load(const Access& access) {
    Taint outside = outside_data();
    outside.polled = access.polls;
    Taint value = access.space == StateSpace::shared ? outside : Taint{};
    for (const auto& [object, offset] : targets(access).origins) {
        State& state = objects_[object];
        value.merge(state.followed() ? contents(state, offset, access.size_bytes) : outside);
        if (!state.followed()) note_use(state, access, false);
    }
    value.polled |= access.address.polled;
    return access.size_bytes < 8 ? narrowed(value) : value;
}

void AbstractMemory::store(const Access& access, const Taint& value) {
    const bool narrow = access.size_bytes < 8;
    // A wider load may put pieces together again.
    const Taint kept = narrow ? reassembled(value) : value;
    if (access.space == StateSpace::shared && !narrow) escape(value);
    for (const auto& [object, offset] : targets(access).origins) {
        State& state = objects_[object];
        if (!state.followed()) {
            note_use(state, access, true);
            if (!narrow) escape(value);
            if (object == unknown_object && access.space != StateSpace::global) grew_ |= stray_.merge(kept);
        } else if (!offset) {
            grew_ |= state.anywhere.merge(kept);
        } else {
            for (auto [word, end] = word_span(*offset, access.size_bytes); word < end; word++)
                grew_ |= state.words[word].merge(kept);
        }
    }
}

void AbstractMemory::copy(Object from, Object to) {
    grew_ |= objects_[to].anywhere.merge(objects_[from].anywhere);
    for (const auto& [word, value] : objects_[from].words) grew_ |= objects_[to].words[word].merge(value);
}

void AbstractMemory::escape(const Taint& value) {
    for (const auto& [object, offset] : value.origins) {
        State& state = objects_[object];
        if (state.followed()) {
            grew_ |= state.anywhere.merge(outside_data());
        } else if (object != unknown_object) {
            state.use.read = state.use.written = true;
        }
    }
}

void AbstractMemory::note_address(const Taint& value) {
    for (const auto& [object, offset] : value.origins)
        grew_ |= !std::exchange(objects_[object].is_address, true);
}

bool AbstractMemory::may_be_address(const Taint& value) const {
    return std::ranges::any_of(value.origins,
                               [&](const auto& origin) { return objects_[origin.first].is_address; });
}

void AbstractMemory::report(PtxFacts& facts) const {
    facts.writes_anything = writes_anything_;
    facts.unknown = objects_[unknown_object].use;
    for (std::size_t i = 0; i < kernel_.parameters.size(); i++) {
        const Variable& variable = module_.variables[kernel_.parameters[i]];
        PtxParameter& parameter = facts.parameters.emplace_back();
        parameter.size_bytes = variable.size_bytes;
        for (std::size_t word = 0; word < word_count(variable); word++) {
            const State& state = objects_[first_words_[i] + word];
            parameter.pointers[8 * word] = with_unknown(state.use, facts.unknown);
            if (state.use.written) facts.conduct.written.emplace(i, 8 * word);
            if (state.read_as_constant) facts.conduct.read_as_constant.emplace(i, 8 * word);
        }
    }
    for (std::size_t i = 0; i < module_.variables.size(); i++) {
        const Variable& variable = module_.variables[i];
        const bool constant = variable.space == StateSpace::constant;
        if ((!constant && variable.space != StateSpace::global) || made_by_compiler(variable.name)) continue;
        MemoryUse use = with_unknown(objects_[variable_object(i)].use, facts.unknown);
        use.written &= !constant;
        facts.variables[std::string(variable.name)] = use;
    }
}

}  // namespace warptune::ptx
