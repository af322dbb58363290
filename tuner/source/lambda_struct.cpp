#include "tuner/source/lambda_struct.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "core/input_error.hpp"
#include "tuner/source/edits.hpp"
#include "tuner/source/lambda_place.hpp"
#include "tuner/source/locals.hpp"

namespace warptune {
namespace {

constexpr std::string_view object_member = "this_";
constexpr std::string_view inaccessible_errors = "265, 269, 410";

std::string joined_name(std::span<const std::string> parts) {
    return fmt::format("{}", fmt::join(parts, "::"));
}

TokenSpan between(const Code& code, std::size_t begin, std::size_t end) {
    return code.tokens.subspan(begin, end - begin);
}

LambdaPlace find_lambda(const WholeFile& file, const DeviceLambda& lambda) {
    const std::string name = without_template_arguments(joined_name(lambda.function));
    std::vector<LambdaPlace> found;
    for (const Defined& function : file.functions) {
        if (!("::" + name).ends_with("::" + function.name) ||
            parameters_of(file.code, function.outline).size() != lambda.function_parameters)
            continue;
        const std::vector<LambdaPlace> places = device_lambdas(file.code, function);
        if (lambda.number >= 1 && lambda.number <= places.size()) found.push_back(places[lambda.number - 1]);
    }
    const auto is_exact = [&](const LambdaPlace& place) { return place.function->name == name; };
    if (std::ranges::any_of(found, is_exact)) std::erase_if(found, std::not_fn(is_exact));
    if (found.empty())
        throw InputError(fmt::format(
            "the kernel takes a lambda of {}, which is not among the source's own functions", name));
    if (found.size() > 1)
        throw InputError(
            fmt::format("the kernel takes a lambda of {}, and {} overloads of that function hold one; give "
                        "it a name of its own",
                        name, found.size()));
    return found.front();
}

// Its operator() is const, so its members need not be.
std::string member_line(std::string type, std::string_view name) {
    if (type.ends_with("const")) type.resize(type.size() - 5);
    if (type.starts_with("const ") && type.find('*') == std::string::npos) type.erase(0, 6);
    if (type.find('(') != std::string::npos)
        return fmt::format("    using {0}_type = {1};\n    {0}_type {0};\n", name, type);
    const std::size_t bounds = type.ends_with(']') ? type.find('[', type.rfind('>') + 1) : type.size();
    std::string element = type.substr(0, bounds);
    element.erase(element.find_last_not_of(' ') + 1);
    if (element.ends_with(" *")) element.erase(element.size() - 2, 1);
    return fmt::format("    {} {}{};\n", element, name, type.substr(bounds));
}

class StructWriter {
public:
    StructWriter(const WholeFile& file, const DeviceLambda& lambda)
        : file_(file), code_(file.code), lambda_(lambda), place_(find_lambda(file, lambda)) {
        if (was_chosen_by_arch(file.source, {.begin = place_.begin, .end = place_.end}))
            refuse("it tests __CUDA_ARCH__; move that test into a __device__ function");
        read_template_parameters();
        name_captures();
        choose_declarations();
        if (lambda.function.size() > 1) {
            owner_ = joined_name(std::span(lambda.function).first(lambda.function.size() - 1));
            members_ = class_members(file, without_template_arguments(owner_)).value_or(ClassMembers{});
        }
    }

    LambdaStruct write(const std::string& name) const {
        std::string text = fmt::format("// The lambda at {}.\n", code_.tokens[place_.begin]->place.text());
        if (!template_parameters_.empty())
            text += fmt::format("template <{}>\n", fmt::join(template_parameters_, ", "));
        text += fmt::format("struct {} {{\n", name);
        for (const Outline& local : declarations_)
            if (is_in_class(local))
                text +=
                    fmt::format("    {}{}\n",
                                local.kind == DeclarationKind::variable && !local.is_static ? "static " : "",
                                spell(between(code_, local.begin, local.end)));
        for (std::size_t k = 0; k < names_.size(); k++)
            text += member_line(lambda_.captures[k].type, member_name(k));
        if (lambda_.is_also_for_host) text += "    unsigned long long unused_by_device;\n";
        text += fmt::format("\n    {} {{\n{}    }}\n}};\n", call_operator(), body());
        std::string type = name;
        const std::span<const std::string> spaces = namespaces();
        for (std::size_t k = spaces.size(); k-- > 0;) {
            text = fmt::format("namespace {0} {{\n{1}}}  // namespace {0}\n", spaces[k], text);
            type.insert(0, spaces[k] + "::");
        }
        const std::string arguments =
            template_parameters_.empty() ? "" : fmt::format("<{}>", fmt::join(template_arguments_, ", "));
        return {type + arguments, text};
    }

private:
    [[noreturn]] void refuse(std::string_view why) const {
        throw InputError(fmt::format("{}: this lambda cannot be tuned: {}",
                                     code_.tokens[place_.begin]->place.text(), why));
    }

    // `void dsp::run() {}` stands outside the namespace whose names it sees, so the name tells and not the
    // place.
    std::span<const std::string> namespaces() const {
        const std::span<const std::string> parts = lambda_.function;
        std::size_t count = 0;
        while (count + 1 < parts.size() &&
               !class_members(file_, without_template_arguments(joined_name(parts.first(count + 1)))))
            count++;
        return parts.first(count);
    }

    // The struct is a template if the function is, so that `if constexpr` discards what it did there.
    void read_template_parameters() {
        std::vector<Outline> around = place_.function->classes;
        around.push_back(place_.function->outline);
        std::vector<TokenSpan> headers;
        for (const Outline& outline : around) {
            for (std::size_t at = outline.begin; code_.id(at) == "template"_id;) {
                const std::size_t end = skip_angles(code_.tokens, at + 1);
                if (end < at + 3) break;
                headers.push_back(between(code_, at + 2, end - 1));
                at = end;
            }
            if (!outline.arguments.empty() && !headers.empty() && !headers.back().empty())
                refuse("it is in a partial specialisation of a class");
        }
        if (std::ranges::all_of(headers, [](TokenSpan header) { return header.empty(); })) return;
        std::vector<std::string> arguments;
        for (const std::string& part : lambda_.function)
            if (const std::size_t open = part.find('<'); open != std::string::npos && part.ends_with('>'))
                arguments.push_back(part.substr(open + 1, part.size() - open - 2));
        if (arguments.size() != headers.size()) refuse("its function's template arguments cannot be told");
        for (std::size_t k = 0; k < headers.size(); k++) {
            if (!headers[k].empty() && arguments[k].find_first_not_of(' ') != std::string::npos)
                template_arguments_.push_back(arguments[k]);
            for (const TokenSpan parameter : split_at_commas(headers[k])) {
                template_parameters_.push_back(
                    spell({parameter.begin(), std::ranges::find(parameter, "="_id, &Token::id)}));
                if (const Token* name = declared_name(parameter)) known_.insert(name->id);
            }
        }
    }

    // Those that the list names come first.
    void name_captures() {
        std::vector<TokenSpan> listed =
            split_at_commas(between(code_, place_.begin + 1, code_.partner(place_.begin)));
        std::erase_if(listed, [](TokenSpan one) { return one.size() == 1 && one[0]->id == "="_id; });
        for (const LambdaCapture& capture : lambda_.captures) {
            const std::size_t k = names_.size();
            const bool is_object = capture.expression == "this" || capture.expression == "*this";
            if (k < listed.size() && listed[k].size() > 2 && listed[k][0]->is_name()) {
                names_.emplace_back(listed[k][0]->text());
            } else if (is_object) {
                names_.emplace_back(object_member);
                this_pointer_ = capture.expression == "this" ? names_.back() : "(&" + names_.back() + ")";
                this_access_ = names_.back() + (capture.expression == "this" ? "->" : ".");
            } else {
                names_.push_back(capture.expression);
            }
        }
    }

    const LambdaCapture* capture_of(const Token& name) const {
        const auto found = std::ranges::find(names_, name.text());
        return found == names_.end() ? nullptr
                                     : &lambda_.captures[static_cast<std::size_t>(found - names_.begin())];
    }

    // The compiler folds such a variable into the lambda, though it is captured too.
    bool is_compile_time(const Outline& variable, const std::set<Symbol>& constants) const {
        if (variable.is_constexpr) return true;
        for (const Token* name : variable.names)
            if (const LambdaCapture* capture = capture_of(*name);
                capture &&
                (!capture->type.starts_with("const ") || capture->type.ends_with("float") ||
                 capture->type.ends_with("double") || capture->type.find_first_of("*[") != std::string::npos))
                return false;
        return variable.has_initializer &&
               std::ranges::all_of(between(code_, variable.name_at, variable.end), [&](const Token* token) {
                   return token->id != "this"_id &&
                          (!token->is_name() || contains_token(variable.names, token->id) ||
                           constants.contains(token->id) || contains_token(file_.constants, token->id));
               });
    }

    // The function's own declarations that the lambda needs, directly or through others.
    void choose_declarations() {
        std::vector<Outline> usable;
        std::set<Symbol> constants = known_;
        for (const Outline& local : declarations_before(code_, place_)) {
            if (local.kind == DeclarationKind::variable && !is_compile_time(local, constants)) continue;
            for (const Token* name : local.names) constants.insert(name->id);
            usable.push_back(local);
        }
        std::set<Symbol> wanted;
        for (std::size_t at = place_.head; at < place_.end; at++)
            if (is_free_name(at)) wanted.insert(code_.id(at));
        for (; !usable.empty(); usable.pop_back()) {
            const Outline& local = usable.back();
            const auto is_wanted = [&](const Token* name) { return wanted.contains(name->id); };
            if (local.kind != DeclarationKind::using_directive &&
                std::ranges::none_of(local.names, is_wanted))
                continue;
            for (const Token* token : between(code_, local.begin, local.end)) wanted.insert(token->id);
            for (const Token* name : local.names) wanted.erase(name->id);
            for (const Token* name : local.names) known_.insert(name->id);
            declarations_.insert(declarations_.begin(), local);
        }
        for (const std::string& name : names_) known_.insert(symbol_of(name));
    }

    // Only a signature needs them there, and a constant of a class cannot be passed by reference.
    bool is_in_class(const Outline& local) const {
        const auto is_in_head = [&](const Outline& one) {
            return std::ranges::any_of(one.names, [&](const Token* name) {
                return contains_token(between(code_, place_.head, place_.body), name->id);
            });
        };
        return !local.is_using && local.kind != DeclarationKind::namespace_alias &&
               std::ranges::any_of(declarations_, [&](const Outline& later) {
                   return later.begin >= local.begin && is_in_head(later);
               });
    }

    std::string member_name(std::size_t k) const {
        const bool is_declared = std::ranges::any_of(declarations_, [&](const Outline& local) {
            return contains_token(local.names, symbol_of(names_[k]));
        });
        return is_declared ? names_[k] + "_unused" : names_[k];
    }

    std::vector<TokenSpan> parameters() const {
        std::size_t open = place_.head;
        if (code_.id(open) == "<"_id) open = skip_angles(code_.tokens, open);
        if (code_.id(open) != "("_id) return {};
        return split_at_commas(between(code_, open + 1, code_.partner(open)));
    }

    // Neither declared by the lambda nor part of a longer name.
    bool is_free_name(std::size_t at) const {
        const Symbol before = code_.id(at - 1);
        if (!code_.tokens[at]->is_name() || before == "."_id || before == "->"_id || before == "::"_id)
            return code_.tokens[at]->is_name() && before == "->"_id && at < place_.body;
        if (at >= place_.body && is_local_[at - place_.body]) return false;
        return std::ranges::none_of(parameters(), [&](TokenSpan parameter) {
            const Token* name = declared_name(parameter);
            return name && name->id == code_.id(at);
        });
    }

    // A member of the function's class is no longer in scope.
    std::string word(std::size_t at) const {
        const Token& token = *code_.tokens[at];
        if (token.id == "this"_id && !this_pointer_.empty()) return this_pointer_;
        const auto member = members_.needs_object.find(token.id);
        if (member == members_.needs_object.end() || known_.contains(token.id) || !is_free_name(at))
            return std::string(token.text());
        return (member->second && !this_access_.empty() ? this_access_ : owner_ + "::") +
               std::string(token.text());
    }

    // With macros expanded, since they may mean something else at the end of the file.
    std::string print(std::size_t begin, std::size_t end, std::string_view indent) const {
        const auto indent_of = [&](std::size_t at) {
            const std::string_view lead = file_.source.written[file_.source.written_index(at)]->lead();
            return lead.size() - (lead.rfind('\n') + 1);
        };
        std::string text;
        std::size_t outermost = no_token;
        for (std::size_t at = begin; at < end; at++) {
            const std::size_t index = file_.source.written_index(at);
            const bool is_first = file_.source.written_index(at - 1) != index;
            const Token& spaced = is_first ? *file_.source.written[index] : *code_.tokens[at];
            const std::string next = word(at);
            if ((is_first && spaced.starts_line) || code_.tokens[at]->kind == TokenKind::directive ||
                code_.tokens[at - 1]->kind == TokenKind::directive) {
                if (code_.tokens[at]->kind != TokenKind::directive)
                    outermost = std::min(outermost, indent_of(at));
                const std::size_t depth = indent_of(at) - std::min(outermost, indent_of(at));
                if (at > begin) text.append("\n").append(indent).append(depth, ' ');
            } else if (at > begin && (spaced.lead_size > 0 || would_fuse(text.back(), next.front()))) {
                text += ' ';
            }
            text += next;
        }
        return text;
    }

    std::string call_operator() const {
        std::vector<std::string> generic;
        std::size_t at = place_.head;
        if (code_.id(at) == "<"_id) {
            at = skip_angles(code_.tokens, at);
            generic.push_back(spell(between(code_, place_.head + 1, at - 1)));
        }
        if (code_.id(at) == "("_id) at = code_.partner(at) + 1;
        std::vector<std::string> list;
        for (const TokenSpan parameter : parameters()) {
            const auto begin = static_cast<std::size_t>(parameter.data() - code_.tokens.data());
            const auto word =
                begin + static_cast<std::size_t>(std::ranges::find(parameter, "auto"_id, &Token::id) -
                                                 parameter.begin());
            const std::size_t end = begin + parameter.size();
            list.push_back(print(begin, word, "        "));
            if (word == end) continue;
            const std::string type = fmt::format("Auto{}", list.size());
            generic.push_back((contains_token(parameter, "..."_id) ? "class... " : "class ") + type);
            list.back() +=
                fmt::format("{}{} {}", word == begin ? "" : " ", type, print(word + 1, end, "        "));
        }
        const bool is_mutable = code_.id(at) == "mutable"_id;
        const std::string rest = print(std::min(at + is_mutable, place_.body), place_.body, "        ");
        const bool deduces = contains_token(between(code_, at, place_.body), "->"_id) || returns_value();
        return fmt::format(
            "{}__device__ {} operator()({}){}{}{}",
            generic.empty() ? "" : fmt::format("template <{}>\n    ", fmt::join(generic, ", ")),
            deduces ? "auto" : "void", fmt::join(list, ", "), is_mutable ? "" : " const",
            rest.empty() ? "" : " ", rest);
    }

    bool returns_value() const {
        for (std::size_t at = place_.body; at < place_.end; at++)
            if (code_.id(at) == "return"_id && code_.id(at + 1) != ";"_id) return true;
        return false;
    }

    std::string body() const {
        std::string text;
        for (const Outline& local : declarations_)
            if (!is_in_class(local))
                text += fmt::format("        {}\n", spell(between(code_, local.begin, local.end)));
        text += fmt::format("        {}\n", print(place_.body + 1, place_.end - 1, "        "));
        bool uses_class = !this_access_.empty();
        for (std::size_t at = place_.body; at < place_.end; at++)
            uses_class = uses_class || word(at) != code_.tokens[at]->text();
        if (!uses_class || !members_.hides_some) return text;
        return fmt::format("#pragma nv_diag_suppress {0}\n{1}#pragma nv_diag_default {0}\n",
                           inaccessible_errors, text);
    }

    const WholeFile& file_;
    const Code& code_;
    const DeviceLambda& lambda_;
    const LambdaPlace place_;
    const std::vector<bool> is_local_ = find_local_names(between(code_, place_.body, place_.end));
    std::vector<std::string> template_parameters_, template_arguments_;
    std::vector<std::string> names_;  // of the captures
    std::vector<Outline> declarations_;
    std::set<Symbol> known_;  // names that the struct declares
    std::string owner_;       // the function's class
    ClassMembers members_;
    std::string this_pointer_, this_access_;
};

}  // namespace

LambdaStruct lambda_struct(const WholeFile& file, const DeviceLambda& lambda, const std::string& name) {
    return StructWriter(file, lambda).write(name);
}

}  // namespace warptune
