warptune_library(warptune_generator
    SOURCES breach.cpp fill_source.cpp generator.cpp generator_keys.cpp generator_routes.cpp plan_builder.cpp
            origin_reader.cpp runnable.cpp
    USES warptune_transforms)
target_link_libraries(warptune_generator PRIVATE nlohmann_json::nlohmann_json)
