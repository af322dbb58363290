#include "tools/preload/run/graphs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "core/steps.hpp"
#include "tools/preload/run/graph_nodes.hpp"
#include "tools/preload/run/options.hpp"
#include "tools/preload/run/registry.hpp"
#include "tools/preload/run/run.hpp"

namespace warptune::run {
namespace {

using hooks::quietly;

// The copies of variables that precede one kernel's node in an executable graph. They stay for its life,
// since an update cannot change its shape, and do no harm where the original runs after all.
struct NodeCopies {
    std::size_t place = 0;    // in nodes_in_order
    cu::Node node = nullptr;  // of the graph that was instantiated; only compared, as that may be gone
    const hooks::Kernel* kernel = nullptr;
    cu::Context context = nullptr;
    std::vector<VariablePair> variables;
};
using ExecCopies = std::vector<NodeCopies>;

class KnownExecs {
public:
    void set(cu::GraphExec exec, const ExecCopies& copies) {
        const std::lock_guard lock(mutex_);
        execs_.erase(exec);
        if (!copies.empty()) execs_[exec] = copies;
    }
    ExecCopies of(cu::GraphExec exec) {
        const std::lock_guard lock(mutex_);
        const auto found = execs_.find(exec);
        return found == execs_.end() ? ExecCopies() : found->second;
    }

private:
    std::mutex mutex_;
    std::map<cu::GraphExec, ExecCopies> execs_;
};

KnownExecs& known_execs() {
    static auto* const only = new KnownExecs;
    return *only;
}

const std::vector<VariablePair>& copies_where(const ExecCopies& copies, auto key, auto member) {
    static const auto* const none = new std::vector<VariablePair>;
    const auto found = std::ranges::find(copies, key, member);
    return found == copies.end() ? *none : found->variables;
}

// Calls `use` with the choice for that kernel, in its context.
void with_choice(cu::Node node, const cu::KernelNode& kernel, const std::vector<VariablePair>* copies,
                 auto use) {
    std::optional<library::ContextScope> scope;
    if (kernel.context) scope.emplace(kernel.context);
    hooks::KernelLaunch launch = hooks::launch_of(kernel);
    if (!launch.kernel) return;
    TunedKernel& tuned = tuned_kernel(*launch.kernel);
    Choice choice(options().routes);
    if (tuned.has_winners()) {
        const std::vector<cu::LaunchAttribute> attributes = attributes_of(node);
        launch.attributes = attributes;
        tuned.choose(launch, {.is_in_graph = true, .copies = copies}, choice);
    } else {
        choice.pass_over([&] { return tuned.why_none(); });
    }
    use(*launch.kernel, tuned, choice);
}

// What to count and announce once winners are in an executable graph.
class Tally {
public:
    explicit Tally(cu::GraphExec exec) : exec_(exec) {}

    // `set` is given the winner's launch. If it throws, the original stays.
    void put_winner(cu::Node node, const cu::KernelNode& kernel, const std::vector<VariablePair>& copies,
                    auto set) {
        with_choice(
            node, kernel, &copies, [&](const hooks::Kernel& original, TunedKernel& tuned, Choice& choice) {
                try {
                    if (choice.route) set(choice.steps[0]);
                } catch (const CudaError& error) {
                    choice.route = nullptr;
                    choice.reason = fmt::format("the driver refused its winner: {}", error.what());
                }
                notes_.push_back({&original, &tuned, choice.route,
                                  choice.route ? choice.steps[0].geometry : Geometry(), choice.reason});
            });
    }

    bool has_winners() const {
        return std::ranges::any_of(notes_, [](const Note& note) { return note.route; });
    }

    void commit(bool were_taken = true) {
        for (const auto& [kernel, tuned, route, geometry, reason] : std::exchange(notes_, {})) {
            const bool is_in = route && were_taken;
            if (options().routes)
                tuned->count((is_in ? route->label : "original") + ", in a graph",
                             route && !were_taken ? "the driver refused the graph with its winner" : reason);
            if (!is_in) continue;
            announce(*kernel,
                     {.symbol = first_launch(*route).entry.symbol, .geometry = geometry, .exec = exec_});
        }
    }

private:
    struct Note {
        const hooks::Kernel* kernel;
        TunedKernel* tuned;
        const Route* route;
        Geometry geometry;
        std::string reason;
    };

    cu::GraphExec exec_;
    std::vector<Note> notes_;
};

// Only for a graph of our own.
void put_winners_in(const std::vector<cu::Node>& nodes, const ExecCopies& copies, Tally& tally) {
    for (std::size_t place = 0; place < nodes.size(); place++) {
        cu::Node node = nodes[place];
        if (type_of(node) == NodeType::child_graph)
            put_winners_in(nodes_in_order(child_of(node)), {}, tally);
        else if (type_of(node) == NodeType::kernel)
            tally.put_winner(node, kernel_in(node), copies_where(copies, place, &NodeCopies::place),
                             [&](const library::ReadyLaunch& winner) { set_kernel(node, winner); });
    }
}

ExecCopies needed_copies(const std::vector<cu::Node>& nodes) {
    ExecCopies copies;
    // Nothing can be taken out of a graph that allocates or frees.
    for (cu::Node node : nodes)
        if (type_of(node) == NodeType::allocation || type_of(node) == NodeType::release) return copies;
    for (std::size_t place = 0; place < nodes.size(); place++)
        if (type_of(nodes[place]) == NodeType::kernel)
            with_choice(nodes[place], kernel_in(nodes[place]), nullptr,
                        [&](const hooks::Kernel& kernel, TunedKernel&, Choice& choice) {
                            if (choice.route && !choice.variables.empty())
                                copies.push_back({place,
                                                  nodes[place],
                                                  &kernel,
                                                  choice.context,
                                                  {choice.variables.begin(), choice.variables.end()}});
                        });
    return copies;
}

void add_copies(cu::Graph graph, const std::vector<cu::Node>& nodes, const ExecCopies& copies,
                AddedCopies& added) {
    for (const NodeCopies& each : copies)
        if (each.place < nodes.size()) added.add(graph, nodes[each.place], each.variables, each.context);
}

void put_winners_in(cu::GraphExec exec, const std::vector<cu::Node>& nodes, const ExecCopies& copies) {
    Tally tally(exec);
    for (const NodeCopies& each : copies)
        for (const VariablePair& pair : each.variables)
            announce(*each.kernel, {.kind = Work::Kind::copy, .size_bytes = pair.size_bytes, .exec = exec});
    for (cu::Node node : nodes) {
        bool were_taken = true;
        if (type_of(node) == NodeType::kernel)
            tally.put_winner(node, kernel_in(node), copies_where(copies, node, &NodeCopies::node),
                             [&](const library::ReadyLaunch& winner) { set_kernel(exec, node, winner); });
        else if (type_of(node) == NodeType::child_graph)
            were_taken = quietly([&] {
                const GraphClone child(child_of(node));
                put_winners_in(nodes_in_order(child.graph()), {}, tally);
                if (tally.has_winners()) set_child(exec, node, child.graph());
            });
        tally.commit(were_taken);
    }
}

int instantiate(cu::GraphExec* exec, cu::Graph graph, const std::function<int()>& next) {
    std::vector<cu::Node> nodes;
    ExecCopies copies;
    AddedCopies added;
    if (!exec || !graph) return next();
    const bool is_prepared = quietly([&] {
        nodes = nodes_in_order(graph);
        copies = needed_copies(nodes);
        add_copies(graph, nodes, copies, added);
    });
    int result = is_prepared ? next() : cu::success;
    added.remove();
    if (!is_prepared || (result != cu::success && !copies.empty())) {
        copies.clear();
        result = next();
    }
    if (result == cu::success)
        quietly([&] {
            known_execs().set(*exec, copies);
            put_winners_in(*exec, nodes, copies);
        });
    return result;
}

// The driver is given a clone with the winners in it. Failing that, it gets the program's graph, so that the
// outcome is about the program's own nodes.
int update(cu::GraphExec exec, cu::Graph graph, std::span<cu::Node> blamed,
           const std::function<int(cu::Graph)>& next) {
    ExecCopies copies;
    bool is_updated = false;
    if (!graph) return next(graph);
    quietly([&] {
        copies = known_execs().of(exec);
        // Programs update at each frame, and a clone takes as long as the update.
        if (!options().routes && !has_tuned_kernel(graph)) return;
        const GraphClone clone(graph);
        const std::vector<cu::Node> nodes = nodes_in_order(clone.graph());
        AddedCopies added;
        add_copies(clone.graph(), nodes, copies, added);
        Tally tally(exec);
        put_winners_in(nodes, copies, tally);
        is_updated = tally.has_winners() && next(clone.graph()) == cu::success;
        tally.commit(is_updated);
    });
    if (is_updated) return cu::success;
    AddedCopies added;
    if (!copies.empty()) quietly([&] { add_copies(graph, nodes_in_order(graph), copies, added); });
    const int result = next(graph);
    for (cu::Node& node : blamed)
        if (added.has(node)) node = nullptr;
    return result;
}

// The program's own call comes first, for its errors.
int set_node(auto next, cu::GraphExec exec, cu::Node node, const auto* given) {
    const int result = next(exec, node, given);
    if (result == cu::success)
        quietly([&] {
            const ExecCopies copies = known_execs().of(exec);
            Tally tally(exec);
            // The driver ignores the context that comes with a function, so the program may not have set it.
            cu::KernelNode kernel{*given};
            if (kernel.function) kernel.context = kernel_in(node).context;
            tally.put_winner(node, kernel, copies_where(copies, node, &NodeCopies::node),
                             [&](const library::ReadyLaunch& winner) { set_kernel(exec, node, winner); });
            tally.commit();
        });
    return result;
}

// CUgraphExecUpdateResultInfo.
struct UpdateOutcome {
    int result;
    std::array<cu::Node, 2> blamed;
};

}  // namespace

bool has_tuned_kernel(cu::Graph graph) {
    return std::ranges::any_of(kernels_in(graph), [](const cu::KernelNode& node) {
        std::optional<library::ContextScope> scope;
        if (node.context) scope.emplace(node.context);
        const hooks::Kernel* kernel = hooks::kernel_of(node);
        return kernel && tuned_kernel(*kernel).has_winners();
    });
}

void watch_graphs() {
    namespace entry = hooks::entry;
    hooks::wrap_each(
        [](auto next, cu::GraphExec* exec, cu::Graph graph, auto... rest) {
            const auto call = [&] { return next(exec, graph, rest...); };
            return instantiate(exec, graph, std::cref(call));
        },
        entry::cuGraphInstantiate, entry::cuGraphInstantiate_v2, entry::cuGraphInstantiateWithFlags,
        entry::cuGraphInstantiateWithParams, entry::cuGraphInstantiateWithParams_ptsz);
    entry::cuGraphExecUpdate.wrap(
        [](auto next, cu::GraphExec exec, cu::Graph graph, cu::Node* failed, int* outcome) {
            const auto call = [&](cu::Graph given) { return next(exec, given, failed, outcome); };
            return update(exec, graph, {failed, failed ? 1U : 0U}, std::cref(call));
        });
    entry::cuGraphExecUpdate_v2.wrap([](auto next, cu::GraphExec exec, cu::Graph graph, void* outcome) {
        const auto call = [&](cu::Graph given) { return next(exec, given, outcome); };
        return outcome ? update(exec, graph, static_cast<UpdateOutcome*>(outcome)->blamed, std::cref(call))
                       : call(graph);
    });
    hooks::wrap_each([](auto next, auto... arguments) { return set_node(next, arguments...); },
                     entry::cuGraphExecKernelNodeSetParams, entry::cuGraphExecKernelNodeSetParams_v2);
    entry::cuGraphExecDestroy.wrap([](auto next, cu::GraphExec exec) {
        quietly([&] { known_execs().set(exec, {}); });
        return next(exec);
    });
}

}  // namespace warptune::run
