#include "tuner/transforms/wide/site_use.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace warptune {
namespace {

// CUDA's own 16-bit floats, whose functions take references and keep none.
bool is_half(const syntax::Tree& tree, const syntax::Type& type) {
    static const auto names = words_of("__half __half2 __nv_bfloat16 __nv_bfloat162");
    return std::ranges::find(names, tree.types[type.bare].spelling) != names.end();
}

bool has_no_padding(const syntax::Tree& tree, const syntax::Type& type) {
    if (type.kind == syntax::Type::Kind::array) return has_no_padding(tree, tree.types[type.element]);
    if (type.kind != syntax::Type::Kind::record) return true;
    std::size_t covered_bytes = 0;
    for (const syntax::Field& field : type.fields) {
        if (field.offset_bytes != covered_bytes || !has_no_padding(tree, tree.types[field.type]))
            return false;
        covered_bytes += tree.types[field.type].size_bytes;
    }
    return covered_bytes == type.size_bytes;
}

// Climbs from the element for as long as the expression may still name it, or a part of it.
class SiteUseFinder {
    using Node = syntax::Node;
    using Kind = Node::Kind;
    using Sort = syntax::Type::Kind;
    enum class Outcome { names_it, is_done, is_unsafe };

public:
    explicit SiteUseFinder(const syntax::Tree& tree) : tree_(tree) {}

    std::optional<SiteUse> find(const ElementSite& site) {
        const Node* child = site.node;
        for (std::size_t k = site.path.size(); k-- > 0; child = site.path[k]) {
            const Outcome outcome = climb(*site.path[k], *child);
            if (outcome == Outcome::is_unsafe) return std::nullopt;
            if (outcome == Outcome::is_done) break;
        }
        use_.reads |= use_.written_bytes == 0;
        return use_;
    }

private:
    static Outcome done_if(bool is_safe) { return is_safe ? Outcome::is_done : Outcome::is_unsafe; }

    Outcome climb(const Node& parent, const Node& child) {
        const bool is_first = &child == &parent.children.front();
        const syntax::Type& given = tree_.type_of(child);
        switch (parent.kind) {
            case Kind::parentheses: return Outcome::names_it;
            case Kind::implicit:
                if (given.kind == Sort::array) return Outcome::is_unsafe;
                if (tree_.type_of(parent).bare == given.bare) return Outcome::names_it;
                return done_if(given.kind == Sort::number);
            case Kind::member: return member(parent);
            case Kind::conditional:
                may_be_another_ = true;
                return is_first ? Outcome::is_done : Outcome::names_it;
            // One to a reference takes its operand as it is.
            case Kind::cast:
                may_be_another_ = true;
                return child.kind == Kind::implicit ? Outcome::names_it : Outcome::is_unsafe;
            case Kind::unary: return is_increment(parent) ? assign(child, true) : done_if(parent.text != "&");
            case Kind::binary:
                if (is_assignment(parent) && is_first) return assign(child, parent.text != "=");
                return done_if(parent.text != "," && given.kind == Sort::number);
            case Kind::copy:
                return parent.children.size() == 2 && is_first ? assign(child, false) : Outcome::is_done;
            case Kind::call: return call(parent, child, is_first);
            case Kind::variable: return done_if(tree_.type_of(parent).kind != Sort::reference);
            case Kind::subscript: return done_if(given.kind == Sort::number);
            case Kind::statement: return done_if(parent.form != Node::Form::other);
            default: return Outcome::is_unsafe;
        }
    }

    Outcome member(const Node& node) {
        const syntax::Type& owner = tree_.types[node.target];
        const auto field = std::ranges::find(owner.fields, node.text, &syntax::Field::name);
        if (node.is_packed || field == owner.fields.end()) return Outcome::is_unsafe;
        at_bytes_ += field->offset_bytes;
        return Outcome::names_it;
    }

    Outcome assign(const Node& part, bool reads) {
        const syntax::Type& type = tree_.type_of(part);
        if (may_be_another_ || use_.written_bytes != 0 || !has_no_padding(tree_, type))
            return Outcome::is_unsafe;
        use_ = {.reads = reads, .written_at_bytes = at_bytes_, .written_bytes = type.size_bytes};
        return Outcome::names_it;
    }

    Outcome call(const Node& node, const Node& child, bool is_first) {
        const syntax::Type& given = tree_.type_of(child);
        if (!child.is_bound && !(node.has_object && is_first) && given.kind == Sort::number)
            return Outcome::is_done;
        if (node.target != syntax::none || !is_half(tree_, given)) return Outcome::is_unsafe;
        const std::size_t sign_at = node.text.rfind("operator");
        if (sign_at == std::string::npos)
            return done_if(given.is_const && (node.text.starts_with("__") || node.text.starts_with('h')));
        const std::string sign = node.text.substr(sign_at + std::string_view("operator").size());
        static const auto updates = words_of("+= -= *= /= ++ --");
        if (is_first && (sign == "=" || std::ranges::find(updates, sign) != updates.end()))
            return assign(child, sign != "=");
        return done_if(given.is_const);
    }

    const syntax::Tree& tree_;
    SiteUse use_;
    std::size_t at_bytes_ = 0;
    bool may_be_another_ = false;
};

// Whether the user's function that it calls has conditions, or calls another of the user's.
bool may_choose(const syntax::Tree& tree, const syntax::Node& call) {
    bool chooses = false;
    if (call.target != syntax::none)
        syntax::walk(tree.functions[call.target].body, [&](const syntax::Node& node) {
            chooses |= node.is_loop || node.form == syntax::Node::Form::branch ||
                       node.form == syntax::Node::Form::switches ||
                       node.kind == syntax::Node::Kind::conditional || node.text == "&&" ||
                       node.text == "||" ||
                       (node.kind == syntax::Node::Kind::call && node.target != syntax::none);
        });
    return chooses;
}

// What a variable is given.
std::vector<const syntax::Node*> values_of(const syntax::Variable& variable) {
    std::vector<const syntax::Node*> values;
    for (const syntax::Node& initialiser : variable.declaration->children) values.push_back(&initialiser);
    for (const syntax::Node* change : variable.changes)
        if (change->text == "=") values.push_back(&change->children[1]);
    return values;
}

}  // namespace

std::optional<SiteUse> use_of(const syntax::Tree& tree, const KnownPointer& pointer,
                              const ElementSite& site) {
    if (site.node->kind == syntax::Node::Kind::call) return SiteUse{.reads = true};
    if (std::optional<SiteUse> use = SiteUseFinder(tree).find(site)) return use;
    // For such a pointer, the tokens have shown that a copy will do.
    if (pointer.reach != KnownPointer::Reach::parameter) return std::nullopt;
    const auto user = std::find_if(site.path.rbegin(), site.path.rend(),
                                   [](const syntax::Node* node) { return &syntax::stripped(*node) == node; });
    const bool is_argument = user != site.path.rend() && (*user)->kind == syntax::Node::Kind::call;
    return SiteUse{.reads = true, .may_not_read = !is_argument || may_choose(tree, **user)};
}

bool is_plain_data(const syntax::Tree& tree, const syntax::Type& type) {
    if (type.is_volatile) return false;
    if (type.kind == syntax::Type::Kind::number || is_half(tree, type)) return true;
    return type.kind == syntax::Type::Kind::record && type.is_pod &&
           std::ranges::all_of(type.fields, [&](const syntax::Field& field) {
               const syntax::Type& held = tree.types[field.type];
               return is_plain_data(tree,
                                    held.kind == syntax::Type::Kind::array ? tree.types[held.element] : held);
           });
}

// Variables come in the order of their declarations, so one that gets a later one's value has no source.
PointerSources::PointerSources(const KnownKernel& kernel, const syntax::Variables& variables,
                               const Rehearsal& rehearsal)
    : kernel_(kernel), variables_(variables), rehearsal_(rehearsal) {
    for (const auto& [at, variable] : variables.all()) {
        if (!rehearsal.known.contains(&variable) ||
            variables.tree().type_of(*variable.declaration).kind != syntax::Type::Kind::pointer)
            continue;
        const std::vector<const syntax::Node*> values = values_of(variable);
        const KnownPointer* source =
            variable.is_parameter || values.empty() ? nullptr : source_of(*values[0]);
        for (const KnownPointer& pointer : kernel.pointers)
            if (!pointer.is_field &&
                &variables.function().parameters[pointer.parameter] == variable.declaration)
                source = &pointer;
        sources_[&variable] = source;
        if (std::ranges::any_of(values,
                                [&](const syntax::Node* value) { return source_of(*value) != source; }))
            sources_.erase(&variable);
    }
}

const KnownPointer* PointerSources::field_named(const syntax::Node& member) const {
    const syntax::Node* whole = &member;
    std::string path;
    for (; whole->kind == syntax::Node::Kind::member && !whole->children.empty();
         whole = &syntax::stripped(whole->children[0]))
        path.insert(0, "." + whole->text);
    const syntax::Variable* variable = variables_.find(*whole);
    if (!variable || !variable->is_parameter || !variable->is_fixed()) return nullptr;
    const auto found = std::ranges::find(kernel_.pointers, whole->text + path, &KnownPointer::code);
    return found == kernel_.pointers.end() ? nullptr : &*found;
}

const KnownPointer* PointerSources::source_of(const syntax::Node& expression) const {
    using Kind = syntax::Node::Kind;
    const syntax::Node& node = syntax::stripped(expression);
    if (variables_.tree().type_of(node).kind != syntax::Type::Kind::pointer) return nullptr;
    if (node.kind == Kind::member) return field_named(node);
    if (node.kind == Kind::cast) return source_of(node.children[0]);
    if (node.kind == Kind::binary && (node.text == "+" || node.text == "-")) {
        const KnownPointer* left = source_of(node.children[0]);
        return left ? left : source_of(node.children[1]);
    }
    if (node.kind == Kind::unary && node.text == "&") {
        const syntax::Node& element = syntax::stripped(node.children[0]);
        return element.kind == Kind::subscript ? source_of(element.children[0]) : nullptr;
    }
    const auto found = sources_.find(variables_.find(node));
    return found == sources_.end() ? nullptr : found->second;
}

// A struct's numbers and other pointers lead elsewhere.
void PointerSources::add_uses(const syntax::Node& node, const KnownPointer& pointer,
                              const std::set<const syntax::Variable*>& holders,
                              std::vector<const syntax::Node*>& uses) const {
    if (node.kind == syntax::Node::Kind::member && !node.children.empty()) {
        const syntax::Variable* whole = variables_.find(node.children[0]);
        const KnownPointer* named = field_named(node);
        const bool is_number = variables_.tree().type_of(node).kind == syntax::Type::Kind::number;
        const bool is_struct = variables_.tree().type_of(node.children[0]).kind == syntax::Type::Kind::record;
        if ((named && named != &pointer) ||
            (whole && whole->is_parameter && whole->is_fixed() && is_struct && is_number &&
             !variables_.tree().type_of(node.children[0]).is_union))
            return;
    }
    if (node.kind == syntax::Node::Kind::name && holders.contains(variables_.find(node)))
        uses.push_back(&node);
    for (const syntax::Node& child : node.children) add_uses(child, pointer, holders, uses);
}

bool PointerSources::is_only_used_at(const KnownPointer& pointer,
                                     const std::vector<const ElementSite*>& sites) const {
    // The variables that may hold its address, in any form.
    std::set<const syntax::Variable*> holders{
        variables_.find(variables_.function().parameters[pointer.parameter])};
    std::vector<const syntax::Node*> explained;
    for (std::size_t before = 0; std::exchange(before, holders.size()) != holders.size();) {
        explained.clear();
        for (const syntax::Variable* variable : rehearsal_.known) {
            const std::size_t count = explained.size();
            add_uses(*variable->declaration, pointer, holders, explained);
            for (const syntax::Node* change : variable->changes)
                add_uses(*change, pointer, holders, explained);
            if (explained.size() > count) holders.insert(variable);
        }
    }
    for (const ElementSite* site : sites) add_uses(*site->node, pointer, holders, explained);

    const syntax::Node& body = variables_.function().body;
    std::vector<const syntax::Node*> uses;
    add_uses(body, pointer, holders, uses);
    // The tokens would show a use that the tree does not.
    const auto is_all_shown = [&](const syntax::Variable* variable) {
        std::size_t count = 0;
        for (std::size_t at = body.begin; at < body.end; at++)
            count += variables_.tokens()[at]->text() == variable->declaration->text &&
                     !is_member_access(variables_.tokens(), at);
        return count == variable->names.size() + (variable->is_parameter ? 0 : 1);
    };
    return std::ranges::all_of(holders, is_all_shown) &&
           std::ranges::all_of(
               uses, [&](const syntax::Node* use) { return std::ranges::count(explained, use) > 0; });
}

}  // namespace warptune
