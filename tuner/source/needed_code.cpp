#include "tuner/source/needed_code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "tuner/source/headers.hpp"
#include "tuner/source/passages.hpp"
#include "tuner/source/syntax.hpp"

namespace warptune {
namespace {

// A value that is not one line builds no variant.
std::string possible_definitions(const std::vector<std::pair<std::string, std::string>>& macros) {
    std::string text;
    for (const auto& [name, value] : macros)
        if (value.find_first_of("\r\n") == std::string::npos && value.find("/*") == std::string::npos)
            text += fmt::format("#define {} {}\n\n", name, value);
    return text;
}

// Whether ## could make the name of these words and of numbers.
bool can_be_pasted(std::string_view name, const std::unordered_set<Symbol>& words) {
    std::vector<bool> made(name.size() + 1);
    made[0] = true;
    for (std::size_t begin = 0; begin < name.size(); begin++) {
        if (!made[begin]) continue;
        if (name[begin] >= '0' && name[begin] <= '9') made[begin + 1] = true;
        for (std::size_t end = begin + 1; end <= name.size(); end++)
            if (words.contains(symbol_of(name.substr(begin, end - begin)))) made[end] = true;
    }
    return made.back();
}

// The main file and all that it could include, each split into passages.
class SplitFiles {
public:
    struct File {
        const SourceFile* source = nullptr;
        Passages passages;
        std::map<const Directive*, std::vector<std::size_t>> included;
        std::vector<std::pair<std::size_t, std::size_t>> includers;  // file and passage
    };

    // The main file comes first.
    SplitFiles(const FileSet& set, const SourceFile& given) {
        index_of(set.main_file());
        index_of(given);
        // A later file may define a macro that an earlier #include uses.
        for (std::size_t known = 0; known != files.size();) {
            known = files.size();
            for (std::size_t next = 0; next < files.size();) find_included(set, next++);
        }
        split();
        for (std::size_t index = 0; index < files.size(); index++)
            for (const Inclusion& inclusion : files[index].passages.inclusions)
                for (const std::size_t target : files[index].included[inclusion.directive])
                    files[target].includers.emplace_back(index, inclusion.passage);
    }

    std::deque<File> files;
    AllMacros macros;

private:
    std::size_t index_of(const SourceFile& source) {
        const auto [known, is_new] = indexes_.try_emplace(&source, files.size());
        if (is_new) {
            files.push_back({&source});
            macros.add(source);
        }
        return known->second;
    }

    void find_included(const FileSet& set, std::size_t index) {
        File& file = files[index];
        for (const Directive& directive : file.source->directives) {
            if (directive.keyword != "include"_id) continue;
            std::vector<std::size_t>& targets = file.included[&directive];
            for (const HeaderName& header : macros.headers_named(directive))
                if (const SourceFile* found = set.find(*file.source, header))
                    if (const std::size_t target = index_of(*found); std::ranges::count(targets, target) == 0)
                        targets.push_back(target);
        }
    }

    static bool is_library(const File& file) {
        return !file.source->tokens.empty() && file.source->tokens[0]->shielded;
    }

    // Which of the library's loads a param lists differs between boards, so its files count whole.
    void keep_whole(std::size_t first) {
        std::vector<std::size_t> pending{first};
        while (!pending.empty()) {
            const std::size_t index = pending.back();
            pending.pop_back();
            if (!whole_.insert(index).second) continue;
            File& file = files[index];
            file.passages = whole_passage(
                *file.source, is_library(file) ? Passage::Needed::always : Passage::Needed::for_doubt);
            for (const auto& [directive, targets] : file.included)
                std::ranges::copy(targets, std::back_inserter(pending));
        }
    }

    // A file that cannot be split may leave a bracket open around any other.
    void split() {
        const MacroKinds kinds{macros};
        for (std::size_t index = 0; index < files.size(); index++) {
            File& file = files[index];
            if (is_library(file)) keep_whole(index);
            if (whole_.contains(index)) continue;
            std::optional<Passages> passages = split_passages(*file.source, kinds);
            if (!passages) {
                keep_whole(0);
                continue;
            }
            const std::vector<Inclusion> inclusions = passages->inclusions;
            file.passages = std::move(*passages);
            for (const Inclusion& inclusion : inclusions)
                if (inclusion.in_declaration)
                    for (const std::size_t target : file.included[inclusion.directive]) keep_whole(target);
        }
    }

    std::map<const SourceFile*, std::size_t> indexes_;
    std::unordered_set<std::size_t> whole_;
};

// Follows names from the roots. It must keep all that Closure does, in any branch.
class NeedFinder {
public:
    NeedFinder(const SplitFiles& split, const std::vector<std::string>& roots) : split_(split) {
        const Tokens kernel = store_.tokenize(roots.at(0));
        const QualifiedName name = read_qualified_name(kernel, 0);
        const auto is_macro = [&](const Token* part) { return split.macros.contains(part->id); };
        if (name.end == kernel.size() && std::ranges::none_of(name.parts, is_macro)) kernel_ = name.parts;
        for (std::size_t file = 0; file < split.files.size(); file++) {
            kept_.emplace_back(split.files[file].passages.all.size());
            for (std::size_t index = 0; index < kept_.back().size(); index++) enter({file, index});
        }
        mention_all(kernel_.empty() ? TokenSpan(kernel) : name.arguments);
        if (!kernel_.empty()) mention(kernel_.back()->text());
        for (const std::string& root : std::span(roots).subspan(1)) mention_all(store_.tokenize(root));
        for (const char* implied : {"uint3", "NDEBUG"}) mention(implied);
        do {
            follow();
            if (mentions("##"_id)) mention_pasted();
        } while (!pending_.empty());
    }

    bool is_kept(std::size_t file, std::size_t passage) const { return kept_[file][passage]; }
    bool mentions(Symbol word) const { return mentioned_.contains(word); }

    bool may_hold_kernel(const Passage& passage) const {
        if (passage.needed == Passage::Needed::for_doubt) return true;
        if (passage.names.empty() || passage.tokens[0]->id == "#"_id) return false;
        return kernel_.empty() || passage.names[0] == kernel_.back()->text();
    }

private:
    using Place = std::pair<std::size_t, std::size_t>;  // file and passage

    const Passage& passage_at(Place place) const {
        return split_.files[place.first].passages.all[place.second];
    }

    bool is_in_other_namespace(const Passage& passage) const {
        return passage.space && kernel_.size() > 1 && passage.space->id != kernel_[kernel_.size() - 2]->id;
    }

    void enter(Place place) {
        const Passage& passage = passage_at(place);
        if (passage.needed == Passage::Needed::as_kernel && !kernel_.empty()) {
            if (may_hold_kernel(passage) && !is_in_other_namespace(passage)) pending_.push_back(place);
        } else if (passage.needed == Passage::Needed::always ||
                   passage.needed == Passage::Needed::for_doubt) {
            pending_.push_back(place);
        } else {
            for (const std::string& name : passage.names) by_name_[name].push_back(place);
        }
    }

    void mention(std::string_view word) {
        if (!mentioned_.insert(symbol_of(word)).second) return;
        if (const auto named = by_name_.find(word); named != by_name_.end())
            std::ranges::copy(named->second, std::back_inserter(pending_));
        if (const std::string_view type = vector_type_in(word); !type.empty()) mention(type);
    }

    void mention_all(TokenSpan tokens) {
        for (const Token* token : tokens) {
            mention(token->text());
            if (token->text().starts_with("\"unroll "))
                for (const Token* inner : store_.tokenize(token->text().substr(1, token->size - 2)))
                    mention(inner->text());
        }
    }

    void mention_pasted() {
        for (const auto& [name, places] : by_name_)
            if (can_be_pasted(name, mentioned_)) mention(name);
    }

    void follow() {
        while (!pending_.empty()) {
            const Place place = pending_.back();
            pending_.pop_back();
            const auto [file, index] = place;
            if (kept_[file][index]) continue;
            kept_[file][index] = true;
            mention_all(passage_at(place).tokens);
            for (const std::size_t needed : passage_at(place).needs) pending_.emplace_back(file, needed);
            if (index == 0) std::ranges::copy(split_.files[file].includers, std::back_inserter(pending_));
        }
    }

    const SplitFiles& split_;
    TokenStore store_;
    Tokens kernel_;  // the parts of its name; none if macros have a say in them
    std::map<std::string_view, std::vector<Place>> by_name_;
    std::unordered_set<Symbol> mentioned_;
    std::vector<std::vector<bool>> kept_;
    std::vector<Place> pending_;
};

// Files are numbered as the needed code comes to them, so that those of host code leave no trace.
class NeedPrinter {
public:
    NeedPrinter(const FileSet& set, const SplitFiles& split, const NeedFinder& needs)
        : set_(set), split_(split), needs_(needs) {}

    NeededCode print() {
        for (std::size_t next = 0; next < order_.size();) print_file(order_[next++]);
        return std::move(out_);
    }

private:
    void print_file(std::size_t index) {
        const SplitFiles::File& file = split_.files[index];
        note_if_unlisted(*file.source);
        out_.text += "\n#file";
        const Tokens& tokens = file.source->tokens;
        const Token* previous = nullptr;
        std::uint32_t loop_line = 0;
        for (std::size_t at = 0; at < tokens.size(); at++) {
            const std::size_t owner = file.passages.owners[at];
            if (!needs_.is_kept(index, owner)) {
                previous = nullptr;
                continue;
            }
            const Token& token = *tokens[at];
            print_token(token, std::exchange(previous, &token));
            if (token.id == "__has_include"_id && at + 2 < tokens.size())
                print_presence(*file.source, TokenSpan(tokens).subspan(at + 2));
            if (token.place.line != loop_line && may_loop(token) &&
                needs_.may_hold_kernel(file.passages.all[owner]))
                out_.loop_lines.push_back(loop_line = token.place.line);
        }
        for (const Inclusion& inclusion : file.passages.inclusions)
            if (needs_.is_kept(index, inclusion.passage))
                print_targets(file.included.at(inclusion.directive));
    }

    // Spaces matter to # and to #define, line breaks to the knobs' names, and all of it to __LINE__.
    void print_token(const Token& token, const Token* previous) {
        if (!previous || token.starts_line)
            out_.text += '\n';
        else if (token.place.line != previous->place.line)
            out_.text += "\\\n";
        else if (token.lead_size > 0)
            out_.text += ' ';
        if (needs_.mentions("__LINE__"_id)) out_.text.append(token.lead()).append(token.trail());
        out_.text += token.text();
    }

    void print_presence(const SourceFile& includer, TokenSpan operand) {
        const std::optional<HeaderName> header = parse_header_name(operand);
        const SourceFile* found = header ? set_.find(includer, *header) : nullptr;
        if (!found) return;
        out_.text += " #present";
        note_if_unlisted(*found);
    }

    void print_targets(const std::vector<std::size_t>& targets) {
        out_.text += "\n#included";
        for (const std::size_t target : targets) {
            if (!needs_.is_kept(target, 0)) continue;
            const auto number = std::ranges::find(order_, target) - order_.begin();
            if (number == std::ssize(order_)) order_.push_back(target);
            out_.text += fmt::format(" {}", number);
        }
    }

    bool may_loop(const Token& token) const {
        return token.id == "for"_id || token.id == "while"_id || token.id == "do"_id ||
               split_.macros.contains(token.id);
    }

    void note_if_unlisted(const SourceFile& file) {
        const auto is_it = [&](std::string_view text) { return text.data() == file.text.data(); };
        if (std::ranges::none_of(set_.texts(), is_it)) out_.unlisted.emplace_back(file.text);
    }

    const FileSet& set_;
    const SplitFiles& split_;
    const NeedFinder& needs_;
    std::vector<std::size_t> order_{0};
    NeededCode out_;
};

}  // namespace

NeededCode needed_code(const SourceFiles& files, const std::vector<std::string>& roots,
                       const std::vector<std::pair<std::string, std::string>>& macros) {
    const SourceFile given("<params>", possible_definitions(macros), MacroSource::given);
    const SplitFiles split(*files.set(), given);
    const NeedFinder needs(split, roots);
    return NeedPrinter(*files.set(), split, needs).print();
}

}  // namespace warptune
