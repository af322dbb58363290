warptune_library(warptune_variant
    SOURCES assumptions.cpp built_in_types.cpp fields.cpp layout_source.cpp loads.cpp original.cpp overloads.cpp
            signature.cpp source_facts.cpp target.cpp undefined_functions.cpp variables.cpp
    USES warptune_problem warptune_compile)
warptune_embed(warptune_variant probe_files probe.cuh)
