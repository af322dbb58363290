#include "tuner/loops/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tuner/loops/liveness.hpp"

namespace warptune::loops {
namespace {

void append(Accesses& all, const Accesses& more) {
    all.insert(all.end(), more.begin(), more.end());
}

class StageFinder {
public:
    StageFinder(const Body& body, const std::vector<const SplitLoop*>& split, Schedule& schedule)
        : body_(body), split_(split), schedule_(schedule) {}

    // `is_last` if no split loop can run after it.
    void place(const Node& statement, bool is_last) {
        const auto own =
            std::ranges::find(split_, &statement, [](const SplitLoop* one) { return one->shape.loop; });
        if (own != split_.end()) return add({Stage::Kind::loop, &statement, *own, (*own)->accesses});
        const Accesses accesses = memory_accesses(statement);
        if (!holds_loop(statement)) {
            if (std::ranges::none_of(accesses, &Access::writes)) return add_read(statement, accesses);
            if (only_stores(statement)) return add({Stage::Kind::once, &statement, nullptr, accesses});
        }
        if (statement.form == Node::Form::block) return place_block(statement, is_last);
        if (statement.form == Node::Form::branch) {
            add_head(statement, statement.children[0]);
            for (std::size_t k = 1; k < statement.children.size(); k++) place(statement.children[k], is_last);
        } else if (statement.is_loop && statement.form != Node::Form::other) {
            place_loop(statement);
        } else {
            refuse(statement);
        }
    }

private:
    bool holds_loop(const Node& statement) const {
        return std::ranges::any_of(
            split_, [&](const SplitLoop* one) { return is_within(*one->shape.loop, statement); });
    }

    Accesses memory_accesses(const Node& node) const {
        Accesses accesses = body_.accesses_in(node);
        std::erase_if(accesses, [](const Access* access) { return !is_in_memory(access); });
        return accesses;
    }

    bool only_stores(const Node& statement) const {
        const auto stays_inside = [&](const Access* access) {
            const Variable* variable = access->memory.variable;
            if (!access->writes || is_in_memory(access))
                return !access->writes || access->memory.kind == Memory::Kind::buffer;
            return (!variable->is_parameter && is_within(*variable->declaration, statement)) ||
                   (!variable->escapes && !is_read_after(body_, statement, *variable));
        };
        return statement.form != Node::Form::declarations && !may_leave(statement) &&
               std::ranges::all_of(body_.accesses_in(statement), stays_inside);
    }

    void refuse(const Node& statement) {
        if (schedule_.why_not.empty())
            schedule_.why_not =
                fmt::format("the statement at {} can neither be repeated by several threads nor left to one",
                            body_.cite(statement.begin));
    }

    void add(Stage stage) {
        if (depth_ > 0 && stage.kind != Stage::Kind::read)
            schedule_.why_no_phases = fmt::format("the statement at {} is in a loop that stays whole",
                                                  body_.cite(stage.statement->begin));
        schedule_.stages.push_back(std::move(stage));
    }

    // Members that read what other threads are changing might go different ways.
    void add_read(const Node& statement, const Accesses& accesses) {
        Accesses atomics = body_.accesses_in(body_.root());
        std::erase_if(atomics, [](const Access* access) { return access->atomic.empty(); });
        if (may_conflict(accesses, atomics)) refuse(statement);
        if (!accesses.empty()) add({Stage::Kind::read, &statement, nullptr, accesses});
    }

    void add_head(const Node& statement, const Node& part) {
        const Accesses accesses = memory_accesses(part);
        if (std::ranges::any_of(accesses, &Access::writes)) refuse(statement);
        add_read(statement, accesses);
    }

    void place_block(const Node& block, bool is_last) {
        const std::vector<Node>& parts = block.children;
        std::size_t end = parts.size();
        if (is_last && holds_loop(block))
            while (!holds_loop(parts[end - 1])) end--;
        for (std::size_t k = 0; k < end; k++) place(parts[k], is_last && k + 1 == end);
        if (end == parts.size()) return;
        Stage tail{Stage::Kind::tail, &parts[end]};
        for (std::size_t k = end; k < parts.size(); k++) append(tail.accesses, memory_accesses(parts[k]));
        add(std::move(tail));
    }

    void place_loop(const Node& loop) {
        const Node& inside = loop.form == Node::Form::do_loop ? loop.children.front() : loop.children.back();
        for (const Node& part : loop.children)
            if (&part != &inside) add_head(loop, part);
        depth_++;
        place(inside, false);
        depth_--;
    }

    const Body& body_;
    const std::vector<const SplitLoop*>& split_;
    Schedule& schedule_;
    int depth_ = 0;  // of loops that stay whole
};

// Starts a phase wherever a stage needs what another thread has done in this one.
class PhaseFinder {
public:
    explicit PhaseFinder(Schedule& schedule) : schedule_(schedule) { next_phase(); }

    void find() {
        Accesses tails;
        for (Stage& stage : schedule_.stages)
            if (stage.kind == Stage::Kind::tail)
                append(tails, stage.accesses);
            else
                add(stage);
        if (may_conflict(tails, by_team_) || (schedule_.has_loop.back() && may_conflict(tails, repeated_)))
            next_phase();
        for (Stage& stage : schedule_.stages)
            if (stage.kind == Stage::Kind::tail) stage.phase = phase();
        if (first_overwrite_ && (*first_overwrite_ != phase() || schedule_.has_loop.back()))
            schedule_.why_no_phases = "it changes memory that it has read outside its loops";
    }

private:
    unsigned phase() const { return static_cast<unsigned>(schedule_.has_loop.size() - 1); }

    void next_phase() {
        schedule_.has_loop.push_back(false);
        by_team_.clear();
        by_leader_.clear();
    }

    void note(const Accesses& accesses, Accesses& in_phase) {
        if (!first_overwrite_ && may_conflict(accesses, repeated_)) first_overwrite_ = phase();
        append(in_phase, accesses);
        append(earlier_, accesses);
    }

    void add(Stage& stage) {
        const bool is_leaders = stage.kind == Stage::Kind::once;
        if (may_conflict(stage.accesses, by_team_) ||
            (!is_leaders && may_conflict(stage.accesses, by_leader_)))
            next_phase();
        stage.phase = phase();
        if (stage.kind == Stage::Kind::read) {
            stage.waits = may_conflict(stage.accesses, earlier_);
            return append(repeated_, stage.accesses);
        }
        note(stage.accesses, is_leaders ? by_leader_ : by_team_);
        if (is_leaders) return;
        schedule_.has_loop.back() = true;
        if (std::ranges::count(stage.loop->reductions, Reduction::Kind::picked, &Reduction::kind) > 0)
            schedule_.why_no_phases = "its minimum or maximum would take a NaN or a tie";
        if (stage.loop->reductions.empty()) return;
        next_phase();
        note(stage.loop->cells, by_leader_);
    }

    Schedule& schedule_;
    Accesses by_team_;  // in this phase, like the next
    Accesses by_leader_;
    Accesses earlier_;
    Accesses repeated_;  // in every later phase, so only the leader's last may change what they read
    std::optional<unsigned> first_overwrite_;
};

bool is_same_for_all_threads(const Body& body, const Polynomial& address) {
    const auto is_argument = [&](const syntax::Atom& atom) {
        return atom.kind == syntax::Atom::Kind::field || (atom.kind == syntax::Atom::Kind::variable &&
                                                          body.variables().all().at(atom.at).is_parameter &&
                                                          body.variables().all().at(atom.at).is_fixed());
    };
    return std::ranges::all_of(
        address.terms, [&](const auto& term) { return std::ranges::all_of(term.first, is_argument); });
}

// As in `if (*found) return;`. That race does the original no harm, but members that read at different times
// would disagree, and some would leave their part undone.
bool may_read_flag(const Body& body, const Stage& stage) {
    if (stage.kind != Stage::Kind::read || stage.waits) return false;
    const bool steers = stage.statement->form == Node::Form::branch || may_leave(*stage.statement);
    for (const Access* read : stage.accesses)
        for (const Access* write : body.accesses_in(body.root())) {
            if (!is_in_memory(write) || !may_conflict(*read, *write)) continue;
            const bool stores_literal = write->assignment && write->assignment->text == "=" &&
                                        stripped(write->assignment->children[1]).kind == Node::Kind::inert;
            if (steers || stores_literal || (read->address && is_same_for_all_threads(body, *read->address)))
                return true;
        }
    return false;
}

}  // namespace

Schedule make_schedule(const Body& body, const std::vector<const SplitLoop*>& split) {
    Schedule schedule;
    StageFinder(body, split, schedule).place(body.root(), true);
    PhaseFinder(schedule).find();
    for (const Stage& stage : schedule.stages)
        if (schedule.why_no_phases.empty() && may_read_flag(body, stage))
            schedule.why_no_phases = fmt::format("the statement at {} may read a flag that other threads set",
                                                 body.cite(stage.statement->begin));
    return schedule;
}

}  // namespace warptune::loops
