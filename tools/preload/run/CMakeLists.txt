warptune_library(warptune_run
    SOURCES allocations.cpp graph_nodes.cpp graphs.cpp options.cpp placed_winner.cpp private_graphs.cpp
            readying.cpp registry.cpp repeats.cpp run.cpp stream_launch.cpp streams.cpp tuned_kernel.cpp verify.cpp
    USES warptune_compare warptune_launcher)
