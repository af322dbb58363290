// Picks the declarations that some roots need. Names decide, so it may keep too much but not too little.
#pragma once

#include <map>
#include <unordered_set>

#include "tuner/source/edits.hpp"
#include "tuner/source/headers.hpp"
#include "tuner/source/name_index.hpp"

namespace warptune {

struct Prospect {
    enum class State : std::uint8_t { unseen, waiting, kept, refused };

    State state = State::unseen;
    std::vector<Edit> edits;
    Tokens tokens;  // those that the edits leave
    std::vector<std::size_t> needs;
    bool found_by_argument = false;
};

class Closure {
public:
    Closure(const Code& code, const std::vector<Outline>& outlines, const NameIndex& index,
            TokenStore& store);

    // Keeps a kernel, with these edits beside the usual ones.
    void keep_root(std::size_t index, const std::vector<Edit>& edits);
    // Keeps what these names, such as a root's template arguments, refer to.
    void keep_mentioned(TokenSpan tokens);
    // Follows all references. Returns the headers that the kept code needs.
    std::vector<std::string> finish(const std::vector<std::string>& included);

    std::vector<Prospect> candidates;  // one for each outline
    std::unordered_set<Symbol> mentioned;
    std::map<std::string, std::string> refusals;  // by name, why a declaration was left out

private:
    static constexpr std::size_t from_root = no_token;

    enum class Reach : std::uint8_t { none, direct, by_argument };

    bool is_kept(std::size_t index) const { return candidates[index].state == Prospect::State::kept; }
    void request(std::size_t index);
    void keep(std::size_t index);
    void prepare(std::size_t index);
    std::string why_not_on_device(std::size_t index);
    bool is_ready(std::size_t index) const;
    void follow_references();
    void scan(TokenSpan tokens, std::size_t user);
    const NamespaceScope* hiding_scope(Symbol name, std::size_t user) const;
    Reach reach(TokenSpan tokens, std::size_t at, std::size_t user, std::size_t index) const;
    bool resolve(TokenSpan tokens, std::size_t at, std::size_t user);
    void note_unresolved(TokenSpan tokens, std::size_t at);
    void keep_members(std::size_t type);
    void keep_operators();
    void note_operator_calls();
    bool can_check(const Outline& assertion) const;
    bool is_directive_needed(std::size_t index);

    const Code& code_;
    const std::vector<Outline>& outlines_;
    const NameIndex& index_;
    TokenStore& store_;
    std::vector<std::size_t> to_scan_;
    std::vector<std::size_t> waiting_;
    std::vector<std::size_t> operators_;

    std::unordered_map<Symbol, const Token*> unresolved_;
    HeaderNeeds headers_;
    bool uses_std_locally_ = false;
};

}  // namespace warptune
