// The code that takes a physical thread to its places in the original launch.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tuner/transforms/thread_mapping.hpp"

namespace warptune {
namespace {

std::string times(const std::string& text, unsigned factor) {
    return factor == 1 ? text : fmt::format("{} * {}", text, factor);
}

class MappingWriter {
public:
    MappingWriter(Unit unit, ThreadMapping mapping) : unit_(std::move(unit)), mapping_(std::move(mapping)) {}

    std::string grid(std::size_t axis) const { return fresh(fmt::format("grid_{}", "xyz"[axis])); }

    // In a template, the compiler would keep a constant dim3 in global memory and load it from there.
    std::string value_of(std::string_view built_in) const {
        return fmt::format("make_uint3({}, {}, {})", component(built_in, 0), component(built_in, 1),
                           component(built_in, 2));
    }

    void operator()(const KernelDraft& code, Statements& out) {
        code_ = &code;
        out_ = &out;
        locate_thread();
        if (mapping_.items == 1)
            out.call_body(1);
        else if (code.together)
            run_together(*code.together);
        else
            run_items();
    }

private:
    std::string fresh(std::string name) const { return fresh_name(unit_, std::move(name)); }
    std::string position(std::size_t axis) const { return fresh(std::string(1, "xyz"[axis])); }
    std::string first_position() const { return fresh(fmt::format("first_{}", "xyz"[mapping_.item_axis])); }
    std::string extent(std::size_t axis) const { return times(grid(axis), mapping_.written[axis]); }

    // Spelt out, this lets the compiler see which of the items' addresses are consecutive, and which equal.
    bool items_share_block() const {
        return mapping_.items > 1 && (mapping_.adjacent || mapping_.spacing > 0) &&
               mapping_.written[mapping_.item_axis] % (mapping_.items * step()) == 0;
    }

    std::string component(std::string_view built_in, std::size_t axis) const {
        const unsigned width = mapping_.written[axis];
        if (built_in == "blockDim") return std::to_string(width);
        if (built_in == "threadIdx" && width == 1) return "0";
        if (!mapping_.moves(axis)) return fmt::format("{}.{}", built_in, "xyz"[axis]);
        if (built_in == "gridDim") return grid(axis);
        if (axis == mapping_.item_axis && items_share_block())
            return built_in == "threadIdx"
                       ? fmt::format("{} % {} + {}", first_position(), width, times(item_name(unit_), step()))
                       : fmt::format("{} / {}", first_position(), width);
        return width == 1
                   ? position(axis)
                   : fmt::format("{} {} {}", position(axis), built_in == "threadIdx" ? '%' : '/', width);
    }

    void locate_thread() {
        out_->line(1, "// This thread's place in the original launch, counted in threads.");
        for (std::size_t axis = 0; axis < 3; axis++) {
            if (!mapping_.moves(axis)) continue;
            const char slot = "xyz"[mapping_.slot[axis]];
            const bool has_items = mapping_.items > 1 && axis == mapping_.item_axis;
            std::string place = times(fmt::format("blockIdx.{}", slot), mapping_.tile(axis));
            // Each group of `spacing` threads takes one run of the tile.
            if (has_items && mapping_.spacing > 0)
                place += fmt::format(" + threadIdx.{0} / {1} * {2} + threadIdx.{0} % {1}", slot,
                                     mapping_.spacing, mapping_.spacing * mapping_.items);
            else if (mapping_.block[axis] > 1)
                place += " + " + times(fmt::format("threadIdx.{}", slot),
                                       has_items && mapping_.adjacent ? mapping_.items : 1);
            out_->line(1, fmt::format("const unsigned {} = {};",
                                      has_items ? first_position() : position(axis), place));
            if (!has_items && mapping_.may_overhang(axis))
                out_->line(1, fmt::format("if ({} >= {}) return;", position(axis), extent(axis)));
        }
    }

    unsigned step() const {
        if (mapping_.adjacent) return 1;
        return mapping_.spacing > 0 ? mapping_.spacing : mapping_.block[mapping_.item_axis];
    }

    std::string bound(std::size_t axis) const {
        const KnownScalar& known = *mapping_.bounds[axis];
        if (code_->literals.contains(known.code)) return code_->literals.at(known.code);
        return known.is_field || known.needs_cast
                   ? fmt::format("static_cast<{}>({})", cpp_name(known.scalar), known.code)
                   : known.code;
    }

    // Gives the item's position.
    std::string open_item_loop(std::size_t depth, bool is_unrolled) {
        const std::size_t axis = mapping_.item_axis;
        const std::string item = item_name(unit_);
        out_->line(0, is_unrolled ? "#pragma unroll" : "#pragma unroll 1");
        out_->line(depth, fmt::format("for (unsigned {0} = 0; {0} < {1}; ++{0}) {{", item, mapping_.items));
        std::string place = fmt::format("{} + {}", first_position(), times(item, step()));
        if (items_share_block()) return place;
        out_->line(depth + 1, fmt::format("const unsigned {} = {};", position(axis), place));
        return position(axis);
    }

    void item_loop(std::size_t depth, bool is_whole) {
        const std::size_t axis = mapping_.item_axis;
        const std::string place = open_item_loop(depth, is_whole);
        if (!is_whole && mapping_.may_overhang(axis))
            out_->line(depth + 1, fmt::format("if ({} >= {}) return;", place, extent(axis)));
        for (std::size_t checked = 0; checked < 3 && is_whole; checked++)
            if (mapping_.bounds[checked])
                out_->line(depth + 1, fmt::format("warptune::assume_below<{}>({}, {}, {});",
                                                  mapping_.written[checked], component("blockIdx", checked),
                                                  component("threadIdx", checked), bound(checked)));
        out_->call_body(depth + 1);
        out_->line(depth, "}");
    }

    // Of this thread's last item. Nothing keeps an axis that does not move within 32 bits.
    std::string last_position(std::size_t axis) const {
        if (axis == mapping_.item_axis)
            return fmt::format("{} + {}", first_position(), (mapping_.items - 1) * step());
        if (mapping_.moves(axis)) return position(axis);
        return fmt::format("size_t{{blockIdx.{0}}} * {1} + threadIdx.{0}", "xyz"[axis],
                           mapping_.written[axis]);
    }

    // With a return at each test, the compiler knows in the body which way the same tests go.
    void run_together(const ItemsTogether& together) {
        const std::size_t axis = mapping_.item_axis;
        const std::string run = fresh("run_together");
        for (const std::string& declaration : together.declarations) out_->line(1, declaration);
        out_->line(1, fmt::format("const auto {} = [&] {{", run));
        out_->line(2, fmt::format("const bool {} = true;", together.flag));
        if (mapping_.may_overhang(axis))
            out_->line(2, fmt::format("if ({} >= {}) return false;", last_position(axis), extent(axis)));
        open_item_loop(2, true);
        out_->call_rehearsal(3);
        out_->line(2, "}");
        for (const std::string& condition : together.conditions)
            out_->line(2, fmt::format("if (!{}) return false;", condition));
        for (const std::string& load : together.loads) out_->line(2, load);
        open_item_loop(2, true);
        out_->call_body(3);
        out_->line(2, "}");
        for (const std::string& store : together.stores) out_->line(2, store);
        out_->line(2, "return true;");
        out_->line(1, "};");
        out_->line(1, fmt::format("if ({}()) return;", run));
        out_->line(1,
                   "// At an edge, or where the addresses are not aligned, the items use the memory itself.");
        out_->line(1, fmt::format("const bool {} = false;", together.flag));
        item_loop(1, false);
    }

    void run_items() {
        std::vector<std::string> whole;
        if (mapping_.may_overhang(mapping_.item_axis))
            whole.push_back(last_position(mapping_.item_axis) + " < " + extent(mapping_.item_axis));
        for (std::size_t axis = 0; axis < 3; axis++)
            if (mapping_.bounds[axis])
                whole.push_back(fmt::format("warptune::is_below({}, {})", last_position(axis), bound(axis)));
        if (whole.empty()) return item_loop(1, true);
        out_->line(1, "// Away from the edge, no check stands between the items' loads.");
        out_->line(1,
                   fmt::format("if ({}) {{", fmt::join(whole, whole.size() > 2 ? " &&\n        " : " && ")));
        item_loop(2, true);
        out_->line(1, "} else {");
        item_loop(2, false);
        out_->line(1, "}");
    }

    Unit unit_;
    ThreadMapping mapping_;
    const KernelDraft* code_ = nullptr;
    Statements* out_ = nullptr;
};

}  // namespace

void write_mapping(const ThreadMapping& mapping, const BuiltInUses& uses, VariantDraft& draft) {
    const MappingWriter writer(draft.kernel.unit(), mapping);
    for (const std::string_view name : built_in_names)
        if (uses.names.contains(name)) draft.hand_built_in(name, writer.value_of(name));
    draft.code.edits.insert(draft.code.edits.end(), uses.edits.begin(), uses.edits.end());
    for (std::size_t axis = 0; axis < 3; axis++)
        if (mapping.may_overhang(axis) || (mapping.moves(axis) && uses.names.contains("gridDim")))
            draft.add_parameter("unsigned " + writer.grid(axis), {.kind = Binding::Kind::computed,
                                                                  .scalar = Scalar::u32,
                                                                  .value = draft.step().launch.grid[axis]});
    draft.code.run = writer;
    draft.items = mapping.items;
}

}  // namespace warptune
