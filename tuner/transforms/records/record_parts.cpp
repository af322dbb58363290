#include "tuner/transforms/records/record_parts.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace warptune {
namespace {

bool holds_large_records(const Buffer& buffer) {
    const Type& record = buffer.element;
    return buffer.place == Buffer::Place::pointer && !record.fields.empty() && !record.is_plain() &&
           record.size_bytes > std::min<std::size_t>(record.align_bytes, 16);
}

// A redirected field is a reference. Where the field itself would give this a copy, that gives it none.
bool has_decltype_auto(const Declaration& declaration) {
    const TokenSpan code = declaration.expanded;
    for (std::size_t at = 0; at < code.size(); at++)
        if (is_decltype_auto(code, at)) return true;
    return false;
}

std::string why_records_stay(const KnownKernel& kernel, const KnownPointer& pointer) {
    const Buffer& buffer = pointer.buffer;
    if (!buffer.same_as.empty() || std::ranges::count(kernel.call.buffers, buffer.name, &Buffer::same_as) > 0)
        return "it shares its memory with another buffer";
    if (buffer.lead_bytes != 0) return "it points into the middle of its memory";
    if (buffer.holds_pointers || is_reached_indirectly(kernel.call, buffer))
        return "it holds pointers, or a pointer or texture leads into it";
    if (std::ranges::any_of(kernel.unit().declarations(), has_decltype_auto))
        return "the code uses decltype(auto)";
    if (pointer.is_ordered) return "it has atomic or volatile accesses";
    return buffer.element.align_bytes < unit_bytes(buffer.element) ? "its records are packed" : "";
}

void lead_elsewhere(const RecordUses& uses, VariantDraft& draft) {
    const std::string name = unused_name(draft.kernel.unit(), "elsewhere");
    const std::string type = fmt::format("warptune::Elsewhere<{}>", unit_bytes(uses.pointer->buffer.element));
    draft.code.further_parameters.push_back("char* " + name);
    lead_to(uses, uses.accesses, "moved", type, fmt::format("{}{{{}}}", type, name), draft);
}

}  // namespace

std::size_t unit_bytes(const Type& record) {
    std::size_t largest_bytes = 1;
    for (const Field& field : record.fields)
        // What raw bytes hold is known only by the record's alignment.
        largest_bytes = std::max(largest_bytes, field.access == Field::Access::none
                                                    ? std::min<std::size_t>(record.align_bytes, 8)
                                                    : size_bytes(field.scalar));
    return largest_bytes;
}

std::vector<RecordUses> find_record_uses(KnownKernel& kernel) {
    std::vector<RecordUses> all;
    for (const KnownPointer& pointer : kernel.pointers) {
        if (!holds_large_records(pointer.buffer)) continue;
        RecordUses uses{.pointer = &pointer, .why_not = why_records_stay(kernel, pointer)};
        if (uses.why_not.empty()) {
            if (!kernel.read_graph()) continue;
            const syntax::BufferReads& found = reads_of(kernel, pointer);
            std::ranges::copy_if(found.accesses, std::back_inserter(uses.accesses),
                                 [&](const syntax::Access& access) {
                                     return kernel.graph->why_fixed(access.activation).empty();
                                 });
            if (uses.accesses.empty()) uses.why_not = "no access is known to be of it alone";
            if (found.is_exposed) uses.why_not = "the kernel may use a record's address";
        }
        all.push_back(std::move(uses));
    }
    return all;
}

void lead_to(const RecordUses& uses, const std::vector<syntax::Access>& accesses, const std::string& role,
             const std::string& type, const std::string& places, VariantDraft& draft) {
    const KnownPointer& pointer = *uses.pointer;
    const syntax::Tree& tree = draft.kernel.graph->tree();
    const std::string name = unused_name(draft.kernel.unit(), pointer.stem + "_" + role);
    const std::vector<std::string> earlier{
        unused_name(draft.kernel.unit(), pointer.stem + "_" + arrays_role)};
    draft.code.handed.push_back(
        {name, fmt::format("const warptune::RecordParts<{}, {}>", pointer.buffer.element.spelling, type),
         fmt::format("warptune::parts_of({}, {})", pointer.code, places)});
    for (const syntax::Access& access : accesses) {
        const syntax::Node& place = *access.place;
        const bool is_part = access.element && access.element != &place;
        std::erase_if(draft.code.edits, [&](const CodeEdit& edit) {
            return edit.activation == access.activation && edit.begin == place.begin &&
                   edit.needs == earlier &&
                   (edit.end == place.end || (is_part && edit.end == access.element->end));
        });
        const bool is_struct = tree.type_of(place).kind == syntax::Type::Kind::record ||
                               tree.type_of(place).size_bytes > unit_bytes(pointer.buffer.element);
        const char* closing = !is_struct ? ").scalar()" : access.is_written ? ")" : ").copy()";
        draft.code.edits.push_back(
            {access.activation, place.begin, place.end, name + "(", closing, false, {name}});
        if (!is_part) continue;
        const bool is_arrow = tree.type_of(*access.element).kind == syntax::Type::Kind::pointer;
        draft.code.edits.push_back({access.activation,
                                    access.element->begin,
                                    access.element->end,
                                    "",
                                    fmt::format(", {}.first{}", name, is_arrow ? "" : "[0]"),
                                    false,
                                    {name}});
    }
    draft.needs_distinct_buffers = true;
}

std::vector<TrialEdit> trials_elsewhere(std::vector<RecordUses>& buffers,
                                        const char* (*objection)(const MemoryUse& left)) {
    std::vector<TrialEdit> all;
    for (RecordUses& uses : buffers) {
        if (!uses.why_not.empty()) continue;
        const auto back_off = [&uses] {
            uses.why_not = "its accesses do not compile in another form";
            return false;
        };
        const auto inspect = [&uses, objection](const PtxFacts& facts) {
            const std::string why =
                objection(pointer_use(facts, uses.pointer->parameter, uses.pointer->buffer.offset_bytes));
            if (!why.empty()) uses.why_not = why;
        };
        all.push_back({[&uses](VariantDraft& draft) { lead_elsewhere(uses, draft); }, back_off, inspect});
    }
    return all;
}

}  // namespace warptune
