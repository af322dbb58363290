// Sums up the parts of a source file that declare some names, whatever its comments and spacing are.
// `warptune apply` runs this on the text that was tuned, and a patched program on the text that it was built
// from. So it is C++11, and needs no library.
#pragma once

#include <string.h>

namespace warptune {

// Cuts C++ into passages: the declarations of namespaces, and directives.
class PassageReader {
public:
    // `names` has a space before and after each. Null stands for all.
    PassageReader(const char* begin, const char* end, const char* names)
        : at_(begin), end_(end), names_(names) {
        if (end_ - at_ >= 3 && memcmp(at_, "\xEF\xBB\xBF", 3) == 0) at_ += 3;
    }

    // Calls on_declaration(first byte, end, whether it counts) for each. One counts if it has one of the
    // names outside its parentheses and braces, and then so do the conditions and namespaces around it.
    template <class OnDeclaration>
    unsigned long long digest(OnDeclaration on_declaration) {
        while (next(true)) {
            if (is("#") && starts_line_) {
                read_directive();
            } else if (add_to_declaration()) {
                if (counts_) digest_ = mixed(digest_, declaration_);
                if (tokens_ > 1) on_declaration(declaration_begin_, at_, counts_);
                tokens_ = 0;
            }
        }
        return tokens_ > 0 ? mixed(digest_, declaration_) : digest_;
    }

    unsigned long long digest() {
        return digest([](const char*, const char*, bool) {});
    }

private:
    typedef unsigned long long Hash;
    enum { most_levels = 64 };

    static Hash mixed(Hash first, Hash second) {
        const Hash product = (first ^ second) * 0x9e3779b97f4a7c15ULL + 1;
        return product ^ (product >> 29);
    }
    static bool in_word(char c) {
        return c == '_' || (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z') || (c & 128) != 0;
    }

    bool ahead(const char* text) const {
        return static_cast<size_t>(end_ - at_) >= strlen(text) && memcmp(at_, text, strlen(text)) == 0;
    }
    bool pass(const char* text) { return ahead(text) && (at_ += strlen(text)) != nullptr; }
    bool pass_splice() { return pass("\\\n") || pass("\\\r\n"); }
    bool is(const char* text) const {
        return static_cast<size_t>(at_ - token_) == strlen(text) && memcmp(token_, text, strlen(text)) == 0;
    }

    void pass_raw_string() {
        const char* const delimiter = ++at_;
        while (at_ < end_ && *at_ != '(') at_++;
        for (const long length = at_ - delimiter; at_ < end_; at_++)
            if (*at_ == ')' && end_ - at_ >= length + 2 && at_[length + 1] == '"' &&
                memcmp(at_ + 1, delimiter, static_cast<size_t>(length)) == 0) {
                at_ += length + 2;
                return;
            }
    }

    void pass_token() {
        const char first = *at_++;
        if (first == '"' || first == '\'') {
            while (at_ < end_ && *at_ != '\r' && *at_ != '\n' && *at_++ != first)
                if (at_[-1] == '\\' && !pass("\r\n") && at_ < end_) at_++;
        } else if (in_word(first)) {
            while (at_ < end_ && (in_word(*at_) || (*at_ == '\'' && first >= '0' && first <= '9'))) at_++;
            if (ahead("\"") && (is("R") || is("LR") || is("uR") || is("UR") || is("u8R"))) pass_raw_string();
        } else if (at_ < end_ && *at_ == first && strchr("+-&|", first)) {
            at_++;  // `a - -b` is not `a --b`
        }
    }

    bool next(bool past_line_ends) {
        for (starts_line_ = !token_; at_ < end_;) {
            if (pass("//")) {
                while (at_ < end_ && *at_ != '\n')
                    if (!pass_splice()) at_++;
            } else if (pass("/*")) {
                while (at_ < end_ && !pass("*/")) at_++;
            } else if (*at_ == '\n' && !past_line_ends) {
                return false;
            } else if (static_cast<unsigned char>(*at_) <= ' ') {
                starts_line_ = *at_++ == '\n' || starts_line_;
            } else if (!pass_splice()) {
                token_ = at_;
                pass_token();
                return true;
            }
        }
        return false;
    }

    Hash with_token(Hash hash) const {
        for (const char* c = token_; c < at_; c++)
            if (*c != '\r') hash = mixed(hash, static_cast<unsigned char>(*c));
        return mixed(hash, 256);
    }

    bool is_name(const char* word, const char* word_end) const {
        const size_t length = static_cast<size_t>(word_end - word);
        for (const char* name = names_; name && *name; name = strchr(name + 1, ' ')) {
            if (strncmp(name + 1, word, length) == 0 && name[length + 1] == ' ') return true;
        }
        return !names_;
    }

    bool has_name_in(const char* text, const char* text_end) const {
        for (const char* word = text; text <= text_end; text++) {
            if (text < text_end && in_word(*text)) continue;
            if (word < text && is_name(word, text)) return true;
            word = text + 1;
        }
        return false;
    }

    Hash surroundings() const {
        return mixed(conditions_[condition_depth_ % most_levels].hash,
                     namespaces_[namespace_depth_ % most_levels]);
    }

    void read_directive() {
        if (!next(false)) return;
        const bool opens = is("if") || is("ifdef") || is("ifndef"), closes = is("endif");
        const bool branches = is("else") || is("elif") || is("elifdef") || is("elifndef");
        const bool sets_macro = is("define") || is("undef"), includes = is("include");
        bool counts = !names_;
        Hash line = with_token(0);
        for (int k = 0; next(false); k++) {
            line = with_token(line);
            if (k == 0 && sets_macro) line = mixed(line, ahead("("));
            if (includes || (k == 0 && sets_macro)) counts = counts || has_name_in(token_, at_);
            counts = counts || is("pack") || is("push_macro") || is("pop_macro");
        }
        if (counts) digest_ = mixed(digest_, mixed(surroundings(), line));
        declaration_ = mixed(declaration_, line);

        Condition& innermost = conditions_[condition_depth_ % most_levels];
        if (opens)
            conditions_[++condition_depth_ % most_levels] = {mixed(innermost.hash, line), braces_,
                                                             parentheses_};
        if (closes && condition_depth_ > 0) condition_depth_--;
        if (!branches) return;
        // Each branch may open the same block.
        innermost.hash = mixed(innermost.hash, line);
        braces_ = innermost.braces;
        parentheses_ = innermost.parentheses;
    }

    // True if the token ends it.
    bool add_to_declaration() {
        if (tokens_++ == 0) {
            declaration_ = surroundings();
            declaration_begin_ = token_;
            counts_ = is_function_ = is_enum_ = is_namespace_ = false;
            is_typedef_ = is("typedef");
            braces_ = parentheses_ = 0;
        }
        declaration_ = with_token(declaration_);
        is_namespace_ = is_namespace_ || is("namespace");
        counts_ = counts_ || (is_namespace_ && braces_ == 0 && is(";"));  // it can change what any name means
        if (braces_ == 0 && (is("}") || (is("{") && (is_namespace_ || follows_linkage_)))) {
            if (is("{")) namespaces_[++namespace_depth_ % most_levels] = declaration_;
            if (is("}") && namespace_depth_ > 0) namespace_depth_--;
            if (!names_) digest_ = mixed(digest_, declaration_);
            tokens_ = 0;
            return false;
        }
        follows_linkage_ = is("\"C\"") || is("\"C++\"");
        braces_ += is("{") - is("}");
        parentheses_ += is("(") - is(")");
        if (braces_ == 0) {
            is_function_ = is_function_ || is("(");
            is_enum_ = is_enum_ || is("enum");
        }
        if (parentheses_ == 0 && (braces_ == 0 || is_enum_)) counts_ = counts_ || is_name(token_, at_);
        return braces_ == 0 && parentheses_ == 0 && (is(";") || (is("}") && is_function_ && !is_typedef_));
    }

    struct Condition {
        Hash hash;
        int braces, parentheses;
    };

    const char* at_;
    const char* const end_;
    const char* const names_;
    const char* token_ = nullptr;
    bool starts_line_ = true;
    Hash digest_ = 0;

    Condition conditions_[most_levels] = {};
    Hash namespaces_[most_levels] = {};
    unsigned condition_depth_ = 0, namespace_depth_ = 0;

    Hash declaration_ = 0;
    const char* declaration_begin_ = nullptr;
    int tokens_ = 0, braces_ = 0, parentheses_ = 0;
    bool counts_ = false, is_function_ = false, is_enum_ = false, is_typedef_ = false, is_namespace_ = false;
    bool follows_linkage_ = false;
};

}  // namespace warptune
