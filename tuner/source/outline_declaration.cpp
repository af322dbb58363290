// Reads the head of one declaration.
#include <algorithm>

#include "tuner/source/outline.hpp"

namespace warptune {
namespace {

using Kind = DeclarationKind;

class HeadReader {
public:
    HeadReader(const Code& code, std::size_t at, std::size_t limit, bool in_class)
        : code_(code), tokens_(code.tokens.first(limit)), at_(at), in_class_(in_class) {
        outline_.begin = at;
    }

    Outline read() {
        const bool declares = read_prefix();
        if (!read_special_form()) {
            while (at_ < tokens_.size() && !starts_another() && step()) {
            }
            classify();
        }
        if (!declares) outline_.kind = Kind::other;
        outline_.end = std::clamp(at_, outline_.begin + 1, tokens_.size());
        return std::move(outline_);
    }

private:
    Symbol id(std::size_t at) const { return id_at(tokens_, at); }
    bool is_name(std::size_t at) const { return at < tokens_.size() && tokens_[at]->is_name(); }
    bool is_function() const { return outline_.parameters != no_token; }

    // Returns false for an explicit instantiation.
    bool read_prefix() {
        if (id(at_) == "extern"_id && at_ + 1 < tokens_.size() &&
            tokens_[at_ + 1]->kind == TokenKind::literal) {
            outline_.has_linkage = true;
            at_ += 2;
        }
        const bool instantiates =
            id(at_ + (id(at_) == "extern"_id ? 1 : 0)) == "template"_id && id(at_ + 1) != "<"_id;
        while (id(at_) == "template"_id && id(at_ + 1) == "<"_id) {
            outline_.is_template = true;
            at_ = skip_angles(tokens_, at_ + 1);
        }
        while (id(at_) == "["_id && id(at_ + 1) == "["_id) at_ = skip_group(tokens_, at_);
        outline_.specifiers = at_;
        return !instantiates;
    }

    bool read_special_form() {
        if (at_ < tokens_.size() && tokens_[at_]->kind == TokenKind::directive) {
            outline_.kind = Kind::directive;
            at_++;
            return true;
        }
        if (id(at_) == "static_assert"_id) {
            outline_.kind = Kind::assertion;
        } else if (id(at_) == "namespace"_id && is_name(at_ + 1)) {
            outline_.kind = Kind::namespace_alias;
            outline_.names = {tokens_[at_ + 1]};
            outline_.qualifiers = read_qualified_name(tokens_, at_ + 3).parts;
        } else if (id(at_) == "using"_id) {
            read_using();
        } else {
            return false;
        }
        for (at_++; at_ < tokens_.size() && id(at_ - 1) != ";"_id;) {
            if (id(at_) == "__global__"_id) break;
            at_ = opens_group(id(at_)) && code_.partner(at_) != no_token ? code_.partner(at_) + 1 : at_ + 1;
        }
        return true;
    }

    void read_using() {
        outline_.is_using = true;
        if (id(at_ + 1) == "namespace"_id) {
            outline_.kind = Kind::using_directive;
            outline_.qualifiers = read_qualified_name(tokens_, at_ + 2).parts;
            return;
        }
        const QualifiedName name = read_qualified_name(tokens_, at_ + 1);
        outline_.kind = Kind::alias;
        outline_.is_using = id(name.end) != "="_id;
        outline_.is_operator = id(name.end + 1) == "operator"_id && name.end + 2 < tokens_.size();
        if (!name.parts.empty())
            outline_.names = {outline_.is_operator ? tokens_[name.end + 2] : name.parts.back()};
    }

    // A declaration that lacks its ';', or a call of a macro from a missing header, ends before the next one.
    bool starts_another() const {
        const Token& token = *tokens_[at_];
        if (at_ == outline_.specifiers || !token.starts_line) return false;
        const bool only_a_call = is_function() && outline_.name_at == outline_.begin && !in_class_ &&
                                 code_.partner(outline_.parameters) == at_ - 1;
        if (only_a_call && token.is_word()) return true;
        switch (token.id) {
            case "namespace"_id:
            case "static_assert"_id:
            case "using"_id: return true;
            case "template"_id: return id(at_ + 1) == "<"_id;
            case "typedef"_id:
            case "struct"_id:
            case "__global__"_id:
            case "__device__"_id:
            case "__constant__"_id:
                return is_function() || outline_.has_initializer || outline_.body != no_token ||
                       (at_ == outline_.begin + 1 && is_name(outline_.begin));
            default: return false;
        }
    }

    // Returns false at the declaration's end.
    bool step() {
        const Token& token = *tokens_[at_];
        switch (token.id) {
            case ";"_id: at_++; return false;
            case "}"_id: return false;
            case "{"_id: return read_braces();
            case "("_id: return read_parentheses();
            case "["_id: return skip_brackets();
            case "<"_id: read_angles(); return true;
            case ","_id:
                if (!in_list_) end_declarator();
                break;
            case ":"_id: read_colon(); break;
            case "="_id: outline_.has_initializer = in_value_ = true; break;
            case "*"_id:
                if (!in_value_ && outline_.names.empty()) outline_.is_constant = false;
                break;
            default:
                if (token.is_word() && !in_value_) read_word(token);
        }
        at_++;
        return true;
    }

    bool skip_brackets() {
        const std::size_t partner = code_.partner(at_);
        outline_.is_broken = partner >= tokens_.size();
        at_ = outline_.is_broken ? at_ + 1 : partner + 1;
        return !outline_.is_broken;
    }

    void read_angles() {
        const std::size_t end = at_ > 0 && tokens_[at_ - 1]->is_word() ? skip_angles(tokens_, at_) : at_;
        if (name_ == at_ - 1) arguments_ = tokens_.subspan(at_, end - at_);
        at_ = std::max(end, at_ + 1);
    }

    void read_word(const Token& token) {
        switch (token.id) {
            case "__global__"_id: is_kernel_ = outline_.on_device = true; break;
            case "__device__"_id:
            case "__constant__"_id:
            case "__shared__"_id:
            case "__managed__"_id: outline_.on_device = true; break;
            case "__host__"_id: outline_.on_host = true; break;
            case "const"_id: outline_.is_constant = outline_.is_constant || outline_.names.empty(); break;
            case "concept"_id:
                if (!outline_.is_template || at_ != outline_.specifiers) return read_name();
                [[fallthrough]];
            case "constexpr"_id:
            case "consteval"_id: outline_.is_constexpr = true; break;
            case "inline"_id:
            case "__inline"_id:
            case "__inline__"_id:
            case "__forceinline__"_id: outline_.is_inline = true; break;
            case "static"_id: outline_.is_static = true; break;
            case "virtual"_id: outline_.is_virtual = true; break;
            case "friend"_id: outline_.is_friend = true; break;
            case "typedef"_id: is_typedef_ = true; break;
            case "enum"_id: outline_.is_enum = has_class_key_ = true; break;
            case "struct"_id:
            case "class"_id:
            case "union"_id:
                is_scoped_enum_ = outline_.is_enum;
                has_class_key_ = true;
                break;
            case "operator"_id: read_operator(); break;
            default:
                if (token.is_name() && token.id != "final"_id && !is_attribute_word(token.id)) read_name();
        }
    }

    void read_name() {
        if (is_function() || in_list_) return;
        const bool qualified = name_ != no_token && (id(at_ - 1) == "::"_id || id(at_ - 1) == "~"_id) &&
                               id(at_ - (id(at_ - 1) == "~"_id ? 2 : 1)) == "::"_id;
        if (qualified) {
            qualifiers_.push_back(tokens_[name_]);
        } else {
            qualifiers_.clear();
            names_seen_++;
        }
        name_ = at_;
        arguments_ = {};
    }

    void read_operator() {
        if (is_function() || at_ + 1 >= tokens_.size()) return;
        read_name();
        name_ = ++at_;
        outline_.is_operator = true;
        while (at_ + 1 < tokens_.size() && id(at_ + 1) != "("_id && id(at_ + 1) != ";"_id) at_++;
    }

    bool read_parentheses() {
        const std::size_t close = code_.partner(at_);
        const bool declarator = !in_value_ && !in_list_ && !is_function() && !after_nested_name_ &&
                                !is_attribute_word(id(at_ - 1)) && close < tokens_.size();
        if (!declarator) return skip_brackets();
        // A pointer to a member has its class before the star.
        const std::size_t after_class = read_qualified_name(tokens_, at_ + 1).end;
        const std::size_t sign =
            id(after_class) == "::"_id && id(after_class + 1) == "*"_id ? after_class + 1 : at_ + 1;
        const Symbol first = id(sign);
        const bool shields_name = close == at_ + 2 && is_name(at_ + 1) && id(close + 1) == "("_id;
        if (shields_name || (!outline_.is_operator && (first == "*"_id || first == "&"_id))) {
            std::size_t name = sign;
            while (name < close && !is_name(name)) name++;
            if (name < close) name_ = name;
            qualifiers_.clear();
            after_nested_name_ = !shields_name;
        } else if (name_ != no_token && holds_values(close)) {
            outline_.has_initializer = true;
        } else if (name_ != no_token && !is_typedef_) {
            outline_.parameters = at_;
            outline_.name_at = name_;
        }
        return skip_brackets();
    }

    // Tells `const int rows(4)` and `const Size size(ROWS, cols)` from prototypes.
    bool holds_values(std::size_t close) const {
        if (in_class_ || id(close + 1) != ";"_id || close == at_ + 1 || name_ == outline_.begin) return false;
        const auto inside = tokens_.subspan(at_ + 1, close - at_ - 1);
        if (inside[0]->kind == TokenKind::number || inside[0]->id == "-"_id) return true;
        const auto both_words = [](const Token* a, const Token* b) { return a->is_word() && b->is_word(); };
        return (outline_.is_constant || outline_.is_constexpr) && !outline_.on_device &&
               id(name_ - 1) != "&"_id && inside[0]->is_name() &&
               std::ranges::adjacent_find(inside, both_words) == inside.end();
    }

    void read_colon() {
        if (in_value_) return;
        if (is_function()) {
            in_list_ = true;
        } else if (has_class_key_ && outline_.body == no_token) {
            in_list_ = true;
            outline_.bases = at_ + 1;
        } else {
            outline_.is_bit_field = in_value_ = true;
        }
    }

    bool read_braces() {
        if (is_function() && !in_value_) {
            if (in_list_ && (is_name(at_ - 1) || id(at_ - 1) == ">"_id)) return skip_brackets();
            outline_.body = at_;
            skip_brackets();
            return false;
        }
        const bool after_declarator = names_seen_ > 1 && (outline_.on_device || outline_.is_constant);
        if (has_class_key_ && outline_.body == no_token && !in_value_ && !after_declarator) {
            outline_.body = at_;
            end_declarator();
            if (outline_.is_enum && !is_scoped_enum_) read_enumerators();
            type_names_ = outline_.names.size();
            in_list_ = false;
            return skip_brackets();
        }
        outline_.has_initializer = true;
        // A block after a macro of a missing header has no ';' to end it.
        return skip_brackets() && (at_ == tokens_.size() || in_value_ || !tokens_[at_]->is_word());
    }

    void read_enumerators() {
        const std::size_t close = code_.partner(at_);
        if (close >= tokens_.size()) return;
        for (const TokenSpan enumerator : split_at_commas(tokens_.subspan(at_ + 1, close - at_ - 1)))
            if (!enumerator.empty()) outline_.names.push_back(enumerator[0]);
    }

    void end_declarator() {
        if (name_ != no_token) {
            if (outline_.names.empty()) {
                outline_.name_at = name_;
                outline_.qualifiers = qualifiers_;
                outline_.arguments = arguments_;
            }
            outline_.names.push_back(tokens_[name_]);
        }
        name_ = no_token;
        in_value_ = after_nested_name_ = false;
    }

    void classify() {
        end_declarator();
        if (is_function()) {
            outline_.kind = is_kernel_ ? Kind::kernel : Kind::function;
        } else if (outline_.body != no_token) {
            outline_.kind = Kind::type;
            outline_.has_declarators = !is_typedef_ && outline_.names.size() > type_names_;
        } else if (is_typedef_) {
            outline_.kind = Kind::alias;
        } else if (has_class_key_ && names_seen_ == 1) {
            outline_.kind = Kind::type;
        } else if (!outline_.names.empty() && outline_.name_at != outline_.begin) {
            outline_.kind = Kind::variable;
        }
    }

    const Code& code_;
    TokenSpan tokens_;
    std::size_t at_;
    bool in_class_;
    Outline outline_;
    // The last name so far of the declarator that is being read.
    std::size_t name_ = no_token;
    Tokens qualifiers_;
    TokenSpan arguments_;
    int names_seen_ = 0;
    std::size_t type_names_ = 0;
    bool in_value_ = false;
    bool in_list_ = false;  // of bases, or of members' initializers
    bool after_nested_name_ = false;
    bool has_class_key_ = false;
    bool is_scoped_enum_ = false;
    bool is_typedef_ = false;
    bool is_kernel_ = false;
};

}  // namespace

Outline outline_declaration(const Code& code, std::size_t at, std::size_t limit, bool in_class) {
    return HeadReader(code, at, limit, in_class).read();
}

}  // namespace warptune
