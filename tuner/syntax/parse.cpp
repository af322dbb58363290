#include "tuner/syntax/parse.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <span>

#include "tuner/syntax/libclang.hpp"
#include "tuner/syntax/plain_list.hpp"

namespace warptune::syntax {
namespace {

using clang::Cursor;
using Kind = Node::Kind;

constexpr const char* main_file = "/warptune/kernel.cu";
// Clang's wrapper includes this header, which CUDA 13 has dropped. One that exists is found first.
constexpr const char* dropped_header = "/warptune/texture_fetch_functions.h";
// And this one, which NVIDIA's wheels have only with cuRAND.
constexpr const char* curand_header = "/warptune/curand_mtgp32_kernel.h";
// Clang's code behind the texture functions would take a third of the time, and the tree shows none of it.
constexpr const char* texture_header = "include/__clang_cuda_texture_intrinsics.h";
constexpr std::string_view texture_stand_in =
    "template <class... A> __attribute__((device)) void __nv_tex_surf_handler(const char*, A...);\n";

Kind kind_of(int kind) {
    if (kind >= clang::integer_literal && kind <= clang::character_literal) return Kind::inert;
    if (kind >= clang::unexposed_statement && kind <= clang::break_statement) return Kind::statement;
    switch (kind) {
        case clang::variable_declaration:
        case clang::parameter_declaration: return Kind::variable;
        case clang::unexposed_declaration:
        case clang::statement_expression: return Kind::opaque;
        case clang::unexposed_expression: return Kind::implicit;
        case clang::name_expression: return Kind::name;
        case clang::member_expression: return Kind::member;
        case clang::call_expression: return Kind::call;
        case clang::parentheses: return Kind::parentheses;
        case clang::unary_operator: return Kind::unary;
        case clang::subscript: return Kind::subscript;
        case clang::binary_operator:
        case clang::compound_assignment: return Kind::binary;
        case clang::conditional_operator: return Kind::conditional;
        case clang::c_cast:
        case clang::static_conversion:
        case clang::reinterpreting_conversion:
        case clang::const_conversion:
        case clang::functional_cast: return Kind::cast;
        case clang::initialiser_list: return Kind::list;
        case clang::gnu_null:
        case clang::bool_literal:
        case clang::null_literal:
        case clang::size_expression:
        case clang::null_statement: return Kind::inert;
        case clang::this_expression: return Kind::self;
        case clang::lambda_expression: return Kind::lambda;
        case clang::return_statement: return Kind::returns;
        case clang::declaration_statement: return Kind::statement;
        default: return Kind::other;
    }
}

Node::Form form_of(int kind) {
    using Form = Node::Form;
    switch (kind) {
        case clang::compound_statement: return Form::block;
        case clang::declaration_statement: return Form::declarations;
        case clang::if_statement: return Form::branch;
        case clang::for_statement: return Form::for_loop;
        case clang::while_statement: return Form::while_loop;
        case clang::do_statement: return Form::do_loop;
        case clang::switch_statement: return Form::switches;
        case clang::label_statement:
        case clang::case_statement:
        case clang::default_statement: return Form::label;
        case clang::break_statement: return Form::breaks;
        case clang::continue_statement: return Form::continues;
        case clang::goto_statement:
        case clang::indirect_goto_statement: return Form::jumps;
        default: return Form::other;
    }
}

Type::Number number_of(clang::Type type) {
    if (type.kind < clang::bool_type || type.kind > clang::double_type) return Type::Number::other;
    if (type.kind == clang::bool_type) return Type::Number::boolean;
    if (type.kind <= clang::last_unsigned_type) return Type::Number::unsigned_integer;
    return type.kind <= clang::last_signed_type ? Type::Number::signed_integer : Type::Number::floating;
}

std::size_t least_children(Kind kind) {
    if (kind == Kind::conditional) return 3;
    if (kind == Kind::binary || kind == Kind::subscript) return 2;
    return kind == Kind::cast || kind == Kind::unary || kind == Kind::parentheses || kind == Kind::lambda;
}

Type::Kind kind_of(clang::Type type) {
    if (type.kind >= clang::bool_type && type.kind <= clang::double_type) return Type::Kind::number;
    switch (type.kind) {
        case clang::enum_type: return Type::Kind::number;
        case clang::pointer_type: return Type::Kind::pointer;
        case clang::lvalue_reference_type:
        case clang::rvalue_reference_type: return Type::Kind::reference;
        case clang::array_type:
        case clang::incomplete_array_type: return Type::Kind::array;
        case clang::record_type: return Type::Kind::record;
        default: return Type::Kind::other;
    }
}

int collect(Cursor cursor, void* cursors) {
    static_cast<std::vector<Cursor>*>(cursors)->push_back(cursor);
    return 1;  // go on to the next
}

// Whoever reads the tree does so recursively. A sum of N terms is N deep.
constexpr int deepest_node = 500;

struct Unreadable {
    const char* why;
    std::size_t at;
};

class TreeBuilder {
public:
    TreeBuilder(const clang::Library& library, void* unit)
        : clang_(library), unit_(unit), file_(library.getFile(unit, main_file)) {}

    Parsed build() {
        for (unsigned k = 0; k < clang_.getNumDiagnostics(unit_); k++) {
            void* diagnostic = clang_.getDiagnostic(unit_, k);
            if (clang_.getDiagnosticSeverity(diagnostic) >= clang::error_severity)
                return {.error = clang_.text(clang_.getDiagnosticSpelling(diagnostic)),
                        .error_at = offset(clang_.getDiagnosticLocation(diagnostic))};
        }
        // Instances of variable templates are listed after it.
        const std::vector<Cursor> all = children(clang_.getTranslationUnitCursor(unit_));
        const auto last =
            std::find_if(all.rbegin(), all.rend(), [&](Cursor one) { return name(one) == kernel_variable; });
        if (last == all.rend()) return {.error = "it shows no kernel"};
        Cursor kernel = *last;
        while (kernel.kind != clang::name_expression && !children(kernel).empty())
            kernel = children(kernel).back();
        if (add_function(clang_.getCursorReferenced(kernel)) == none)
            return {.error = "it shows no body for the kernel"};
        while (tree_.functions.size() < functions_.size())
            tree_.functions.push_back(function(functions_[tree_.functions.size()]));
        return {.tree = std::move(tree_)};
    }

private:
    // None in another file.
    std::size_t offset(clang::Location location) const {
        void* file = nullptr;
        unsigned bytes = 0;
        clang_.getFileLocation(location, &file, nullptr, nullptr, &bytes);
        return file == file_ ? bytes : none;
    }
    std::size_t place(Cursor cursor) const { return offset(clang_.getCursorLocation(cursor)); }
    std::string name(Cursor cursor) const { return clang_.text(clang_.getCursorSpelling(cursor)); }

    std::string qualified_name(Cursor cursor) const {
        const Cursor parent = clang_.getCursorSemanticParent(cursor);
        return clang_.isDeclaration(parent.kind) ? qualified_name(parent) + "::" + name(cursor)
                                                 : name(cursor);
    }

    std::vector<Cursor> all_children(Cursor parent) const {
        std::vector<Cursor> all;
        clang_.visitChildren(
            parent, [](Cursor child, Cursor, void* out) { return collect(child, out); }, &all);
        return all;
    }

    // An instance of a template shows its bases only in the template.
    bool has_base(Cursor record) const {
        return !clang_.Cursor_isNull(record) &&
               (std::ranges::count(all_children(record), int{clang::base_specifier}, &Cursor::kind) > 0 ||
                has_base(clang_.getSpecializedCursorTemplate(record)));
    }

    // Without attributes, and references to types and namespaces.
    std::vector<Cursor> children(Cursor parent) const {
        std::vector<Cursor> all = all_children(parent);
        std::erase_if(all, [&](Cursor one) {
            return !clang_.isExpression(one.kind) && !clang_.isStatement(one.kind) &&
                   !clang_.isDeclaration(one.kind);
        });
        return all;
    }

    std::vector<Node> arguments(Cursor cursor) {
        std::vector<Node> nodes;
        const auto count = static_cast<unsigned>(std::max(clang_.Cursor_getNumArguments(cursor), 0));
        nodes.reserve(count);
        for (unsigned k = 0; k < count; k++) nodes.push_back(node(clang_.Cursor_getArgument(cursor, k)));
        return nodes;
    }

    std::size_t add_type(clang::Type given) {
        const clang::Type type = clang_.getCanonicalType(given);
        // Two local structs can be spelt alike. A canonical type has one address, with its qualifiers in it.
        const auto [known, is_new] = types_.try_emplace(type.data[0], tree_.types.size());
        const std::size_t index = known->second;
        if (!is_new) return index;
        tree_.types.push_back({.bare = index});
        if (type.kind == 0) return index;
        Type made{.kind = kind_of(type),
                  .number = number_of(type),
                  .spelling = clang_.text(clang_.getTypeSpelling(type)),
                  .bare = add_type(clang_.getUnqualifiedType(type)),
                  .is_const = clang_.isConstQualifiedType(type) != 0,
                  .is_volatile = clang_.isVolatileQualifiedType(type) != 0};
        if (made.kind == Type::Kind::pointer || made.kind == Type::Kind::reference)
            made.element = add_type(clang_.getPointeeType(type));
        if (made.kind == Type::Kind::array) made.element = add_type(clang_.getArrayElementType(type));
        if (made.kind != Type::Kind::other) {
            made.is_pod = clang_.isPODType(type) != 0;
            made.size_bytes = static_cast<std::size_t>(std::max(clang_.Type_getSizeOf(type), 0LL));
        }
        // Clang declares the x of threadIdx.x as a property, which has no type of its own.
        if (made.spelling == "<pseudo-object type>")
            made = {.kind = Type::Kind::number,
                    .number = Type::Number::unsigned_integer,
                    .spelling = "unsigned int",
                    .bare = index,
                    .is_pod = true,
                    .size_bytes = 4};
        if (made.kind == Type::Kind::record) {
            made.is_union = clang_.getTypeDeclaration(type).kind == clang::union_declaration;
            made.has_base = has_base(clang_.getTypeDeclaration(type));
            std::vector<Cursor> fields;
            clang_.Type_visitFields(type, collect, &fields);
            for (const Cursor field : fields)
                made.fields.push_back({name(field), type_of(field),
                                       static_cast<std::size_t>(clang_.Cursor_getOffsetOfField(field)) / 8});
        }
        tree_.types[index] = std::move(made);
        return index;
    }
    std::size_t type_of(Cursor cursor) { return add_type(clang_.getCursorType(cursor)); }

    std::size_t add_function(Cursor declared) {
        const Cursor defined = clang_.getCursorDefinition(declared);
        const bool is_plain = defined.kind == clang::function_declaration || defined.kind == clang::method ||
                              defined.kind == clang::conversion_function;
        if (!is_plain || place(defined) == none || clang_.CXXMethod_isVirtual(defined) ||
            clang_.CXXMethod_isDefaulted(defined))
            return none;
        const auto known =
            std::ranges::find_if(functions_, [&](Cursor one) { return clang_.equalCursors(one, defined); });
        if (known != functions_.end()) return static_cast<std::size_t>(known - functions_.begin());
        const std::vector<Cursor> parts = children(defined);
        if (parts.empty() || parts.back().kind != clang::compound_statement) return none;
        // A lambda's body is a part of the function that it is written in.
        if (std::ranges::find(lambda_bodies_, place(parts.back())) != lambda_bodies_.end()) return none;
        functions_.push_back(defined);
        return functions_.size() - 1;
    }

    Function function(Cursor cursor) {
        return {.name_at = place(cursor),
                .result = add_type(clang_.getCursorResultType(cursor)),
                .owner = cursor.kind == clang::function_declaration
                             ? none
                             : type_of(clang_.getCursorSemanticParent(cursor)),
                .parameters = arguments(cursor),
                .body = node(children(cursor).back())};
    }

    Node node(Cursor cursor) {
        if (++depth_ > deepest_node) throw Unreadable{"an expression is nested too deeply", place(cursor)};
        Node made = node_and_children(cursor);
        depth_--;
        return made;
    }

    Node node_and_children(Cursor cursor) {
        const clang::Range extent = clang_.getCursorExtent(cursor);
        const clang::Location begin = clang_.getRangeStart(extent);
        const clang::Location end = clang_.getRangeEnd(extent);
        Node made{.kind = kind_of(cursor.kind),
                  .form = form_of(cursor.kind),
                  .type = type_of(cursor),
                  .begin = offset(begin),
                  .end = offset(end),
                  .name_at = place(cursor),
                  .is_written = clang_.Location_isFromMainFile(begin) && clang_.Location_isFromMainFile(end),
                  .is_loop = (cursor.kind >= clang::while_statement && cursor.kind <= clang::for_statement) ||
                             cursor.kind == clang::range_for_statement};
        if (clang_.Cursor_isAnonymousRecordDecl(cursor))
            throw Unreadable{"it shows no variable for an anonymous union", place(cursor)};
        if (made.kind == Kind::other && clang_.isDeclaration(cursor.kind)) made.kind = Kind::inert;
        if (made.kind == Kind::variable) return variable(cursor, std::move(made));
        if (made.kind == Kind::call) return call(cursor, std::move(made));
        if (made.kind == Kind::inert || made.kind == Kind::name) evaluate(cursor, made);
        if (made.kind == Kind::inert || made.kind == Kind::opaque) return made;
        if (made.kind == Kind::name) return reference(cursor, std::move(made));

        std::vector<Cursor> below = children(cursor);
        if (made.kind == Kind::lambda && !below.empty()) lambda_bodies_.push_back(place(below.back()));
        // What stands before a cast's operand is in its type, as in decltype(n)(1).
        if (made.kind == Kind::cast && below.size() > 1) below.erase(below.begin(), below.end() - 1);
        for (const Cursor child : below) made.children.push_back(node(child));
        if (made.kind == Kind::member) describe_member(cursor, made);
        if (made.kind == Kind::unary)
            made.text =
                clang_.text(clang_.getUnaryOperatorKindSpelling(clang_.getCursorUnaryOperatorKind(cursor)));
        if (made.kind == Kind::binary)
            made.text =
                clang_.text(clang_.getBinaryOperatorKindSpelling(clang_.getCursorBinaryOperatorKind(cursor)));
        const bool wraps_one = made.children.size() == 1 && made.children[0].begin == made.begin &&
                               made.children[0].end == made.end;
        if ((made.kind == Kind::implicit && !wraps_one) ||
            (made.kind == Kind::list && !is_plain_list(tree_, made)) ||
            below.size() < least_children(made.kind))
            made.kind = Kind::other;
        return made;
    }

    void evaluate(Cursor cursor, Node& made) const {
        if (!clang_.isExpression(cursor.kind) || tree_.type_of(made).kind != Type::Kind::number) return;
        void* result = clang_.Cursor_Evaluate(cursor);
        if (!result) return;
        made.has_value = clang_.EvalResult_getKind(result) == clang::integer_result;
        if (made.has_value) made.value = clang_.EvalResult_getAsLongLong(result);
        clang_.EvalResult_dispose(result);
    }

    Node variable(Cursor cursor, Node made) {
        made.text = name(cursor);
        made.is_static = clang_.Cursor_hasVarDeclGlobalStorage(cursor) == 1;
        if (cursor.kind == clang::parameter_declaration && !made.text.empty() &&
            tree_.type_of(made).kind == Type::Kind::array)
            tree_.array_parameters.push_back(made.name_at);
        const Cursor initialiser = clang_.Cursor_getVarDeclInitializer(cursor);
        if (cursor.kind == clang::variable_declaration && !clang_.Cursor_isNull(initialiser))
            made.children.push_back(node(initialiser));
        return made;
    }

    Node reference(Cursor cursor, Node made) const {
        const Cursor named = clang_.getCursorReferenced(cursor);
        made.text = name(named);
        if (kind_of(named.kind) == Kind::variable) made.target = place(named);
        return made;
    }

    void describe_member(Cursor cursor, Node& made) {
        const Cursor field = clang_.getCursorReferenced(cursor);
        if (field.kind != clang::field_declaration) {
            made.kind = Kind::other;
            return;
        }
        const Cursor owner = clang_.getCursorSemanticParent(field);
        // libclang leaves out the step into an anonymous struct or union, and with it where the field lies.
        if (clang_.Cursor_isAnonymousRecordDecl(owner)) {
            made.kind = made.children.empty() ? Kind::opaque : Kind::other;
            return;
        }
        made.text = name(field);
        made.target = type_of(owner);
        const long long align = clang_.Type_getAlignOf(clang_.getCursorType(field));
        made.is_packed = clang_.Cursor_isBitField(field) || align <= 0 ||
                         clang_.Type_getAlignOf(clang_.getCursorType(owner)) < align ||
                         clang_.Cursor_getOffsetOfField(field) % (8 * align) != 0;
    }

    // Of a struct from another, with no code of anyone's run for it.
    bool copies_bits(Cursor callee, const Node& call) {
        const bool assigns = name(callee) == "operator=";
        if (!(assigns || callee.kind == clang::constructor) || !clang_.CXXMethod_isDefaulted(callee) ||
            call.children.size() != (assigns ? 2U : 1U))
            return false;
        const std::size_t owner = type_of(clang_.getCursorSemanticParent(callee));
        if (!tree_.types[owner].is_pod && tree_.types[owner].has_base) return false;
        return std::ranges::all_of(tree_.types[owner].fields,
                                   [&](const Field& field) { return tree_.types[field.type].is_pod; });
    }

    void mark_bound(Cursor callee, std::span<Node> given) const {
        const clang::Type signature = clang_.getCanonicalType(clang_.getCursorType(callee));
        for (unsigned k = 0; k < given.size(); k++)
            given[k].is_bound = kind_of(clang_.getArgType(signature, k)) == Type::Kind::reference;
    }

    Node call(Cursor cursor, Node made) {
        const Cursor callee = clang_.getCursorReferenced(cursor);
        const std::vector<Cursor> below = children(cursor);
        if (callee.kind != clang::function_declaration && callee.kind != clang::method &&
            callee.kind != clang::constructor && callee.kind != clang::conversion_function) {
            made.kind = Kind::other;
            for (const Cursor child : below) made.children.push_back(node(child));
            return made;
        }
        made.text = qualified_name(callee);
        made.children = arguments(cursor);
        made.has_object = callee.kind != clang::function_declaration && callee.kind != clang::constructor;
        if (copies_bits(callee, made)) made.kind = Kind::copy;
        if (callee.kind == clang::constructor) {
            mark_bound(callee, made.children);
            if (made.children.empty() && tree_.type_of(made).is_pod) made.kind = Kind::inert;
            return made;
        }
        // An operator's object is among its arguments. Another call begins with the function's name.
        Cursor named = below.empty() ? cursor : below.front();
        while ((named.kind == clang::unexposed_expression || named.kind == clang::parentheses) &&
               children(named).size() == 1)
            named = children(named).front();
        const bool is_named =
            (named.kind == clang::name_expression || named.kind == clang::member_expression) &&
            clang_.equalCursors(clang_.getCursorReferenced(named), callee);
        made.name_at = is_named ? place(named) : none;
        mark_bound(callee,
                   std::span(made.children).subspan(made.has_object && !is_named && !made.children.empty()));
        if (is_named && made.has_object) {
            const std::vector<Cursor> object = children(named);
            if (named.kind == clang::member_expression && !object.empty())
                made.children.insert(made.children.begin(), node(object.front()));
            else if (clang_.CXXMethod_isStatic(callee))
                made.has_object = false;
            else
                made.children.insert(made.children.begin(), Node{.kind = Kind::self, .type = type_of(named)});
            if (made.kind == Kind::copy) made.kind = Kind::call;
        }
        made.target = made.kind == Kind::call ? add_function(callee) : none;
        return made;
    }

    const clang::Library& clang_;
    void* unit_;
    void* file_;
    Tree tree_;
    std::map<const void*, std::size_t> types_;
    std::vector<Cursor> functions_;
    std::vector<std::size_t> lambda_bodies_;
    int depth_ = 0;
};

}  // namespace

Parsed parse(const std::string& text, const std::vector<std::string>& arguments) {
    const clang::Library library = clang::open_library();
    // Clang's own search for a toolkit knows only some layouts, so its wrapper is included by hand.
    std::vector<const char*> words{"-xcuda",
                                   "--cuda-device-only",
                                   "-nocudainc",
                                   "-nocudalib",
                                   "-Wno-everything",
                                   "-Xclang",
                                   "-target-sdk-version=12.0",
                                   "-resource-dir",
                                   library.resource_folder.c_str(),
                                   "-idirafter",
                                   "/warptune",
                                   "-include",
                                   "__clang_cuda_runtime_wrapper.h",
                                   "-include",
                                   "new"};
    for (const std::string& argument : arguments) words.push_back(argument.c_str());
    const std::filesystem::path textures = library.resource_folder / texture_header;
    std::array<clang::UnsavedFile, 4> files{
        {{main_file, text.c_str(), text.size()},
         {dropped_header, "", 0},
         {curand_header, "", 0},
         {textures.c_str(), texture_stand_in.data(), texture_stand_in.size()}}};

    const std::unique_ptr<void, void (*)(void*)> index(library.createIndex(0, 0), library.disposeIndex);
    const std::unique_ptr<void, void (*)(void*)> unit(
        library.parseTranslationUnit(index.get(), main_file, words.data(), static_cast<int>(words.size()),
                                     files.data(), files.size(), 0),
        library.disposeTranslationUnit);
    if (!unit) return {.error = "it does not start with this CUDA toolkit"};
    try {
        return TreeBuilder(library, unit.get()).build();
    } catch (const Unreadable& part) {
        return {.error = part.why, .error_at = part.at};
    }
}

}  // namespace warptune::syntax
