// What a kernel does with an element that it names, and whose buffer that is.
#pragma once

#include "tuner/transforms/wide/rehearsal.hpp"

namespace warptune {

struct SiteUse {
    bool reads = false;
    bool may_not_read = false;  // a reference to it is kept for code that has conditions
    // The part that is assigned, if any.
    std::size_t written_at_bytes = 0;
    std::size_t written_bytes = 0;
};

// Nothing if a copy of the element might not do, as where its address is taken.
std::optional<SiteUse> use_of(const syntax::Tree& tree, const KnownPointer& pointer, const ElementSite& site);

// Whether its bytes can be moved in place of it.
bool is_plain_data(const syntax::Tree& tree, const syntax::Type& type);

// Follows the kernel's pointers through the rehearsal's variables.
class PointerSources {
public:
    PointerSources(const KnownKernel& kernel, const syntax::Variables& variables, const Rehearsal& rehearsal);

    // The buffer that a known expression points into, or null.
    const KnownPointer* source_of(const syntax::Node& expression) const;
    // Whether the body has no way to the buffer but those sites.
    bool is_only_used_at(const KnownPointer& pointer, const std::vector<const ElementSite*>& sites) const;

private:
    const KnownPointer* field_named(const syntax::Node& member) const;
    void add_uses(const syntax::Node& node, const KnownPointer& pointer,
                  const std::set<const syntax::Variable*>& holders,
                  std::vector<const syntax::Node*>& uses) const;

    const KnownKernel& kernel_;
    const syntax::Variables& variables_;
    const Rehearsal& rehearsal_;
    std::map<const syntax::Variable*, const KnownPointer*> sources_;
};

}  // namespace warptune
