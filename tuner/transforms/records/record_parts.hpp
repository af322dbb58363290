// The places where a kernel uses the records of one buffer, and how they are led to another copy of those.
#pragma once

#include "tuner/transforms/transform.hpp"

namespace warptune {

struct RecordUses {
    const KnownPointer* pointer = nullptr;
    std::vector<syntax::Access> accesses;  // those that can be edited, which need not be all
    std::string why_not;
};

// Of each buffer of structs that are too large for one access. It reads the tree if there is one.
std::vector<RecordUses> find_record_uses(KnownKernel& kernel);

// The size of the largest scalar in it. A struct of arrays has an array for each so many bytes.
std::size_t unit_bytes(const Type& record);

// The values of the layout's knob. Each run of `tile_rows` records is a tile, which is a struct of arrays.
inline constexpr const char* arrays_role = "arrays";
inline constexpr const char* tiles_role = "tiles";
inline constexpr unsigned tile_rows = 32;

// Makes the accesses use `places`, an object of that type, even if they were led to the arrays. `role` is for
// its name.
void lead_to(const RecordUses& uses, const std::vector<syntax::Access>& accesses, const std::string& role,
             const std::string& type, const std::string& places, VariantDraft& draft);

// Trials that lead each buffer's accesses elsewhere. `objection` gets those that the PTX then still shows,
// and gives the buffer's `why_not`, or an empty text.
std::vector<TrialEdit> trials_elsewhere(std::vector<RecordUses>& buffers,
                                        const char* (*objection)(const MemoryUse& left));

}  // namespace warptune
