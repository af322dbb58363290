#include "tuner/source/passages.hpp"

#include <algorithm>
#include <utility>

#include "tuner/source/headers.hpp"
#include "tuner/source/outline.hpp"

namespace warptune {
namespace {

using Needed = Passage::Needed;

// Of the headers that are not read, extraction passes on only those of a library that the code names.
std::vector<std::string> names_of_header(const std::string& header) {
    if (header == "cassert" || header == "assert.h") return {"assert"};
    const std::size_t slash = header.find('/');
    if (slash == std::string::npos || !is_system_header(header)) return {};
    return {header.substr(0, slash)};
}

bool ends_with_function(TokenSpan head) {
    const Code code(head);
    Outline outline;
    while (outline.end < head.size()) outline = outline_declaration(code, outline.end, head.size(), false);
    return outline.is_function() && outline.body != no_token;
}

bool is_instantiation(TokenSpan head) {
    const std::size_t at = head[0]->id == "extern"_id ? 1 : 0;
    return id_at(head, at) == "template"_id && id_at(head, at + 1) != "<"_id;
}

// As Closure::why_not_on_device sees it.
bool is_host_code(const Outline& outline) {
    if (outline.on_device || outline.is_constexpr || outline.is_constant) return false;
    return outline.is_function() ? !outline.has_initializer : outline.kind == DeclarationKind::variable;
}

class PassageSplitter {
public:
    PassageSplitter(const SourceFile& file, const MacroKinds& macros) : file_(file), macros_(macros) {
        out_.all.emplace_back();
        out_.owners.reserve(file.tokens.size());
    }

    std::optional<Passages> split() {
        auto directive = file_.directives.begin();
        while (out_.owners.size() < file_.tokens.size()) {
            const std::size_t at = out_.owners.size();
            const bool is_directive = directive != file_.directives.end() && directive->begin == at;
            if (!(is_directive ? read_directive(*directive++) : read_code(*file_.tokens[at])))
                return std::nullopt;
        }
        if (depth_ != 0 || !conditionals_.empty() || !blocks_.empty()) return std::nullopt;
        if (open_ && !may_end_file(open_->head.back()->id)) return std::nullopt;
        if (open_) close(true);
        if (!spaces_are_certain_)
            for (Passage& passage : out_.all) passage.space = nullptr;
        return std::move(out_);
    }

private:
    struct Branching {
        std::size_t passage = 0;
        std::size_t branch = 0;  // the position of its present branch's directive
        int depth_before = 0;
        std::optional<int> depth_after;  // of the branches so far, which must agree
        bool has_else = false;
        bool holds_declaration = false;  // which cannot end before the conditional does
    };
    // A namespace, or `extern "C"`.
    struct Block {
        std::size_t passage = 0;
        std::size_t branch = 0;
        const Token* space = nullptr;
    };
    // The declaration that is being read.
    struct Open {
        std::size_t passage = 0;
        Tokens head;  // without what is between its outermost braces
        Symbol bracket = 0;
        bool has_macro = false;  // outside its brackets
        bool in_doubt = false;
    };

    std::size_t branch() const { return conditionals_.empty() ? no_token : conditionals_.back().branch; }
    const Token* space() const { return blocks_.empty() ? nullptr : blocks_.back().space; }
    bool is_macro(const Token* token) const { return macros_.all.contains(token->id); }

    // After anything else, the declaration goes on in the file that includes this one.
    bool may_end_file(Symbol last) const {
        return last == ";"_id || last == ")"_id || last == "}"_id || macros_.declaring.contains(last);
    }

    std::size_t begin_passage(Needed needed, std::vector<std::string> names = {}) {
        out_.all.push_back({.needed = needed,
                            .names = std::move(names),
                            .space = space(),
                            .needs = {blocks_.empty() ? 0 : blocks_.back().passage}});
        return out_.all.size() - 1;
    }

    // Gives the next tokens to the passage, which then needs the conditional around them.
    void give(std::size_t index, std::size_t count) {
        Passage& passage = out_.all[index];
        for (; count > 0; count--) {
            passage.tokens.push_back(file_.tokens[out_.owners.size()]);
            out_.owners.push_back(index);
        }
        if (conditionals_.empty()) return;
        const std::size_t around = conditionals_.back().passage;
        if (passage.needs.empty() || passage.needs.back() != around) passage.needs.push_back(around);
    }

    bool read_directive(const Directive& directive) {
        switch (directive.keyword) {
            case "if"_id:
            case "ifdef"_id:
            case "ifndef"_id: open_conditional(directive); return true;
            case "elif"_id:
            case "elifdef"_id:
            case "elifndef"_id:
            case "else"_id:
            case "endif"_id: return end_branch(directive);
            default: give(passage_for(directive), directive.line.size()); return true;
        }
    }

    std::size_t passage_for(const Directive& directive) {
        const TokenSpan operands = directive.operands();
        const Symbol operand = id_at(operands, 0);
        if ((directive.keyword == "define"_id || directive.keyword == "undef"_id) && operand != 0) {
            const std::string name(operands[0]->text());
            return begin_passage(is_header_setting(name) ? Needed::always : Needed::by_name, {name});
        }
        if (directive.keyword == "include"_id) {
            const std::optional<HeaderName> header = parse_header_name(operands);
            const std::size_t passage = header ? begin_passage(Needed::by_name, names_of_header(header->name))
                                               : begin_passage(Needed::always);
            out_.inclusions.push_back({passage, &directive, open_.has_value()});
            if (open_ && depth_ == 0) open_->in_doubt = true;
            return passage;
        }
        if (directive.keyword == "pragma"_id && operand == "once"_id) return 0;
        const bool lasts = operand == "pack"_id || operand == "push_macro"_id || operand == "pop_macro"_id;
        return open_ && !lasts ? open_->passage : begin_passage(Needed::always);
    }

    void open_conditional(const Directive& directive) {
        const std::size_t passage = begin_passage(Needed::by_others);
        give(passage, directive.line.size());
        conditionals_.push_back({.passage = passage,
                                 .branch = directive.begin,
                                 .depth_before = depth_,
                                 .holds_declaration = open_.has_value()});
        if (open_ && depth_ == 0) open_->in_doubt = true;
    }

    bool end_branch(const Directive& directive) {
        if (conditionals_.empty()) return false;
        Branching& conditional = conditionals_.back();
        give(conditional.passage, directive.line.size());
        if (conditional.depth_after.value_or(depth_) != depth_) return false;
        if (directive.keyword == "endif"_id) {
            if (!conditional.has_else && depth_ != conditional.depth_before) return false;
            conditionals_.pop_back();
        } else {
            conditional.depth_after = std::exchange(depth_, conditional.depth_before);
            conditional.branch = directive.begin;
            conditional.has_else = directive.keyword == "else"_id;
            conditional.holds_declaration = open_.has_value();
        }
        if (open_ && depth_ == 0) open_->in_doubt = true;
        return true;
    }

    bool is_held() const { return std::ranges::any_of(conditionals_, &Branching::holds_declaration); }

    bool read_code(const Token& token) {
        if (macros_.unbalanced.contains(token.id)) return false;
        if (depth_ == 0 && closes_group(token.id)) return token.id == "}"_id && close_block();
        if (!open_) open_ = Open{.passage = begin_passage(Needed::by_others)};
        Open& open = *open_;
        give(open.passage, 1);
        if (depth_ == 0 && token.id == "{"_id && is_block_head(open.head)) return open_block();
        if (depth_ == 0) {
            open.bracket = token.id;
            open.has_macro = open.has_macro || is_macro(&token);
            open.in_doubt = open.in_doubt || token.id == "_Pragma"_id || macros_.declaring.contains(token.id);
        }
        const bool was_outside = depth_ == 0;
        depth_ += opens_group(token.id) - closes_group(token.id);
        if (was_outside || depth_ == 0 || open.bracket != "{"_id) open.head.push_back(&token);
        if (depth_ > 0) return true;
        if (is_held())
            open.in_doubt = true;
        else if (token.id == ";"_id || (token.id == "}"_id && ends_with_function(open.head)))
            close(open.in_doubt);
        return true;
    }

    static bool is_block_head(TokenSpan head) {
        if (id_at(head, id_at(head, 0) == "inline"_id ? 1 : 0) == "namespace"_id) return true;
        return head.size() == 2 && head[0]->id == "extern"_id && head[1]->kind == TokenKind::literal;
    }

    bool open_block() {
        if (is_held()) return false;
        const Tokens& head = open_->head;
        Block block{open_->passage, branch(), space()};
        if (head[0]->id != "extern"_id && head.size() > 1) {
            const bool is_plain = head[0]->id == "namespace"_id && head.back()->is_name() &&
                                  !open_->in_doubt && !open_->has_macro && !contains_token(head, "inline"_id);
            block.space = is_plain ? head.back() : nullptr;
        }
        blocks_.push_back(block);
        open_.reset();
        return true;
    }

    bool close_block() {
        if (blocks_.empty() || is_held()) return false;
        if (open_) close(true);
        const Block block = blocks_.back();
        blocks_.pop_back();
        give(block.passage, 1);
        // Which brace closes which may then depend on the branches that are taken.
        if (block.branch != branch() && out_.all[block.passage].tokens[0]->id != "extern"_id) {
            out_.all[block.passage].needed = Needed::always;
            spaces_are_certain_ = false;
        }
        return true;
    }

    void close(bool in_doubt) {
        Passage& passage = out_.all[open_->passage];
        passage.needed = in_doubt ? Needed::for_doubt : judge(*open_, passage);
        open_.reset();
    }

    // Also sets the passage's names.
    Needed judge(const Open& open, Passage& passage) const {
        const Token& first = *open.head[0];
        if (first.id == ";"_id || is_instantiation(open.head)) return Needed::by_others;
        const Outline outline = outline_declaration(Code(open.head), 0, open.head.size(), false);
        if (outline.kind == DeclarationKind::assertion || outline.kind == DeclarationKind::using_directive)
            return Needed::always;
        Tokens names = outline.names;
        std::ranges::copy(outline.qualifiers, std::back_inserter(names));
        // Each branch within an enumeration may add a name, and so may a macro.
        if (outline.is_enum) std::ranges::copy_if(passage.tokens, std::back_inserter(names), &Token::is_name);
        const bool starts_well = first.is_word() || first.id == "::"_id || first.id == "["_id;
        if (!starts_well || outline.kind == DeclarationKind::other || outline.is_broken ||
            outline.end != open.head.size() || names.empty() ||
            std::ranges::any_of(names, [&](const Token* name) { return is_macro(name); }))
            return Needed::for_doubt;
        if (is_host_code(outline) && !open.has_macro) return Needed::by_others;
        if (outline.is_operator) return Needed::always;
        for (const Token* name : names) passage.names.emplace_back(name->text());
        if (!outline.qualifiers.empty()) passage.space = nullptr;
        const bool is_kernel =
            outline.kind == DeclarationKind::kernel && !macros_.all.contains("__global__"_id);
        return is_kernel ? Needed::as_kernel : Needed::by_name;
    }

    const SourceFile& file_;
    const MacroKinds& macros_;
    Passages out_;
    std::vector<Branching> conditionals_;
    std::vector<Block> blocks_;
    std::optional<Open> open_;
    int depth_ = 0;  // of brackets in the open declaration
    bool spaces_are_certain_ = true;
};

}  // namespace

std::optional<Passages> split_passages(const SourceFile& file, const MacroKinds& macros) {
    return PassageSplitter(file, macros).split();
}

Passages whole_passage(const SourceFile& file, Passage::Needed needed) {
    Passages whole{.all = {{.needed = needed, .tokens = file.tokens}},
                   .owners = std::vector<std::size_t>(file.tokens.size())};
    for (const Directive& directive : file.directives)
        if (directive.keyword == "include"_id) whole.inclusions.push_back({0, &directive, true});
    return whole;
}

}  // namespace warptune
