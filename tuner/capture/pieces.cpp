#include "tuner/capture/pieces.hpp"

#include <algorithm>
#include <span>

namespace warptune::capture {
namespace {

// A buffer is replayed at this alignment, and textures need it. Cutting elsewhere would time aligned accesses
// that the program does not make, and could choose a winner that its pointers do not suit.
constexpr std::uint64_t cut_align_bytes = 512;

struct Placed {
    const WantedPointer* pointer;
    std::uint64_t at_bytes;  // in the allocation
};

std::vector<Placed> pointers_into(std::size_t index, const CapturedLaunch& launch, const WantedKernel& wanted,
                                  Reach reach) {
    const auto owner = [&](std::uint64_t address, std::uint64_t past_bytes) {
        return std::ranges::find_if(launch.allocations, [&](const Allocation& one) {
            return one.is_argument && address >= one.address &&
                   address - one.address < one.size_bytes + past_bytes;
        });
    };
    std::vector<Placed> placed;
    for (const WantedPointer& pointer : wanted.pointers) {
        if (!pointer.is_used && !pointer.is_compared && reach != Reach::whole_allocation) continue;
        const std::uint64_t address = word_of(launch, pointer);
        // One allocation's end can be the next one's start. A pointer that is only compared marks the end.
        auto found = pointer.is_used ? owner(address, 0) : owner(address - 1, 0);
        if (found == launch.allocations.end()) found = owner(address, 1);
        if (found - launch.allocations.begin() == static_cast<std::ptrdiff_t>(index))
            placed.push_back({&pointer, address - found->address});
    }
    std::ranges::stable_sort(placed, {}, &Placed::at_bytes);
    return placed;
}

// Where the pointers disagree on what the memory holds, it is compared as plain words, exactly.
Piece make_piece(std::span<const Placed> placed, std::uint64_t first_byte, std::uint64_t end_byte,
                 const Signature& signature) {
    const std::uint64_t size_bytes = end_byte - first_byte;
    const Type* own = signature.pointee(placed.front().pointer->name);
    const bool is_typed = std::ranges::all_of(placed, [&](const Placed& one) {
        const Type* type = signature.pointee(one.pointer->name);
        return own && type && type->spelling == own->spelling && size_bytes >= type->size_bytes &&
               (one.at_bytes - first_byte) % type->size_bytes == 0;
    });
    Piece piece{.first_byte = first_byte,
                .element_bytes = is_typed              ? own->size_bytes
                                 : size_bytes % 4 == 0 ? 4
                                                       : 1};
    piece.length = size_bytes / piece.element_bytes;
    const char* words = piece.element_bytes == 4 ? "unsigned" : "unsigned char";
    for (const Placed& one : placed) {
        piece.pointers.push_back({one.pointer->name, one.at_bytes - first_byte, is_typed ? "" : words});
        piece.is_written = piece.is_written || one.pointer->is_written;
    }
    return piece;
}

}  // namespace

std::vector<Piece> cut_pieces(const CapturedLaunch& launch, const WantedKernel& wanted,
                              const Signature& signature, Reach reach) {
    std::vector<Piece> pieces;
    for (std::size_t index = 0; index < launch.allocations.size(); index++) {
        const Allocation& allocation = launch.allocations[index];
        if (!allocation.is_argument) continue;
        const std::vector<Placed> placed = pointers_into(index, launch, wanted, reach);
        // Comparing pointers into two buffers would depend on where those happen to be allocated.
        const bool cuts = reach != Reach::whole_allocation &&
                          std::ranges::none_of(placed, &WantedPointer::is_compared, &Placed::pointer);
        const bool joins = reach == Reach::joined_if_written &&
                           std::ranges::any_of(placed, &WantedPointer::is_written, &Placed::pointer);
        const auto past_cut = [&](const Placed& one) {
            return (allocation.address + one.at_bytes) % cut_align_bytes;
        };
        for (auto first = placed.begin(); first != placed.end();) {
            const auto next = std::find_if(first, placed.end(), [&](const Placed& one) {
                return cuts && !joins && one.at_bytes > first->at_bytes &&
                       one.at_bytes < allocation.size_bytes && past_cut(one) == 0;
            });
            const bool starts_here = cuts && first->at_bytes < allocation.size_bytes;
            const std::uint64_t first_byte =
                starts_here ? first->at_bytes - std::min(first->at_bytes, past_cut(*first)) : 0;
            pieces.push_back(make_piece({first, next}, first_byte,
                                        next == placed.end() ? allocation.size_bytes : next->at_bytes,
                                        signature));
            pieces.back().allocation = index;
            first = next;
        }
    }
    return pieces;
}

bool has_stored_pointers(const CapturedLaunch& launch) {
    return std::ranges::any_of(launch.allocations, &Contents::holds_pointers, &Allocation::contents) ||
           std::ranges::any_of(launch.variables,
                               [](const auto& entry) { return entry.second.holds_pointers; });
}

Reach first_reach(const CapturedLaunch& launch, bool joins_written) {
    const bool shares_texels = std::ranges::any_of(launch.objects, [&](const CapturedObject& object) {
        return object.kind != "array" && launch.allocations[object.memory].is_argument;
    });
    if (shares_texels || has_stored_pointers(launch)) return Reach::whole_allocation;
    return joins_written ? Reach::joined_if_written : Reach::to_next_pointer;
}

}  // namespace warptune::capture
