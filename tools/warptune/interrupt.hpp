// Signals that end a search in order, so that the finals still run.
#pragma once

#include <initializer_list>

namespace warptune {

void end_search_on(std::initializer_list<int> signals);
bool interrupted();

}  // namespace warptune
