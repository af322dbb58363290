// The order of statements is ignored, and each activation has variables of its own. libclang does not tell an
// lvalue from an rvalue, so whoever uses an expression says which it wants: its place, or its value.
#include "tuner/syntax/pointer_flow.hpp"

#include <algorithm>
#include <tuple>

#include "tuner/syntax/memory_model.hpp"

namespace warptune::syntax {
namespace {

using Kind = Node::Kind;

constexpr std::size_t largest_read_bytes = 64;

const Node& without_parentheses(const Node& node) {
    return node.kind == Kind::parentheses ? without_parentheses(node.children.front()) : node;
}

// An expression that may name memory, and changes none.
bool names_memory(const Node& wrapped) {
    const Node& node = without_parentheses(wrapped);
    return node.kind == Kind::name || node.kind == Kind::member || node.kind == Kind::subscript ||
           node.kind == Kind::call || (node.kind == Kind::unary && node.text == "*");
}

class PointerFlow {
public:
    PointerFlow(const Unit& unit, const Tree& tree, const std::vector<Activation>& activations)
        : unit_(unit), tree_(tree), activations_(activations), memory_(tree) {}

    Reads find() {
        for (at_ = 0; at_ < activations_.size(); at_++) declare_variables();
        at_ = 0;
        for (std::size_t index = 0; index < function().parameters.size(); index++) {
            const Node& parameter = function().parameters[index];
            seed(local(&parameter), parameter.type, index, 0);
        }
        do
            for (at_ = 0; at_ < activations_.size(); at_++) run(function().body);
        while (memory_.has_grown());

        Reads reads;
        for (const auto& [key, site] : sites_) {
            at_ = std::get<0>(key);
            if (is_in_one_buffer(site))
                reads[buffers_[site.places.begin()->object]].reads.push_back(read_at(site));
        }
        for (const auto& [key, site] : accesses_) {
            at_ = std::get<0>(key);
            if (is_in_one_buffer(site))
                reads[buffers_[site.places.begin()->object]].accesses.push_back(access_at(site));
        }
        for (const std::size_t buffer : memory_.exposed_buffers()) {
            reads[buffers_[buffer]].is_exposed = true;
            reads[buffers_[buffer]].is_written = assigns_anywhere_ && !are_const_[buffer];
        }
        for (const Place& place : written_)
            if (place.kind == Place::Kind::buffer) reads[buffers_[place.object]].is_written = true;
        return reads;
    }

private:
    struct Site {
        const Node* node = nullptr;
        Places places;
        bool is_written = false;
    };
    using Sites = std::map<std::tuple<std::size_t, std::size_t, std::size_t>, Site>;

    static bool is_in_one_buffer(const Site& site) {
        return std::ranges::all_of(site.places, [&](const Place& place) {
            return place.kind == Place::Kind::buffer && place.object == site.places.begin()->object;
        });
    }
    static bool are_elements(const Places& places) {
        return std::ranges::all_of(places, &std::string::empty, &Place::path);
    }

    const Function& function() const { return *activations_[at_].function; }
    TokenSpan tokens() const { return unit_.declarations()[function().declaration].expanded; }
    const Type& type_of(const Node& node) const { return tree_.type_of(node); }
    bool is(std::size_t type, Type::Kind kind) const { return tree_.types[type].kind == kind; }
    bool is_aggregate(std::size_t type) const {
        return is(type, Type::Kind::record) || is(type, Type::Kind::array);
    }
    bool are_alike(std::size_t a, std::size_t b) const {
        if (is(a, Type::Kind::array) && is(b, Type::Kind::array))
            return are_alike(tree_.types[a].element, tree_.types[b].element);
        return tree_.types[a].bare == tree_.types[b].bare;
    }

    // A variable, a temporary, a result or `this`, by anything that stands for it.
    Places local_of(std::size_t activation, const void* key) {
        return {{Place::Kind::local, locals_.try_emplace({activation, key}, locals_.size()).first->second}};
    }
    Places local(const void* key) { return local_of(at_, key); }
    Places result_of(std::size_t activation) {
        return local_of(activation, &activations_[activation].function->result);
    }
    Places this_of(std::size_t activation) {
        return local_of(activation, &activations_[activation].function->owner);
    }

    // A variable whose name stands where the tree shows nothing may be used there in any way.
    void declare_variables() {
        const Node& body = function().body;
        std::vector<bool> is_shown(tokens().size());
        std::multimap<std::string_view, const Node*> by_name;
        const auto note = [&](const Node& node) {
            if (node.kind == Kind::opaque) memory_.escape(joined(this_of(at_), result_of(at_)));
            if (node.kind == Kind::inert)
                for (std::size_t at = node.begin; at < node.end; at++) is_shown[at] = true;
            if (node.name_at == none) return;
            if (node.kind == Kind::variable && !node.is_static) {
                // The members of a pack have one name.
                const Node* first = variables_.try_emplace({at_, node.name_at}, &node).first->second;
                if (first != &node) memory_.escape(joined(local(first), local(&node)));
                by_name.emplace(node.text, &node);
            }
            if (node.kind == Kind::variable || node.kind == Kind::self || names_memory(node))
                is_shown[node.name_at] = true;
        };
        for (const Node& parameter : function().parameters) note(parameter);
        walk(body, note);
        for (std::size_t at = body.begin; at < body.end; at++) {
            // The x of threadIdx.x is not shown, and is no variable.
            if (is_shown[at] || is_member_access(tokens(), at)) continue;
            const std::string_view word = tokens()[at]->text();
            for (auto [one, end] = by_name.equal_range(word); one != end; ++one)
                memory_.escape(local(one->second));
            if (function().owner != none &&
                (word == "this" ||
                 std::ranges::count(tree_.types[function().owner].fields, word, &Field::name) > 0))
                memory_.escape(this_of(at_));
        }
    }

    void seed(const Places& cell, std::size_t type, std::size_t parameter, std::size_t offset_bytes) {
        if (is(type, Type::Kind::array)) memory_.copy(cell, anywhere(), type);
        for (const Field& field : tree_.types[type].fields)
            seed(MemoryModel::part(cell, "." + field.name), field.type, parameter,
                 offset_bytes + field.offset_bytes);
        if (is(type, Type::Kind::reference)) memory_.store(cell, anywhere());
        if (!is(type, Type::Kind::pointer)) return;
        memory_.store(cell, {{Place::Kind::buffer, buffers_.size()}});
        buffers_.emplace_back(parameter, offset_bytes);
        are_const_.push_back(tree_.types[tree_.types[type].element].is_const);
    }

    // Gives it to code that is not followed.
    void lose(const Node& node) {
        if (node.kind == Kind::statement || node.kind == Kind::returns) return run(node);
        if (node.kind == Kind::variable) run(node);
        memory_.escape(node.kind == Kind::variable ? local(&node) : place(node));
    }

    Places lose_children(const Node& node) {
        for (const Node& child : node.children) lose(child);
        return anywhere();
    }

    void run(const Node& node) {
        if (node.kind == Kind::statement) {
            for (const Node& child : node.children) run(child);
        } else if (node.kind == Kind::variable) {
            for (const Node& child : node.children)
                initialise(node.is_static ? anywhere() : local(&node), node.type, child);
        } else if (node.kind == Kind::returns) {
            for (const Node& child : node.children)
                is_in_lambda_ ? lose(child) : initialise(result_of(at_), function().result, child);
        } else {
            // A result that is dropped is not read.
            value(stripped(node).kind == Kind::call ? stripped(node) : node);
        }
    }

    void initialise(const Places& cells, std::size_t type, const Node& from) {
        if (is(type, Type::Kind::reference)) return memory_.store(cells, place(from));
        if (!is_aggregate(type)) return memory_.store(cells, value_as(from, type));
        const Places source = are_alike(type, from.type) ? place(from) : memory_.recast(place(from));
        // A constructor may have kept the object's address.
        if (source.contains(Place{})) memory_.escape(cells);
        memory_.copy(cells, source, type);
    }

    Places temporary(const Node& node) {
        if (is_aggregate(node.type)) return lose_children(node);
        memory_.store(local(&node), value(node));
        return local(&node);
    }

    Places place(const Node& node) {
        switch (node.kind) {
            case Kind::name: return variable(node);
            case Kind::member: return member(node);
            case Kind::parentheses: return place(node.children[0]);
            case Kind::call: return call(node);
            case Kind::copy: return copy(node);
            case Kind::subscript: return sum(node);
            case Kind::unary: return place_of_unary(node);
            case Kind::binary: return place_of_binary(node);
            case Kind::conditional:
                // It may as well be a temporary.
                value(node.children[0]);
                return joined(anywhere(), joined(place(node.children[1]), place(node.children[2])));
            case Kind::implicit:
                if (are_alike(node.type, node.children[0].type)) return place(node.children[0]);
                return is_aggregate(node.type) ? memory_.recast(place(node.children[0])) : temporary(node);
            case Kind::cast: return place_of_cast(node);
            case Kind::list: return is_aggregate(node.type) ? list(node) : lose_children(node);
            case Kind::lambda: return lambda(node);
            case Kind::inert: return local(&node);
            case Kind::self: return temporary(node);
            default: return lose_children(node);
        }
    }

    Places variable(const Node& node) {
        const auto found = variables_.find({at_, node.target});
        if (found == variables_.end()) return anywhere();
        Places cell = local(found->second);
        if (!is(found->second->type, Type::Kind::reference)) return cell;
        // A lambda may hold a copy of what the reference names.
        return joined(memory_.load(cell), lambda_may_copy_ ? anywhere() : Places{});
    }

    Places member(const Node& node) {
        Places whole;
        std::size_t type = function().owner;
        if (node.children.empty()) {
            whole = memory_.load(this_of(at_));
        } else {
            const Node& object = node.children[0];
            const bool is_arrow = is(object.type, Type::Kind::pointer);
            whole = is_arrow ? value(object) : place(object);
            type = is_arrow ? type_of(object).element : object.type;
        }
        wholes_[{at_, &node}] = whole;
        const Type& owner = tree_.types[node.target];
        const auto field = std::ranges::find(owner.fields, node.text, &Field::name);
        if (type == none || !are_alike(type, node.target) || node.is_packed || field == owner.fields.end() ||
            is(field->type, Type::Kind::reference)) {
            memory_.escape(whole);
            return anywhere();
        }
        return owner.is_union ? memory_.recast(whole) : MemoryModel::part(whole, "." + node.text);
    }

    // Of a pointer and a number, in either order.
    Places sum(const Node& node) {
        return memory_.moved(joined(value(node.children[0]), value(node.children[1])));
    }

    void move_pointer(const Places& cells, std::size_t type) {
        if (is(type, Type::Kind::pointer)) memory_.store(cells, memory_.moved(memory_.load(cells)));
    }

    Places place_of_unary(const Node& node) {
        if (node.text == "*") return value(node.children[0]);
        if (!is_increment(node)) return node.text.size() == 1 ? temporary(node) : lose_children(node);
        const bool is_kept = &node != valued_;
        Places cells = place(node.children[0]);
        note_write(node.children[0], cells, is_kept);
        move_pointer(cells, node.type);
        return cells;
    }

    Places place_of_binary(const Node& node) {
        if (node.text == ",") {
            run(node.children[0]);
            return place(node.children[1]);
        }
        if (node.text == ".*" || node.text == "->*") return lose_children(node);
        if (!is_assignment(node)) return temporary(node);
        const bool is_kept = &node != valued_;
        Places cells = place(node.children[0]);
        note_write(node.children[0], cells, is_kept);
        if (node.text == "=") {
            initialise(cells, node.type, node.children[1]);
        } else {
            move_pointer(cells, node.type);
            value(node.children[1]);
        }
        return cells;
    }

    // Only a cast to a reference takes an lvalue as it is.
    Places place_of_cast(const Node& node) {
        const Node& operand = node.children[0];
        const Kind kind = without_parentheses(operand).kind;
        if ((kind == Kind::list || kind == Kind::copy) && are_alike(node.type, operand.type))
            return place(operand);
        if (names_memory(operand) && kind != Kind::call && is_aggregate(node.type))
            return memory_.recast(place(operand));
        return lose_children(node);
    }

    Places copy(const Node& node) {
        const Node& source = node.children.back();
        const bool is_kept = &node != valued_;
        Places to = node.children.size() == 2 ? place(node.children[0]) : local(&node);
        if (node.children.size() == 2) note_write(node.children[0], to, is_kept);
        const Places from = place(source);
        if (are_alike(source.type, stripped(source).type) && names_memory(stripped(source)))
            note_read(stripped(source), from);
        memory_.copy(to, from, source.type);
        return to;
    }

    // Followed only where each value plainly goes to one field or element.
    Places list(const Node& node) {
        const Type& type = type_of(node);
        const bool is_array = type.kind == Type::Kind::array;
        const bool has_no_base = !type.fields.empty() && type.fields[0].offset_bytes == 0;
        // Elements that it leaves out may have default values.
        if (is_array && !tree_.types[type.element].is_pod) return lose_children(node);
        if (!is_array && (type.is_union || !has_no_base || type.fields.size() != node.children.size()))
            return lose_children(node);
        const auto type_at = [&](std::size_t k) { return is_array ? type.element : type.fields[k].type; };
        for (std::size_t k = 0; k < node.children.size(); k++) {
            const std::size_t given = node.children[k].type;
            const bool fits =
                is_aggregate(type_at(k))
                    ? are_alike(type_at(k), given) && tree_.types[given].is_pod
                    : !is(type_at(k), Type::Kind::reference) && is(given, tree_.types[type_at(k)].kind);
            if (!fits) return lose_children(node);
        }
        for (std::size_t k = 0; k < node.children.size(); k++) {
            const Node& given = node.children[k];
            // A list is shown as written, without the reads that the compiler adds.
            if (is(given.type, Type::Kind::number) && names_memory(given))
                read(given);
            else
                initialise(MemoryModel::part(local(&node), is_array ? "[]" : "." + type.fields[k].name),
                           type_at(k), given);
        }
        return local(&node);
    }

    // What it captures counts as the variable itself. Its arguments and its result are not followed.
    Places lambda(const Node& node) {
        const TokenSpan captures = tokens().subspan(node.begin, 3);
        const bool may_copy = captures[1]->id != "&"_id || captures[2]->id != "]"_id;
        const bool was_in_lambda = std::exchange(is_in_lambda_, true);
        const bool outer_may_copy = std::exchange(lambda_may_copy_, lambda_may_copy_ || may_copy);
        for (const Node& child : node.children)
            if (child.kind == Kind::variable || child.kind == Kind::statement || child.kind == Kind::call)
                lose(child);
        is_in_lambda_ = was_in_lambda;
        lambda_may_copy_ = outer_may_copy;
        return anywhere();
    }

    Places call(const Node& node) {
        const std::vector<std::size_t>& callees = activations_[at_].callees;
        const auto found =
            std::ranges::find_if(callees, [&](std::size_t one) { return activations_[one].call == &node; });
        const Function* callee = found == callees.end() ? nullptr : activations_[*found].function;
        if (!callee || callee->parameters.size() + node.has_object != node.children.size()) {
            if (callee) lose_parameters(*found);
            for (const Node& given : node.children) {
                const bool is_copied = !given.is_bound && !is_aggregate(given.type);
                const Places cells = is_copied ? value(given) : place(given);
                memory_.escape(cells);
                const bool is_pointer = is(given.type, Type::Kind::pointer);
                if (!tree_.types[is_pointer ? type_of(given).element : given.type].is_const)
                    written_.insert(cells.begin(), cells.end());
            }
            return anywhere();
        }
        if (node.has_object) {
            const Node& object = node.children[0];
            const bool is_pointer = object.kind == Kind::self || is(object.type, Type::Kind::pointer);
            const Places self = is_pointer ? value(object) : place(object);
            const bool is_base = object.kind == Kind::self && function().owner != callee->owner;
            memory_.store(this_of(*found), is_base ? memory_.recast(self) : self);
        }
        for (std::size_t k = 0; k < callee->parameters.size(); k++) {
            const Node& parameter = callee->parameters[k];
            const Node& given = node.children[k + node.has_object];
            initialise(local_of(*found, &parameter), parameter.type, given);
        }
        return is(callee->result, Type::Kind::reference) ? memory_.load(result_of(*found))
                                                         : result_of(*found);
    }

    void lose_parameters(std::size_t activation) {
        memory_.escape(joined(this_of(activation), result_of(activation)));
        for (const Node& parameter : activations_[activation].function->parameters)
            memory_.escape(local_of(activation, &parameter));
    }

    // The places that it may point to. None if it is no pointer.
    Places value(const Node& node) {
        if (node.kind == Kind::self) return memory_.load(this_of(at_));
        valued_ = &stripped(node);
        if (is_aggregate(node.type)) {
            place(node);
            return {};
        }
        switch (node.kind) {
            case Kind::inert: return {};
            case Kind::parentheses: return value(node.children[0]);
            case Kind::list:
                if (node.children.size() != 1) break;
                return value_as(node.children[0], node.type);
            case Kind::conditional:
                value(node.children[0]);
                return joined(read(node.children[1]), read(node.children[2]));
            case Kind::implicit:
                return are_alike(node.type, node.children[0].type) ? read(node.children[0])
                                                                   : value_as(node.children[0], node.type);
            case Kind::cast:
                // With another size, it is a reference to more than its operand.
                if (type_of(node).size_bytes != type_of(node.children[0]).size_bytes &&
                    !is(node.children[0].type, Type::Kind::array))
                    break;
                return value_as(node.children[0], node.type);
            case Kind::unary:
                if (node.text == "&") return place(node.children[0]);
                if (node.text == "*" || node.text.size() > 1) break;
                return node.text == "+" ? value(node.children[0]) : compared(value(node.children[0]));
            case Kind::binary:
                if (is_assignment(node) || node.text == "," || node.text == ".*" || node.text == "->*") break;
                if (is(node.type, Type::Kind::pointer)) return sum(node);
                return compared(joined(value(node.children[0]), value(node.children[1])));
            default: break;
        }
        const Places cells = place(node);
        return is(node.type, Type::Kind::pointer) ? memory_.load(cells) : Places{};
    }

    Places as_number(const Places& pointers) {
        memory_.escape(pointers);
        return {};
    }

    // With each other, or with null. Within one buffer, the answer is the same wherever that lies.
    Places compared(const Places& pointers) {
        const auto is_like_first = [&](const Place& place) {
            return place.kind == Place::Kind::buffer && place.object == pointers.begin()->object;
        };
        return std::ranges::all_of(pointers, is_like_first) ? Places{} : as_number(pointers);
    }

    Places value_as(const Node& node, std::size_t type) {
        if (is(node.type, Type::Kind::record)) lose(node);
        const bool is_array = is(node.type, Type::Kind::array);
        const Places pointers = is_array ? MemoryModel::part(place(node), "[]") : value(node);
        if (tree_.types[type].spelling == "bool") return compared(pointers);
        if (!is(type, Type::Kind::pointer)) return as_number(pointers);
        if (!is_array && !is(node.type, Type::Kind::pointer))
            return stripped(node).kind == Kind::inert && !is(node.type, Type::Kind::number) ? Places{}
                                                                                            : anywhere();
        return are_alike(tree_.types[type].element, type_of(node).element) ? pointers
                                                                           : memory_.recast(pointers);
    }

    // The value of an expression that the program reads here, if it is an lvalue.
    Places read(const Node& node) {
        if (!names_memory(node)) return value(node);
        const Places cells = place(node);
        note_read(without_parentheses(node), cells);
        return is(node.type, Type::Kind::pointer) ? memory_.load(cells) : Places{};
    }

    bool can_wrap(const Node& node, const Places& cells) const {
        const Type& type = type_of(node);
        return !cells.empty() && node.is_written && !type.is_volatile && type.kind != Type::Kind::other &&
               type.size_bytes != 0;
    }

    Site& note(Sites& sites, const Node& node, const Places& cells) const {
        // The same tokens can be several nodes, as in a pack's expansion.
        Site& site = sites[{at_, node.begin, node.end}];
        if (site.node && site.node != &node) site.places.emplace();
        site.node = &node;
        site.places.insert(cells.begin(), cells.end());
        return site;
    }

    void note_read(const Node& node, const Places& cells) {
        if (!can_wrap(node, cells)) return;
        note(accesses_, node, cells);
        if (type_of(node).size_bytes <= largest_read_bytes) note(sites_, node, cells);
    }

    // Such as a shared array, which is no buffer.
    bool is_in_static_variable(const Node& place) const {
        const Node& node = stripped(place);
        if (node.kind == Kind::name) return !variables_.contains({at_, node.target});
        return (node.kind == Kind::member || node.kind == Kind::subscript) && !node.children.empty() &&
               is_aggregate(stripped(node.children[0]).type) && is_in_static_variable(node.children[0]);
    }

    // Where the assignment's own place is kept, as by a reference, later accesses would have an edited
    // address.
    void note_write(const Node& node, const Places& cells, bool is_kept) {
        written_.insert(cells.begin(), cells.end());
        assigns_anywhere_ |= cells.contains(Place{}) && !is_in_static_variable(node);
        if (!names_memory(node) || !can_wrap(node, cells)) return;
        Site& site = note(accesses_, without_parentheses(node), cells);
        site.is_written = true;
        if (is_kept) site.places.emplace();
    }

    Access access_at(const Site& site) const {
        Access access{.activation = at_, .place = site.node, .is_written = site.is_written};
        if (are_elements(site.places)) access.element = site.node;
        for (const Node* part = site.node; !access.element && !part->children.empty();) {
            const Node& whole = part->children[0];
            const bool is_arrow = is(whole.type, Type::Kind::pointer);
            if (whole.begin != site.node->begin || !whole.is_written) break;
            if (part->kind == Kind::subscript && is(stripped(whole).type, Type::Kind::array)) {
                part = &stripped(whole);
                continue;
            }
            if (part->kind != Kind::member || tokens()[whole.end]->id != (is_arrow ? "->"_id : "."_id) ||
                (is_arrow && stripped(whole).kind == Kind::call))
                break;
            if (are_elements(wholes_.at({at_, part}))) {
                access.element = &whole;
                access.field = part->text;
            }
            if (is_arrow) break;
            part = &stripped(whole);
        }
        return access;
    }

    Read read_at(const Site& site) const {
        if (are_elements(site.places)) return {at_, site.node, site.node};
        for (const Node* part = site.node; part->kind == Kind::member && !part->children.empty();) {
            const Node& whole = part->children[0];
            const bool is_arrow = is(whole.type, Type::Kind::pointer);
            const bool is_plain = whole.is_written &&
                                  tokens()[whole.end]->id == (is_arrow ? "->"_id : "."_id) &&
                                  !(is_arrow && stripped(whole).kind == Kind::call);
            if (!is_plain) break;
            if (are_elements(wholes_.at({at_, part}))) return {at_, site.node, &whole, is_arrow};
            if (is_arrow) break;
            part = &stripped(whole);
        }
        return {at_, site.node};
    }

    const Unit& unit_;
    const Tree& tree_;
    const std::vector<Activation>& activations_;
    MemoryModel memory_;
    std::vector<std::pair<std::size_t, std::size_t>> buffers_;
    // The first of each key is an activation.
    std::map<std::pair<std::size_t, const void*>, std::size_t> locals_;
    std::map<std::pair<std::size_t, std::size_t>, const Node*> variables_;
    std::map<std::pair<std::size_t, const Node*>, Places> wholes_;  // what each member is taken from
    Sites sites_;                                                   // of reads
    Sites accesses_;
    Places written_;
    bool assigns_anywhere_ = false;
    std::vector<bool> are_const_;  // what each buffer's pointer points to

    std::size_t at_ = 0;            // the activation that is being read
    const Node* valued_ = nullptr;  // the last expression of which only the value was wanted
    bool is_in_lambda_ = false;
    bool lambda_may_copy_ = false;
};

}  // namespace

bool has_destructor(const Declaration& declaration) {
    const TokenSpan tokens = declaration.expanded;
    for (std::size_t at = 0; at < tokens.size(); at++)
        if (tokens[at]->id == "~"_id && id_at(tokens, at + 2) == "("_id && id_at(tokens, at + 3) == ")"_id &&
            id_at(tokens, at + 4) != "="_id && id_at(tokens, at + 5) != "}"_id)
            return true;
    return false;
}

Reads find_reads(const Unit& unit, const Tree& tree, const std::vector<Activation>& activations) {
    if (!tree.array_parameters.empty() || std::ranges::any_of(unit.declarations(), has_destructor)) return {};
    return PointerFlow(unit, tree, activations).find();
}

}  // namespace warptune::syntax
