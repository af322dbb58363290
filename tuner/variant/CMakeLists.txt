warptune_library(warptune_variant
    SOURCES assumptions.cpp breach.cpp built_in_types.cpp fill_source.cpp generator.cpp generator_keys.cpp
            generator_routes.cpp layout_source.cpp loads.cpp original.cpp overloads.cpp plan_builder.cpp
            runnable.cpp signature.cpp source_facts.cpp target.cpp variables.cpp
    USES warptune_problem warptune_compile warptune_transforms)
target_link_libraries(warptune_variant PRIVATE nlohmann_json::nlohmann_json)
warptune_embed(warptune_variant probe_files probe.cuh)
