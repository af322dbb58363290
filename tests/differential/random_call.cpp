#include "tests/differential/random_call.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <numeric>

#include "core/sizes.hpp"

namespace warptune::differential {
namespace {

// As textures need, so that a margin alone passes no route over.
constexpr std::size_t margin_bytes = 512;

enum class Change { sizes, tables, scalars, flags, block, grid, offsets, alias, one_allocation };

std::size_t round_up(std::size_t bytes, std::size_t multiple) {
    return (bytes + multiple - 1) / multiple * multiple;
}

class CallMaker {
public:
    CallMaker(const RandomKernel& kernel, const std::set<std::string>& relaid, Dice& dice)
        : kernel_(kernel), relaid_(relaid), dice_(dice) {}

    RandomCall make() {
        choose_changes();
        choose_numbers();
        if (has(Change::grid)) change_grid();
        choose_lengths();
        choose_alias();
        for (std::size_t k = 0; k < kernel_.arrays.size(); k++)
            if (!is_null_[k] && !(alias_ && alias_->guest == k)) place(k);
        if (has(Change::one_allocation)) allocation_bytes_.back() += margin_bytes;
        for (const std::size_t size_bytes : allocation_bytes_)
            call_.allocations.push_back(random_bytes(dice_, std::max<std::size_t>(size_bytes, 1)));
        for (std::size_t k = 0; k < kernel_.arrays.size(); k++) fill(kernel_.arrays[k], call_.placements[k]);
        return std::move(call_);
    }

private:
    bool has(Change change) const { return changes_.contains(change); }
    bool has_any(Number::Role role) const {
        return std::ranges::count(kernel_.numbers, role, &Number::role) > 0;
    }

    // Mostly few, since any one of them may rightly send the call to the original, and so hide the others.
    void choose_changes() {
        std::vector<Change> possible{Change::sizes, Change::sizes,   Change::scalars, Change::block,
                                     Change::grid,  Change::offsets, Change::alias,   Change::one_allocation};
        if (has_any(Number::Role::table_size)) possible.insert(possible.end(), 2, Change::tables);
        if (has_any(Number::Role::flag)) possible.insert(possible.end(), 2, Change::flags);
        for (int left = dice_.one_of({0, 1, 1, 1, 1, 2, 2, 3, 6}); left > 0; left--)
            changes_.insert(random_item(dice_.engine, possible));
    }

    Value draw(const Number& number) {
        const Value& tuned = kernel_.tuned.at(number.name);
        switch (number.role) {
            case Number::Role::size:
                return has(Change::sizes) && dice_.percent(75) ? number.draw(dice_) : tuned;
            case Number::Role::table_size: return has(Change::tables) ? number.draw(dice_) : tuned;
            case Number::Role::scalar:
                return has(Change::scalars) && dice_.percent(75) ? number.draw(dice_) : tuned;
            default: return !has(Change::flags) ? tuned : tuned.truthy() ? Value(0) : number.unit;
        }
    }

    void choose_numbers() {
        std::optional<Geometry> geometry;
        while (!geometry) {
            for (const Number& number : kernel_.numbers) call_.numbers[number.name] = draw(number);
            if (has(Change::sizes) && dice_.percent(4)) call_.numbers[kernel_.frame.shape.front()] = 0;
            geometry = kernel_.geometry(
                call_.numbers, has(Change::block) ? kernel_.draw_block(dice_) : kernel_.tuned_geometry.block);
        }
        call_.geometry = *geometry;
    }

    // A grid that is too small leaves some elements alone.
    void change_grid() {
        unsigned& blocks = call_.geometry.grid[random_below(dice_.engine, kernel_.frame.grid.size())];
        blocks = static_cast<unsigned>(kernel_.frame.checks_bounds && dice_.percent(60)
                                           ? blocks + dice_.between(1, 3)
                                           : dice_.between(1, blocks));
    }

    // A pointer that is not followed is null, or a stub, or as usual. A careless caller states the tuned
    // length for a null one.
    void choose_lengths() {
        for (const Array& array : kernel_.arrays) {
            const bool is_needed = array.is_needed(call_.numbers);
            std::int64_t length = array.length(call_.numbers);
            is_null_.push_back(!is_needed && dice_.percent(65));
            if (is_null_.back())
                length = dice_.percent(75) ? array.length(kernel_.tuned) : 0;
            else if (!is_needed && dice_.percent(60))
                length = 1;
            call_.placements.push_back({.length = length});
        }
    }

    void choose_alias() {
        std::vector<Alias> possible = kernel_.aliases();
        const auto is_left_out = [&](std::size_t k) {
            return is_null_[k] || relaid_.contains(kernel_.arrays[k].name);
        };
        std::erase_if(possible,
                      [&](const Alias& one) { return is_left_out(one.host) || is_left_out(one.guest); });
        const auto writes = [&](const Alias& one) {
            return kernel_.arrays[one.host].written || kernel_.arrays[one.guest].written;
        };
        if (std::ranges::any_of(possible, writes) && dice_.percent(80))
            std::erase_if(possible, std::not_fn(writes));
        if (!has(Change::alias))
            alias_ = kernel_.tuned_alias;
        else if (!possible.empty() && !(kernel_.tuned_alias && dice_.percent(60)))
            alias_ = random_item(dice_.engine, possible);
    }

    std::size_t bytes_of(std::size_t index) const {
        return static_cast<std::size_t>(call_.placements[index].length) *
               kernel_.arrays[index].element.size_bytes;
    }

    // With its guest, if it has one. What is only read may lack margins, so that reading past it faults.
    void place(std::size_t index) {
        const std::size_t guest_index = alias_ && alias_->host == index ? alias_->guest : index;
        const Array& array = kernel_.arrays[index];
        const Array& guest = kernel_.arrays[guest_index];
        const bool is_written = array.written || guest.written;
        const bool is_packed = has(Change::one_allocation);
        const std::size_t align_bytes = std::max(array.element.align_bytes, guest.element.align_bytes);

        if (!is_packed || allocation_bytes_.empty())
            allocation_bytes_.push_back(is_packed || is_written || dice_.percent(40) ? margin_bytes : 0);
        std::size_t& end = allocation_bytes_.back();
        std::size_t start = round_up(end, dice_.one_of({align_bytes, margin_bytes}));
        if (has(Change::offsets) && dice_.percent(60)) start += align_bytes * dice_.between(1, 9);
        const std::size_t shift_bytes = guest_index == index || !has(Change::alias)
                                            ? 0
                                            : guest.element.size_bytes * dice_.between(0, guest.spare);
        for (const auto& [k, offset_bytes] : {std::pair(index, start), {guest_index, start + shift_bytes}}) {
            call_.placements[k].allocation = allocation_bytes_.size() - 1;
            call_.placements[k].offset_bytes = offset_bytes;
            end = std::max(end, offset_bytes + bytes_of(k));
        }
        if (!is_packed && (is_written || dice_.percent(25))) end += margin_bytes;
    }

    void fill(const Array& array, const Placement& placement) {
        using Contents = Array::Contents;
        if (array.contents == Contents::any_bits || !placement.allocation) return;
        std::vector<std::uint32_t> words(static_cast<std::size_t>(placement.length));
        if (array.contents == Contents::permutation) {
            std::iota(words.begin(), words.end(), 0);
            shuffle_items(dice_.engine, words);
        } else if (array.contents == Contents::indices) {
            const std::int64_t limit = Expression::parse(array.limit).evaluate_int(call_.numbers);
            for (std::uint32_t& index : words)
                index = static_cast<std::uint32_t>(dice_.between(0, limit - 1));
        } else {
            const float unit = array.contents == Contents::fractions ? 1 / 4099.0F : 1;
            for (std::uint32_t& bits : words)
                bits = std::bit_cast<std::uint32_t>(static_cast<float>(dice_.between(-4099, 4099)) * unit);
        }
        char* const start = call_.allocations[*placement.allocation].data() + placement.offset_bytes;
        for (std::size_t k = 0; k < words.size(); k++)
            std::memcpy(start + k * array.element.size_bytes, &words[k], array.element.size_bytes);
    }

    const RandomKernel& kernel_;
    const std::set<std::string>& relaid_;
    Dice& dice_;
    std::set<Change> changes_;
    RandomCall call_;
    std::vector<bool> is_null_;
    std::optional<Alias> alias_;
    std::vector<std::size_t> allocation_bytes_;
};

}  // namespace

RandomCall random_call(const RandomKernel& kernel, const std::set<std::string>& relaid, Dice& dice) {
    return CallMaker(kernel, relaid, dice).make();
}

std::string random_bytes(Dice& dice, std::size_t size_bytes) {
    std::string bytes(round_up(size_bytes, 8), '\0');
    char* const start = bytes.data();
    // One draw for them all, since the engine is slow in a build that is not optimised.
    std::uint64_t state = dice.engine() | 1;
    for (std::size_t at = 0; at < size_bytes; at += 8) {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        std::memcpy(start + at, &state, 8);
    }
    bytes.resize(size_bytes);
    return bytes;
}

std::string call_text(const RandomKernel& kernel, const RandomCall& call) {
    std::string text = fmt::format("<<<({}), ({})>>> {}\n", fmt::join(call.geometry.grid, ", "),
                                   fmt::join(call.geometry.block, ", "), describe(call.numbers));
    for (std::size_t k = 0; k < kernel.arrays.size(); k++) {
        const auto& [allocation, offset_bytes, length] = call.placements[k];
        text +=
            fmt::format("  {}: {} elements, {}\n", kernel.arrays[k].name, length,
                        allocation ? fmt::format("at byte {} of allocation {}, which has {}", offset_bytes,
                                                 *allocation, call.allocations[*allocation].size())
                                   : "null");
    }
    return text;
}

}  // namespace warptune::differential
