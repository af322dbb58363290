#include <fmt/format.h>
#include <warptune/warptune.h>

#include <bit>

#include "tests/differential/runner.hpp"

namespace warptune::differential {
namespace {

void require_ok(warptune_status status) {
    if (status == WARPTUNE_OK) return;
    const std::string text = fmt::format("status {}: {}", static_cast<int>(status), warptune_error_message());
    if (status == WARPTUNE_ERROR_UNSUITABLE || status == WARPTUNE_ERROR_ARGUMENT) throw Refusal(text);
    throw std::runtime_error(text);
}

// An invocation as the library takes it.
class LibraryCall {
public:
    explicit LibraryCall(const Invocation& call) : arguments_(argument_addresses(call)) {
        for (const std::string& bytes : call.arguments) argument_bytes_.push_back(bytes.size());
        if (call.tells_lengths)
            for (const auto& [buffer, length] : call.lengths) lengths_.push_back({buffer.c_str(), length});
        const auto& [grid, block, shared_bytes] = call.geometry;
        call_.geometry = {{grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}, shared_bytes};
        call_.stream = call.stream;
        call_.arguments = arguments_.data();
        call_.argument_bytes = argument_bytes_.data();
        call_.argument_count = arguments_.size();
        call_.lengths = lengths_.data();
        call_.length_count = lengths_.size();
    }
    LibraryCall(const LibraryCall&) = delete;
    LibraryCall& operator=(const LibraryCall&) = delete;

    const warptune_call* get() const { return &call_; }

private:
    std::vector<const void*> arguments_;
    std::vector<std::size_t> argument_bytes_;
    std::vector<warptune_size> lengths_;
    warptune_call call_ = WARPTUNE_CALL_INIT;
};

class LibraryRunner final : public Runner {
public:
    // The query states no sizes, since each would be a promise about every call's buffers.
    explicit LibraryRunner(const ForcedWinner& winner) {
        warptune_database* opened = nullptr;
        const warptune_status status = warptune_open(winner.database.c_str(), &opened);
        const std::unique_ptr<warptune_database, decltype(&warptune_close)> database(opened, warptune_close);
        require_ok(status);
        warptune_query query = WARPTUNE_QUERY_INIT;
        query.name = winner.answer.run.subject.name.c_str();
        query.use = winner.is_relaid() ? WARPTUNE_USE_RELAID : WARPTUNE_USE_STORED_KERNEL;
        warptune_kernel* loaded = nullptr;
        require_ok(warptune_load(database.get(), &query, &loaded, nullptr));
        kernel_.reset(loaded);
    }

    std::string name() const override { return library_name; }

    std::string launch(const Invocation& call) override {
        for (const auto& [symbol, bytes] : call.symbols)
            require_ok(
                warptune_set_symbol(kernel_.get(), symbol.c_str(), bytes.data(), bytes.size(), call.stream));
        const warptune_status status = warptune_launch(kernel_.get(), LibraryCall(call).get());
        if (call.waits) cuda().synchronize(call.stream);
        require_ok(status);
        return warptune_last_route();
    }

    std::size_t relaid_bytes(const Invocation& call, const Layout& layout) override {
        std::size_t size_bytes = 0;
        require_ok(warptune_relaid_bytes(kernel_.get(), LibraryCall(call).get(), layout.buffer.c_str(),
                                         &size_bytes));
        return size_bytes;
    }

    void convert(const Invocation& call, const Layout& layout, Direction direction, CUdeviceptr from,
                 CUdeviceptr to) override {
        const warptune_status status =
            (direction == Direction::to_relaid ? warptune_to_relaid : warptune_to_plain)(
                kernel_.get(), LibraryCall(call).get(), layout.buffer.c_str(),
                std::bit_cast<const void*>(from), std::bit_cast<void*>(to));
        cuda().synchronize(call.stream);
        require_ok(status);
    }

private:
    std::unique_ptr<warptune_kernel, decltype(&warptune_unload)> kernel_{nullptr, warptune_unload};
};

}  // namespace

std::unique_ptr<Runner> load_from_library(const ForcedWinner& winner) {
    return std::make_unique<LibraryRunner>(winner);
}

}  // namespace warptune::differential
