#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <fstream>

#include "tests/differential/nvcc.hpp"
#include "tests/differential/runner.hpp"
#include "tests/differential/shim_call.hpp"
#include "tuner/output/export.hpp"
#include "tuner/output/launcher.hpp"

namespace warptune::differential {
namespace {

std::string input_text(const LauncherInput& input) {
    using Kind = LauncherInput::Kind;
    switch (input.kind) {
        case Kind::grid: return "shim::dimensions(call->grid)";
        case Kind::block: return "shim::dimensions(call->block)";
        case Kind::shared_bytes: return "call->shared_bytes";
        case Kind::argument: return fmt::format("shim::argument<{}>(call, {})", input.type, input.index);
        case Kind::length: return fmt::format("call->buffers[{}].length", input.index);
        case Kind::symbol:
            return fmt::format("static_cast<{}>(call->buffers[{}].data)", input.type, input.index);
        case Kind::handle: return "handle";
        case Kind::stream: return "shim::stream(call)";
        default: throw std::runtime_error("the shim cannot give the launcher its " + input.name);
    }
}

std::string call_text(const HostFunction& function, std::vector<std::string> arguments = {}) {
    for (const LauncherInput& input : function.inputs) arguments.push_back(input_text(input));
    return fmt::format("{}({})", function.name, fmt::join(arguments, ", "));
}

std::string launch_entry(const Launcher& launcher) {
    const LauncherInterface& names = launcher.interface;
    std::string prepare = "cudaError_t status = cudaSuccess;";
    std::string release;
    if (!launcher.handle.buffers().empty()) {
        prepare = fmt::format("{} handle;\ncudaError_t status = {}(&handle", names.global("handle"),
                              names.global("prepare"));
        for (const std::size_t index : launcher.handle.buffers())
            prepare += fmt::format(", call->buffers[{0}].data, call->buffers[{0}].size_bytes", index);
        prepare += ");";
        release = names.global("release") + "(&handle);";
    }
    return fmt::format(
        "SHIM_ENTRY ShimResult shim_launch(const ShimCall* call) {{\nshim::begin(call);\n{}\n"
        "if (status == cudaSuccess) status = {};\n"
        "const ShimResult result = shim::end(call, status, {});\n{}\nreturn result;\n}}\n",
        prepare, call_text(launcher.launch), names.global("route"), release);
}

std::string entry_name(const Layout& layout, std::string_view suffix) {
    return fmt::format("shim_{}_{}", cpp_identifier(layout.buffer), suffix);
}

std::string conversion_entries(const Layout& layout, const Conversion& conversion) {
    const auto converter = [&](std::string_view suffix, const HostFunction& function) {
        return fmt::format(
            "SHIM_ENTRY ShimResult {}(const ShimCall* call, const void* from, void* to) {{\n"
            "shim::begin(call);\nreturn shim::end(call, {});\n}}\n",
            entry_name(layout, suffix), call_text(function, {"from", "to"}));
    };
    return fmt::format("SHIM_ENTRY size_t {}(const ShimCall* call) {{ return {}; }}\n",
                       entry_name(layout, "bytes"), call_text(conversion.relaid_bytes)) +
           converter("to_relaid", conversion.to_relaid) + converter("to_plain", conversion.to_plain);
}

SharedLibrary build_shim(Harness& harness, const ForcedWinner& winner) {
    const std::filesystem::path folder = winner.database.parent_path();
    const Launcher launcher(winner.plan(), winner.answer.run.subject.name);
    std::string shim =
        "#include \"tuned.cu\"\n#include \"tests/differential/shim.cuh\"\n" + launch_entry(launcher);
    for (std::size_t k = 0; k < launcher.conversions.size(); k++)
        shim += conversion_entries(winner.plan().layouts[k], launcher.conversions[k]);
    std::ofstream(folder / "tuned.cu") << export_source(winner.answer);
    std::ofstream(folder / "shim.cu") << shim;
    compile_object(harness, folder / "shim.cu", folder / "shim.o", winner.plan().options);
    return link_and_open(harness, folder / "shim.o");
}

// An invocation as the shim takes it.
class ExportCall {
public:
    ExportCall(const Plan& plan, const Invocation& call) : arguments_(argument_addresses(call)) {
        for (const Buffer& buffer : plan.call.buffers)
            buffers_.push_back(buffer.place == Buffer::Place::symbol ? ShimBuffer{value_of(call, buffer.name)}
                                                                     : memory_of(call, buffer));
        const auto& [grid, block, shared_bytes] = call.geometry;
        call_ = {.grid = {grid[0], grid[1], grid[2]},
                 .block = {block[0], block[1], block[2]},
                 .shared_bytes = shared_bytes,
                 .arguments = arguments_.data(),
                 .buffers = buffers_.data(),
                 .stream = call.stream,
                 .follows_handled_error = call.follows_handled_error,
                 .waits = call.waits};
    }

    const ShimCall* get() const { return &call_; }

private:
    const void* value_of(const Invocation& call, const std::string& symbol) {
        const auto value = call.symbols.find(symbol);
        if (value == call.symbols.end()) return nullptr;
        if (!call.symbols_on_device) return value->second.data();
        return std::bit_cast<const void*>(values_.emplace_back(upload(value->second)).get());
    }

    static ShimBuffer memory_of(const Invocation& call, const Buffer& buffer) {
        const auto length = static_cast<std::size_t>(call.lengths.at(buffer.name));
        return {std::bit_cast<const void*>(pointer_in(call, buffer)), length,
                length * buffer.element.size_bytes};
    }

    std::vector<const void*> arguments_;
    std::vector<DeviceMemory> values_;
    std::vector<ShimBuffer> buffers_;
    ShimCall call_{};
};

class ExportRunner final : public Runner {
public:
    ExportRunner(Harness& harness, const ForcedWinner& winner)
        : plan_(winner.plan()), shim_(build_shim(harness, winner)) {}

    std::string name() const override { return export_name; }

    std::string launch(const Invocation& call) override {
        return finish(call, entry<ShimLaunch>("shim_launch")(ExportCall(plan_, call).get()));
    }

    std::size_t relaid_bytes(const Invocation& call, const Layout& layout) override {
        const std::size_t size_bytes =
            entry<ShimRelaidBytes>(entry_name(layout, "bytes"))(ExportCall(plan_, call).get());
        if (size_bytes == 0) throw Refusal(fmt::format("'{}' has no re-laid size", layout.buffer));
        return size_bytes;
    }

    void convert(const Invocation& call, const Layout& layout, Direction direction, CUdeviceptr from,
                 CUdeviceptr to) override {
        ShimConvert* const converter = entry<ShimConvert>(
            entry_name(layout, direction == Direction::to_relaid ? "to_relaid" : "to_plain"));
        finish(call, converter(ExportCall(plan_, call).get(), std::bit_cast<const void*>(from),
                               std::bit_cast<void*>(to)));
    }

private:
    template <class Function>
    Function* entry(const std::string& symbol) const {
        Function* function = nullptr;
        shim_.require(symbol.c_str(), function);
        return function;
    }

    static std::string finish(const Invocation& call, const ShimResult& result) {
        if (call.waits) cuda().synchronize(call.stream);
        if (result.is_refusal) throw Refusal(result.error);
        if (result.error) throw std::runtime_error(result.error);
        return result.route;
    }

    const Plan& plan_;
    SharedLibrary shim_;
};

}  // namespace

std::unique_ptr<Runner> build_export(Harness& harness, const ForcedWinner& winner) {
    return std::make_unique<ExportRunner>(harness, winner);
}

}  // namespace warptune::differential
