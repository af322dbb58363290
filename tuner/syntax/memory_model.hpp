// What each pointer in a kernel's variables may hold, at any time. It only ever grows.
#pragma once

#include <map>
#include <set>
#include <tuple>

#include "tuner/syntax/tree.hpp"

namespace warptune::syntax {

// Where a pointer may point, or what an expression may name.
struct Place {
    enum class Kind { unknown, buffer, local };

    Kind kind = Kind::unknown;
    std::size_t object = 0;
    // In a local, the way to a part: ".rows[]". In a buffer, empty at an element and "?" anywhere else.
    std::string path;

    bool operator<(const Place& other) const {
        return std::tie(kind, object, path) < std::tie(other.kind, other.object, other.path);
    }
};

using Places = std::set<Place>;

inline Places anywhere() {
    return {Place{}};
}

inline Places joined(Places some, Places more) {
    some.merge(more);
    return some;
}

// A local escapes when code that is not followed may get its address. It may then hold anything. An unknown
// place is never a local that has not escaped.
class MemoryModel {
public:
    explicit MemoryModel(const Tree& tree) : tree_(tree) {}

    // The pointers that may be stored in any of the cells.
    Places load(const Places& cells) const;
    void store(const Places& cells, const Places& pointers);
    // Of a struct or an array.
    void copy(const Places& to, const Places& from, std::size_t type);
    void escape(const Places& places);
    // Those whose addresses have escaped.
    const std::set<std::size_t>& exposed_buffers() const { return exposed_buffers_; }

    static Places part(const Places& wholes, const std::string& path);
    // After pointer arithmetic, which stays within an array.
    Places moved(const Places& pointers);
    // Seen as another type.
    Places recast(const Places& places);

    // Whether anything was learnt since the last call.
    bool has_grown();

private:
    const Tree& tree_;
    std::map<std::size_t, std::map<std::string, Places>> cells_;  // by local and path
    std::set<std::size_t> escaped_;
    std::set<std::size_t> exposed_buffers_;
    bool has_grown_ = false;
};

}  // namespace warptune::syntax
