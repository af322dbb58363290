// An array for a launch's path, which takes no memory from the heap up to an ordinary size.
#pragma once

#include <array>
#include <vector>

namespace warptune::library {

// Its items do not move, so they may point at each other.
template <class Item, std::size_t Ordinary>
class SmallArray {
public:
    SmallArray() {}  // NOLINT(*-member-init, *-use-equals-default): `= default` may clear all the room
    SmallArray(const SmallArray&) = delete;
    SmallArray& operator=(const SmallArray&) = delete;
    ~SmallArray() = default;

    // The caller must then set every item.
    void start_over(std::size_t size) {
        if (size > Ordinary) far_ = std::vector<Item>(size);
        size_ = size;
    }

    std::size_t size() const { return size_; }
    Item* data() { return size_ > Ordinary ? far_.data() : near_.data(); }
    const Item* data() const { return size_ > Ordinary ? far_.data() : near_.data(); }
    Item& operator[](std::size_t index) { return data()[index]; }
    const Item& operator[](std::size_t index) const { return data()[index]; }

private:
    std::size_t size_ = 0;
    std::vector<Item> far_;
    std::array<Item, Ordinary> near_;
};

}  // namespace warptune::library
