// Reads the variables of a plan's expressions from a caller's arguments.
#pragma once

#include <warptune/warptune.h>

#include <cstring>
#include <vector>

#include "core/arguments.hpp"
#include "db/library/gpu.hpp"

namespace warptune::library {

using FindAllocation = Span (*)(cu::Address);

// Where a buffer's memory is.
struct Place {
    cu::Address pointer = 0;
    cu::Address start = 0;           // before the pointer by the buffer's `lead_bytes`
    std::optional<Span> allocation;  // if the driver was asked

    Place() = default;
    // With no function, the allocation stays unknown.
    Place(const Buffer& buffer, cu::Address address, FindAllocation find);

    bool starts_allocation() const { return allocation && room_bytes() > 0 && allocation->start == start; }
    // From the start to the end of the allocation.
    std::size_t room_bytes() const {
        return allocation && allocation->size_bytes > 0 ? allocation->start + allocation->size_bytes - start
                                                        : 0;
    }
};

inline warptune_call call_of(const Geometry& geometry, const void* const* arguments, std::size_t count) {
    const auto& [grid, block, shared_bytes] = geometry;
    warptune_call call = WARPTUNE_CALL_INIT;
    call.geometry = {{grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}, shared_bytes};
    call.arguments = arguments;
    call.argument_count = count;
    return call;
}

// Up to 8 bytes of one argument.
struct ArgumentField {
    std::uint32_t parameter = 0;
    std::uint16_t offset_bytes = 0;
    std::uint16_t size_bytes = 0;

    static ArgumentField of(const Setting& setting);
    // The `word`th 8 bytes of a buffer's argument: its address, then a cudaPitchedPtr's other fields.
    static ArgumentField of(const Buffer& buffer, std::size_t word = 0);

    std::uint64_t bits(const void* const* arguments) const {
        const char* const from = static_cast<const char*>(arguments[parameter]) + offset_bytes;
        std::uint64_t read = 0;
        // A copy of a known size is one instruction.
        if (size_bytes == 8)
            std::memcpy(&read, from, 8);
        else if (size_bytes == 4)
            std::memcpy(&read, from, 4);
        else
            std::memcpy(&read, from, size_bytes);
        return read;
    }
};

class CallReader {
public:
    // `stated` are the sizes that the caller gave when it loaded the plan, which must outlive this.
    CallReader(const Plan& plan, Scope stated);
    // For a caller that knows nothing of the plan, and launches the original itself. Lengths come only from
    // allocations.
    CallReader(const Plan& plan, FindAllocation find);

    // For such a caller, the scalars that only conditions use. They may change at each launch, so they are
    // not among a call's numbers.
    const std::vector<const Setting*>& guards() const { return guards_; }
    std::uint64_t guard_bits(const warptune_call& call, std::size_t guard) const {
        return fields_read_[settings_.size() + guard].bits(call.arguments);
    }
    // For such a caller, all that is read of the arguments: the settings, the guards, and the buffers.
    const std::vector<ArgumentField>& fields_read() const { return fields_read_; }

    // Throws a Failure unless the call has the original's arguments, and gives lengths only of its buffers.
    void check(const warptune_call& call) const;

    // Where each buffer lies in this call. The driver is asked only about those for which it matters.
    void read_places(const warptune_call& call, std::vector<Place>& places) const;

    // Places like those of the tuned call, with no memory behind them.
    std::vector<Place> tuned_places() const;

    // The bits of every number that `scope` depends on. Cheap, unlike that.
    void read_numbers(const warptune_call& call, const std::vector<Place>& places,
                      std::vector<std::uint64_t>& numbers) const;

    // The variables of plan.hpp, and NAME.rows for a pitched buffer. A length that is unknown is left out.
    // With no places, the call's pointers are ignored. Plain places are those of data yet to be re-laid.
    Scope scope(const warptune_call& call, const std::vector<Place>& places = {},
                bool are_plain = false) const;

    static std::uint64_t field(const warptune_call& call, const Buffer& buffer, std::size_t word = 0);

private:
    std::size_t buffer_index(const char* name) const;
    static std::vector<std::size_t> least_rooms_bytes(const Call& call);
    void check_places() const;
    void infer_lengths(Scope& scope) const;
    void measure_length(const Buffer& buffer, const Place& place, bool is_plain, Scope& scope) const;

    const Plan& plan_;
    Scope stated_;
    FindAllocation find_ = allocation_at;
    bool only_measures_ = false;
    std::vector<const Setting*> guards_;
    std::vector<ArgumentField> fields_read_;
    std::vector<const Setting*> settings_;  // all but the floats that no expression uses
    std::vector<Check> checks_;             // of all the routes
    std::vector<bool> asks_driver_;         // by buffer

    std::vector<std::size_t> least_room_bytes_ = least_rooms_bytes(plan_.call);
};

// As the plan's routes see it, so re-laid if it is. Nothing if the scope does not tell.
std::optional<std::size_t> buffer_bytes(const Plan& plan, const Buffer& buffer, const Scope& scope);

}  // namespace warptune::library
