warptune_library(warptune_loops
    SOURCES accesses.cpp body.cpp held.cpp liveness.cpp loop_facts.cpp reductions.cpp schedule.cpp split_loop.cpp
    USES warptune_syntax)
