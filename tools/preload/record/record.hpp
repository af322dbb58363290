// The recorder as a client of the preloaded library.
#pragma once

namespace warptune::record {

// Adds its layers, if the command has asked for them through the environment.
void start();

}  // namespace warptune::record
