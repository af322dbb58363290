// The pointer analysis's picture of memory: what was done to each object, and what the private ones hold.
#pragma once

#include <utility>
#include <vector>

#include "tuner/ptx/facts.hpp"
#include "tuner/ptx/module.hpp"
#include "tuner/ptx/taint.hpp"

namespace warptune::ptx {

struct Access {
    Taint address;
    StateSpace space = StateSpace::generic;
    std::size_t size_bytes = 8;
    bool ordered = false;
    bool polls = false;
    bool as_constant = false;  // through the read-only cache
    Slot slot;
};

// Local memory and parameters are followed word by word. Global and shared memory hold outside data.
class AbstractMemory {
public:
    AbstractMemory(const Module& module, const Function& kernel);

    static Object variable_object(std::size_t variable) { return first_variable + variable; }
    static constexpr Object heap = 1;

    Taint load(const Access& access);
    void store(const Access& access, const Taint& value);
    void copy(Object from, Object to);  // between parameters
    void escape(const Taint& value);    // to where it cannot be followed

    void note_address(const Taint& value);
    bool may_be_address(const Taint& value) const;

    // From now on an address with no origin may be any; until now its origin might yet have turned up.
    void settle() { settled_ = true; }
    bool take_growth() { return std::exchange(grew_, false); }

    // Fills in the parameters, the variables, `unknown`, `writes_anything` and the pointers of `conduct`.
    void report(PtxFacts& facts) const;

private:
    static constexpr Object first_variable = 2;

    struct State {
        StateSpace space = StateSpace::global;
        MemoryUse use;
        bool is_address = false;
        bool read_as_constant = false;
        std::map<std::int64_t, Taint> words;  // by offset / 8
        Taint anywhere;                       // stored at an offset that is not known

        bool followed() const { return space == StateSpace::local || space == StateSpace::parameter; }
    };

    Taint targets(const Access& access) const;
    Taint contents(const State& state, std::optional<std::int64_t> offset, std::size_t size_bytes) const;
    void note_use(State& state, const Access& access, bool writes);

    const Module& module_;
    const Function& kernel_;
    std::vector<State> objects_;
    std::vector<Object> first_words_;  // what each of the kernel's parameters points to, from its first word
    Taint stray_;                      // stored to some part of the stack
    bool writes_anything_ = false;
    bool settled_ = false;
    bool grew_ = false;
};

}  // namespace warptune::ptx
