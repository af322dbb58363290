warptune_library(warptune_variant
    SOURCES assumptions.cpp breach.cpp built_in_types.cpp fields.cpp fill_source.cpp generator.cpp generator_keys.cpp
            generator_routes.cpp layout_source.cpp loads.cpp original.cpp overloads.cpp plan_builder.cpp rewriter.cpp
            runnable.cpp signature.cpp source_facts.cpp target.cpp undefined_functions.cpp variables.cpp
    USES warptune_problem warptune_rewrite)
target_link_libraries(warptune_variant PRIVATE nlohmann_json::nlohmann_json)
warptune_embed(warptune_variant probe_files probe.cuh)
