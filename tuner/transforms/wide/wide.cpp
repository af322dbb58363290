// Gives a thread's neighbouring items their elements in registers, which wide accesses fill and empty. That
// is legal where threads could run alone and no buffer that is written overlaps another. Each thread first
// works out its items' addresses, and uses the memory as written unless they lie in a row and are aligned.
#include <fmt/format.h>

#include <algorithm>

#include "tuner/rewrite/hazards.hpp"
#include "tuner/transforms/thread_mapping.hpp"
#include "tuner/transforms/transform.hpp"
#include "tuner/transforms/wide/wide_windows.hpp"

namespace warptune {
namespace {

// The call that tells a site's window of it, up to the address.
using SiteNotes = std::map<const syntax::Node*, std::pair<const ElementSite*, std::string>>;

// A thread that leaves before its first site, or passes all of them by, is at an edge.
class RehearsalWriter {
public:
    explicit RehearsalWriter(SiteNotes notes) : notes_(std::move(notes)) {}

    std::vector<QuotedLine> write(const std::vector<RehearsalStep>& steps) {
        add(steps, 1);
        lines_.push_back({1, "return true;"});
        return std::move(lines_);
    }

private:
    void add(const std::vector<RehearsalStep>& steps, std::size_t depth) {
        using Kind = RehearsalStep::Kind;
        for (const RehearsalStep& step : steps) {
            if (noted_ == notes_.size()) return;
            if (step.kind == Kind::statement) lines_.push_back({depth, "", step.begin, step.end});
            if (step.kind == Kind::exit)
                lines_.push_back({depth, noted_ == 0 ? "return false;" : "return true;"});
            if (step.kind == Kind::site && notes_.contains(step.site)) add_note(step.site, depth);
            if (step.kind == Kind::block || step.kind == Kind::branch) add_group(step, depth);
        }
    }

    void add_note(const syntax::Node* node, std::size_t depth) {
        const auto& [site, call] = notes_.at(node);
        const syntax::Node& array = *site->array;
        QuotedLine line{depth, call, array.begin, site->index ? node->end - 1 : array.end, ");"};
        if (site->index) line.edits.push_back({0, array.end, array.end + 1, ", ", "", true});
        lines_.push_back(std::move(line));
        noted_++;
    }

    void add_group(const RehearsalStep& step, std::size_t depth) {
        const std::size_t first_line = lines_.size();
        const bool is_before_all = noted_ == 0;
        const bool is_branch = step.kind == RehearsalStep::Kind::branch;
        lines_.push_back(!is_branch ? QuotedLine{depth, "{"}
                                    : QuotedLine{depth, step.is_loop ? "if (" : "", step.begin, step.end,
                                                 step.is_loop ? ") {" : " {"});
        add(step.inner, depth + 1);
        const std::size_t else_line = lines_.size();
        lines_.push_back({depth, "} else {"});
        if (is_branch && is_before_all && noted_ == notes_.size())
            lines_.push_back({depth + 1, "return false;"});
        add(step.otherwise, depth + 1);
        if (lines_.size() == else_line + 1) lines_.pop_back();
        if (lines_.size() == first_line + 1)
            lines_.pop_back();
        else
            lines_.push_back({depth, "}"});
    }

    const SiteNotes notes_;
    std::size_t noted_ = 0;
    std::vector<QuotedLine> lines_;
};

class WidenAccesses final : public Transform {
public:
    explicit WidenAccesses(KnownKernel& kernel) : kernel_(kernel) {
        const bool may_apply =
            !kernel.pointers.empty() && why_threads_are_tied(kernel.unit(), kernel.facts, true).empty();
        const CallGraph* graph = may_apply ? kernel.read_graph() : nullptr;
        if (!graph) return;
        variables_.emplace(kernel.unit(), graph->tree(), graph->function(0));
        rehearsal_ = rehearse(kernel, *variables_);
        why_not_ = rehearsal_.why_not;
        if (!why_not_.empty()) return;
        for (std::size_t axis = 0; axis < 3; axis++) {
            std::vector<WideWindow> found = find_windows(kernel, *variables_, rehearsal_, axis);
            std::erase_if(found, [&](const WideWindow& window) {
                return window.pointer->buffer.read_only && reads_of(kernel, *window.pointer).is_written;
            });
            if (found.size() <= windows_.size()) continue;
            windows_ = std::move(found);
            axis_ = axis;
        }
        if (windows_.empty())
            why_not_ =
                "neighbouring threads use no neighbouring elements at addresses that they can work out first";
        else if (held_bytes(2) > most_held_bytes)
            why_not_ = "two items' elements would take too many registers";
    }

    std::vector<TrialEdit> trials() override {
        if (windows_.empty() || !why_not_.empty()) return {};
        const auto edit = [this](VariantDraft& draft) {
            write_mapping({.written = draft.written.block,
                           .block = draft.written.block,
                           .items = 2,
                           .item_axis = axis_,
                           .adjacent = true},
                          {}, draft);
            widen(draft);
        };
        const auto back_off = [this] {
            why_not_ = "its addresses do not compile apart from the rest of its body";
            return false;
        };
        return {{edit, back_off, [](const PtxFacts&) {}}};
    }

    void offer(Offer& offer) const override {
        if (!offer.find(knob::items) || !offer.allows("wide accesses", why_not_) || windows_.empty()) return;
        const Value axis(std::string(1, "xyz"[axis_]));
        const Knob* axes = offer.find(knob::item_axis);
        const Knob* grid = offer.find(knob::grid);
        const bool has_axis =
            axes ? std::ranges::count(axes->values, axis) > 0 : offer.find(knob::block[axis_]) || axis_ == 0;
        const bool has_one_pass = grid && std::ranges::count(grid->values, Value("one_pass")) > 0;
        if (!offer.allows("wide accesses", has_axis ? "" : "no threads lie along its rows") ||
            !offer.allows("wide accesses", rehearsal_.needs_one_pass && !has_one_pass
                                               ? "its loop needs the grid as written"
                                               : ""))
            return;

        Scope start{{knob::wide, true}, {knob::adjacent, true}};
        if (axes) start[knob::item_axis] = axis;
        if (rehearsal_.needs_one_pass) start[knob::grid] = "one_pass";
        const unsigned most = most_items();
        std::string needs = fmt::format("1 < {} <= {} and {}", knob::items, most, knob::adjacent);
        for (const auto& [name, value] : start)
            if (value.is_string()) needs += fmt::format(" and {} == {}", name, value.repr());
        for (const std::string& name : buffers()) {
            if (const Knob* load = offer.find(knob::load(name)))
                for (const Value& value : load->values)
                    if (value == Value("texture") || value == Value("shared"))
                        needs += fmt::format(" and {} != {}", load->name, value.repr());
            if (offer.find(knob::layout(name)))
                needs += fmt::format(" and {} == 'as_written'", knob::layout(name));
        }
        offer.add(knob::wide, {false, true});
        offer.require(fmt::format("not {} or ({})", knob::wide, needs));
        if (most == byte_items) offer.allow_16_items(knob::wide);
        propose(offer, start);
    }

    void apply(const Scope& values, VariantDraft& draft) const override {
        const auto is_read_by_index = [&](const std::string& name) {
            return draft.is_relaid(name) ||
                   (draft.accessors.contains(name) && draft.accessors.at(name).strategy.empty());
        };
        if (chosen(values, knob::wide, false).truthy() && !windows_.empty() && why_not_.empty() &&
            draft.items > 1 && (!rehearsal_.needs_one_pass || draft.runs_grid_loop_once) &&
            std::ranges::none_of(buffers(), is_read_by_index))
            widen(draft);
    }

private:
    static constexpr std::int64_t most_held_bytes = 384;
    static constexpr unsigned byte_items = 16;

    std::set<std::string> buffers() const {
        std::set<std::string> names;
        for (const WideWindow& window : windows_) names.insert(window.pointer->buffer.name);
        return names;
    }

    std::int64_t held_bytes(unsigned items) const {
        std::int64_t bytes = 0;
        for (const WideWindow& window : windows_) bytes += window.length(items) * window.element_bytes;
        return bytes;
    }

    unsigned most_items() const {
        const auto has_odd_step = [](const WideWindow& window) {
            return window.step * window.element_bytes % 2 == 1;
        };
        unsigned items = std::ranges::any_of(windows_, has_odd_step) ? byte_items : byte_items / 2;
        while (items > 2 && held_bytes(items) > most_held_bytes) items /= 2;
        return items;
    }

    // So many that the widest elements fill one access. More would leave gaps between neighbouring threads.
    void propose(Offer& offer, Scope start) const {
        std::int64_t step_bytes = 1;
        for (const WideWindow& window : windows_)
            step_bytes = std::max(step_bytes, window.step * window.element_bytes);
        const std::int64_t items = std::clamp<std::int64_t>(16 / (step_bytes & -step_bytes), 2, most_items());
        if (axis_ == 1 && offer.find(knob::order))
            start[knob::order] = offer.find(knob::block[2]) ? "yxz" : "yx";
        const auto propose_with = [&](Scope more) {
            more.merge(Scope(start));
            offer.propose({Bottleneck::narrow_accesses}, std::move(more));
        };
        Scope compact{{knob::items, items}, {knob::block[axis_], 256}};
        if (offer.find(knob::item_axis)) {
            for (const char* width : knob::block) compact[width] = 1;
            compact[knob::block[axis_]] = 32;
            compact[knob::block[axis_ == 0 ? 1 : 0]] = 4;
        }
        propose_with(compact);
        // The time of a kernel with loops of its own is mostly spent in them.
        std::size_t loops = 0;
        syntax::walk(variables_->function().body, [&](const syntax::Node& node) { loops += node.is_loop; });
        if (loops > (rehearsal_.needs_one_pass ? 1 : 0)) return;
        propose_with({{knob::items, items}});
        compact[knob::items] = items * 2 <= most_items() ? items * 2 : items / 2;
        propose_with(compact);
    }

    static void edit_site(const WindowSite& one, const WideWindow& window, const std::string& name,
                          VariantDraft& draft) {
        const syntax::Node& node = *one.site->node;
        std::string arguments = std::to_string(one.offset);
        if (node.kind == syntax::Node::Kind::call) {
            draft.code.edits.push_back(
                {0, node.begin, node.begin + 1, fmt::format("{}.ldg<{}>", name, arguments), "", true});
            return;
        }
        if (one.use.written_bytes != 0 && std::cmp_less(one.use.written_bytes, window.element_bytes))
            arguments += fmt::format(", {}, {}", one.use.written_at_bytes, one.use.written_bytes);
        draft.code.edits.push_back(
            {0, node.begin, node.end,
             fmt::format("{}.{}<{}>(", name, one.use.written_bytes != 0 ? "write" : "read", arguments), ")"});
    }

    void widen(VariantDraft& draft) const {
        const Unit& unit = kernel_.unit();
        ItemsTogether together{.flag = unused_name(unit, "is_wide")};
        SiteNotes notes;
        std::vector<std::string> held;
        for (const WideWindow& window : windows_) {
            const std::string& buffer = window.pointer->stem;
            const auto earlier = std::count_if(windows_.data(), &window, [&](const WideWindow& other) {
                return other.pointer == window.pointer;
            });
            const std::string number = earlier == 0 ? "" : fmt::format("_{}", earlier + 1);
            const std::string item = unused_name(unit, fmt::format("{}_item{}", buffer, number));
            const std::string& whole =
                held.emplace_back(unused_name(unit, fmt::format("{}_window{}", buffer, number)));
            const std::string type = window.type(draft.items);
            together.declarations.push_back(fmt::format("{} {};", type, whole));
            draft.code.handed.push_back(
                {item, fmt::format("const {}::Item", type),
                 fmt::format("{}.item({}, {})", whole, item_name(unit), together.flag)});
            for (const WindowSite& one : window.sites) {
                edit_site(one, window, item, draft);
                notes[one.site->node] = {
                    one.site,
                    fmt::format("{}.{}<{}>(", item, one.will_read() ? "will_read" : "may_use", one.offset)};
            }
            together.conditions.push_back(whole + ".fits()");
            for (std::size_t other = 0; other + 1 < held.size(); other++)
                if (windows_[other].pointer == window.pointer &&
                    (window.is_written() || windows_[other].is_written()))
                    together.conditions.push_back(fmt::format("{}.avoids({})", whole, held[other]));
            const std::string hint = draft.has_strategy(*window.pointer)
                                         ? fmt::format("<warptune::{}>", draft.accessors.at(buffer).strategy)
                                         : "";
            if (window.is_read()) together.loads.push_back(fmt::format("{}.load{}();", whole, hint));
            if (window.is_written()) together.stores.push_back(whole + ".store();");
        }
        // A hint is now the window's.
        for (const std::string& buffer : buffers()) draft.accessors.erase(buffer);
        together.rehearsal = RehearsalWriter(std::move(notes)).write(rehearsal_.steps);
        draft.code.together = std::move(together);
        draft.needs_distinct_buffers = true;
    }

    const KnownKernel& kernel_;
    std::optional<syntax::Variables> variables_;
    Rehearsal rehearsal_;
    std::vector<WideWindow> windows_;
    std::size_t axis_ = 0;
    std::string why_not_;
};

}  // namespace

std::unique_ptr<Transform> make_wide_accesses(KnownKernel& kernel) {
    return std::make_unique<WidenAccesses>(kernel);
}

}  // namespace warptune
