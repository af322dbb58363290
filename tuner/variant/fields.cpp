#include "tuner/variant/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tuner/variant/built_in_types.hpp"

namespace warptune {
namespace {

constexpr std::size_t max_fields = 65536;
constexpr std::size_t pointer_bytes = 8;

class FieldLister {
public:
    // Without `raw_pointers`, which holds offsets, there are no raw fields at all.
    explicit FieldLister(const std::set<std::size_t>* raw_pointers) : raw_pointers_(raw_pointers) {}

    Type type_of(const ProbedType& probed) {
        if (!add(probed, {})) fields_.clear();
        return {probed.spelling, probed.size_bytes, probed.align_bytes, std::move(fields_)};
    }

private:
    // `place` says where the type lies, and how it is reached.
    bool add(const ProbedType& type, Field place) {
        if (type.inner_bytes == 0) return false;
        if (type.is_empty) return true;
        const std::size_t count = type.size_bytes / type.inner_bytes;
        const auto rank = type.spelling.ends_with(']') ? std::ranges::count(type.spelling, '[') : 0;
        if (rank > 1) place.access = Field::Access::by_offset;
        const std::vector<Field> parts =
            type.is_pointer() ? std::vector<Field>{{.scalar = Scalar::pointer}} : built_in_fields(type.inner);
        if (parts.size() == 1 && parts.front().path.empty()) {
            place.scalar = parts.front().scalar;
            place.count = count;
            if (rank == 1 && count == 1) place.code += "[0]";
            fields_.push_back(place);
            return true;
        }
        for (std::size_t k = 0; k < count; k++) {
            Field item = place;
            item.offset_bytes += k * type.inner_bytes;
            if (rank > 0) item.code += fmt::format("[{}]", k);
            for (const Field& part : parts) {
                fields_.push_back(inside(item, part.path, part.offset_bytes));
                fields_.back().scalar = part.scalar;
            }
            if (fields_.size() > max_fields || (parts.empty() && !add_members(type, item))) return false;
        }
        return true;
    }

    static Field inside(Field place, const std::string& member, std::size_t offset_bytes) {
        place.path = joined_path(place.path, member);
        place.code += "." + member;
        place.offset_bytes += offset_bytes;
        return place;
    }

    bool add_members(const ProbedType& type, const Field& place) {
        for (const ProbedType* member : type.members) {
            Field inner = inside(place, member->member.name, member->offset_bytes);
            if (!member->member.is_public) inner.access = Field::Access::by_offset;
            if (!add(*member, inner)) return false;
        }
        if (!type.has_other_members) return true;
        if (raw_pointers_) add_raw(type, place);
        return raw_pointers_ != nullptr;
    }

    void add_raw(const ProbedType& type, const Field& place) {
        std::vector<bool> is_named(type.inner_bytes);
        for (const ProbedType* member : type.members)
            for (std::size_t k = 0; !member->is_empty && k < member->size_bytes; k++)
                is_named.at(member->offset_bytes + k) = true;
        for (std::size_t at = 0; at < is_named.size(); at++) {
            if (is_named[at]) continue;
            const bool is_pointer =
                at + pointer_bytes <= is_named.size() && raw_pointers_->contains(place.offset_bytes + at);
            Field raw = inside(place, is_pointer ? "raw_pointers" : "raw_bytes", at);
            raw.access = Field::Access::none;
            raw.scalar = is_pointer ? Scalar::pointer : Scalar::u8;
            fields_.push_back(std::move(raw));
            at += size_bytes(fields_.back().scalar) - 1;
        }
    }

    const std::set<std::size_t>* raw_pointers_;
    std::vector<Field> fields_;
};

}  // namespace

std::string joined_path(const std::string& path, const std::string& member) {
    return path.empty() || member.empty() ? path + member : path + "." + member;
}

Type element_type_of(const ProbedType& probed) {
    return FieldLister(nullptr).type_of(probed);
}

Type parameter_type_of(const ProbedType& probed, const PtxFacts* facts, std::size_t parameter) {
    std::set<std::size_t> followed;
    // An address of unknown origin counts as a use of every word, pointer or not.
    if (facts && parameter < facts->parameters.size() && !facts->unknown.read && !facts->unknown.written)
        for (const auto& [offset_bytes, use] : facts->parameters[parameter].pointers)
            if (use.read || use.written || use.ordered) followed.insert(offset_bytes);
    return FieldLister(&followed).type_of(probed);
}

}  // namespace warptune
