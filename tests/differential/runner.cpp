#include "tests/differential/runner.hpp"

#include <fmt/format.h>

#include <cstring>

namespace warptune::differential {
namespace {

// The derived layouts are for one length, so their sizes are constants.
std::size_t padding_bytes(const Layout& layout) {
    return layout.unit_bytes *
           static_cast<std::size_t>(layout.length.evaluate_int({}) -
                                    layout.rows.evaluate_int({}) * layout.columns.evaluate_int({}));
}

// A buffer in both layouts. The conversions read and write as much as the winner says that it takes, so the
// plain copy has at least that.
class RelaidCopy {
public:
    RelaidCopy(Runner& runner, const Invocation& call, const Layout& layout, const Buffer& buffer)
        : layout_(&layout),
          written_(buffer.read_only ? 0 : pointer_in(call, buffer)),
          own_bytes_(call.lengths.at(buffer.name) * buffer.element.size_bytes),
          relaid_bytes_(runner.relaid_bytes(call, layout)) {
        plain_ = download(pointer_in(call, buffer), own_bytes_);
        plain_.resize(std::max(plain_.size(), relaid_bytes_ - padding_bytes(layout)));
        relaid_ = upload(std::string(relaid_bytes_, '?'));
        runner.convert(call, layout, Direction::to_relaid, upload(plain_).get(), relaid_.get());
    }

    CUdeviceptr address() const { return relaid_.get(); }

    // What the kernel wrote goes to the caller's buffer.
    void check_way_back(Runner& runner, const Invocation& call) const try {
        const DeviceMemory back = upload(std::string(plain_.size(), '?'));
        runner.convert(call, *layout_, Direction::to_plain, relaid_.get(), back.get());
        const std::string converted = download(back.get(), plain_.size());
        if (written_ != 0 && own_bytes_ > 0) cuda().upload(written_, converted.data(), own_bytes_);
        if (written_ == 0 && converted != plain_)
            throw std::runtime_error(fmt::format("'{}' differs once it is converted back", layout_->buffer));
    } catch (const Refusal& refusal) {
        throw std::runtime_error(
            fmt::format("'{}' cannot be converted back: {}", layout_->buffer, refusal.what()));
    }

private:
    const Layout* layout_;
    CUdeviceptr written_;  // the caller's buffer, unless that is only read
    std::size_t own_bytes_;
    std::size_t relaid_bytes_;
    std::string plain_;
    DeviceMemory relaid_;
};

}  // namespace

std::string convert_and_launch(Runner& runner, const Plan& plan, Invocation call) {
    std::vector<RelaidCopy> copies;
    for (const Layout& layout : plan.layouts) {
        const Buffer& buffer = buffer_named(plan.call, layout.buffer);
        if (pointer_in(call, buffer) == 0) continue;
        const CUdeviceptr address = copies.emplace_back(runner, call, layout, buffer).address();
        std::memcpy(&call.arguments[buffer.parameter][buffer.offset_bytes], &address, sizeof address);
    }
    std::string route = runner.launch(call);
    for (const RelaidCopy& copy : copies) copy.check_way_back(runner, call);
    return route;
}

CUdeviceptr pointer_in(const Invocation& call, const Buffer& buffer) {
    CUdeviceptr address = 0;
    std::memcpy(&address, &call.arguments.at(buffer.parameter).at(buffer.offset_bytes), sizeof address);
    return address;
}

std::vector<const void*> argument_addresses(const Invocation& call) {
    std::vector<const void*> addresses;
    addresses.reserve(call.arguments.size());
    for (const std::string& bytes : call.arguments) addresses.push_back(bytes.data());
    return addresses;
}

DeviceMemory upload(const std::string& bytes) {
    DeviceMemory memory;
    cuda().allocate(memory.receiver(), bytes.size());
    cuda().upload(memory.get(), bytes.data(), bytes.size());
    return memory;
}

std::string download(CUdeviceptr address, std::size_t size_bytes) {
    std::string bytes(size_bytes, '\0');
    if (size_bytes > 0) cuda().download(bytes.data(), address, size_bytes);
    return bytes;
}

}  // namespace warptune::differential
