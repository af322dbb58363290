// Groups a kernel's sites into windows: runs of elements that neighbouring threads use together.
#pragma once

#include "tuner/transforms/wide/site_use.hpp"

namespace warptune {

struct WindowSite {
    const ElementSite* site = nullptr;
    SiteUse use;
    std::int64_t offset = 0;  // in elements, from the window's start

    bool will_read() const { return site->is_certain && use.reads && !use.may_not_read; }
};

// See kernel_templates/wide.cuh.
struct WideWindow {
    const KnownPointer* pointer = nullptr;
    std::string element;  // C++ types
    std::string index;    // "void" where addresses are compared
    std::int64_t element_bytes = 1;
    std::int64_t step = 1;         // in elements, from one thread to the next
    std::int64_t start_bytes = 0;  // past a multiple of `row_align_bytes`, for the first thread of a row
    std::int64_t row_align_bytes = 1;
    std::vector<WindowSite> sites;  // by rising offset

    bool is_read() const;
    bool is_written() const;
    std::int64_t length(unsigned items) const { return sites.back().offset + (items - 1) * step + 1; }
    std::string type(unsigned items) const;
};

// A buffer that is written has windows for all of its accesses, or for none.
std::vector<WideWindow> find_windows(const KnownKernel& kernel, const syntax::Variables& variables,
                                     const Rehearsal& rehearsal, std::size_t axis);

}  // namespace warptune
