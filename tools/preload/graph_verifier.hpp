// `run --verify` for graphs. An executable graph keeps its originals, and its first launches are made node by
// node, so that each kernel is verified like one on a stream.
#pragma once

namespace warptune::graph_verifier {

// Adds its layers, if verifying is asked for. Only from start_clients, after run::start.
void start();

}  // namespace warptune::graph_verifier
