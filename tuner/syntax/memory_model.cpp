#include "tuner/syntax/memory_model.hpp"

#include <utility>

namespace warptune::syntax {

Places MemoryModel::load(const Places& cells) const {
    Places pointers;
    for (const Place& cell : cells) {
        const bool is_local = cell.kind == Place::Kind::local;
        if (!is_local || escaped_.contains(cell.object)) pointers.emplace();
        if (!is_local || !cells_.contains(cell.object)) continue;
        const auto& held = cells_.at(cell.object);
        if (const auto found = held.find(cell.path); found != held.end())
            pointers.insert(found->second.begin(), found->second.end());
    }
    return pointers;
}

void MemoryModel::store(const Places& cells, const Places& pointers) {
    for (const Place& cell : cells) {
        if (cell.kind != Place::Kind::local || escaped_.contains(cell.object)) escape(pointers);
        if (cell.kind != Place::Kind::local) continue;
        for (const Place& pointer : pointers)
            has_grown_ |= cells_[cell.object][cell.path].insert(pointer).second;
    }
}

void MemoryModel::copy(const Places& to, const Places& from, std::size_t type) {
    const Type& copied = tree_.types[type];
    if (copied.kind == Type::Kind::pointer) store(to, load(from));
    if (copied.kind == Type::Kind::array) copy(part(to, "[]"), part(from, "[]"), copied.element);
    for (const Field& field : copied.fields)
        copy(part(to, "." + field.name), part(from, "." + field.name), field.type);
}

void MemoryModel::escape(const Places& places) {
    for (const Place& place : places) {
        if (place.kind == Place::Kind::buffer) exposed_buffers_.insert(place.object);
        if (place.kind != Place::Kind::local || !escaped_.insert(place.object).second) continue;
        has_grown_ = true;
        for (const auto& [path, pointers] : cells_[place.object]) escape(pointers);
    }
}

Places MemoryModel::part(const Places& wholes, const std::string& path) {
    Places parts;
    for (Place place : wholes) {
        if (place.kind == Place::Kind::local) place.path += path;
        if (place.kind == Place::Kind::buffer) place.path = "?";
        parts.insert(std::move(place));
    }
    return parts;
}

Places MemoryModel::moved(const Places& pointers) {
    Places result;
    for (const Place& place : pointers) {
        const bool leaves_its_object = place.kind == Place::Kind::local && !place.path.ends_with("[]");
        if (leaves_its_object) escape({place});
        result.insert(leaves_its_object ? Place{} : place);
    }
    return result;
}

Places MemoryModel::recast(const Places& places) {
    escape(places);
    Places result;
    for (const Place& place : places)
        result.insert(place.kind == Place::Kind::buffer ? Place{place.kind, place.object, "?"} : Place{});
    return result;
}

bool MemoryModel::has_grown() {
    return std::exchange(has_grown_, false);
}

}  // namespace warptune::syntax
