// The code and the launch that take a physical block to its places in the original launch.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tuner/rewrite/shared_declarations.hpp"
#include "tuner/transforms/blocks/blocks.hpp"

namespace warptune {
namespace {

using How = BlockMapping::How;

class BlockWriter {
public:
    BlockWriter(const KnownKernel& kernel, BlockMapping mapping)
        : unit_(kernel.unit()), mapping_(std::move(mapping)), facts_(kernel.facts.blocks) {}

    std::string name(const std::string& text) const { return unused_name(unit_, text); }
    std::string grid() const { return name(fmt::format("grid_{}", "xyz"[mapping_.axis])); }
    // Which of the physical block's blocks is being run.
    std::string part() const { return mapping_.how == How::side_by_side ? "threadIdx.z" : name("part"); }

    std::string block_index() const {
        return mapping_.count == 1 ? mapping_.place : along_axis(place(), name("first") + " + " + part());
    }
    std::string grid_size() const { return mapping_.count == 1 ? "gridDim" : along_axis("gridDim", grid()); }

    void operator()(const KernelDraft&, Statements& out) const {
        if (place() != mapping_.place)
            out.line(1, fmt::format("const uint3 {} = {};", place(), mapping_.place));
        out.line(1, fmt::format("// This block does the work of {} of the original launch.", mapping_.count));
        out.line(1, fmt::format("const unsigned {} = {}.{} * {};", name("first"), place(),
                                "xyz"[mapping_.axis], mapping_.count));
        if (mapping_.how == How::in_turn) return run_in_turn(1, out);
        if (mapping_.how == How::interleaved) return interleave(out);
        out.line(1, fmt::format("if ({} + {} >= {}) return;", name("first"), part(), grid()));
        out.call_body(1);
    }

private:
    std::string place() const { return mapping_.place == "blockIdx" ? mapping_.place : name("place"); }

    std::string along_axis(const std::string& whole, const std::string& value) const {
        std::array parts{whole + ".x", whole + ".y", whole + ".z"};
        parts[mapping_.axis] = value;
        return fmt::format("make_uint3({})", fmt::join(parts, ", "));
    }

    void run_in_turn(std::size_t depth, Statements& out) const {
        out.line(0, "#pragma unroll 1");
        out.line(depth, fmt::format("for (unsigned {0} = 0; {0} < {1} && {2} + {0} < {3}; ++{0}) {{", part(),
                                    mapping_.count, name("first"), grid()));
        if (!facts_.shared_bytes.empty())
            out.line(depth + 1, fmt::format("if ({} > 0) __syncthreads();", part()));
        out.call_body(depth + 1);
        out.line(depth, "}");
    }

    // Each lambda has a type of its own, and so the body that is given it has shared variables of its own.
    void interleave(Statements& out) const {
        const std::string next = name("next_block");
        const bool is_barrier = mapping_.handover.end > mapping_.handover.begin;
        out.line(1, fmt::format("const auto {} = [] {{{}}};", next, is_barrier ? " __syncthreads(); " : ""));
        out.line(1, fmt::format("if ({} + {} > {}) {{", name("first"), mapping_.count, grid()));
        run_in_turn(2, out);
        out.line(2, "return;");
        out.line(1, "}");
        out.line(
            1, "// Each starts the next before it waits, so that all of their loads are in flight at once.");
        const auto starter = [&](unsigned k) { return name(fmt::format("start_{}", k)); };
        for (unsigned k = mapping_.count; k-- > 0;) {
            out.line(1, fmt::format("const auto {} = [&] {{", starter(k)));
            out.line(2, fmt::format("const unsigned {} = {};", part(), k));
            if (k + 1 < mapping_.count)
                out.line(2, fmt::format("const auto& {} = {};", next, starter(k + 1)));
            out.call_body(2);
            out.line(1, "};");
        }
        out.line(1, starter(0) + "();");
    }

    Unit unit_;
    BlockMapping mapping_;
    BlockFacts facts_;
};

void add_edits(const std::vector<CodeEdit>& edits, VariantDraft& draft) {
    draft.code.edits.insert(draft.code.edits.end(), edits.begin(), edits.end());
}

void divide_shared_memory(const BlockMapping& mapping, const BlockWriter& writer, VariantDraft& draft) {
    const Unit& unit = draft.kernel.unit();
    const std::string offset = writer.name("shared_offset");
    bool has_dynamic = false;
    for (const SharedDeclaration& declaration : find_shared_declarations(unit)) {
        has_dynamic |= declaration.is_dynamic;
        if (declaration.is_dynamic)
            add_edits(offset_dynamic(unit, declaration, offset), draft);
        else if (mapping.how == How::side_by_side)
            add_edits(replicate_static(unit, declaration, mapping.count, writer.part()), draft);
    }
    if (!has_dynamic) return;
    Expression& all_bytes = draft.step().launch.shared_bytes;
    const Expression part_bytes =
        Expression::parse(fmt::format("ceil_div(bytes, {0}) * {0}", shared_part_align_bytes))
            .replace({{"bytes", all_bytes}});
    all_bytes = Expression::parse(fmt::format("bytes * {}", mapping.count)).replace({{"bytes", part_bytes}});
    const std::string size = writer.name("shared_bytes_each");
    draft.add_parameter("unsigned " + size,
                        {.kind = Binding::Kind::computed, .scalar = Scalar::u32, .value = part_bytes});
    draft.code.handed.push_back({offset, "const unsigned", fmt::format("{} * {}", writer.part(), size)});
}

void hand_over(const Handover& handover, const BlockWriter& writer, VariantDraft& draft) {
    const std::string next = writer.name("next_block");
    draft.code.deduced_type = writer.name("NextBlock");
    draft.code.handed.push_back({next, "const " + draft.code.deduced_type + "&", next});
    if (handover.end > handover.begin)
        draft.code.edits.push_back({0, handover.begin, handover.end, next + "();", "", true});
    else
        draft.code.edits.push_back({0, handover.begin - 1, handover.begin, "", " " + next + "();"});
}

void lay_side_by_side(unsigned count, VariantDraft& draft) {
    const TokenSpan code = draft.kernel.unit().kernel().expanded;
    const std::string barrier =
        fmt::format("warptune::sync_part_of_warp<{}>", draft.block[0] * draft.block[1]);
    for (std::size_t at = 0; at < code.size(); at++)
        if (code[at]->id == "__syncthreads"_id)
            draft.code.edits.push_back({0, at, at + 1, barrier, "", true});
    draft.block[2] = count;
    draft.step().launch.block[2] = Expression(std::int64_t{count});
    // The user's own bounds are for the user's block.
    draft.code.launch_bounds = "";
}

}  // namespace

void write_blocks(const BlockMapping& mapping, const BuiltInUses& uses, VariantDraft& draft) {
    const BlockWriter writer(draft.kernel, mapping);
    if (uses.names.contains("blockIdx")) draft.hand_built_in("blockIdx", writer.block_index());
    if (uses.names.contains("gridDim")) draft.hand_built_in("gridDim", writer.grid_size());
    add_edits(uses.edits, draft);
    if (mapping.count == 1) return;

    // Which threads reach a barrier together was proved for this block.
    draft.pin_block();
    Expression& grid = draft.step().launch.grid[mapping.axis];
    draft.add_parameter("unsigned " + writer.grid(),
                        {.kind = Binding::Kind::computed, .scalar = Scalar::u32, .value = grid});
    grid = Expression::parse(fmt::format("ceil_div(grid, {})", mapping.count)).replace({{"grid", grid}});
    if (mapping.how != How::in_turn) divide_shared_memory(mapping, writer, draft);
    if (mapping.how == How::interleaved) hand_over(mapping.handover, writer, draft);
    if (mapping.how == How::side_by_side) lay_side_by_side(mapping.count, draft);
    draft.code.run = writer;
}

}  // namespace warptune
