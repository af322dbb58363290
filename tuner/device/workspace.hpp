// A call's buffers and regions on the device, in the layout that the next variant needs.
#pragma once

#include <deque>
#include <memory>

#include "tuner/device/contents.hpp"
#include "tuner/device/guarded_memory.hpp"
#include "tuner/device/textures.hpp"

namespace warptune {

struct DeviceBuffer {
    const Buffer& spec;
    Contents contents;
    std::uint64_t seed;
    GuardedMemory memory;
    std::unique_ptr<Converter> conversion;  // null in the plain layout

    // Only a buffer that the original changes has copies. They are plain.
    DeviceMemory initial;
    DeviceMemory reference;
    DeviceMemory converted_back;

    std::uint64_t checksum = 0;  // of one that it leaves alone

    bool written() const { return initial.get() != 0; }
    std::size_t plain_bytes() const { return contents.extent().size_bytes(); }
};

// A layout or a scratch buffer needs more memory than there is. The workspace is as it was.
class NoRoom : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

class Workspace {
public:
    // Throws InputError, with the numbers, if the buffers cannot fit.
    Workspace(Harness& harness, const BenchSetup& setup);

    Harness& harness() const { return harness_; }
    std::deque<DeviceBuffer>& buffers() { return buffers_; }
    const DeviceBuffer& buffer(const std::string& name) const;  // an alias gives its owner
    const std::deque<DeviceBuffer>& buffers() const { return buffers_; }
    const Textures& textures() const { return textures_; }
    const Call& call() const { return setup_.call; }
    // The launcher's variables, for that call or a smaller one on this memory.
    Scope scope_of(const Call& call) const;
    std::uint64_t used_bytes() const;

    // Writes every buffer and guard afresh.
    void fill_all();
    void change_guards();
    // Call after the original has run on fresh buffers: keeps what it wrote, and where it started from.
    // Returns the names of the buffers that it changed.
    std::vector<std::string> keep_reference();
    // Takes what the written buffers hold now as the reference.
    void renew_reference();

    void use_layouts(const std::vector<CompiledLayout>& layouts);
    // Queues putting the written buffers back as they began.
    void reset();
    // The same for those whose contents matter to the kernel, which is enough between timed launches.
    void reset_inputs();
    // Where a written buffer's contents can be read in the plain layout.
    CUdeviceptr plain_view(DeviceBuffer& buffer);

    bool has_room_for(std::uint64_t more_bytes) const;

private:
    void require_room(const std::vector<bool>& written) const;
    void restore(const DeviceBuffer& buffer) const;
    void change_layout(DeviceBuffer& buffer, const CompiledLayout* layout);
    void convert_on_device(DeviceBuffer& owner, std::unique_ptr<Converter> conversion);
    void note_checksum(DeviceBuffer& owner);

    Harness& harness_;
    const BenchSetup& setup_;
    Scope scope_;
    std::uint64_t room_bytes_;
    LoadedModule fills_;
    std::optional<LoadedModule> initialisers_;  // a copy of the original that is never launched
    Relocation relocation_;
    std::deque<DeviceBuffer> buffers_;
    Textures textures_;
};

}  // namespace warptune
