#include "tuner/transforms/wide/wide_windows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "tuner/transforms/wide/address_guess.hpp"

namespace warptune {
namespace {

constexpr std::int64_t widest_access_bytes = 16;

class WindowFinder {
public:
    WindowFinder(const KnownKernel& kernel, const syntax::Variables& variables, const Rehearsal& rehearsal,
                 std::size_t axis)
        : kernel_(kernel),
          variables_(variables),
          rehearsal_(rehearsal),
          sources_(kernel, variables, rehearsal),
          axis_(axis) {}

    std::vector<WideWindow> find() const {
        std::vector<WideWindow> all;
        for (const KnownPointer& pointer : kernel_.pointers) {
            const bool is_read_only = pointer.why_not_read_only.empty();
            if (!is_read_only && !is_reached_only_by_name(pointer)) continue;
            std::vector<WideWindow> windows = windows_of(pointer);
            if (is_read_only) std::ranges::for_each(windows, drop_unsure_edges);
            std::erase_if(windows, [](const WideWindow& window) { return !can_be_wide(window); });
            std::vector<const ElementSite*> sites;
            for (const WideWindow& window : windows)
                for (const WindowSite& one : window.sites) sites.push_back(one.site);
            if (is_read_only || sources_.is_only_used_at(pointer, sites))
                std::ranges::move(windows, std::back_inserter(all));
        }
        return all;
    }

private:
    static constexpr std::int64_t longest_step = 4;
    static constexpr std::int64_t longest_gap = 4;

    struct Candidate {
        const ElementSite* site;
        SiteUse use;
        AddressGuess address;
    };

    const syntax::Type& bare(std::size_t type) const {
        return variables_.tree().types[variables_.tree().types[type].bare];
    }
    const syntax::Type& element_of(const ElementSite& site) const { return bare(site.node->type); }

    bool is_reached_only_by_name(const KnownPointer& pointer) const {
        const Buffer& buffer = pointer.buffer;
        const MemoryUse& unknown = kernel_.facts.unknown;
        return !pointer.is_ordered && !unknown.read && !unknown.written && buffer.same_as.empty() &&
               std::ranges::count(kernel_.call.buffers, buffer.name, &Buffer::same_as) == 0 &&
               !is_reached_indirectly(kernel_.call, buffer);
    }

    std::optional<Candidate> candidate(const KnownPointer& pointer, const ElementSite& site) const {
        const syntax::Tree& tree = variables_.tree();
        const auto size_bytes = static_cast<std::int64_t>(element_of(site).size_bytes);
        if (sources_.source_of(*site.array) != &pointer || !is_plain_data(tree, tree.type_of(*site.node)) ||
            size_bytes < 1 || size_bytes > widest_access_bytes)
            return std::nullopt;
        const std::optional<SiteUse> use = use_of(tree, pointer, site);
        if (!use || (!pointer.why_not_read_only.empty() && site.node->kind == syntax::Node::Kind::call))
            return std::nullopt;
        const std::optional<AddressGuess> address = guess_address(kernel_, variables_, site, axis_);
        if (!address || address->step_bytes % size_bytes != 0 || address->step_bytes < size_bytes ||
            address->step_bytes > std::min(longest_step * size_bytes, widest_access_bytes))
            return std::nullopt;
        return Candidate{&site, *use, *address};
    }

    bool are_neighbours(const Candidate& left, const Candidate& right) const {
        const auto size_bytes = static_cast<std::int64_t>(element_of(*left.site).size_bytes);
        const std::uint64_t gap_bytes = static_cast<std::uint64_t>(right.address.offset_bytes) -
                                        static_cast<std::uint64_t>(left.address.offset_bytes);
        return &element_of(*left.site) == &element_of(*right.site) &&
               left.address.rest == right.address.rest &&
               left.address.step_bytes == right.address.step_bytes && gap_bytes % size_bytes == 0 &&
               gap_bytes <= static_cast<std::uint64_t>(longest_gap * size_bytes);
    }

    bool writes(const KnownPointer& pointer, const ElementSite& site) const {
        if (sources_.source_of(*site.array) != &pointer) return false;
        const std::optional<SiteUse> use = use_of(variables_.tree(), pointer, site);
        return use && use->written_bytes != 0;
    }

    std::vector<WideWindow> windows_of(const KnownPointer& pointer) const {
        // Where pointers cannot be followed, a store that the compiler removes leaves a buffer read-only.
        if (pointer.why_not_read_only.empty() &&
            std::ranges::any_of(rehearsal_.sites,
                                [&](const ElementSite& site) { return writes(pointer, site); }))
            return {};
        std::vector<Candidate> candidates;
        for (const ElementSite& site : rehearsal_.sites)
            if (std::optional<Candidate> one = candidate(pointer, site))
                candidates.push_back(std::move(*one));
        std::ranges::stable_sort(candidates, {},
                                 [](const Candidate& one) { return one.address.offset_bytes; });
        std::vector<std::vector<Candidate>> runs;
        for (const Candidate& one : candidates) {
            const auto run = std::ranges::find_if(
                runs, [&](const auto& before) { return are_neighbours(before.back(), one); });
            (run == runs.end() ? runs.emplace_back() : *run).push_back(one);
        }
        std::vector<WideWindow> windows;
        windows.reserve(runs.size());
        for (const std::vector<Candidate>& run : runs) windows.push_back(window_of(pointer, run));
        return windows;
    }

    // Where all of the sites index one pointer with one type.
    std::string index_type(const std::vector<Candidate>& run) const {
        const ElementSite& first = *run.front().site;
        const auto is_alike = [&](const Candidate& one) {
            return one.address.moves_by_index && &bare(one.site->index->type) == &bare(first.index->type) &&
                   spell(variables_.tokens(*one.site->array)) == spell(variables_.tokens(*first.array));
        };
        if (!std::ranges::all_of(run, is_alike)) return "void";
        const syntax::Type& type = bare(first.index->type);
        return is_integer(type) && (type.size_bytes == 4 || type.size_bytes == 8) ? type.spelling : "void";
    }

    WideWindow window_of(const KnownPointer& pointer, const std::vector<Candidate>& run) const {
        const AddressGuess& first = run.front().address;
        const syntax::Type& element = element_of(*run.front().site);
        const auto size_bytes = static_cast<std::int64_t>(element.size_bytes);
        WideWindow window{.pointer = &pointer,
                          .element = element.spelling,
                          .index = index_type(run),
                          .element_bytes = size_bytes,
                          .step = first.step_bytes / size_bytes,
                          .start_bytes = first.offset_bytes % widest_access_bytes + widest_access_bytes +
                                         static_cast<std::int64_t>(pointer.buffer.lead_bytes),
                          .row_align_bytes = widest_access_bytes};
        for (const auto& [monomial, factor] : first.rest.terms)
            window.row_align_bytes = std::gcd(window.row_align_bytes, factor % widest_access_bytes);
        for (const Candidate& one : run)
            window.sites.push_back(
                {one.site, one.use, (one.address.offset_bytes - first.offset_bytes) / size_bytes});
        return window;
    }

    // Only what lies between two reads that are sure to be made is known to exist.
    static void drop_unsure_edges(WideWindow& window) {
        std::vector<std::int64_t> sure;
        for (const WindowSite& one : window.sites)
            if (one.will_read()) sure.push_back(one.offset);
        std::erase_if(window.sites, [&](const WindowSite& one) {
            return sure.empty() || one.offset < sure.front() || one.offset > sure.back();
        });
        for (WindowSite& one : window.sites) one.offset -= sure.front();
        if (!sure.empty()) window.start_bytes += sure.front() * window.element_bytes;
    }

    static bool can_be_wide(const WideWindow& window) {
        const auto is_sure_at = [&](std::int64_t offset) {
            return std::ranges::any_of(
                window.sites, [&](const WindowSite& one) { return one.offset == offset && one.will_read(); });
        };
        if (window.sites.empty()) return false;
        if (window.is_read()) return is_sure_at(0) && is_sure_at(window.sites.back().offset);
        std::set<std::int64_t> offsets;
        for (const WindowSite& one : window.sites) offsets.insert(one.offset);
        return std::ssize(offsets) == window.step;
    }

    const KnownKernel& kernel_;
    const syntax::Variables& variables_;
    const Rehearsal& rehearsal_;
    const PointerSources sources_;
    const std::size_t axis_;
};

}  // namespace

bool WideWindow::is_read() const {
    return std::ranges::any_of(sites, [](const WindowSite& one) { return one.use.reads; });
}

bool WideWindow::is_written() const {
    return std::ranges::any_of(sites, [](const WindowSite& one) { return one.use.written_bytes != 0; });
}

std::string WideWindow::type(unsigned items) const {
    const std::int64_t align_bytes = std::gcd(row_align_bytes, items * step * element_bytes);
    auto part_bytes = static_cast<std::size_t>(element_bytes);
    for (const WindowSite& one : sites)
        part_bytes = std::gcd(part_bytes, std::gcd(one.use.written_at_bytes, one.use.written_bytes));
    return fmt::format("warptune::Window<{}, {}, {}, {}, {}, {}, {}{}>", element, index, length(items), step,
                       align_bytes, start_bytes % align_bytes, is_read(),
                       std::cmp_less(part_bytes, element_bytes) ? fmt::format(", {}", part_bytes) : "");
}

std::vector<WideWindow> find_windows(const KnownKernel& kernel, const syntax::Variables& variables,
                                     const Rehearsal& rehearsal, std::size_t axis) {
    return WindowFinder(kernel, variables, rehearsal, axis).find();
}

}  // namespace warptune
